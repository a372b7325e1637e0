#include "pipelines/lower/arithmetic.h"

#include "pipelines/graph/point_sums.h"
#include "pipelines/lower/complex.h"
#include "pipelines/lower/lower.h"

#include <math.h>
#include <string.h>

static bool is_operator(const struct expression *expression, const char *spelling) {
  return expression->kind == EXPRESSION_OPERATOR && expression->args.count > 1 && !strcmp(expression->name, spelling);
}

static void expect_same_shape(struct value a, struct value b, const struct expression *at) {
  if (a.count == b.count) return;
  if (a.count > 1 && b.count > 1) expression_fail(at, "these vectors have %d and %d components", a.count, b.count);
  expression_fail(at,
                  "a vector and a scalar meet here; write a component, such as v.x, or build a vector with vec(a, b)");
}

/* Whether a term is a product that stands in the sum as written. A named value keeps its own rounding. */
static bool is_written_product(const struct graph *graph, const struct expression *term, struct scalar scalar) {
  if (!term || scalar.is_bare) return false;
  enum op op = node_at(graph, scalar.node)->op;
  term = past_locals(term);
  bool written = is_operator(term, "*") || is_operator(term, "/") || is_operator(term, "^");
  bool named =
      term->kind == EXPRESSION_NAME || term->kind == EXPRESSION_COMPONENT || term->kind == EXPRESSION_SUBSCRIPT;
  return (op == OP_MULTIPLY && written) || (op == OP_SCALE && !named);
}

static struct scalar add_scalars(struct lowering *lowering, enum op op, const struct term *a, const struct term *b,
                                 int component, const struct expression *at) {
  struct graph *graph = lowering->graph;
  bool subtracts = op == OP_SUBTRACT;
  struct scalar scalars[] = {a->value.components[component], b->value.components[component]};
  struct scalar result = locate_together(lowering, scalars, 2, at);
  result.node = add_point_term(graph, scalars[0].node, scalars[1].node, subtracts);
  if (result.node) return result;
  bool left = is_written_product(graph, a->written, scalars[0]),
       right = is_written_product(graph, b->written, scalars[1]);
  bool is_one_term = is_listed(lowering, scalars[0], 0) || is_listed(lowering, scalars[1], 0);
  /* a*b - c*d stays unfused, so that equal products cancel. */
  if ((!left && !right) || (subtracts && left && right) || is_one_term)
    return combine(lowering, op, scalars[0], scalars[1], at);
  struct node product = *node_at(graph, scalars[right].node);
  int factor = product.args[0], addend = scalars[!right].node;
  if (subtracts && right) factor = build_negate(graph, factor);
  if (subtracts && left) addend = build_negate(graph, addend);
  result.node = build_fma(graph, factor, product.args[1], addend);
  return result;
}

static struct value add_complex_terms(struct lowering *lowering, enum op op, struct term a, struct term b,
                                      const struct expression *at) {
  struct value parts[2];
  for (int i = 0; i < 2; i++) {
    struct value (*part)(const struct lowering *, struct value) = i ? imaginary_part : real_part;
    struct term left = {part(lowering, a.value), a.written}, right = {part(lowering, b.value), b.written};
    parts[i] = add_terms_of_sum(lowering, op, left, right, at);
  }
  return complex_value(lowering, parts[0], parts[1], at);
}

struct value add_terms_of_sum(struct lowering *lowering, enum op op, struct term a, struct term b,
                              const struct expression *at) {
  expect_same_shape(a.value, b.value, at);
  if (is_complex(a.value) || is_complex(b.value)) return add_complex_terms(lowering, op, a, b, at);
  struct value sum = {.count = a.value.count};
  for (int c = 0; c < sum.count; c++) sum.components[c] = add_scalars(lowering, op, &a, &b, c, at);
  return sum;
}

struct value multiply_values(struct lowering *lowering, enum op op, struct value a, struct value b,
                             const struct expression *at) {
  if (op == OP_DIVIDE) expect_scalar(real_part(lowering, b), at->args.at[1]);
  if (a.count > 1 && b.count > 1)
    expression_fail(at, "two vectors cannot be multiplied with *; write dot(a, b) or cross(a, b)");
  struct value results[AXES];
  for (int c = 0; c < GREATER(a.count, b.count); c++) {
    struct value left = component_of(a, a.count > 1 ? c : 0), right = component_of(b, b.count > 1 ? c : 0);
    if (!is_complex(a) && !is_complex(b))
      results[c] = scalar_value(combine(lowering, op, left.components[0], right.components[0], at));
    else results[c] = (op == OP_DIVIDE ? complex_quotient : complex_product)(lowering, left, right, at);
  }
  return vector_of(lowering, results, GREATER(a.count, b.count));
}

static struct value select_values(struct lowering *lowering, struct scalar condition, struct value a, struct value b,
                                  const struct expression *at) {
  expect_same_shape(a, b, at);
  if (is_complex(a) || is_complex(b)) {
    struct value real = select_values(lowering, condition, real_part(lowering, a), real_part(lowering, b), at);
    a = imaginary_part(lowering, a);
    return complex_value(lowering, real, select_values(lowering, condition, a, imaginary_part(lowering, b), at), at);
  }
  for (int c = 0; c < a.count; c++) {
    struct scalar scalars[] = {condition, a.components[c], b.components[c]};
    a.components[c] = locate_together(lowering, scalars, 3, at);
    a.components[c].node = build_op(lowering->graph, OP_SELECT, scalars[0].node, scalars[1].node, scalars[2].node);
  }
  return a;
}

/* A constant condition on an index or a list picks its branch now. One on parameters alone keeps both, so that a host
 * may switch it, unless the other has a subscript out of range. */
