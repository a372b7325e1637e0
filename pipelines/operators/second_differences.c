/* d_xx and laplace. */
#include "pipelines/operators/faces.h"
#include "pipelines/operators/turning.h"

/* The sum of second differences along axes that have one spacing, sharing their multiplications. */
static int even_differences(const struct call *call, int f, int axes, int order) {
  struct graph *graph = call->graph;
  int sum = 0, count = __builtin_popcount(axes);
  for (int m = order / 2; m >= 1; m--) {
    int ring = 0;
    for (int axis = 0; axis < AXES; axis++) {
      if (!(axes >> axis & 1)) continue;
      int above = build_shift(graph, f, axis, m);
      ring = build_accumulate(graph, ring, 1, build_add(graph, above, build_shift(graph, f, axis, -m)));
    }
    sum = build_accumulate(graph, sum, second_difference_weight(order, m), ring);
  }
  sum = build_accumulate(graph, sum, count * second_difference_weight(order, 0), f);
  int spacing = call->lowering->spacing[__builtin_ctz(axes)];
  return build_scale(graph, build_inverse(graph, build_multiply(graph, spacing, spacing)), sum);
}

/* The differences of the slopes toward the points m away, weighted as on an even grid, and over a `step`. Each pair of
 * points exchanges one flux, so this conserves; and it is no wider than the even stencil. */
static int stretched_differences(struct lowering *lowering, struct scalar f, int axis, int order, int step) {
  struct graph *graph = lowering->graph;
  int half = half_of(lowering, f, axis), own = line_position(lowering, axis, half, 0), sum = 0;
  for (int m = order / 2; m >= 1; m--)
    for (int offset = m; offset >= -m; offset -= 2 * m) {
      int distance = build_subtract(graph, line_position(lowering, axis, half, offset), own);
      int weight = build_divide(graph, build_constant(graph, offset * second_difference_weight(order, m)),
                                build_multiply(graph, distance, step));
      int rise = build_subtract(graph, build_shift(graph, f.node, axis, offset), f.node);
      sum = sum ? build_fma(graph, weight, rise, sum) : build_multiply(graph, weight, rise);
    }
  return sum;
}

struct scalar second_difference(const struct call *call, struct scalar f, int axis, int order) {
  struct lowering *lowering = call->lowering;
  f.differenced = 0;
  if (is_bent(lowering, axis)) return bent_second_difference(call, f, axis, order);
  if (is_stretched(lowering, axis))
    f.node = stretched_differences(lowering, f, axis, order,
                                   central_step(lowering, axis, half_of(lowering, f, axis), order));
  else f.node = even_differences(call, f.node, 1 << axis, order);
  return f;
}

struct value lower_dd(const struct call *call) {
  return each_component(call, second_difference);
}

static bool is_plain(const struct lowering *lowering, int axis) {
  return !is_curved(lowering) && !is_stretched(lowering, axis) && !is_bent(lowering, axis);
}

static int metric_term(const struct call *call, struct scalar f, int axis, int order) {
  struct lowering *lowering = call->lowering;
  if (has_varying_area(lowering, axis)) return spreading_along(call, f, axis, order);
  f.node = is_stretched(lowering, axis)
               ? stretched_differences(lowering, f, axis, order,
                                       span_of(lowering, axis, half_of(lowering, f, axis), 0, order))
               : even_differences(call, f.node, 1 << axis, order);
  f.node = over_scale(lowering, f, axis);
  return over_mean_scale(lowering, f, axis, order);
}

static struct scalar laplacian(const struct call *call, struct scalar f, int order) {
  const double *spacing = call->lowering->pipeline->spacing;
  int sum = 0, dimensions = call->graph->domain.dimensions;
  for (int axis = 0, done = 0; axis < dimensions; axis++) {
    if (done >> axis & 1) continue;
    int alike = 0;
    for (int other = axis; other < dimensions && is_plain(call->lowering, axis); other++)
      alike |= (spacing[other] == spacing[axis] && is_plain(call->lowering, other)) << other;
    sum = build_accumulate(call->graph, sum, 1,
                           alike ? even_differences(call, f.node, alike, order) : metric_term(call, f, axis, order));
    done |= alike;
  }
  return (struct scalar){.node = sum, .located = f.located, .location = f.location};
}

struct value lower_laplace(const struct call *call) {
  struct lowering *lowering = call->lowering;
  struct value f = call->args[0];
  if (is_curved(lowering) || geometry_of(lowering)->bent) f = placed_vector(lowering, f, call->at);
  struct value result = f;
  bool turns = is_curved(lowering) && is_vector(lowering, f);
  for (int c = 0; c < f.count; c++) {
    struct scalar *sum = &result.components[c];
    *sum = laplacian(call, f.components[c], call_order(call, 1));
    int turning = turns ? turning_in_laplace(call, f, c, call_order(call, 1)) : 0;
    if (turning) sum->node = build_add(call->graph, sum->node, turning);
    *sum = mend_poles(lowering, *sum, turns ? c : -1);
  }
  return result;
}
