/* Stencils that lean against a flow: upwind differences and WENO reconstruction. */
#include "pipelines/operators/operators.h"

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

/* Each side's slope is over the same stencil of the positions. */
static int stretched_upwind(const struct call *call, int stencil, int v, struct scalar f) {
  struct graph *graph = call->graph;
  const double *weights = upwind_stencils[stencil].weights;
  int axis = call->axis, half = half_of(call->lowering, f, axis), slopes[2];
  for (int i = 0; i < 2; i++) {
    int direction = i ? -line_direction(graph, axis) : line_direction(graph, axis), step = 0;
    for (int m = 2; m >= -3; m--)
      step = build_accumulate(graph, step, direction * weights[m + 3],
                              line_position(call->lowering, axis, half, direction * m));
    slopes[i] =
        build_multiply(graph, build_inverse(graph, step), upwind_slope(graph, weights, f.node, axis, direction));
  }
  int rightward = build_op(graph, OP_LESS, build_constant(graph, 0), v, 0);
  return build_multiply(graph, v, build_op(graph, OP_SELECT, rightward, slopes[0], slopes[1]));
}

struct value lower_upwind(const struct call *call) {
  struct graph *graph = call->graph;
  expect_unbent(call, call->axis);
  double order = call->count > 2 ? expect_constant(call->scope, call->args[2], call->at->args.at[2]) : 1;
  if (order != 1 && order != 3 && order != 5)
    expression_fail(call->at->args.at[2], "the order of an upwind difference is 1, 3 or 5");
  const double *weights = upwind_stencils[(int)order / 2].weights;
  int factor = build_inverse(
      graph, build_times(graph, upwind_stencils[(int)order / 2].denominator, call->lowering->spacing[call->axis]));
  struct value f = call->args[1];
  for (int i = 0; i < f.count; i++) {
    struct scalar scalars[] = {call_scalar(call, 0), f.components[i]};
    f.components[i] = locate_together(call->lowering, scalars, 2, call->at);
    if (is_stretched(call->lowering, call->axis)) {
      f.components[i].node = stretched_upwind(call, (int)order / 2, scalars[0].node, scalars[1]);
      continue;
    }
    int behind = upwind_slope(graph, weights, scalars[1].node, call->axis, 1),
        ahead = upwind_slope(graph, weights, scalars[1].node, call->axis, -1);
    int rightward = build_op(graph, OP_LESS, build_constant(graph, 0), scalars[0].node, 0);
    int slope = build_op(graph, OP_SELECT, rightward, behind, ahead);
    f.components[i].node = build_scale(graph, factor, build_multiply(graph, scalars[0].node, slope));
  }
  return f;
}

static int mix(struct graph *graph, double weight_a, int a, double weight_b, int b) {
  return build_accumulate(graph, build_times(graph, weight_a, a), weight_b, b);
}

/* Five points from upwind to downwind, as the middle one and the differences of neighbours. */
struct profile {
  int centre, steps[4], bends[3];
};

static struct profile read_profile(const struct call *call, int f, int axis) {
  struct graph *graph = call->graph;
  int points[5];
  for (int m = 0; m < 5; m++) points[m] = build_shift(graph, f, axis, call->variant == TOWARD_LOWER ? m - 2 : 3 - m);
  struct profile profile = {.centre = points[2]};
  for (int m = 0; m < 4; m++) profile.steps[m] = build_subtract(graph, points[m + 1], points[m]);
  return profile;
}

static void find_bends(struct graph *graph, struct profile *profile) {
  for (int m = 0; m < 3; m++) profile->bends[m] = build_subtract(graph, profile->steps[m + 1], profile->steps[m]);
}

/* 4 (epsilon + beta) for one of the three candidates, where beta = 13/12 bend^2 + 1/4 slope^2. */
static int roughness(struct graph *graph, const struct profile *profile, int candidate, int epsilon) {
  const int *steps = profile->steps, bend = profile->bends[candidate];
  int slope = candidate == 1   ? build_add(graph, steps[1], steps[2])
              : candidate == 0 ? mix(graph, 1, bend, 2, steps[1])
                               : mix(graph, 1, bend, -2, steps[2]);
  int sum = build_fma(graph, slope, slope, build_times(graph, 4, epsilon));
  return build_fma(graph, build_times(graph, 13.0 / 3, bend), bend, sum);
}

/* Turns the three squared roughnesses into weights proportional to 1, 6 and 3 over them. */
static void weigh(struct graph *graph, const int squares[3], int weights[3]) {
  static const double ideal[] = {1, 6, 3};
  for (int i = 0; i < 3; i++) {
    /* Products spare three divisions, but would overflow in single precision. */
    if (node_at(graph, squares[i])->single)
      weights[i] = build_divide(graph, build_constant(graph, ideal[i]), squares[i]);
    else weights[i] = build_times(graph, ideal[i], build_multiply(graph, squares[(i + 1) % 3], squares[(i + 2) % 3]));
  }
}

