
#include "scheduler/strategies/regions.h"

#include "scheduler/model/gpu_shapes.h"
#include "scheduler/tiling/links.h"

#include <math.h>

/* The width of a ring of a mesh's cells, both sides together, in the sides of squares of their area. A ring of
 * triangles is thinner than their size suggests, since each has only three neighbours. */
static const double TRIANGLE_RING = 1.3, OTHER_RING = 1.9;

enum { SMALLEST_CORE = 8 }; /* as a fraction of a region */

/* The sum of how far each pass looks to all four sides. */
static double total_reach(const struct group *group) {
  double total = 0;
  for (const struct pass *pass = group->passes; pass < group->passes + group->count; pass++) {
    struct box reach = {{0}, {0}};
    for (int t = 0; t < pass->taps.count; t++) reach = box_hull(reach, pass->taps.at[t].reach);
    total += (double)(box_size(&reach, 0) + box_size(&reach, 1) - 2);
  }
  return total;
}

double region_core(const struct group *group, int capacity) {
  const struct mesh *mesh = group->grid->mesh;
  double reach = total_reach(group);
  if (group->grid->dimensions == 1 && !mesh) return capacity - reach;
  if (mesh) reach *= (mesh->most_edges == 3 ? TRIANGLE_RING : OTHER_RING) / GREATER(mesh->distance, 1);
  return pow(fmax(sqrt(capacity) - reach / 2, 0), 2);
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  for (int threads = 256; threads <= 1024; threads *= 2)
    for (int cells = 1; cells <= 4; cells++)
      gpu_add_shape(arena, group, (struct shape){{threads, 1}, {cells, 1}, .length = group->grid->dimensions == AXES},
                    shapes);
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  if (shape->threads[1] != 1 || shape->cells[1] != 1 || !shape->length == (group->grid->dimensions == AXES))
    return refusal("a region has threads and cells along x alone, and a length if there are levels");
  return gpu_estimate_tile(arena, group);
}

/* Through tables, a level is a list of places and has no axes. */
static const char *set_extents(struct arena *arena, struct gpu_tiling *tiling, const struct group *group) {
  tiling->span[0] = (int64_t)tiling->threads * tiling->cells;
  tiling->core[0] = (int64_t)region_core(group, (int)tiling->span[0]);
  tiling->core[1] = 1;
  tiling->core[2] = GREATER(group->shape.length, 1);
  if (SMALLEST_CORE * tiling->core[0] < tiling->span[0]) return "the halo leaves no room in a tile";
  tiling->across = ceil_divide(box_size(&group->box, 0) * box_size(&group->box, 1), tiling->core[0]);
  tiling->column_words = group_columns(arena, group) * group_element_size(group) / 4;
  tiling->table_words = 1 + (links_followed(arena, group, 0, group->count, false).count + 1) / 2 + tiling->column_words;
  return NULL;
}

/* Any cell may be another thread's neighbour. */
static void mark_shared(struct gpu_tiling *tiling, const struct group *group) {
  for (const struct group_tap *tap = group->taps.at; tap < group->taps.at + group->taps.count; tap++)
    if (leaves_column(&tap->reach)) tiling->shared[tap->value].cells = whole_patch(tiling);
}

static double foreign_reads(const struct group *group, const struct gpu_tiling *tiling) {
  int reads = 0;
  for (const struct pass *pass = group->passes; pass < group->passes + group->count; pass++) {
    int sideways = 0;
    for (int t = 0; t < pass->taps.count; t++)
      sideways += pass->taps.at[t].plain && leaves_column(&pass->taps.at[t].reach);
    reads += GREATER(sideways, pass->gathers);
  }
  return gpu_weights(group)->scattered_read * reads * tiling->cells;
}

/* Links become addresses, but a mesh's geometry is only held. */
static double finding_registers(const struct group *group, const struct gpu_tiling *tiling) {
  double links = gpu_weights(group)->table_word_registers * (tiling->table_words - tiling->column_words);
  return (links + tiling->column_words) * tiling->cells;
}

static double surcharge(const struct group *group, const struct gpu_tiling *tiling) {
  const struct gpu_weights *w = gpu_weights(group);
  return w->scattered_wait + w->scattered_threads / (tiling->threads * group->shape.occupancy);
}

static bool applies(const struct machine *machine, const struct placement *placement) {
  return machine->gpu && uses_tables(placement);
}

static const char *phrase(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  return format(arena, "%d threads of %d cells%s", shape->threads[0], shape->cells[0], levels_phrase(arena, shape));
}

static const struct tile_form form = {.scattered = true,
                                      .mark_shared = mark_shared,
                                      .set_extents = set_extents,
                                      .foreign_reads = foreign_reads,
                                      .finding_registers = finding_registers,
                                      .surcharge = surcharge};

static const struct knob knobs[] = {
    TILE_KNOBS,
    {0},
};

const struct strategy regions_strategy = {
    .name = "regions",
    .description = "regions with rings",
    .schedule = SCHEDULE_TILE,
    .knobs = knobs,
    .form = &form,
    .applies = applies,
    .variants = add_variants,
    .estimate = estimate,
    .describe = tile_launch,
    .phrase = phrase,
};
