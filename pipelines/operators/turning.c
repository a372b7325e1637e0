#include "pipelines/operators/turning.h"

#include "pipelines/operators/faces.h"

/* A vector's components at one location. A node of 0 is a component that is 0. */
struct triple {
  int at[AXES];
};

static int add_product(struct graph *graph, int sum, int factor, int node) {
  if (!factor || !node) return sum;
  return sum ? build_fma(graph, factor, node, sum) : build_multiply(graph, factor, node);
}

static int arm_slope_of(struct lowering *lowering, struct scalar at, int axis) {
  return arm_slope(lowering, axis, line_position(lowering, axis, half_of(lowering, at, axis), 0));
}

/* The angle by which the basis vector of `other` turns toward that of `axis`, for a step of 1 along `axis`. It is the
 * slope of the one's scale factor along the other. An angle that the grid lacks stands at the equator. */
static int turning_rate(struct lowering *lowering, struct scalar at, int axis, int other) {
  if (!has_arm(lowering, axis, other) || other >= lowering->graph->domain.dimensions) return 0;
  int rate = arm_slope_of(lowering, at, other), third = AXES - axis - other;
  if (!has_arm(lowering, axis, third) || has_arm(lowering, other, third)) return rate;
  return build_multiply(lowering->graph, rate, arm_of(lowering, third, half_of(lowering, at, third), 1));
}

static struct triple turned(struct lowering *lowering, struct scalar at, int axis, struct triple v) {
  struct graph *graph = lowering->graph;
  struct triple change = {{0}};
  for (int other = 0; other < AXES; other++) {
    int rate = turning_rate(lowering, at, axis, other);
    if (!rate) continue;
    change.at[axis] = add_product(graph, change.at[axis], rate, v.at[other]);
    change.at[other] = add_product(graph, 0, build_negate(graph, rate), v.at[axis]);
  }
  return change;
}

static struct triple gathered(struct graph *graph, struct value v, int location, int order) {
  struct triple triple = {{0}};
  for (int c = 0; c < v.count; c++) triple.at[c] = interpolated_to(graph, v.components[c], location, order).node;
  return triple;
}

static struct triple slopes_at(const struct call *call, struct value v, int location, int axis, int order) {
  if (axis >= call->graph->domain.dimensions) return (struct triple){{0}};
  for (int c = 0; c < v.count; c++) {
    struct scalar *f = &v.components[c];
    f->differenced = 0;
    *f = (f->location ^ location) >> axis & 1 ? slope_across(call->lowering, *f, axis, order)
                                              : first_difference(call, *f, axis, order);
  }
  return gathered(call->graph, v, location, order);
}

int area_growth(struct lowering *lowering, struct scalar at, int axis) {
  struct graph *graph = lowering->graph;
  int power = arm_power(lowering, axis);
  if (!power || axis >= graph->domain.dimensions) return 0;
  int slope = build_times(graph, power, arm_slope_of(lowering, at, axis));
  return build_divide(graph, slope, arm_of(lowering, axis, half_of(lowering, at, axis), 1));
}

int turning_along(struct lowering *lowering, struct value v, int c, int axis) {
  struct scalar at = v.components[c];
  return turned(lowering, at, axis, gathered(lowering->graph, v, at.location, 2)).at[c];
}

/* With T for the turning along an axis and A for the area across it: T (2 v' + T v + v A'/A), over the same scale
 * factors as v'' has. On a geographic grid the surface curves too, which takes v over the radius squared. */
int turning_in_laplace(const struct call *call, struct value v, int c, int order) {
  struct lowering *lowering = call->lowering;
  struct graph *graph = call->graph;
  struct scalar at = v.components[c];
  struct triple own = gathered(graph, v, at.location, order);
  int sum = 0, radius = geometry_of(lowering)->radius;
  if (radius && c < 2)
    sum = build_multiply(graph, build_divide(graph, build_constant(graph, -1), build_multiply(graph, radius, radius)),
                         at.node);
  for (int axis = 0; axis < AXES; axis++) {
    struct triple inner = turned(lowering, at, axis, own), slopes = slopes_at(call, v, at.location, axis, order);
    for (int i = 0; i < AXES; i++) {
      inner.at[i] = add_product(graph, inner.at[i], build_constant(graph, 2), slopes.at[i]);
      inner.at[i] = add_product(graph, inner.at[i], area_growth(lowering, at, axis), own.at[i]);
    }
    struct scalar term = at;
    if (!(term.node = turned(lowering, at, axis, inner).at[c])) continue;
    term.node = over_scale(lowering, term, axis);
    sum = build_accumulate(graph, sum, 1, over_mean_scale(lowering, term, axis, order));
  }
  return sum;
}

int turning_in_advect(struct lowering *lowering, struct value v, struct value f, int c) {
  struct graph *graph = lowering->graph;
  int sum = 0;
  for (int axis = 0; axis < v.count; axis++) {
    struct scalar term = f.components[c];
    if (!(term.node = turning_along(lowering, f, c, axis))) continue;
    term.node = build_multiply(graph, interpolated_to(graph, v.components[axis], term.location, 2).node, term.node);
    sum = build_accumulate(graph, sum, 1, over_mean_scale(lowering, term, axis, lowering->order));
  }
  return sum;
}
