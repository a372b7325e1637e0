#include "scheduler/tiling/links.h"

#include <string.h>

bool link_of(const struct instruction *read, struct link *link) {
  const struct view *view = &read->view;
  *link = (struct link){(int)view->offset[0], (int)view->offset[1], read->op == OP_GATHER ? read->table : 0};
  if (read->op == OP_GATHER) return true;
  bool shifts = read->op == OP_FIELD || (read->op == OP_CORRELATE && read->axis == 2);
  return shifts && view->scale[0] == 1 && view->scale[1] == 1 && (link->x || link->y);
}

int link_find(const link_list *links, struct link link) {
  for (int i = 0; i < links->count; i++)
    if (!memcmp(&links->at[i], &link, sizeof link)) return i;
  return -1;
}

void link_add(struct arena *arena, link_list *links, struct link link) {
  if (link_find(links, link) < 0) APPEND(arena, *links, link);
}

static void add_body(struct arena *arena, link_list *links, const struct body *body) {
  struct link link;
  for (int i = 1; i < body->code.count; i++)
    if (link_of(&body->code.at[i], &link)) link_add(arena, links, link);
}

static void add_reach(struct arena *arena, link_list *links, struct box reach) {
  reach.hi[2] = reach.lo[2];
  FOR_POINTS(offset, reach)
    if (offset[0] || offset[1]) link_add(arena, links, (struct link){(int)offset[0], (int)offset[1], 0});
}

link_list links_followed(struct arena *arena, const struct group *group, int first, int end, bool at_walls) {
  link_list links = {0};
  for (int p = first; p < end; p++) add_body(arena, &links, &group->passes[p].plain);
  for (int p = first; p < end && group->grid->mesh; p++) add_body(arena, &links, &group->passes[p].guarded);
  for (const struct group_tap *tap = group->taps.at; tap < group->taps.at + group->taps.count; tap++)
    if (at_walls && !group->grid->mesh && tap->pass >= first && tap->pass < end) add_reach(arena, &links, tap->reach);
  return links;
}

int plane_places(const struct placement *placement) {
  return (int)(box_size(&placement->stored, 0) * box_size(&placement->stored, 1));
}

int group_columns(struct arena *arena, const struct group *group) {
  int_list columns = {0};
  for (int p = 0; p < group->count; p++)
    for (int i = 0; i < group->passes[p].columns.count; i++)
      int_list_add(arena, &columns, group->passes[p].columns.at[i]);
  return columns.count;
}
