/* Fused stages where tables give the neighbours. A workgroup owns a compact region of a level, with a ring of cells
 * around it for each stage that looks sideways, and marches along z as in plane streaming. */
#include "scheduler/tiling/gpu_tiling.h"
#include "scheduler/tiling/links.h"

#include <math.h>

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
  const struct mesh *mesh = group->graph->mesh;
  double reach = total_reach(group);
  if (group->graph->domain.dimensions == 1 && !mesh) return capacity - reach;
  /* A ring of triangles is thinner than their size suggests, since each has only three neighbours. */
  if (mesh) reach *= (mesh->most_edges == 3 ? 1.3 : 1.9) / GREATER(mesh->distance, 1);
  return pow(fmax(sqrt(capacity) - reach / 2, 0), 2);
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  for (int threads = 256; threads <= 1024; threads *= 2)
    for (int cells = 1; cells <= 4; cells++)
      gpu_add_shape(arena, group,
                    (struct shape){{threads, 1}, {cells, 1}, .length = group->graph->domain.dimensions == AXES},
                    shapes);
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  if (shape->threads[1] != 1 || shape->cells[1] != 1 || !shape->length == (group->graph->domain.dimensions == AXES))
    return refusal("a region has threads and cells along x alone, and a length if there are levels");
  return gpu_estimate_tile(arena, group);
}

static const struct knob knobs[] = {
    TILE_KNOBS,
    {0},
};

const struct strategy regions_strategy = {
    .name = "regions",
    .description = "regions with rings",
    .hardware = ON_GPU,
    .schedule = SCHEDULE_TILE,
    .exchange = EXCHANGE_REGION,
    .access = ACCESS_VARIABLES,
    .knobs = knobs,
    .variants = add_variants,
    .estimate = estimate,
};
