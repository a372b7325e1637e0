#include "codelets/emit/names.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_STEM = 32 };

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/* Letters and digits, with one underscore for each run of anything else. The fixed texts own the prefix `st`. */
static const char *sanitised(struct arena *arena, const char *wish) {
  struct text stem = text_new(arena);
  /* The article of a phrase such as "a rate of u" is left out. */
  if (!strncmp(wish, "a ", 2) || !strncmp(wish, "an ", 3))
    if (strstr(wish, " of ") || strstr(wish, " for ") || strstr(wish, " from ")) wish = strchr(wish, ' ') + 1;
  for (bool gap = false; *wish && stem.length < LONGEST_STEM; wish++) {
    bool kept = is_letter(*wish) || is_digit(*wish);
    if (kept) text_print(&stem, "%s%c", gap && stem.length ? "_" : "", *wish);
    gap = !kept;
  }
  bool unfit =
      !is_letter(*stem.chars) || (!strncasecmp(stem.chars, "st", 2) && (!stem.chars[2] || stem.chars[2] == '_'));
  return unfit ? format(arena, "value%s%s", stem.length ? "_" : "", stem.chars) : stem.chars;
}

static int uses_of(const struct table *table, const char *stem) { return table_get(table, stem, strlen(stem)); }

/* Adds a number to a stem that either table has, and enters it into the first. */
static const char *unique(struct arena *arena, struct table *own, const struct table *outer, const char *wish) {
  const char *base = sanitised(arena, wish), *stem = base;
  int number = GREATER(uses_of(own, base), 1);
  while (uses_of(own, stem) >= 0 || uses_of(outer, stem) >= 0) stem = format(arena, "%s_%d", base, ++number);
  table_put(own, stem, strlen(stem), 1);
  table_put(own, base, strlen(base), number);
  return stem;
}

static const char *value_wish(struct arena *arena, const struct group *group, int v) {
  const struct node *node = node_at(group->graph, group->values.at[v].node);
  if (node->name) return node->name;
  return op_is_reduction(node->op) || node->op == OP_RECORD ? op_facts(node->op)->name : format(arena, "value%d", v);
}

struct names names_new(struct arena *arena, const struct group *group, int arrays) {
  struct names names = {arena,
                        {.arena = arena},
                        NEW(arena, const char *, group->values.count),
                        NEW(arena, const char *, arrays),
                        NEW(arena, const char *, group->tallies),
                        NEW(arena, const char *, group->uniforms.count)};
  struct table stems = {.arena = arena};
  for (int v = 0; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    names.values[v] = unique(arena, &stems, &stems, value_wish(arena, group, v));
    if (value->array >= 0) names.arrays[value->array] = format(arena, "%s_array", names.values[v]);
    if (value->tally >= 0) names.totals[value->tally] = format(arena, "%s_total", names.values[v]);
  }
  for (int a = group->arrays; a < arrays; a++) names.arrays[a] = format(arena, "temporary%d", a - group->arrays);
  for (int i = 0; i < group->packed.count; i++) {
    const char *wish = node_at(group->graph, group->packed.at[i].node)->name;
    names.arrays[arrays - group->packed.count + i] =
        format(arena, "%s_packed", unique(arena, &stems, &stems, wish ? wish : "value"));
  }
  for (int i = 0; i < group->uniforms.count; i++) {
    const char *wish = node_at(group->graph, group->uniforms.at[i])->name;
    names.uniforms[i] = wish ? local_name(&names, &names.taken, wish) : format(arena, "number%d", i);
  }
  return names;
}

const char *local_name(const struct names *names, struct table *local, const char *wish) {
  return format(names->arena, "%s_", unique(names->arena, local, &names->taken, wish));
}
