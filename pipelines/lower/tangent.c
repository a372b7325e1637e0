#include "pipelines/lower/tangent.h"

#include "pipelines/graph/folds.h"
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/data.h"

#include <math.h>

void seed_tangent(struct tangents *tangents, int id, int tangent) { graph_replace(&tangents->known, id, tangent); }

static int apply(struct graph *graph, enum op op, int a) { return build_op(graph, op, a, 0, 0); }

static int or_zero(struct graph *graph, int tangent) { return tangent ? tangent : build_constant(graph, 0); }

static int if_finite(struct graph *graph, int a) {
  int is_finite = build_with_number(graph, OP_EQUAL, build_subtract(graph, a, a), 0);
  return build_op(graph, OP_SELECT, is_finite, a, build_constant(graph, 0));
}

static int over(struct graph *graph, double number, int a) {
  return build_divide(graph, build_constant(graph, number), a);
}

/* 1 + sign a^2 */
static int one_and_square(struct graph *graph, double sign, int a) {
  return build_accumulate(graph, build_constant(graph, 1), sign, build_multiply(graph, a, a));
}

/* Across a small part of the shortest interval. */
static int table_slope(struct graph *graph, const struct node *table) {
  const struct data *data = data_of(graph, table);
  double shortest = INFINITY;
  for (int i = 1; i < data->rows; i++) shortest = fmin(shortest, data->at[i] - data->at[i - 1]);
  int reach = build_parameter(graph, 1e-4 * shortest), at = table->args[0];
  int below = build_on_data(graph, OP_TABLE, table->data, build_subtract(graph, at, reach)),
      above = build_on_data(graph, OP_TABLE, table->data, build_add(graph, at, reach));
  return build_divide(graph, build_subtract(graph, above, below), build_times(graph, 2, reach));
}

/* Of f, a function of one argument; or 0. */
static int slope(struct graph *graph, int f) {
  struct node node = *node_at(graph, f);
  int a = node.args[0];
  switch (node.op) {
  case OP_NEGATE: return build_constant(graph, -1);
  case OP_TABLE: return table_slope(graph, &node);
  case OP_SQRT: return if_finite(graph, over(graph, 0.5, f));
  case OP_CBRT: return if_finite(graph, over(graph, 1.0 / 3, build_multiply(graph, f, f)));
  case OP_EXP: return f;
  case OP_LOG: return over(graph, 1, a);
  case OP_LOG10: return over(graph, M_LOG10E, a);
  case OP_SIN: return apply(graph, OP_COS, a);
  case OP_COS: return build_negate(graph, apply(graph, OP_SIN, a));
  case OP_TAN: return one_and_square(graph, 1, f);
  case OP_ASIN:
  case OP_ACOS:
    return if_finite(graph,
                     over(graph, node.op == OP_ASIN ? 1 : -1, apply(graph, OP_SQRT, one_and_square(graph, -1, a))));
  case OP_ATAN: return over(graph, 1, one_and_square(graph, 1, a));
  case OP_SINH: return apply(graph, OP_COSH, a);
  case OP_COSH: return apply(graph, OP_SINH, a);
  case OP_TANH: return one_and_square(graph, -1, f);
  case OP_ERF:
  case OP_ERFC:
    return build_times(graph, node.op == OP_ERF ? M_2_SQRTPI : -M_2_SQRTPI,
                       apply(graph, OP_EXP, build_negate(graph, build_multiply(graph, a, a))));
  default: return 0;
  }
}

static int power_slope(struct graph *graph, int f, int base, int exponent, int arg) {
  if (arg) return if_finite(graph, build_multiply(graph, f, apply(graph, OP_LOG, base)));
  int lowered = build_op(graph, OP_POW, base, build_with_number(graph, OP_SUBTRACT, exponent, 1), 0);
  return if_finite(graph, build_multiply(graph, exponent, lowered));
}

static int angle_slope(struct graph *graph, int y, int x, int arg) {
  int square = build_fma(graph, y, y, build_multiply(graph, x, x));
  return if_finite(graph, build_divide(graph, arg ? build_negate(graph, y) : x, square));
}

/* The derivative of arithmetic at one point by one of its arguments, or 0. */
static int partial(struct graph *graph, int f, int arg) {
  struct node node = *node_at(graph, f);
  int a = node.args[0], b = node.args[1], one = build_constant(graph, 1);
  switch (node.op) {
  case OP_ADD: return one;
  case OP_SUBTRACT: return build_constant(graph, arg ? -1 : 1);
  case OP_MULTIPLY:
  case OP_SCALE:
  case OP_FMA: return arg == 2 ? one : node.args[!arg];
  case OP_DIVIDE: return arg ? build_negate(graph, build_divide(graph, f, b)) : build_inverse(graph, b);
  case OP_QUOTIENT: return arg == 0 ? node.args[2] : arg == 2 ? a : 0;
  case OP_ABS:
    return build_op(graph, OP_SELECT, build_with_number(graph, OP_LESS, a, 0), build_constant(graph, -1), one);
  case OP_MOD: return arg ? build_negate(graph, apply(graph, OP_FLOOR, build_divide(graph, a, b))) : one;
  case OP_POW: return power_slope(graph, f, a, b, arg);
  case OP_ATAN2: return angle_slope(graph, a, b, arg);
  case OP_HYPOT: return if_finite(graph, build_divide(graph, node.args[arg], f));
  default: return slope(graph, f);
  }
}

