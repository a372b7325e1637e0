/* Looks settings up, and complains about them. */
#include "pipelines/syntax/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct setting *setting_find(const struct setting *group, const char *name) {
  for (int i = 0; group && group->kind == SETTING_GROUP && i < group->items.count; i++)
    if (!strcmp(group->items.at[i]->name, name)) return group->items.at[i];
  return NULL;
}

struct setting *setting_require(const struct setting *group, const char *name) {
  struct setting *member = setting_find(group, name);
  if (!member) setting_fail(group, "the setting '%s' is missing", name);
  return member;
}

int setting_count(const struct setting *setting) {
  return !setting ? 0 : setting->kind == SETTING_LIST ? setting->items.count : 1;
}

struct setting *setting_item(struct setting *setting, int index) {
  return setting->kind == SETTING_LIST ? setting->items.at[index] : setting;
}

/* The position of the suggestion's word among `words`, or -1 with the nearest of them noted. */
static int find_word(struct arena *arena, const char *words, struct suggestion *nearest,
                     int (*compare)(const char *, const char *)) {
  for (int position = 0; *words; position++) {
    size_t length = strcspn(words, " ");
    const char *word = arena_string(arena, words, length);
    if (!compare(word, nearest->word)) return position;
    suggestion_consider(nearest, word);
    words += length + (words[length] == ' ');
  }
  return -1;
}

void setting_expect_group(const struct setting *group, const char *names) {
  if (!group) return;
  if (group->kind != SETTING_GROUP) setting_fail(group, "expected a group, { name = value; ... }");
  for (int i = 0; names && i < group->items.count; i++) {
    const struct setting *member = group->items.at[i];
    struct suggestion nearest = {.word = member->name};
    if (find_word(group->arena, names, &nearest, strcmp) >= 0) continue;
    const char *hint = suggestion_phrase(group->arena, &nearest);
    setting_fail(member, "unknown setting '%s'%s", member->name,
                 *hint ? hint : format(group->arena, "; the known ones are: %s", names));
  }
}

const char *setting_string(struct setting *setting) {
  if (setting_count(setting) != 1 || setting_item(setting, 0)->kind != SETTING_STRING)
    setting_fail(setting, "expected a string in quotes");
  return setting_item(setting, 0)->text;
}

int setting_keyword(struct setting *setting, const char *words) {
  struct suggestion nearest = {.word = setting_string(setting)};
  int position = find_word(setting->arena, words, &nearest, strcasecmp);
  if (position < 0)
    setting_fail(setting, "'%s' is not one of: %s%s", nearest.word, words, suggestion_phrase(setting->arena, &nearest));
  return position;
}

bool is_plain_name(const char *name) {
  for (const char *c = name; *c; c++)
    if (*c & 0x80 || (!isalnum((unsigned char)*c) && *c != '_' && *c != '-')) return false;
  return *name && *name != '-';
}

const char *written_name(struct arena *arena, const char *name) {
  if (is_plain_name(name)) return name;
  struct text text = text_new(arena);
  for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
    if (*c < ' ' || *c == 0x7f) text_print(&text, "\\x%02x", *c);
    else text_print(&text, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
  }
  return format(arena, "\"%s\"", text.chars);
}

const char *read_quoted_name(struct arena *arena, const char **at) {
  struct text name = text_new(arena);
  const char *c = *at + 1;
  while (*c != '"') {
    char byte = *c++;
    if (!byte) return NULL;
    if (byte == '\\' && (*c == '"' || *c == '\\')) {
      byte = *c++;
    } else if (byte == '\\' && *c == 'x' && isxdigit((unsigned char)c[1]) && isxdigit((unsigned char)c[2])) {
      byte = (char)strtol((char[]){c[1], c[2], '\0'}, NULL, 16);
      c += 3;
    }
    text_append(&name, &byte, byte != 0);
  }
  *at = c + 1;
  return name.chars;
}

const char *setting_path(const struct setting *setting) {
  const struct setting *parent = setting->parent;
  if (!parent) return "";
  const char *above = setting_path(parent);
  if (parent->kind == SETTING_GROUP)
    return format(setting->arena, "%s%s%s%s", above, *above ? "." : "", written_name(setting->arena, setting->name),
                  setting->subscripts ? setting->subscripts : "");
  int index = 0;
  while (parent->items.at[index] != setting) index++;
  return parent->items.count == 1 ? above : format(setting->arena, "%s[%d]", above, index);
}

const char *place_prefix(struct arena *arena, struct place place) {
  return place.line ? format(arena, "%s:%d: ", place.file, place.line) : format(arena, "%s: ", place.file);
}

void setting_fail(const struct setting *setting, const char *format, ...) {
  struct text message = text_new(setting->arena);
  const char *path = setting_path(setting);
  text_print(&message, "%s%s%s", place_prefix(setting->arena, setting->place), path, *path ? ": " : "");
  va_list arguments;
  va_start(arguments, format);
  text_vprint(&message, format, arguments);
  va_end(arguments);
  fail(setting->arena->error, FAULT_INPUT, "%s", message.chars);
}
