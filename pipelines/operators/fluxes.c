#include "pipelines/operators/fluxes.h"

#include "pipelines/lower/bent.h"
#include "pipelines/operators/ingredients.h"

int beside(struct graph *graph, struct scalar f, int axis, bool upper, int distance) {
  bool on_vertices = f.location >> axis & 1;
  return build_shift(graph, f.node, axis, upper ? distance - 1 + on_vertices : on_vertices - distance);
}

int pair_sum(struct graph *graph, struct scalar f, int axis, int distance) {
  int above = beside(graph, f, axis, true, distance);
  return build_add(graph, above, beside(graph, f, axis, false, distance));
}

static struct scalar weighted_across(struct graph *graph, struct scalar f, int axis, int order,
                                     double (*weight)(int, int)) {
  int sum = 0;
  for (int m = order / 2; m >= 1 && !node_is_uniform(graph, f.node); m--)
    sum = build_accumulate(graph, sum, weight(order, m), pair_sum(graph, f, axis, m));
  if (sum) f.node = sum;
  f.location ^= 1 << axis;
  return f;
}

struct scalar interpolated_across(struct graph *graph, struct scalar f, int axis, int order) {
  return weighted_across(graph, f, axis, order, midpoint_weight);
}

struct scalar interpolated_to(struct graph *graph, struct scalar f, int location, int order) {
  for (int axis = 0; axis < AXES; axis++)
    if ((f.location ^ location) >> axis & 1) f = interpolated_across(graph, f, axis, order);
  return f;
}

static int difference_at(struct graph *graph, int f, int axis, int upper, int lower) {
  int above = build_shift(graph, f, axis, upper);
  return build_subtract(graph, above, build_shift(graph, f, axis, lower));
}

int staggered_sum(struct graph *graph, int f, int axis, int order, bool upward) {
  int sum = 0;
  for (int m = order / 2; m >= 1; m--)
    sum = build_accumulate(graph, sum, staggered_difference_weight(order, m),
                           difference_at(graph, f, axis, m - 1 + upward, upward - m));
  return sum;
}

static struct scalar times_area(struct lowering *lowering, struct scalar v, int axis) {
  int area = arm_of(lowering, axis, half_of(lowering, v, axis), arm_power(lowering, axis));
  v.node = build_multiply(lowering->graph, area, v.node);
  return v;
}

/* Beyond a mirror the flow goes on oddly about the wall's, so that the wall's alone changes the sum. */
struct scalar face_flow(struct lowering *lowering, struct scalar v, int axis, int order) {
  struct graph *graph = lowering->graph;
  struct scalar flow = closed_at_poles(lowering, times_area(lowering, v, axis), axis, order);
  struct node wall = {.op = OP_WALL, .args = {flow.node}, .axis = axis, .wall = -1, .lo = -UNBOUNDED, .hi = UNBOUNDED};
  for (int side = 0; side < 2 && order > 2 && arm_power(lowering, axis); side++) {
    if (!has_rough_ghosts(lowering, v.node, axis, side)) continue;
    int64_t end = *(side ? &wall.hi : &wall.lo) = side * graph->domain.cells[axis];
    int twice = build_times(graph, 2, build_map(graph, flow.node, axis, 0, end));
    wall.args[1 + side] = build_subtract(graph, twice, build_map(graph, flow.node, axis, -1, 2 * end));
  }
  if (wall.args[1] || wall.args[2]) flow.node = choose_by_index(graph, wall);
  return flow;
}

/* A wide staggered difference is the plain difference of this. */
static struct scalar filtered(struct graph *graph, struct scalar flow, int axis, int order) {
  int sum = 0;
  double weight = 0;
  for (int m = order / 2 - 1; m >= 0 && !node_is_uniform(graph, flow.node); m--) {
    int above = build_shift(graph, flow.node, axis, m);
    weight += staggered_difference_weight(order, m + 1);
    sum = build_accumulate(graph, sum, weight,
                           m ? build_add(graph, above, build_shift(graph, flow.node, axis, -m)) : above);
  }
  if (sum) flow.node = sum;
  return flow;
}

