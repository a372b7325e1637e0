/* Functions and operators of complex values. A linear operator acts on each part in turn. */
#include "pipelines/lower/arithmetic.h"
#include "pipelines/lower/complex.h"
#include "pipelines/operators/faces.h"
#include "pipelines/operators/mesh_operators.h"

enum { FIRST = 1, SECOND = 2, ALL = 7 };

/* The arguments in which an operator is linear, a bit for each. */
static int linear_arguments(const struct call *call, operator_function *lower) {
  static const struct {
    operator_function *lower;
    int arguments;
  } linear[] = {{lower_d, FIRST},
                {lower_dd, FIRST},
                {lower_mixed, FIRST},
                {lower_laplace, FIRST},
                {lower_mid, FIRST},
                {lower_staggered, FIRST},
                {lower_diffuse, SECOND},
                {lower_correlate, FIRST},
                {lower_upwind, SECOND},
                {lower_grad, FIRST},
                {lower_div, FIRST},
                {lower_curl, FIRST},
                {lower_graddiv, FIRST},
                {lower_vec, ALL},
                {lower_at, FIRST},
                {lower_across, FIRST},
                {lower_mesh_grad, FIRST},
                {lower_mesh_laplace, FIRST},
                {lower_mesh_div, FIRST},
                {lower_advect, SECOND},
                {lower_face_grad, FIRST},
                {lower_mesh_curl, FIRST},
                {lower_mesh_diffuse, SECOND}};
  if (lower == lower_cumulative) return FIRST;
  if (lower == lower_reduction || lower == lower_along)
    return call->variant == REDUCE_SUM || call->variant == REDUCE_MEAN || call->variant == REDUCE_INTEGRAL;
  for (int i = 0; i < COUNT_OF(linear); i++)
    if (linear[i].lower == lower) return linear[i].arguments;
  return 0;
}

/* The operator, of the imaginary parts of the arguments in `imaginary` and the real parts of the others. */
static struct value on_parts(const struct call *call, operator_function *lower, int imaginary) {
  struct value args[1 + AXES];
  struct call parts = *call;
  parts.args = args;
  for (int i = 0; i < call->count; i++)
    args[i] = (imaginary >> i & 1 ? imaginary_part : real_part)(call->lowering, call->args[i]);
  return lower(&parts);
}

static struct value bilinear(const struct call *call, operator_function *lower) {
  struct term terms[4] = {0};
  for (int i = 0; i < COUNT_OF(terms); i++) terms[i].value = on_parts(call, lower, i);
  struct value real = add_terms_of_sum(call->lowering, OP_SUBTRACT, terms[0], terms[FIRST | SECOND], call->at);
  return complex_value(call->lowering, real,
                       add_terms_of_sum(call->lowering, OP_ADD, terms[FIRST], terms[SECOND], call->at), call->at);
}

static struct scalar scalar_part(const struct call *call, enum part part) {
  return expect_scalar(part_for(call->lowering, part, call->args[0], NULL), call->at->args.at[0]);
}

static struct value function_of(const struct call *call, enum op op, enum part part) {
  struct scalar scalar = scalar_part(call, part);
  scalar.node = build_op(call->graph, op, scalar.node, 0, 0);
  scalar.differenced = 0;
  return scalar_value(scalar);
}

static struct value exponential(const struct call *call) {
  struct value cosine = function_of(call, OP_COS, PART_IMAGINARY), sine = function_of(call, OP_SIN, PART_IMAGINARY);
  struct value phase = complex_value(call->lowering, cosine, sine, call->at);
  return complex_product(call->lowering, function_of(call, OP_EXP, PART_REAL), phase, call->at);
}

static struct value of_both_parts(const struct call *call, enum op op, enum part first, enum part second) {
  struct scalar a = scalar_part(call, first);
  struct scalar result = combine(call->lowering, op, a, scalar_part(call, second), call->at);
  result.listed = false;
  result.is_modulus = op == OP_HYPOT;
  return scalar_value(result);
}

struct value lower_part(const struct call *call) {
  if (call->variant == TAKE_ARGUMENT) return of_both_parts(call, OP_ATAN2, PART_IMAGINARY, PART_REAL);
  struct value value = call->args[0];
  for (int c = 0; c < value.count && call->variant == TAKE_CONJUGATE && is_complex(value); c++)
    value.imaginary[c] = build_negate(call->graph, value.imaginary[c]);
  if (call->variant == TAKE_CONJUGATE) return value;
  value = (call->variant == TAKE_REAL ? real_part : imaginary_part)(call->lowering, value);
  for (int c = 0; c < value.count; c++) value.components[c].listed = false;
  return value;
}

struct value lower_on_complex(const struct call *call, operator_function *lower) {
  if (lower == lower_part) return lower(call);
  if (lower == lower_dot || lower == lower_cross) return bilinear(call, lower);
  if (lower == lower_function && call->variant == OP_EXP) return exponential(call);
  if (lower == lower_function && call->variant == OP_ABS)
    return of_both_parts(call, OP_HYPOT, PART_REAL, PART_IMAGINARY);
  if (lower == lower_function && call->variant == OP_POW)
    return complex_power(call->scope, call->args[0], call->args[1], call->at);
  int linear = linear_arguments(call, lower);
  for (int i = 0; i < call->count; i++)
    if (is_complex(call->args[i]) && (i >= AXES || !(linear >> i & 1)))
      expect_numbers(call->args[i], call->at->args.at[i]);
  struct value real = on_parts(call, lower, 0);
  return complex_value(call->lowering, real, on_parts(call, lower, linear), call->at);
}
