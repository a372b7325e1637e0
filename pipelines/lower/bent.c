#include "pipelines/lower/bent.h"

#include "pipelines/lower/data.h"

#include <math.h>

/* Arrays have the layout of the points, and their outermost layers are of no use. */
struct workshop {
  struct lowering *lowering;
  const struct layout *layout;
  struct arena *scratch;
  int order;
};

double determinant(double rows[AXES][AXES]) {
  double sum = 0;
  for (int c = 0; c < AXES; c++)
    sum += rows[0][c] *
           (rows[1][(c + 1) % AXES] * rows[2][(c + 2) % AXES] - rows[1][(c + 2) % AXES] * rows[2][(c + 1) % AXES]);
  return sum;
}

static double *new_array(const struct workshop *shop) { return NEW(shop->scratch, double, shop->layout->elements); }

/* The sum over m of weight(m) (f[m + above] + sign f[below - m]). */
static double *paired(const struct workshop *shop, const double *f, int axis, double (*weight)(int, int), int sign,
                      const int ends[2]) {
  double *sum = new_array(shop);
  int64_t stride = shop->layout->stride[axis];
  struct box inner = shop->layout->box;
  inner.lo[axis] += shop->order / 2;
  inner.hi[axis] -= shop->order / 2;
  for (int m = shop->order / 2; m >= 1; m--) {
    double factor = weight(shop->order, m);
    FOR_POINTS(point, inner) {
      int64_t n = layout_offset(shop->layout, point);
      sum[n] += factor * (f[n + (m + ends[1]) * stride] + sign * f[n + (ends[0] - m) * stride]);
    }
  }
  return sum;
}

static double *difference(const struct workshop *shop, const double *f, int axis) {
  return paired(shop, f, axis, first_difference_weight, -1, (int[]){0, 0});
}

static double *on_faces(const struct workshop *shop, const double *f, int axis, double (*weight)(int, int)) {
  return paired(shop, f, axis, weight, 1, shop->lowering->pipeline->location ? (int[]){1, 0} : (int[]){0, -1});
}

static const double *positions(const struct workshop *shop, int c) {
  return shop->lowering->graph->data.at[geometry_of(shop->lowering)->points[c] - 1].at;
}

static void add_product(const struct workshop *shop, double *sum, double factor, const double *a, const double *b) {
  for (int64_t n = 0; n < shop->layout->elements; n++) sum[n] += factor * a[n] * (b ? b[n] : 1);
}

static const double *known(const struct workshop *shop, enum bent_kind kind, int axis, int other) {
  return bent_numbers(shop->lowering, (struct bent_array){kind, axis, other, shop->order, 0});
}

/* The difference along one axis, of coordinate `held` times the difference of coordinate `varied` along another. */
static double *nested_difference(const struct workshop *shop, int outer, int held, int inner, int varied) {
  double *product = difference(shop, positions(shop, varied), inner);
  const double *at = positions(shop, held), origin = at[layout_offset(shop->layout, (int64_t[AXES]){0})];
  for (int64_t n = 0; n < shop->layout->elements; n++) product[n] *= at[n] - origin;
  return difference(shop, product, outer);
}

/* In three dimensions the areas are a curl, as Thomas and Lombard write them, so that their divergence vanishes for
 * the stencils too. */
static void find_area(const struct workshop *shop, int axis, int c, double *area) {
  const struct geometry *geometry = geometry_of(shop->lowering);
  int sign = geometry->orientation, next = (axis + 1) % AXES, last = (axis + 2) % AXES;
  if (geometry->bent == (1 << AXES) - 1) {
    add_product(shop, area, sign, nested_difference(shop, last, (c + 2) % AXES, next, (c + 1) % AXES), NULL);
    add_product(shop, area, -sign, nested_difference(shop, next, (c + 2) % AXES, last, (c + 1) % AXES), NULL);
    return;
  }
  const double *across = positions(shop, __builtin_ctz(geometry->bent ^ 1 << c));
  add_product(shop, area, axis == c ? sign : -sign, difference(shop, across, __builtin_ctz(geometry->bent ^ 1 << axis)),
              NULL);
}

static void find_volume(const struct workshop *shop, double *volume) {
  const double *steps[AXES][AXES] = {{0}};
  FOR_BENT_AXES(axis, shop->lowering)
  FOR_BENT_AXES(c, shop->lowering) steps[axis][c] = difference(shop, positions(shop, c), axis);
  for (int64_t n = 0; n < shop->layout->elements; n++) {
    double rows[AXES][AXES];
    for (int axis = 0; axis < AXES; axis++)
      for (int c = 0; c < AXES; c++) rows[axis][c] = steps[axis][c] ? steps[axis][c][n] : axis == c;
    volume[n] = geometry_of(shop->lowering)->orientation * determinant(rows);
  }
}

/* A wall that has shrunk to a point has no volume, and conducts nothing. */
static double quotient(double a, double b) { return b != 0 ? a / b : 0; }

