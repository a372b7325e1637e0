/* The positions of a bent grid: its vertices, its points, and those on its walls. Points go on beyond a periodic side
 * by its translation, and beyond a wall along the polynomial through the nearest ones. */
#include "pipelines/lower/bent.h"
#include "pipelines/lower/map.h"

#include <math.h>

enum { MOST_BENT_POINTS = 1 << 30 };

/* Positions in a box, of which `filled` has them so far. */
struct block {
  const struct map *map;
  struct layout layout;
  struct box filled;
  double *at[AXES]; /* NULL along an axis that is not bent */
};

static struct box bent_part(const struct lowering *lowering, struct box box) {
  for (int axis = 0; axis < AXES; axis++)
    if (!is_bent(lowering, axis)) box.lo[axis] = box.hi[axis] = 0;
  return box;
}

static struct block sample(const struct map *map, struct box box, int location, int padded) {
  struct lowering *lowering = map->lowering;
  struct block block = {.map = map, .filled = box};
  for (int axis = 0; axis < AXES; axis++) {
    int depth = padded >> axis & 1 ? GREATER(3 * lowering->order, 10) : 0;
    box.lo[axis] -= depth;
    box.hi[axis] += depth;
  }
  block.layout = layout_dense(box);
  if (block.layout.elements > MOST_BENT_POINTS)
    setting_fail(map->setting, "the bent axes have more than 2^30 points, with those beyond their ends");
  FOR_BENT_AXES(c, lowering) {
    block.at[c] = NEW(lowering->arena, double, block.layout.elements);
    FOR_POINTS(point, block.filled) {
      int64_t half_steps[AXES] = {0};
      FOR_BENT_AXES(axis, lowering) half_steps[axis] = 2 * point[axis] + !(location >> axis & 1);
      block.at[c][layout_offset(&block.layout, point)] = map_value(&map->entries[c], half_steps);
    }
  }
  return block;
}

static struct box end_of(struct box box, int axis, int side) {
  box.lo[axis] = box.hi[axis] = side ? box.hi[axis] : box.lo[axis];
  return box;
}

static void repeat_block(struct block *block, int axis, const double translation[AXES]) {
  struct box all = block->filled;
  int64_t cells = box_size(&all, axis);
  all.lo[axis] = block->layout.box.lo[axis];
  all.hi[axis] = block->layout.box.hi[axis];
  FOR_BENT_AXES(c, block->map->lowering)
  FOR_POINTS(point, all) {
    int64_t turns = floor_divide(point[axis], cells);
    double *own = &block->at[c][layout_offset(&block->layout, point)];
    *own = own[-turns * cells * block->layout.stride[axis]] + (double)turns * translation[c];
  }
}

/* Whether a line's first ghosts go on the way that its last step went. */
static bool is_steady(const struct block *block, int64_t end, int64_t outward) {
  for (int depth = 1; depth <= block->map->lowering->order; depth++) {
    double along = 0, square = 0;
    FOR_BENT_AXES(c, block->map->lowering) {
      const double *at = &block->at[c][end];
      along += (at[depth * outward] - at[(depth - 1) * outward]) * (at[0] - at[-outward]);
      square += (at[0] - at[-outward]) * (at[0] - at[-outward]);
    }
    if (along < 0.1 * square) return false;
  }
  return true;
}

static bool continue_block(struct block *block, int axis, int side, int degree) {
  struct box ends = end_of(block->filled, axis, side);
  int64_t outward = (side ? 1 : -1) * block->layout.stride[axis];
  for (int64_t depth = 1; depth <= -block->layout.box.lo[axis]; depth++) {
    double weights[HIGHEST_ORDER + 2];
    for (int k = 1; k <= degree; k++) weights[k] = lagrange_weight(degree, k, (double)-depth);
    FOR_BENT_AXES(c, block->map->lowering)
    FOR_POINTS(point, ends) {
      double *end = &block->at[c][layout_offset(&block->layout, point)];
      end[depth * outward] = *end;
      for (int k = 1; k <= degree; k++) end[depth * outward] += weights[k] * (end[-k * outward] - *end);
    }
  }
  /* Lines that are themselves ghosts have no say. */
  struct box own = box_overlap(ends, grid_box(&block->map->lowering->graph->domain, ~0));
  FOR_POINTS(point, own) {
    if (!is_steady(block, layout_offset(&block->layout, point), outward)) return false;
  }
  return true;
}

static void pad(struct block *block, double translations[AXES][AXES]) {
  const struct lowering *lowering = block->map->lowering;
  FOR_BENT_AXES(axis, lowering) {
    if (box_size(&block->layout.box, axis) == 1) continue;
    if (lowering->graph->domain.periodic[axis]) repeat_block(block, axis, translations[axis]);
    for (int side = 0; side < 2 && !lowering->graph->domain.periodic[axis]; side++) {
      int degree = (int)LESSER(lowering->order + 1, box_size(&block->filled, axis) - 1);
      while (!continue_block(block, axis, side, degree) && degree > 1) degree--;
    }
    block->filled.lo[axis] = block->layout.box.lo[axis];
    block->filled.hi[axis] = block->layout.box.hi[axis];
  }
}

