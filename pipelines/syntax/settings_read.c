/* Turns text into a tree of settings, through libconfig. */
#include "pipelines/syntax/prepass.h"

#include <ctype.h>
#include <libconfig.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static struct place place_of(const struct prepared *prepared, long line) {
  return prepared->lines.at[GREATER(LESSER(line, prepared->lines.count), 1) - 1];
}

static void adopt(struct setting *parent, struct setting *child) {
  child->parent = parent;
  APPEND(parent->arena, parent->items, child);
}

static const char *decode_name(struct arena *arena, const char *spelling) {
  char *name = format(arena, "%s", spelling), *end = name;
  if (*spelling != '*') return name;
  for (const char *c = spelling + 1; c[0] && c[1]; c += 2) *end++ = (char)strtol((char[]){c[0], c[1], '\0'}, NULL, 16);
  *end = '\0';
  return name;
}

/* Other names end up in kernels and output files. A side's is only ever compared. */
static void check_names(const struct setting *setting) {
  const struct setting *parent = setting->parent;
  bool is_side = parent && parent->name && !strcmp(parent->name, "boundary");
  if (setting->name && !is_side && !is_plain_name(setting->name))
    setting_fail(setting, "a name may hold only letters, digits and _, unless it is a side's in a `boundary`");
  for (int i = 0; i < setting->items.count; i++) check_names(setting->items.at[i]);
}

static struct setting *copy_setting(struct arena *arena, const struct prepared *prepared,
                                    const config_setting_t *from) {
  struct setting *setting = NEW(arena, struct setting, 1);
  setting->arena = arena;
  setting->place = place_of(prepared, config_setting_source_line(from));
  if (config_setting_name(from)) setting->name = decode_name(arena, config_setting_name(from));
  if (config_setting_type(from) == CONFIG_TYPE_BOOL) {
    setting->kind = SETTING_BOOLEAN;
    setting->truth = config_setting_get_bool(from);
  } else if (config_setting_type(from) == CONFIG_TYPE_STRING) {
    const char *tagged = config_setting_get_string(from);
    char *colon = NULL;
    setting->kind = tagged[0] == 'n' ? SETTING_NUMBER : SETTING_STRING;
    setting->place = place_of(prepared, strtol(tagged + 1, &colon, 10));
    setting->text = format(arena, "%s", colon + 1);
  } else {
    setting->kind = config_setting_is_group(from) ? SETTING_GROUP : SETTING_LIST;
    for (int i = 0; i < config_setting_length(from); i++)
      adopt(setting, copy_setting(arena, prepared, config_setting_get_elem(from, i)));
  }
  return setting;
}

struct setting *setting_for_member(const struct setting *setting, const struct member *member, const char *subscripts) {
  struct setting *copy = arena_copy(setting->arena, setting, sizeof *setting);
  copy->member = member;
  copy->subscripts = subscripts;
  copy->parsed = NULL;
  memset(&copy->items, 0, sizeof copy->items);
  for (int i = 0; i < setting->items.count; i++) adopt(copy, setting_for_member(setting->items.at[i], member, NULL));
  return copy;
}

static void destroy_config(void *config) { config_destroy(config); }

static struct setting *parse(struct arena *arena, struct place start, const char *source) {
  struct prepared prepared = prepare_text(arena, start, source);
  struct arena *scratch = arena_child(arena);
  config_t *config = NEW(scratch, config_t, 1);
  config_init(config);
  arena_defer(scratch, destroy_config, config);
  if (!config_read_string(config, prepared.text.chars)) {
    const char *cause = config_error_text(config);
    fail(arena->error, FAULT_INPUT, "%s%s%s", place_prefix(arena, place_of(&prepared, config_error_line(config))),
         cause, strstr(cause, "syntax") ? "; look for a missing bracket, quote, comma or = here or just before" : "");
  }
  struct setting *root = copy_setting(arena, &prepared, config_root_setting(config));
  arena_clear(scratch);
  return root;
}

struct setting *settings_parse(struct arena *arena, const char *name, const char *text) {
  struct setting *root = parse(arena, (struct place){format(arena, "%s", name), 1}, text);
  check_names(root);
  return root;
}

/* Whether an override's value is in the file's syntax already, rather than a bare word or expression. */
static bool is_setting_syntax(const char *value) {
  const char *end = value;
  parse_number(value, &end);
  if (end != value && !isalpha((unsigned char)*value) && !end[strspn(end, "L; ")]) return true;
  if (*value == '(')
    return (strpbrk(value, ",\"{") || value[1 + strspn(value + 1, " ")] == ')') && value[strlen(value) - 1] == ')';
  return (*value && strchr("\"[{", *value)) || !strcasecmp(value, "true") || !strcasecmp(value, "false");
}

static struct setting *parse_value(struct arena *arena, struct place place, const char *value) {
  value += strspn(value, " ");
  if (is_setting_syntax(value)) {
    struct setting *root = parse(arena, place, format(arena, "value = %s", value));
    if (root->items.count != 1) setting_fail(root, "expected one value");
    return root->items.at[0];
  }
  struct setting word = {.arena = arena, .kind = SETTING_STRING, .place = place, .text = format(arena, "%s", value)};
  return arena_copy(arena, &word, sizeof word);
}

static void put_member(struct setting *group, const char *name, struct setting *member) {
  member->name = name;
  member->parent = group;
  check_names(member);
  for (int i = 0; i < group->items.count; i++)
    if (!strcmp(group->items.at[i]->name, name)) {
      group->items.at[i] = member;
      return;
    }
  adopt(group, member);
}

/* The name at `*at` in a path, which it passes; NULL if there is none. */
static const char *read_name(struct arena *arena, const char **at) {
  if (**at == '"') return read_quoted_name(arena, at);
  const char *start = *at;
  while (isalnum((unsigned char)**at) || **at == '_' || **at == '-') ++*at;
  return *at == start ? NULL : arena_string(arena, start, *at - start);
}

void settings_override(struct setting *root, const char *assignment) {
  struct arena *arena = root->arena;
  struct place place = {format(arena, "--set %s", assignment), 0};
  struct setting *group = root;
  for (const char *at = assignment;; at++) {
    const char *name = read_name(arena, &at);
    at += strspn(at, " ");
    if (!name || (*at != '.' && *at != '='))
      fail(arena->error, FAULT_INPUT, "%s: expected PATH=VALUE, such as time.dt=0.1", place.file);
    if (*at == '=') {
      put_member(group, name, parse_value(arena, place, at + 1));
      return;
    }
    if (!setting_find(group, name)) put_member(group, name, parse_value(arena, place, "{}"));
    group = setting_find(group, name);
    if (group->kind != SETTING_GROUP)
      fail(arena->error, FAULT_INPUT, "%s: %s is not a group; set it as a whole", place.file, setting_path(group));
  }
}