static void find_conductance(const struct workshop *shop, struct bent_array array, double *conductance) {
  bool at_points = array.kind == BENT_CONDUCTANCE;
  FOR_BENT_AXES(c, shop->lowering) {
    if (!(array.components >> c & 1)) continue;
    const double *areas[] = {known(shop, BENT_AREA, array.axis, c), known(shop, BENT_AREA, array.other, c)};
    for (int i = 0; i < 2 && !at_points; i++) areas[i] = on_faces(shop, areas[i], array.axis, midpoint_weight);
    add_product(shop, conductance, 1, areas[0], areas[1]);
  }
  const double *volume = known(shop, BENT_VOLUME, 0, 0);
  if (!at_points) volume = on_faces(shop, volume, array.axis, midpoint_weight);
  for (int64_t n = 0; n < shop->layout->elements; n++) conductance[n] = quotient(conductance[n], volume[n]);
}

static void find_wall_area(const struct workshop *shop, int axis, double *size) {
  FOR_BENT_AXES(c, shop->lowering) {
    const double *part = known(shop, BENT_AREA, axis, c);
    if (!shop->lowering->pipeline->location) part = on_faces(shop, part, axis, midpoint_weight);
    add_product(shop, size, 1, part, part);
  }
  for (int64_t n = 0; n < shop->layout->elements; n++) size[n] = sqrt(size[n]);
}

static void find_wall_depth(const struct workshop *shop, int axis, double *depth) {
  struct bent_array across = {shop->lowering->pipeline->location ? BENT_CONDUCTANCE : BENT_FACE_CONDUCTANCE, axis, axis,
                              shop->order, geometry_of(shop->lowering)->bent};
  const double *area = known(shop, BENT_WALL_AREA, axis, 0), *conductance = bent_numbers(shop->lowering, across);
  for (int64_t n = 0; n < shop->layout->elements; n++) depth[n] = quotient(area[n], conductance[n]);
}

static void find_extent(const struct workshop *shop, struct bent_array array, double *extent) {
  FOR_BENT_AXES(c, shop->lowering) {
    const double *part = array.kind == BENT_WIDTH ? known(shop, BENT_AREA, array.axis, c)
                                                  : difference(shop, positions(shop, c), array.axis);
    add_product(shop, extent, 1, part, part);
  }
  const double *volume = known(shop, BENT_VOLUME, 0, 0);
  for (int64_t n = 0; n < shop->layout->elements; n++)
    extent[n] = array.kind == BENT_WIDTH ? quotient(volume[n], sqrt(extent[n])) : sqrt(extent[n]);
}

static void fill(const struct workshop *shop, struct bent_array array, double *numbers) {
  const double *made_of = NULL;
  switch (array.kind) {
  case BENT_VOLUME: find_volume(shop, numbers); break;
  case BENT_INVERSE_VOLUME:
    made_of = known(shop, BENT_VOLUME, 0, 0);
    for (int64_t n = 0; n < shop->layout->elements; n++) numbers[n] = quotient(1, made_of[n]);
    break;
  case BENT_AREA: find_area(shop, array.axis, array.other, numbers); break;
  case BENT_FACE_AREA:
    made_of = known(shop, BENT_AREA, array.axis, array.other);
    add_product(shop, numbers, 1, on_faces(shop, made_of, array.axis, flux_weight), NULL);
    break;
  case BENT_CONDUCTANCE:
  case BENT_FACE_CONDUCTANCE: find_conductance(shop, array, numbers); break;
  case BENT_WALL_AREA: find_wall_area(shop, array.axis, numbers); break;
  case BENT_WALL_DEPTH: find_wall_depth(shop, array.axis, numbers); break;
  default: find_extent(shop, array, numbers);
  }
}

static int bent_data(struct lowering *lowering, struct bent_array array) {
  int data = table_get(&lowering->read_data, &array, sizeof array);
  if (data >= 0) return data;
  struct workshop shop = {lowering, &geometry_of(lowering)->point_layout, arena_child(lowering->arena), array.order};
  double *numbers = NEW(lowering->arena, double, shop.layout->elements);
  fill(&shop, array, numbers);
  arena_clear(shop.scratch);
  data = graph_add_data(lowering->graph, numbers, (int)shop.layout->elements, 1);
  table_put(&lowering->read_data, &array, sizeof array, data);
  return data;
}

const double *bent_numbers(struct lowering *lowering, struct bent_array array) {
  int data = bent_data(lowering, array);
  return lowering->graph->data.at[data - 1].at;
}

int array_node(struct graph *graph, int data, const struct layout *layout) {
  int64_t origin = 0;
  int offset = 0;
  for (int axis = AXES - 1; axis >= 0; axis--) {
    if (box_size(&layout->box, axis) == 1) continue;
    origin -= layout->box.lo[axis] * layout->stride[axis];
    offset = build_accumulate(graph, offset, (double)layout->stride[axis], build_index(graph, axis));
  }
  return build_on_data(graph, OP_ROW, data, build_with_number(graph, OP_ADD, offset, (double)origin));
}

int bent_node(struct lowering *lowering, struct bent_array array) {
  return array_node(lowering->graph, bent_data(lowering, array), &geometry_of(lowering)->point_layout);
}