static void find_translation(const struct block *vertices, int axis, double translation[AXES]) {
  const struct map *map = vertices->map;
  struct box start = end_of(vertices->filled, axis, 0);
  int64_t across = vertices->filled.hi[axis] * vertices->layout.stride[axis];
  double size = 0, gap = 0;
  FOR_BENT_AXES(c, map->lowering) {
    const double *at = vertices->at[c];
    translation[c] = at[across] - at[0];
    for (int64_t n = 0; n < vertices->layout.elements; n++) size = fmax(size, fabs(at[n] - at[0]));
    FOR_POINTS(point, start) {
      const double *first = &at[layout_offset(&vertices->layout, point)];
      gap = fmax(gap, fabs(first[across] - first[0] - translation[c]));
    }
  }
  if (gap > 1e-6 * size)
    setting_fail(map->setting,
                 "%c is periodic, so the map must give its two ends one shape, but they differ by %g more than a "
                 "translation",
                 axis_letter(axis), gap);
}

/* Of the cell's mean edges. */
static double cell_size(const struct block *vertices, const int64_t cell[AXES]) {
  const struct lowering *lowering = vertices->map->lowering;
  struct box corners = bent_part(lowering, (struct box){{0}, {1, 1, 1}});
  double edges[AXES][AXES] = {{0}};
  for (int axis = 0; axis < AXES; axis++) edges[axis][axis] = !is_bent(lowering, axis);
  FOR_POINTS(corner, corners) {
    int64_t first = layout_offset(&vertices->layout, cell), own = first + layout_offset(&vertices->layout, corner);
    FOR_BENT_AXES(axis, lowering)
    FOR_BENT_AXES(c, lowering)
    edges[axis][c] += (corner[axis] ? 1 : -1) * (vertices->at[c][own] - vertices->at[c][first]);
  }
  return determinant(edges);
}

static int find_orientation(const struct block *vertices) {
  const struct lowering *lowering = vertices->map->lowering;
  struct box cells = bent_part(lowering, grid_box(&lowering->graph->domain, 0));
  int orientation = cell_size(vertices, cells.lo) < 0 ? -1 : 1;
  FOR_POINTS(cell, cells) {
    if (!(orientation * cell_size(vertices, cell) > 0)) refuse_fold(vertices->map, geometry_of(lowering)->bent, cell);
  }
  return orientation;
}

static int as_data(const struct block *block, int c) {
  return graph_add_data(block->map->lowering->graph, block->at[c], (int)block->layout.elements, 1);
}

static void read_walls(const struct map *map, int axis, double translations[AXES][AXES]) {
  struct lowering *lowering = map->lowering;
  int location = lowering->pipeline->location | 1 << axis;
  for (int side = 0; side < 2; side++) {
    struct box box = end_of(bent_part(lowering, grid_box(&lowering->graph->domain, location)), axis, side);
    struct block wall = sample(map, box, location, geometry_of(lowering)->bent & ~(1 << axis));
    pad(&wall, translations);
    FOR_BENT_AXES(c, lowering)
    lowering->wall_positions[axis][side][c] = array_node(lowering->graph, as_data(&wall, c), &wall.layout);
  }
}

/* The operators' own volumes must be sound too. */
static void check_points(const struct map *map, struct box points) {
  struct lowering *lowering = map->lowering;
  const struct geometry *geometry = geometry_of(lowering);
  const double *volumes = bent_numbers(lowering, (struct bent_array){BENT_VOLUME, .order = lowering->order});
  FOR_POINTS(point, points) {
    if (!(volumes[layout_offset(&geometry->point_layout, point)] > 0)) refuse_fold(map, geometry->bent, point);
  }
  FOR_BENT_AXES(axis, lowering) {
    const double *widths = bent_numbers(lowering, (struct bent_array){BENT_WIDTH, axis, .order = lowering->order});
    double least = INFINITY;
    FOR_POINTS(point, points) least = fmin(least, widths[layout_offset(&geometry->point_layout, point)]);
    lowering->least_width[axis] = build_parameter(lowering->graph, least);
  }
}

void read_bent_points(struct map *map) {
  struct lowering *lowering = map->lowering;
  struct geometry *geometry = &lowering->pipeline->geometry;
  const struct grid *domain = &lowering->graph->domain;
  struct box corners = {{0}, {domain->cells[0], domain->cells[1], domain->cells[2]}};
  struct box own = bent_part(lowering, grid_box(domain, lowering->pipeline->location));
  struct block vertices = sample(map, bent_part(lowering, corners), ~0, 0);
  double translations[AXES][AXES] = {{0}};
  FOR_BENT_AXES(axis, lowering) {
    if (domain->periodic[axis]) find_translation(&vertices, axis, translations[axis]);
    else if (box_size(&own, axis) < 2) setting_fail(map->setting, "a bent axis needs two points between its walls");
  }
  geometry->orientation = find_orientation(&vertices);
  struct block points = sample(map, own, lowering->pipeline->location, geometry->bent);
  pad(&points, translations);
  geometry->vertex_layout = vertices.layout;
  geometry->point_layout = points.layout;
  FOR_BENT_AXES(axis, lowering) {
    geometry->vertices[axis] = as_data(&vertices, axis);
    geometry->points[axis] = as_data(&points, axis);
    if (!domain->periodic[axis]) read_walls(map, axis, translations);
  }
  check_points(map, own);
}
