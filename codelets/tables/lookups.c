#include "codelets/tables/lookups.h"

#include <string.h>

enum { COLUMN_STEP = 32 };

static struct lookup *new_lookup(struct arena *arena, void *data, size_t bytes) {
  return arena_copy(arena, &(struct lookup){data, .bytes = bytes}, sizeof(struct lookup));
}

static void locate_spot(const void *width, int spot, uint32_t position[2]) {
  position[0] = spot % *(const int64_t *)width;
  position[1] = spot / *(const int64_t *)width;
}

static int *list_grid_cells(struct lookups *lookups) {
  const struct placement *placement = lookups->placement;
  struct arena *scratch = arena_child(lookups->arena);
  int *cells = NEW(lookups->arena, int, 2 * (size_t)lookups->pitch);
  const int *order = order_along_curve(scratch, placement->storage, lookups->count, locate_spot,
                                       &(int64_t){box_size(&placement->stored, 0)});
  for (int place = 0; place < lookups->count; place++) {
    cells[place] = order[place];
    cells[lookups->pitch + order[place]] = place;
  }
  arena_clear(scratch);
  lookups->spots = cells;
  lookups->places = cells + lookups->pitch;
  return cells;
}

static int *list_mesh_cells(const struct lookups *lookups) {
  const struct mesh *mesh = lookups->placement->grid->mesh;
  int *cells = NEW(lookups->arena, int, (size_t)mesh->most_edges * lookups->pitch);
  for (int place = 0; place < lookups->count; place++)
    for (int edge = 0; edge < mesh->most_edges; edge++)
      cells[edge * lookups->pitch + place] = mesh_beyond(mesh, place, edge) - place;
  return cells;
}

static bool holds_floats(const struct graph *graph, int column) {
  return graph_is_single(graph) && !mesh_column_is_position(column);
}

int geometry_start(const struct graph *graph, int index) {
  int start = index;
  for (int c = 0; c < index && graph_is_single(graph); c++) start += !holds_floats(graph, graph->columns.at[c]);
  return start;
}

static struct lookup *measure_geometry(const struct lookups *lookups) {
  const struct graph *graph = lookups->graph;
  size_t stride = (size_t)lookups->pitch * grid_element_size(lookups->placement->grid),
         bytes = stride * geometry_start(graph, graph->columns.count);
  char *numbers = arena_allocate(lookups->arena, bytes, 1);
  void **columns = NEW(lookups->arena, void *, graph->columns.count);
  for (int c = 0; c < graph->columns.count; c++) columns[c] = numbers + stride * geometry_start(graph, c);
  for (int place = 0; place < lookups->count; place++)
    for (int c = 0; c < graph->columns.count; c++) {
      double number = mesh_column_at(lookups->placement->grid->mesh, graph->columns.at[c], place);
      if (holds_floats(graph, graph->columns.at[c])) ((float *)columns[c])[place] = (float)number;
      else ((double *)columns[c])[place] = number;
    }
  return new_lookup(lookups->arena, numbers, bytes);
}

struct lookups *lookups_new(struct arena *arena, const struct graph *graph, const struct placement *placement) {
  const struct mesh *mesh = placement->grid->mesh;
  if (!uses_tables(placement)) return NULL;
  struct lookups *lookups = NEW(arena, struct lookups, 1);
  *lookups = (struct lookups){arena,
                              graph,
                              placement,
                              plane_places(placement),
                              (int)round_up(plane_places(placement), COLUMN_STEP),
                              .known.arena = arena};
  lookups->cells = new_lookup(arena, mesh ? list_mesh_cells(lookups) : list_grid_cells(lookups),
                              sizeof(int) * lookups->pitch * (mesh ? mesh->most_edges : 2));
  lookups->geometry = mesh && graph->columns.count ? measure_geometry(lookups) : lookups->cells;
  return lookups;
}

static int64_t move_along(const struct placement *placement, int axis, int64_t index) {
  int64_t size = box_size(&placement->stored, axis);
  return placement->grid->periodic[axis] ? wrap_index(index, size) : LESSER(GREATER(index, 0), size - 1);
}

int follow_link(const struct lookups *lookups, struct link link, int place) {
  const struct placement *placement = lookups->placement;
  if (lookups->placement->grid->mesh)
    return place + ((const int *)lookups->cells->data)[link.edge * lookups->pitch + place];
  int width = (int)box_size(&placement->stored, 0), spot = lookups->spots[place];
  return lookups->places[move_along(placement, 1, (int64_t)spot / width + link.y) * width +
                         move_along(placement, 0, (int64_t)spot % width + link.x)];
}

bool is_beside_wall(const struct lookups *lookups, const struct group *group, int place) {
  if (!lookups->spots) return false;
  const struct box *stored = &lookups->placement->stored, *inside = &group->interior;
  int64_t x = stored->lo[0] + lookups->spots[place] % box_size(stored, 0),
          y = stored->lo[1] + lookups->spots[place] / box_size(stored, 0);
  return x < inside->lo[0] || x > inside->hi[0] || y < inside->lo[1] || y > inside->hi[1];
}

struct lookup *lookup_for(struct lookups *lookups, const struct group *group, const struct text *key) {
  uint64_t hash = hash_bytes(0, key->chars, key->length);
  hash = hash_bytes(hash_bytes(hash, group->interior.lo, 2 * sizeof(int64_t)), group->interior.hi, 2 * sizeof(int64_t));
  int known = table_get(&lookups->known, &hash, sizeof hash);
  if (known >= 0) return lookups->made.at[known];
  APPEND(lookups->arena, lookups->made, new_lookup(lookups->arena, NULL, 0));
  table_put(&lookups->known, &hash, sizeof hash, lookups->made.count - 1);
  return lookups->made.at[lookups->made.count - 1];
}