static int jiang_shu(const struct call *call, int f, int axis) {
  struct graph *graph = call->graph;
  struct profile profile = read_profile(call, f, axis);
  const int *steps = profile.steps;
  int squares[3], weights[3];
  find_bends(graph, &profile);
  for (int i = 0; i < 3; i++) {
    int rough = roughness(graph, &profile, i, call->args[1].components[0].node);
    squares[i] = build_multiply(graph, rough, rough);
  }
  weigh(graph, squares, weights);
  /* Each candidate is the centre plus a third of its rise. */
  int sum = build_multiply(graph, weights[0], mix(graph, 1, profile.bends[0], 1.5, steps[1]));
  sum = build_fma(graph, weights[1], mix(graph, 1, steps[2], 0.5, steps[1]), sum);
  sum = build_fma(graph, weights[2], mix(graph, 2, steps[2], -0.5, steps[3]), sum);
  int total = build_add(graph, build_add(graph, weights[0], weights[1]), weights[2]);
  return build_accumulate(graph, profile.centre, 1.0 / 3, build_divide(graph, sum, total));
}

/* With steps whose sizes add up to this, products of six roughnesses neither overflow a float nor underflow it. */
static const double STEPS_SIZE = 128;

/* Scales the steps, and returns the sum of the sizes that they had. */
static int normalise(struct graph *graph, struct profile *profile) {
  int size = build_constant(graph, node_at(graph, profile->centre)->single ? 1e-36 : 1e-300);
  for (int m = 0; m < 4; m++) size = build_add(graph, size, build_op(graph, OP_ABS, profile->steps[m], 0, 0));
  int factor = build_divide(graph, build_constant(graph, STEPS_SIZE), size);
  for (int m = 0; m < 4; m++) profile->steps[m] = build_op(graph, OP_MULTIPLY, factor, profile->steps[m], 0);
  return size;
}

/* 1 + (tau/rough)^2 for each candidate, all times the product of the squared roughnesses, which spares three
 * divisions. On flat data that product would underflow, so it has a floor, far below any other sum of weights. */
static void weigh_z(struct graph *graph, const struct profile *profile, int weights[3]) {
  int epsilon = build_constant(graph, 1e-12 * STEPS_SIZE * STEPS_SIZE), rough[3], squares[3], others[3];
  for (int i = 0; i < 3; i++) {
    rough[i] = roughness(graph, profile, i, epsilon);
    squares[i] = build_multiply(graph, rough[i], rough[i]);
  }
  for (int i = 0; i < 3; i++) others[i] = build_multiply(graph, squares[(i + 1) % 3], squares[(i + 2) % 3]);
  int all = build_fma(graph, squares[0], others[0], build_constant(graph, 1e-30));
  int tau = build_subtract(graph, rough[0], rough[2]), tau_squared = build_multiply(graph, tau, tau);
  for (int i = 0; i < 3; i++) weights[i] = build_fma(graph, tau_squared, others[i], all);
}

/* WENO-Z with power 2, in two divisions. The ideal weights 1, 6 and 3 are folded into the rises and the total. */
static int weno_z(const struct call *call, int f, int axis) {
  struct graph *graph = call->graph;
  struct profile profile = read_profile(call, f, axis);
  const int *steps = profile.steps;
  int size = normalise(graph, &profile), weights[3];
  find_bends(graph, &profile);
  weigh_z(graph, &profile, weights);
  int shared = build_times(graph, 6, steps[2]);
  int sum = build_multiply(graph, weights[0], mix(graph, 1, profile.bends[0], 1.5, steps[1]));
  sum = build_fma(graph, weights[1], build_accumulate(graph, shared, 3, steps[1]), sum);
  sum = build_fma(graph, weights[2], build_accumulate(graph, shared, -1.5, steps[3]), sum);
  int total = build_accumulate(graph, mix(graph, 1, weights[0], 6, weights[1]), 3, weights[2]);
  return build_fma(graph, build_times(graph, 1 / (3 * STEPS_SIZE), build_divide(graph, sum, total)), size,
                   profile.centre);
}

/* On flat data the weights are powers of epsilon, which must be finite and not zero. */
static void check_epsilon(const struct call *call) {
  const struct expression *at = call->at->args.at[1];
  double epsilon = expect_constant(call->scope, call->args[1], at), most = call->graph->domain.single ? 1e18 : 1e75;
  if (epsilon < 1 / most || epsilon > most)
    expression_fail(at, "in this precision epsilon lies between %g and %g; without it, WENO suits data of any size",
                    1 / most, most);
}

struct value lower_weno(const struct call *call) {
  struct value f = call->args[0];
  if (call->count > 1) check_epsilon(call);
  for (int i = 0; i < f.count; i++)
    f.components[i] = at_midpoint(call, f.components[i], call->axis, call->count > 1 ? jiang_shu : weno_z);
  return f;
}
