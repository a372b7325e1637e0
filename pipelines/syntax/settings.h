/* A libconfig file as a tree whose every setting knows where it was written. */
#ifndef PIPELINES_SYNTAX_SETTINGS_H
#define PIPELINES_SYNTAX_SETTINGS_H

#include "support/text.h"

struct place {
  const char *file;
  int line; /* 0 where the source has no lines */
};

enum setting_kind { SETTING_GROUP, SETTING_LIST, SETTING_STRING, SETTING_NUMBER, SETTING_BOOLEAN };

struct setting {
  struct arena *arena;
  enum setting_kind kind;
  const char *name; /* NULL in a list */
  struct place place;
  const char *text; /* a string, or a number as it was written */
  bool truth;
  struct setting *parent;
  LIST(struct setting *) items;
  const struct expression *parsed; /* see setting_expression */
  const struct member *member;     /* of an array, for which this copy was made; or NULL */
  const char *subscripts;          /* that follow the name in a path, or NULL */
};

/* A text file without its byte-order mark. `from` is the place that names it, if there is one. */
const char *read_source(struct arena *arena, const char *path, const struct place *from);

struct setting *settings_parse(struct arena *arena, const char *name, const char *text);

/* Applies PATH=VALUE. */
void settings_override(struct setting *root, const char *assignment);

/* A copy of an array's settings, for one member. The parent does not list it. */
struct setting *setting_for_member(const struct setting *setting, const struct member *member, const char *subscripts);

/* A group's member, or NULL if it or the group is absent. */
struct setting *setting_find(const struct setting *group, const char *name);
struct setting *setting_require(const struct setting *group, const char *name);

/* One value counts as a list of one, and an absent setting as an empty list. */
int setting_count(const struct setting *setting);
struct setting *setting_item(struct setting *setting, int index);

/* Holds a group, if present, to its known members. Names are separated by spaces. */
void setting_expect_group(const struct setting *group, const char *names);
const char *setting_string(struct setting *setting);

/* The position of a setting's word among `words`, in any letter case. */
int setting_keyword(struct setting *setting, const char *words);

/* Whether a name needs no quotes in a path: letters, digits, _ and, but for the start, -. */
bool is_plain_name(const char *name);
/* A name as it is written: if need be in quotes, with escapes for quotes, backslashes and control characters. */
const char *written_name(struct arena *arena, const char *name);
/* The reverse, for the name in quotes at `*at`, which it passes. NULL if the quotes are not closed. */
const char *read_quoted_name(struct arena *arena, const char **at);

const char *setting_path(const struct setting *setting);
const char *place_prefix(struct arena *arena, struct place place);
_Noreturn void setting_fail(const struct setting *setting, const char *format, ...) PRINTF_LIKE(2);

#endif
