#include "pipelines/graph/build.h"

#include "pipelines/graph/factors.h"
#include "pipelines/graph/packing.h"

#include <math.h>

enum { LARGEST_EXPANDED_POWER = 64 };

int build_constant(struct graph *graph, double value) {
  return graph_intern(graph, (struct node){.op = OP_CONSTANT, .value = value});
}

int build_parameter(struct graph *graph, double value) {
  return graph_intern(graph, (struct node){.op = OP_PARAMETER, .serial = graph->nodes.count, .value = value});
}

int build_clock(struct graph *graph, enum clock_entry entry) {
  return graph_intern(graph, (struct node){.op = OP_CLOCK, .entry = entry});
}

int build_index(struct graph *graph, int axis) {
  return graph_intern(graph, (struct node){.op = OP_INDEX, .axis = axis});
}

int build_field(struct graph *graph, int slot) {
  return graph_intern(
      graph, (struct node){
                 .op = OP_FIELD, .slot = slot, .packing = slot_packing(graph, slot), .single = graph->domain.single});
}

int build_convert(struct graph *graph, int id, bool single) {
  if (!id || node_at(graph, id)->single == single) return id;
  return graph_intern(graph, (struct node){.op = OP_CONVERT, .args = {id}, .single = single});
}

int build_op(struct graph *graph, enum op op, int a, int b, int c) {
  struct node node = {.op = op, .args = {a, b, c}};
  if (op == OP_SELECT && node_at(graph, a)->variation == LITERAL) return node_at(graph, a)->value != 0 ? b : c;
  for (int i = 0; i < 3; i++) node.single |= node_at(graph, node.args[i])->single;
  for (int i = op == OP_SELECT; i < 3; i++) node.args[i] = build_convert(graph, node.args[i], node.single);
  return graph_intern(graph, node);
}

static bool is_literal(const struct graph *graph, int id, double value) {
  return node_at(graph, id)->variation == LITERAL && node_at(graph, id)->value == value;
}

/* A node in double. A product of floats is taken again in double, since it may overflow before its factor is applied.
 */
static int widened(struct graph *graph, int id, int depth) {
  struct node node = *node_at(graph, id);
  bool is_product = node.op == OP_MULTIPLY || node.op == OP_DIVIDE || node.op == OP_QUOTIENT || node.op == OP_NEGATE;
  if (!depth || !is_product || !node.single || node.variation != VARYING || node.is_state)
    return build_convert(graph, unrounded_product(graph, id), false);
  int a = widened(graph, node.args[0], depth - 1), b = widened(graph, node.args[1], depth - 1);
  return build_op(graph, node.op == OP_QUOTIENT ? OP_DIVIDE : node.op, a, b, 0);
}

/* A product or quotient of `a` and `b`. Where a float cannot hold one of them, it is taken in double and rounded.
 * A stencil's terms must all be rounded alike, so they are taken as they are. */
static int build_product(struct graph *graph, enum op op, int a, int b, int c) {
  enum { DEEPEST_PRODUCT = 10 };
  if (!product_needs_double(graph, a, b)) return build_op(graph, op, a, b, c);
  int depth = op == OP_MULTIPLY || op == OP_DIVIDE ? DEEPEST_PRODUCT : 0;
  a = widened(graph, a, depth);
  b = widened(graph, b, depth);
  return build_convert(graph, build_op(graph, op, a, b, build_convert(graph, c, false)), true);
}

/* Whether a node is an operator's factor times the rest, in either precision. */
static bool is_scaled(const struct graph *graph, int id) {
  return node_at(graph, unrounded_product(graph, id))->op == OP_SCALE;
}

static int unconverted(const struct graph *graph, int id) {
  return node_at(graph, id)->op == OP_CONVERT ? node_at(graph, id)->args[0] : id;
}

/* Where one of two factors is uniform and the other is scaled, merges the uniform factors into `a`. */
static bool merge_factors(struct graph *graph, int *a, int *b) {
  int uniform = node_is_uniform(graph, *a) ? *a : *b, other = uniform == *a ? *b : *a;
  if (!node_is_uniform(graph, uniform) || !is_scaled(graph, other)) return false;
  struct node scaled = *node_at(graph, unrounded_product(graph, other));
  int factor = unconverted(graph, scaled.args[0]);
  if (merger_needs_double(graph, uniform, factor)) {
    uniform = build_convert(graph, uniform, false);
    factor = build_convert(graph, factor, false);
  }
  *a = build_multiply(graph, uniform, factor);
  bool was_widened = node_at(graph, other)->single && !scaled.single;
  *b = was_widened ? build_convert(graph, unconverted(graph, scaled.args[1]), true) : scaled.args[1];
  return true;
}

int build_with_number(struct graph *graph, enum op op, int a, double b) {
  return build_op(graph, op, a, build_constant(graph, b), 0);
}

int build_add(struct graph *graph, int a, int b) { return build_op(graph, OP_ADD, a, b, 0); }

int build_subtract(struct graph *graph, int a, int b) { return build_op(graph, OP_SUBTRACT, a, b, 0); }

int build_multiply(struct graph *graph, int a, int b) {
  if (is_literal(graph, a, 1) || is_literal(graph, b, 1)) return is_literal(graph, a, 1) ? b : a;
  enum op op = merge_factors(graph, &a, &b) ? OP_SCALE : OP_MULTIPLY;
  return build_product(graph, op, a, b, 0);
}