/* The area across an axis times the vector, at its points or on their faces. */
static struct scalar through_area(struct lowering *lowering, struct value v, int axis, bool on_faces, int order) {
  struct graph *graph = lowering->graph;
  for (int c = 0; c < v.count && on_faces; c++)
    if (c == axis || (is_bent(lowering, axis) && is_bent(lowering, c)))
      v.components[c] = interpolated_across(graph, v.components[c], axis, 2);
  if (!is_bent(lowering, axis)) return times_area(lowering, v.components[axis], axis);
  struct scalar flow = v.components[axis];
  flow.node = 0;
  FOR_BENT_AXES(c, lowering) {
    int area = bent_node(lowering, (struct bent_array){on_faces ? BENT_FACE_AREA : BENT_AREA, axis, c, order, 0});
    int own = v.components[c].node;
    flow.node = flow.node ? build_fma(graph, area, own, flow.node) : build_multiply(graph, area, own);
  }
  return flow;
}

/* A wide stencil would leak through a mirror whose two sides have other areas, so the wall takes the narrow one. */
struct scalar balanced_flow(struct lowering *lowering, struct value v, int axis, bool on_faces, int order) {
  struct graph *graph = lowering->graph;
  if (on_faces) return filtered(graph, face_flow(lowering, v.components[axis], axis, order), axis, order);
  if (order == 2) return closed_at_poles(lowering, through_area(lowering, v, axis, true, 2), axis, 2);
  struct scalar flow = weighted_across(graph, through_area(lowering, v, axis, false, order), axis, order, flux_weight);
  int on_walls[2] = {0};
  for (int side = 0; side < 2 && has_varying_area(lowering, axis) && flow.location >> axis & 1; side++)
    if (has_rough_ghosts(lowering, v.components[axis].node, axis, side))
      on_walls[side] = through_area(lowering, v, axis, true, order).node;
  flow.node = pin_ends(graph, flow.node, axis, on_walls, graph->domain.cells[axis]);
  return flow;
}

struct scalar closed_at_poles(struct lowering *lowering, struct scalar flux, int axis, int order) {
  int zeros[2] = {0};
  for (int side = 0; side < 2 && order == 2 && flux.location >> axis & 1; side++)
    if (geometry_of(lowering)->poles[axis][side]) zeros[side] = build_constant(lowering->graph, 0);
  flux.node = pin_ends(lowering->graph, flux.node, axis, zeros, lowering->graph->domain.cells[axis]);
  return flux;
}

int per_volume(struct lowering *lowering, struct scalar difference, int axis, int order) {
  struct graph *graph = lowering->graph;
  if (is_bent(lowering, axis))
    return build_multiply(graph, bent_node(lowering, (struct bent_array){BENT_INVERSE_VOLUME, .order = order}),
                          difference.node);
  int span = span_of(lowering, axis, half_of(lowering, difference, axis), arm_power(lowering, axis), order);
  difference.node = over_mean_scale(lowering, difference, axis, order);
  return times_factor(graph, build_inverse(graph, span), difference.node);
}

int bent_conduction(struct lowering *lowering, struct scalar f, int axis, int components, int order) {
  struct graph *graph = lowering->graph;
  struct bent_array conductance = {BENT_FACE_CONDUCTANCE, axis, axis, order, components};
  int slope = staggered_sum(graph, f.node, axis, order, f.location >> axis & 1);
  int flux = build_multiply(graph, bent_node(lowering, conductance), slope);
  FOR_BENT_AXES(other, lowering) {
    if (other == axis) continue;
    struct scalar along = {.location = f.location};
    for (int m = order / 2; m >= 1; m--)
      along.node = build_accumulate(graph, along.node, first_difference_weight(order, m),
                                    difference_at(graph, f.node, other, m, -m));
    conductance.other = other;
    flux =
        build_fma(graph, bent_node(lowering, conductance), interpolated_across(graph, along, axis, order).node, flux);
  }
  return flux;
}
