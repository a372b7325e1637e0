#include "codelets/strategies/sweep_table.h"

#include "scheduler/strategies/table_sweeps.h"

/* All lanes of a warp take the same path, since one that took both would take longer. */
static void fill_columns(const struct lookups *lookups, const struct group *group, const link_list *links, int *table) {
  int warp = GREATER(group->machine->warp, 1);
  for (int place = 0; place < lookups->count; place++)
    table[place - place % warp] |= is_beside_wall(lookups, group, place);
  for (int place = 0; place < lookups->count; place++) {
    table[place] = table[place - place % warp];
    for (size_t i = 0; i < (size_t)links->count; i++)
      table[(i + 1) * lookups->pitch + place] = follow_link(lookups, links->at[i], place) - place;
  }
}

/* Returns the entries that are left. `table` has room for one more column than `columns`. */
static size_t compress(struct arena *scratch, const struct lookups *lookups, const int *columns, size_t width,
                       int *table) {
  struct table distinct = {.arena = scratch};
  for (int place = 0; place < lookups->count; place++) {
    int *row = table + lookups->pitch + distinct.count * width;
    for (size_t c = 0; c < width; c++) row[c] = columns[c * lookups->pitch + place];
    table[place] = table_get(&distinct, row, width * sizeof(int));
    if (table[place] < 0) table_put(&distinct, row, width * sizeof(int), table[place] = (int)distinct.count);
  }
  return lookups->pitch + distinct.count * width;
}

struct lookup *sweep_table(struct lookups *lookups, const struct group *group) {
  struct arena *scratch = arena_child(lookups->arena);
  link_list links = links_stored(scratch, group);
  struct text key = text_new(scratch);
  text_print(&key, "sweep %d", group->shape.own[COMPRESS]);
  if (links.count) text_append(&key, (const char *)links.at, links.count * sizeof(struct link));
  struct lookup *lookup = lookup_for(lookups, group, &key);
  if (!lookup->data) {
    size_t width = links.count + 1, entries = width * lookups->pitch;
    int *columns = NEW(scratch, int, entries),
        *table = group->shape.own[COMPRESS] ? NEW(scratch, int, entries + lookups->pitch) : columns;
    fill_columns(lookups, group, &links, columns);
    lookup->bytes =
        sizeof(int) * (group->shape.own[COMPRESS] ? compress(scratch, lookups, columns, width, table) : entries);
    lookup->data = arena_copy(lookups->arena, table, lookup->bytes);
  }
  arena_clear(scratch);
  return lookup;
}
