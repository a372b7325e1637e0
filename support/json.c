#include "support/json.h"

#include <math.h>
#include <string.h>

static void expect_memory(struct arena *arena, bool enough) {
  if (!enough) fail(arena->error, FAULT_MACHINE, "out of memory");
}

static void release(void *value) { json_decref(value); }

static json_t *own(struct arena *arena, json_t *value) {
  expect_memory(arena, value);
  arena_defer(arena, release, value);
  return value;
}

json_t *pack_json(struct arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  json_t *value = json_vpack_ex(NULL, 0, format, arguments);
  va_end(arguments);
  return own(arena, value);
}

json_t *string_json(struct arena *arena, const char *string) {
  json_t *value = json_string(string);
  if (value) return own(arena, value);
  char *ascii = format(arena, "%s", string);
  for (char *c = ascii; *c; c++)
    if (*c & 0x80) *c = '?';
  return own(arena, json_string(ascii));
}

json_t *number_json(struct arena *arena, double number) {
  return isfinite(number) ? own(arena, json_real(number)) : json_null();
}

json_t *rounded_json(struct arena *arena, const char *rounding, double number) {
  const char *end = NULL;
  return number_json(arena, parse_number(format(arena, rounding, number), &end));
}

void set_json(struct arena *arena, json_t *object, const char *key, json_t *value) {
  expect_memory(arena, !json_object_set(object, key, value));
}

void append_json(struct arena *arena, json_t *array, json_t *value) {
  expect_memory(arena, !json_array_append(array, value));
}

static size_t dump(const json_t *value, char *chars, size_t room, size_t style) {
  locale_t previous = use_plain_locale();
  size_t length = json_dumpb(value, chars, room, style);
  uselocale(previous);
  return length;
}

void print_json(struct text *text, const json_t *value, size_t style) {
  size_t length = dump(value, NULL, 0, style);
  text_reserve(text, length + 1);
  expect_memory(text->arena, length && dump(value, text->chars + text->length, length, style) == length);
  text->length += length;
  text_append(text, "\n", 1);
}

/* The length of the comment or no-break space that starts here, or 0. */
static size_t filler_length(const char *at) {
  if (*at == '#' || !strncmp(at, "//", 2)) return strcspn(at, "\r\n");
  const char *close = strncmp(at, "/*", 2) ? NULL : strstr(at + 2, "*/");
  return close ? (size_t)(close + 2 - at) : strncmp(at, "\xC2\xA0", 2) ? 0 : 2;
}

/* Blanks what editing by hand leaves in a file and JSON forbids. Lines keep their numbers. */
static void blank_extras(char *at) {
  char *last = at; /* the end of the last token */
  for (; *at; at++) {
    for (size_t i = filler_length(at); i-- > 0;) at[i] = at[i] == '\n' ? '\n' : ' ';
    if ((*at == ']' || *at == '}') && *last == ',') *last = ' ';
    if (*at == '"')
      for (at++; *at != '"'; at += at[0] == '\\' && at[1] ? 2 : 1)
        if (!*at) return;
    if (!strchr(" \t\r\n", *at)) last = at;
    if (!strncmp(at, "/*", 2)) return; /* never closed */
  }
}

json_t *parse_json(struct arena *arena, const char *path, const char *source) {
  char *plain = format(arena, "%s", json_string_value(string_json(arena, source)));
  blank_extras(plain);
  json_error_t error;
  locale_t previous = use_plain_locale();
  json_t *value = json_loads(plain, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
  uselocale(previous);
  if (!value) fail(arena->error, FAULT_INPUT, "%s:%d: this is not JSON: %s", path, error.line, error.text);
  return own(arena, value);
}
