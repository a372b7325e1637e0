#include "pipelines/syntax/prepass.h"

#include "support/files.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

/* libconfig's time grows with the square of a group's settings. */
enum {
  LONGEST_SOURCE = 16 << 20,
  DEEPEST_INCLUDE = 16,
  MOST_INCLUDES = 1000,
  DEEPEST_NESTING = 64,
  MOST_SETTINGS = 10000
};

struct scanner {
  struct prepared *out;
  struct arena *arena;
  const char *at;
  struct place place;
  int includes, nesting;
  char last;          /* the last token: its character, 's' for a string, 'n' for a number or 'w' for a word */
  size_t comma_at;    /* where the last comma was written */
  const char *string; /* the last string in the source, */
  size_t string_at;   /* and where it was written */
};

static _Noreturn void reject(const struct scanner *scanner, const char *cause) {
  fail(scanner->arena->error, FAULT_INPUT, "%s%s", place_prefix(scanner->arena, scanner->place), cause);
}

const char *read_source(struct arena *arena, const char *path, const struct place *from) {
  size_t length = 0;
  const char *source = read_file(arena, path, LONGEST_SOURCE, &length);
  const char *cause = !source                   ? strerror(errno)
                      : strlen(source) < length ? "it is not plain text; save it as UTF-8"
                                                : NULL;
  if (cause && from)
    fail(arena->error, FAULT_INPUT, "%scannot include '%s': %s", place_prefix(arena, *from), path, cause);
  if (cause || !source) fail(arena->error, FAULT_INPUT, "%s: cannot read the file: %s", path, cause);
  return strncmp(source, "\xEF\xBB\xBF", 3) ? source : source + 3;
}

static void start_line(struct scanner *scanner) {
  if (scanner->out->lines.count) text_append(&scanner->out->text, "\n", 1);
  APPEND(scanner->arena, scanner->out->lines, scanner->place);
}

static bool take_line_end(struct scanner *scanner) {
  if (*scanner->at != '\n' && *scanner->at != '\r') return false;
  scanner->at += strncmp(scanner->at, "\r\n", 2) ? 1 : 2;
  scanner->place.line += scanner->place.line > 0;
  start_line(scanner);
  return true;
}

static void skip_block_comment(struct scanner *scanner) {
  const char *end = strstr(scanner->at + 2, "*/");
  if (!end) reject(scanner, "this comment is never closed with */");
  while (scanner->at < end + 2)
    if (!take_line_end(scanner)) scanner->at++;
}

static bool skip_space(struct scanner *scanner) {
  const char *at = scanner->at;
  if (take_line_end(scanner)) return true;
  if (*at == '#' || !strncmp(at, "//", 2)) scanner->at += strcspn(at, "\r\n");
  else if (!strncmp(at, "/*", 2)) skip_block_comment(scanner);
  else if (!strncmp(at, "\xC2\xA0", 2)) scanner->at += 2; /* a no-break space */
  else if (isspace((unsigned char)*at)) scanner->at++;
  else return false;
  text_append(&scanner->out->text, " ", 1);
  return true;
}

static _Noreturn void reject_formula(const struct scanner *scanner) {
  reject(scanner, "an expression or a word needs quotes, as in \"1/6\" or \"rk4\"");
}

static void scan_string(struct scanner *scanner) {
  struct text *text = &scanner->out->text;
  struct scanner start = *scanner;
  if (scanner->last == 'n') reject_formula(scanner);
  scanner->string = scanner->at;
  scanner->string_at = text->length;
  if (scanner->last == 's') text_append(text, "\"", 1); /* neighbouring strings join */
  else text_print(text, "\"s%d:", scanner->out->lines.count);
  for (scanner->at++; *scanner->at != '"';) {
    if (!*scanner->at) reject(&start, "this string has no closing quote");
    if (take_line_end(scanner)) continue;
    size_t length = scanner->at[0] == '\\' && (scanner->at[1] == '"' || scanner->at[1] == '\\') ? 2 : 1;
    text_append(text, scanner->at, length);
    scanner->at += length;
  }
  text_append(text, scanner->at++, 1);
  scanner->last = 's';
}

static void scan_number(struct scanner *scanner) {
  const char *start = scanner->at, *end = start;
  parse_number(start, &end);
  const char *after = end + strspn(end, "L");
  if (scanner->last == ',' && scanner->out->text.length == scanner->comma_at + 1 && *after == ';')
    reject(scanner, "write numbers with a decimal point, not a comma");
  if (end == start || scanner->last == 'n' || scanner->last == 's' || isalnum((unsigned char)*after))
    reject_formula(scanner);
  text_print(&scanner->out->text, "\"n%d:%.*s\"", scanner->out->lines.count, (int)(end - start), start);
  scanner->at = after;
  scanner->last = 'n';
}

static bool is_boolean(const char *word, size_t length) {
  return (length == 4 && !strncasecmp(word, "true", 4)) || (length == 5 && !strncasecmp(word, "false", 5));
}

