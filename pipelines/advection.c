/* Stencils that lean against a flow: upwind differences and WENO reconstruction. */
#include "pipelines/operators.h"

/* Weights of f[-3] to f[2] for a flow toward larger indices, over a common denominator. */
static const struct {
  double weights[6], denominator;
} upwind_stencils[] = {{{0, 0, -1, 1, 0, 0}, 1}, {{0, 1, -6, 3, 2, 0}, 6}, {{-2, 15, -60, 20, 30, -3}, 60}};

static int upwind_slope(struct graph *graph, const double weights[6], int f, int axis, int direction) {
  int sum = 0;
  for (int m = 2; m >= -3; m--)
    if (weights[m + 3] != 0)
      sum =
          build_accumulate(graph, sum, direction * weights[m + 3], build_shift(graph, f, axis, (int64_t)direction * m));
  return sum;
}

struct value lower_upwind(const struct call *call) {
  struct graph *graph = call->graph;
  double order = call->count > 2 ? expect_constant(call->scope, call->args[2], call->at->args.at[2]) : 1;
  if (order != 1 && order != 3 && order != 5)
    expression_fail(call->at->args.at[2], "the order of an upwind difference is 1, 3 or 5");
  const double *weights = upwind_stencils[(int)order / 2].weights;
  int factor = build_inverse(
      graph, build_times(graph, upwind_stencils[(int)order / 2].denominator, call->lowering->spacing[call->axis]));
  struct value f = call->args[1];
  for (int i = 0; i < f.count; i++) {
    struct part parts[] = {call_scalar(call, 0), f.parts[i]};
    f.parts[i] = locate_together(call->lowering, parts, 2, call->at);
    int behind = upwind_slope(graph, weights, parts[1].node, call->axis, 1),
        ahead = upwind_slope(graph, weights, parts[1].node, call->axis, -1);
    int rightward = build_op(graph, OP_LESS, build_constant(graph, 0), parts[0].node, 0);
    int slope = build_op(graph, OP_SELECT, rightward, behind, ahead);
    f.parts[i].node = build_scale(graph, factor, build_multiply(graph, parts[0].node, slope));
  }
  return f;
}

static int mix(struct graph *graph, double weight_a, int a, double weight_b, int b) {
  return build_accumulate(graph, build_times(graph, weight_a, a), weight_b, b);
}

/* (4 (epsilon + beta))^2, where beta = 13/12 curvature^2 + 1/4 slope^2. The common factor cancels later. */
static int roughness(struct graph *graph, int curvature, int slope) {
  int sum = build_fma(graph, slope, slope, build_constant(graph, 4e-6));
  sum = build_fma(graph, build_times(graph, 13.0 / 3, curvature), curvature, sum);
  return build_multiply(graph, sum, sum);
}

/* Turns the three roughnesses into weights proportional to 1, 6 and 3 over them. */
static void weigh(struct graph *graph, const int rough[3], int weights[3]) {
  static const double ideal[] = {1, 6, 3};
  for (int i = 0; i < 3; i++) {
    /* Products spare three divisions, but would overflow in single precision. */
    if (node_at(graph, rough[i])->single) weights[i] = build_divide(graph, build_constant(graph, ideal[i]), rough[i]);
    else weights[i] = build_times(graph, ideal[i], build_multiply(graph, rough[(i + 1) % 3], rough[(i + 2) % 3]));
  }
}

/* Jiang and Shu's scheme, written in differences of neighbours, from upwind to downwind. */
static int reconstruct(const struct call *call, int f, int axis) {
  struct graph *graph = call->graph;
  int points[5], steps[4], bends[3], rough[3], weights[3];
  for (int m = 0; m < 5; m++) points[m] = build_shift(graph, f, axis, call->variant == TOWARD_LOWER ? m - 2 : 3 - m);
  for (int m = 0; m < 4; m++) steps[m] = build_subtract(graph, points[m + 1], points[m]);
  for (int m = 0; m < 3; m++) bends[m] = build_subtract(graph, steps[m + 1], steps[m]);
  rough[0] = roughness(graph, bends[0], mix(graph, 1, bends[0], 2, steps[1]));
  rough[1] = roughness(graph, bends[1], build_add(graph, steps[1], steps[2]));
  rough[2] = roughness(graph, bends[2], mix(graph, 1, bends[2], -2, steps[2]));
  weigh(graph, rough, weights);
  /* Each candidate is the centre plus a third of its rise. */
  int sum = build_multiply(graph, weights[0], mix(graph, 1, bends[0], 1.5, steps[1]));
  sum = build_fma(graph, weights[1], mix(graph, 1, steps[2], 0.5, steps[1]), sum);
  sum = build_fma(graph, weights[2], mix(graph, 2, steps[2], -0.5, steps[3]), sum);
  int total = build_add(graph, build_add(graph, weights[0], weights[1]), weights[2]);
  return build_accumulate(graph, points[2], 1.0 / 3, build_divide(graph, sum, total));
}

struct value lower_weno(const struct call *call) {
  struct value f = call->args[0];
  for (int i = 0; i < f.count; i++) f.parts[i] = at_midpoint(call, f.parts[i], call->axis, reconstruct);
  return f;
}