static struct value lower_select(const struct scope *scope, const struct expression *select) {
  struct lowering *lowering = scope->lowering;
  struct scalar condition = lower_scalar(scope, select->args.at[0]);
  bool is_constant = node_at(lowering->graph, condition.node)->variation <= FIXED,
       only_one = is_constant && condition.listed;
  int taken = node_at(lowering->graph, condition.node)->value == 0;
  struct value branches[2] = {0};
  for (int i = 0; i < 2; i++) {
    struct scope inner = *scope;
    if (is_constant && i != taken) inner.out_of_range = &only_one;
    if (i == taken || !only_one) branches[i] = lower_complex(&inner, select->args.at[1 + i]);
  }
  if (!only_one) return select_values(lowering, condition, branches[0], branches[1], select);
  note_choice(lowering, taken);
  for (int c = 0; c < branches[taken].count; c++) branches[taken].components[c].listed |= condition.listed;
  return branches[taken];
}

const struct expression *chosen_branch(struct lowering *lowering, const struct expression *expression) {
  struct scope scope = {.lowering = lowering};
  expression = past_locals(expression);
  if (!is_operator(expression, "?")) return expression;
  const struct expression *condition = expression->args.at[0];
  bool holds = expect_constant(&scope, lower_expression(&scope, condition), condition) != 0;
  note_choice(lowering, holds);
  return chosen_branch(lowering, expression->args.at[holds ? 1 : 2]);
}

static struct value lower_prefix(const struct scope *scope, const struct expression *prefix) {
  struct graph *graph = scope->lowering->graph;
  if (prefix->name[0] == '!') {
    struct scalar operand = lower_scalar(scope, prefix->args.at[0]), zero = {.node = build_constant(graph, 0)};
    return scalar_value(combine(scope->lowering, OP_EQUAL, operand, zero, prefix));
  }
  struct value value = lower_complex(scope, prefix->args.at[0]);
  for (int c = 0; c < value.count; c++) {
    value.components[c].node = build_negate(graph, value.components[c].node);
    if (value.imaginary[c]) value.imaginary[c] = build_negate(graph, value.imaginary[c]);
  }
  return value;
}

static struct scalar compare(struct lowering *lowering, const struct expression *at, struct scalar a, struct scalar b) {
  static const struct {
    const char *spelling;
    enum op op;
    bool swapped;
  } operators[] = {{"<", OP_LESS, false},   {"<=", OP_AT_MOST, false}, {">", OP_LESS, true},  {">=", OP_AT_MOST, true},
                   {"==", OP_EQUAL, false}, {"!=", OP_UNEQUAL, false}, {"&&", OP_AND, false}, {"||", OP_OR, false}};
  int i = 0;
  while (i < COUNT_OF(operators) - 1 && strcmp(operators[i].spelling, at->name) != 0) i++;
  return operators[i].swapped ? combine(lowering, operators[i].op, b, a, at)
                              : combine(lowering, operators[i].op, a, b, at);
}

/* An even power of a complex value's `abs` needs no root. */
static struct scalar real_power(struct lowering *lowering, struct scalar base, struct scalar exponent,
                                const struct expression *at) {
  struct graph *graph = lowering->graph;
  struct node root = *node_at(graph, base.node), power = *node_at(graph, exponent.node);
  if (base.is_modulus && root.op == OP_HYPOT && power.variation == LITERAL && fmod(power.value, 2) == 0) {
    base.node = build_fma(graph, root.args[1], root.args[1], build_multiply(graph, root.args[0], root.args[0]));
    exponent.node = build_constant(graph, power.value / 2);
  }
  return combine(lowering, OP_POW, base, exponent, at);
}

/* It is kept out of line, so that a long sum needs little stack for each term. */
__attribute__((noinline)) static struct value apply(const struct scope *scope, const struct expression *at,
                                                    const struct value *a, const struct value *b) {
  struct lowering *lowering = scope->lowering;
  if (is_operator(at, "*") || is_operator(at, "/"))
    return multiply_values(lowering, at->name[0] == '*' ? OP_MULTIPLY : OP_DIVIDE, *a, *b, at);
  if (is_operator(at, "+") || is_operator(at, "-"))
    return add_terms_of_sum(lowering, at->name[0] == '+' ? OP_ADD : OP_SUBTRACT, (struct term){*a, at->args.at[0]},
                            (struct term){*b, at->args.at[1]}, at);
  if (is_operator(at, "^") && is_complex(*a)) return complex_power(scope, *a, *b, at);
  struct scalar left = expect_scalar(*a, at->args.at[0]), right = expect_scalar(*b, at->args.at[1]);
  return scalar_value(is_operator(at, "^") ? real_power(lowering, left, right, at)
                                           : compare(lowering, at, left, right));
}

struct value lower_operator(const struct scope *scope, const struct expression *expression) {
  if (expression->args.count == 1) return lower_prefix(scope, expression);
  if (is_operator(expression, "?")) return lower_select(scope, expression);
  struct value a = lower_complex(scope, expression->args.at[0]), b = lower_complex(scope, expression->args.at[1]);
  return apply(scope, expression, &a, &b);
}

/* Each term is lowered once, so that in 0.2 < random() < 0.5 both comparisons see one number. */
struct value lower_chain(const struct scope *scope, const struct expression *chain) {
  struct scalar left = lower_scalar(scope, chain->args.at[0]->args.at[0]), all = {0};
  for (int i = 0; i < chain->args.count; i++) {
    const struct expression *link = chain->args.at[i];
    struct scalar right = lower_scalar(scope, link->args.at[link->args.count - 1]);
    struct scalar holds = compare(scope->lowering, link, left, right);
    all = i ? combine(scope->lowering, OP_AND, all, holds, link) : holds;
    left = right;
  }
  return scalar_value(all);
}