static int chain_rule(struct tangents *tangents, int f, const int of_args[3]) {
  struct graph *graph = tangents->graph;
  int sum = 0;
  for (int arg = 0; arg < 3; arg++) {
    int factor = of_args[arg] ? partial(graph, f, arg) : 0;
    if (!factor) continue;
    if (tangents->are_bounds) factor = apply(graph, OP_ABS, factor);
    sum = sum ? build_fma(graph, factor, of_args[arg], sum) : build_multiply(graph, factor, of_args[arg]);
  }
  tangents->met_jump |= !sum || node_at(graph, f)->op == OP_MOD;
  return sum;
}

static int chosen(struct graph *graph, int condition, int first, int second) {
  return first || second ? build_op(graph, OP_SELECT, condition, or_zero(graph, first), or_zero(graph, second)) : 0;
}

/* Only a bound on the largest value's change is known, since the graph does not say where that value lies. */
static int of_extreme(struct tangents *tangents, struct node node, int of_terms) {
  tangents->met_opaque |= !tangents->are_bounds;
  return tangents->are_bounds ? build_reduction(tangents->graph, OP_LARGEST, of_terms, node.location) : 0;
}

static int of_correlation(struct tangents *tangents, struct node node, int of_terms) {
  struct graph *graph = tangents->graph;
  struct weights weights = graph->tables.at[node.table];
  int sum = 0;
  for (int m = 0; m < weights.count; m++)
    sum = build_accumulate(graph, sum, tangents->are_bounds ? fabs(weights.at[m]) : weights.at[m],
                           build_shift(graph, of_terms, node.axis, m - weights.count / 2));
  return sum;
}

/* A linear operation on arrays is applied to its argument's tangent. */
static int of_array(struct graph *graph, struct node node, int of_argument) {
  node.args[0] = build_convert(graph, of_argument, node_at(graph, node.args[0])->single);
  if (node.op == OP_GATHER)
    node.args[0] = graph_intern(graph, (struct node){.op = OP_HOLD, .args = {node.args[0]}, .single = node.single});
  return graph_intern(graph, node);
}

static int derive(struct tangents *tangents, int id, const int of_args[3]) {
  struct graph *graph = tangents->graph;
  struct node node = *node_at(graph, id);
  node.name = NULL;
  node.is_state = false;
  switch (node.op) {
  case OP_CONVERT:
  case OP_HOLD: return of_args[0];
  case OP_MAP: return build_map(graph, of_args[0], node.axis, node.scale, node.lo);
  case OP_WALL:
  case OP_PIN:
    for (int i = 0; i < 3; i++) node.args[i] = node.args[i] ? or_zero(graph, of_args[i]) : 0;
    node.single = false;
    return choose_by_index(graph, node);
  case OP_SELECT: tangents->met_jump |= of_args[0] != 0; return chosen(graph, node.args[0], of_args[1], of_args[2]);
  case OP_MIN:
  case OP_MAX: {
    int is_less = build_op(graph, OP_LESS, node.args[0], node.args[1], 0);
    return chosen(graph, is_less, of_args[node.op == OP_MAX], of_args[node.op == OP_MIN]);
  }
  case OP_LARGEST: return of_extreme(tangents, node, of_args[0]);
  case OP_CORRELATE: return of_correlation(tangents, node, of_args[0]);
  case OP_GATHER: return node_is_uniform(graph, of_args[0]) ? of_args[0] : of_array(graph, node, of_args[0]);
  case OP_FOLD:
    tangents->met_opaque |= node.fold == FOLD_LARGEST && !tangents->are_bounds;
    return of_array(graph, node, of_args[0]);
  case OP_SUM:
  case OP_PROBE:
  case OP_AT:
  case OP_TERMS: return of_array(graph, node, of_args[0]);
  default:
    tangents->met_opaque |= node.op < OP_CONVERT;
    return node.op < OP_CONVERT ? 0 : chain_rule(tangents, id, of_args);
  }
}

int tangent_of(struct tangents *tangents, int id) {
  int tangent = id && id >= tangents->first ? table_get(&tangents->known, &id, sizeof id) : 0, of_args[3];
  if (tangent >= 0) return tangent;
  for (int i = 0; i < 3; i++) of_args[i] = tangent_of(tangents, node_at(tangents->graph, id)->args[i]);
  tangent = of_args[0] || of_args[1] || of_args[2] ? derive(tangents, id, of_args) : 0;
  seed_tangent(tangents, id, tangent);
  return tangent;
}