int build_divide(struct graph *graph, int a, int b) {
  int exponent = 0;
  const struct node *divisor = node_at(graph, b);
  bool inverse_is_exact = divisor->variation == LITERAL && fabs(frexp(divisor->value, &exponent)) == 0.5 &&
                          exponent > -100 && exponent < 100;
  bool merges = is_scaled(graph, a) && divisor->variation <= UNIFORM;
  if (inverse_is_exact || merges)
    return build_multiply(graph, build_op(graph, OP_DIVIDE, build_constant(graph, 1), b, 0), a);
  if (node_at(graph, a)->variation != VARYING || divisor->variation > UNIFORM || product_needs_double(graph, a, b))
    return build_product(graph, OP_DIVIDE, a, b, 0);
  b = build_convert(graph, b, node_at(graph, a)->single || divisor->single);
  return build_op(graph, OP_QUOTIENT, a, b, build_inverse(graph, b));
}

int build_negate(struct graph *graph, int a) {
  return is_scaled(graph, a) ? build_times(graph, -1, a) : build_op(graph, OP_NEGATE, a, 0, 0);
}

int build_times(struct graph *graph, double weight, int a) {
  return build_multiply(graph, build_constant(graph, weight), a);
}

int build_inverse(struct graph *graph, int a) { return build_divide(graph, build_constant(graph, 1), a); }

static int whole_power(struct graph *graph, int base, int exponent) {
  if (exponent <= 1) return exponent ? base : build_constant(graph, 1);
  int half = whole_power(graph, base, exponent / 2);
  int square = build_multiply(graph, half, half);
  return exponent % 2 ? build_multiply(graph, square, base) : square;
}

int build_power(struct graph *graph, int base, int exponent) {
  double power = node_at(graph, exponent)->value;
  bool known = node_at(graph, exponent)->variation <= FIXED;
  if (known && power == 0.5) return build_op(graph, OP_SQRT, base, 0, 0);
  /* The host's pow rounds once, so that 10^-3 is 0.001. */
  if (!known || node_at(graph, base)->variation <= FIXED || power != floor(power) ||
      fabs(power) > LARGEST_EXPANDED_POWER)
    return build_op(graph, OP_POW, base, exponent, 0);
  int product = whole_power(graph, base, (int)fabs(power));
  return power < 0 ? build_inverse(graph, product) : product;
}

int build_fma(struct graph *graph, int a, int b, int c) {
  merge_factors(graph, &a, &b);
  if (is_literal(graph, a, -1)) return build_subtract(graph, c, b);
  bool varying = node_at(graph, a)->variation == VARYING || node_at(graph, b)->variation == VARYING;
  if (!varying || is_literal(graph, a, 1)) return build_add(graph, c, build_multiply(graph, a, b));
  /* A stencil's terms must all be rounded alike, so here a product that was rounded stays so. */
  bool widens = exceeds_float(graph, a) || exceeds_float(graph, b);
  return widens ? build_product(graph, OP_FMA, a, b, c) : build_op(graph, OP_FMA, a, b, c);
}

int build_accumulate(struct graph *graph, int sum, double weight, int a) {
  if (weight == 0) return sum;
  return sum ? build_fma(graph, build_constant(graph, weight), a, sum) : build_times(graph, weight, a);
}

int build_scale(struct graph *graph, int factor, int a) {
  if (node_at(graph, a)->variation != VARYING) return build_multiply(graph, factor, a);
  merge_factors(graph, &factor, &a);
  return build_product(graph, OP_SCALE, factor, a, 0);
}

int build_map(struct graph *graph, int a, int axis, int scale, int64_t offset) {
  struct node node = {.op = OP_MAP, .args = {a}, .axis = axis, .scale = scale, .lo = offset};
  node.single = node_at(graph, a)->single;
  return graph_intern(graph, node);
}

int build_shift(struct graph *graph, int a, int axis, int64_t offset) {
  return offset ? build_map(graph, a, axis, 1, offset) : a;
}

int build_array(struct graph *graph, int a) {
  a = build_convert(graph, a, graph->domain.single);
  if (node_at(graph, a)->variation == VARYING) return a;
  return graph_intern(graph, (struct node){.op = OP_HOLD, .args = {a}, .single = graph->domain.single});
}

int build_packed(struct graph *graph, int a, int packing) {
  a = build_convert(graph, a, graph->domain.single);
  const struct node *node = node_at(graph, a);
  if (node->variation == VARYING && node->packing == packing && node->op != OP_FOLD) return a;
  return graph_intern(graph,
                      (struct node){.op = OP_HOLD, .args = {a}, .packing = packing, .single = graph->domain.single});
}

int build_reduction(struct graph *graph, enum op op, int a, int location) {
  return graph_intern(graph, (struct node){.op = op, .args = {build_convert(graph, a, false)}, .location = location});
}

int without_ghosts(const struct graph *graph, int id) {
  while (node_at(graph, id)->op == OP_WALL) id = node_at(graph, id)->args[0];
  return id;
}

void name_node(struct graph *graph, int id, const char *name, bool is_state) {
  struct node *node = &graph->nodes.at[id];
  if (name && (!node->name || (is_state && !node->is_state))) node->name = name;
  node->is_state |= is_state;
}
