/* The neighbours within a level that a group reads, where tables must find them. A place is a cell's position in a
 * level of an array. */
#ifndef SCHEDULER_TILING_LINKS_H
#define SCHEDULER_TILING_LINKS_H

#include "scheduler/tiling/group.h"

/* An offset on a grid, or on a mesh the number of an edge. */
struct link {
  int x, y, edge;
};
typedef LIST(struct link) link_list;

/* The link that a read follows. False if it stays in its column, or if its offset varies as a mirror's does. */
bool link_of(const struct instruction *read, struct link *link);
int link_find(const link_list *links, struct link link);
/* Appends it unless it is there already. */
void link_add(struct arena *arena, link_list *links, struct link link);

/* What passes `first` to `end` follow away from walls; and with `at_walls`, then all else that they can reach. */
link_list links_followed(struct arena *arena, const struct group *group, int first, int end, bool at_walls);

int plane_places(const struct placement *placement);
int group_columns(struct arena *arena, const struct group *group);

static inline const char *levels_phrase(struct arena *arena, const struct shape *shape) {
  return shape->length ? format(arena, " through %d levels", shape->length) : "";
}

/* Whether some columns are beside a grid's wall. */
static inline bool has_side_walls(const struct group *group) {
  const struct box *inside = &group->interior;
  return GREATER(inside->lo[0], inside->lo[1]) > -UNBOUNDED / 2 || LESSER(inside->hi[0], inside->hi[1]) < UNBOUNDED / 2;
}

static inline bool leaves_column(const struct box *reach) {
  return reach->lo[0] || reach->hi[0] || reach->lo[1] || reach->hi[1];
}

#endif