static void scan_word(struct scanner *scanner) {
  size_t length = 0;
  while (isalnum((unsigned char)scanner->at[length]) || scanner->at[length] == '_' || scanner->at[length] == '-')
    length++;
  if (!is_boolean(scanner->at, length) && scanner->last && strchr("=:(", scanner->last)) reject_formula(scanner);
  text_append(&scanner->out->text, scanner->at, length);
  scanner->at += length;
  scanner->last = 'w';
}

/* A string has turned out to be a name, and is written again. The lines that it and the space after it took remain. */
static void respell_as_name(struct scanner *scanner) {
  struct text *text = &scanner->out->text;
  const char *name = read_quoted_name(scanner->arena, &scanner->string),
             *written = format(scanner->arena, "%s", text->chars + scanner->string_at);
  text->length = scanner->string_at;
  if (is_plain_name(name) && isalpha((unsigned char)*name) && !is_boolean(name, strlen(name))) {
    text_print(text, " %s", name);
  } else {
    text_print(text, " *");
    for (const char *c = name; *c; c++) text_print(text, "%02x", (unsigned char)*c);
  }
  for (const char *c = written; *c; c++)
    if (*c == '\n') text_append(text, c, 1);
}

static void scan_punctuation(struct scanner *scanner) {
  char token = *scanner->at++;
  if ((token == '=' || token == ':') && scanner->last == 's') respell_as_name(scanner);
  if (token == '[' || token == ']') token = token == '[' ? '(' : ')';
  if (token == ')' && scanner->last == ',') scanner->out->text.chars[scanner->comma_at] = ' ';
  if (token == ',') scanner->comma_at = scanner->out->text.length;
  scanner->nesting += (token == '(' || token == '{') - (token == ')' || token == '}');
  if ((token == '=' || token == ':') && ++scanner->out->settings > MOST_SETTINGS)
    reject(scanner, "there are more than 10,000 settings");
  if (scanner->nesting > DEEPEST_NESTING) reject(scanner, "groups and lists are nested too deeply");
  text_append(&scanner->out->text, &token, 1);
  scanner->last = token;
}

static _Noreturn void reject_character(const struct scanner *scanner) {
  const char *at = scanner->at;
  if (!strncmp(at, "\xE2\x80\x9C", 3) || !strncmp(at, "\xE2\x80\x9D", 3) || *at == '\'')
    reject(scanner, "strings need straight double quotes (\")");
  if (!strncmp(at, "\xE2\x88\x92", 3)) reject(scanner, "write a minus sign as a plain hyphen (-)");
  if (strchr("*/^", *at)) reject_formula(scanner);
  if (isprint((unsigned char)*at)) reject(scanner, format(scanner->arena, "unexpected character '%c'", *at));
  reject(scanner, "outside comments and strings, only plain ASCII may stand; names are letters, digits and _, but a "
                  "side's may be anything in quotes");
}

static void scan(struct scanner *scanner);

static void scan_include(struct scanner *scanner) {
  const char *name = scanner->at + strlen("@include");
  name += strspn(name, " \t");
  size_t length = *name == '"' ? strcspn(name + 1, "\"\r\n") : 0;
  if (!length || name[length + 1] != '"') reject(scanner, "@include needs a file name in quotes");
  if (scanner->includes == DEEPEST_INCLUDE)
    reject(scanner, "includes are nested too deeply; does a file include itself?");
  if (++scanner->out->includes > MOST_INCLUDES) reject(scanner, "there are more than 1,000 includes");
  if (scanner->out->text.length > LONGEST_SOURCE) reject(scanner, "the included files are too long");
  const char *slash = strrchr(scanner->place.file, '/');
  int folder_length = slash && name[1] != '/' ? (int)(slash + 1 - scanner->place.file) : 0;
  const char *path = format(scanner->arena, "%.*s%.*s", folder_length, scanner->place.file, (int)length, name + 1);
  struct scanner inner = *scanner;
  inner.at = read_source(scanner->arena, path, &scanner->place);
  inner.place = (struct place){path, 1};
  inner.includes++;
  scan(&inner);
  scanner->at = name + length + 2;
  scanner->last = ';';
  start_line(scanner);
}

static void scan(struct scanner *scanner) {
  start_line(scanner);
  while (*scanner->at) {
    char c = *scanner->at;
    if (skip_space(scanner)) continue;
    if (c == '"') scan_string(scanner);
    else if (isdigit((unsigned char)c) || strchr("+-.", c)) scan_number(scanner);
    else if (isalpha((unsigned char)c) && c > 0) scan_word(scanner);
    else if (strchr("{}[]()=:;,", c)) scan_punctuation(scanner);
    else if (!strncmp(scanner->at, "@include", strlen("@include"))) scan_include(scanner);
    else reject_character(scanner);
  }
}

struct prepared prepare_text(struct arena *arena, struct place start, const char *source) {
  struct prepared prepared = {.text = text_new(arena)};
  scan(&(struct scanner){.out = &prepared, .arena = arena, .at = source, .place = start});
  return prepared;
}
