/* Lowers expressions to graph nodes. */
#include "pipelines/lower/lower.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_WORK = 20000000, DEEPEST_EXPANSION = 50000, LARGEST_OFFSET = 1 << 30 };

static bool is_operator(const struct expression *expression, const char *spelling) {
  return expression->kind == EXPRESSION_OPERATOR && expression->args.count > 1 && !strcmp(expression->name, spelling);
}

static struct value lower_numbers(const struct scope *scope, const struct expression *expression) {
  struct value value = lower_expression(scope, expression);
  expect_numbers(value, expression);
  return value;
}

static struct scalar lower_scalar(const struct scope *scope, const struct expression *expression) {
  return expect_scalar(lower_expression(scope, expression), expression);
}

static void expect_same_shape(struct value a, struct value b, const struct expression *at) {
  if (a.count == b.count) return;
  if (a.count > 1 && b.count > 1) expression_fail(at, "these vectors have %d and %d components", a.count, b.count);
  expression_fail(at,
                  "a vector and a scalar meet here; write a component, such as v.x, or build a vector with vec(a, b)");
}

/* Whether a term is a product that stands in the sum as written. A named value keeps its own rounding. */
static bool is_written_product(const struct graph *graph, const struct expression *term, struct scalar scalar) {
  enum op op = node_at(graph, scalar.node)->op;
  term = past_locals(term);
  bool written = is_operator(term, "*") || is_operator(term, "/") || is_operator(term, "^");
  return (op == OP_MULTIPLY && written) ||
         (op == OP_SCALE && term->kind != EXPRESSION_NAME && term->kind != EXPRESSION_COMPONENT);
}

static struct scalar add_scalars(struct lowering *lowering, const struct expression *sum, struct scalar a,
                                 struct scalar b) {
  struct graph *graph = lowering->graph;
  bool subtracts = is_operator(sum, "-");
  struct scalar scalars[] = {a, b};
  struct scalar result = locate_together(lowering, scalars, 2, sum);
  bool left = is_written_product(graph, sum->args.at[0], scalars[0]),
       right = is_written_product(graph, sum->args.at[1], scalars[1]);
  /* a*b - c*d stays unfused, so that equal products cancel. */
  if ((!left && !right) || (subtracts && left && right))
    return combine(lowering, subtracts ? OP_SUBTRACT : OP_ADD, a, b, sum);
  struct node product = *node_at(graph, scalars[right].node);
  int factor = product.args[0], addend = scalars[!right].node;
  if (subtracts && right) factor = build_negate(graph, factor);
  if (subtracts && left) addend = build_negate(graph, addend);
  result.node = build_fma(graph, factor, product.args[1], addend);
  return result;
}

static struct value lower_sum(const struct scope *scope, const struct expression *sum) {
  struct value a = lower_numbers(scope, sum->args.at[0]), b = lower_numbers(scope, sum->args.at[1]);
  expect_same_shape(a, b, sum);
  for (int i = 0; i < a.count; i++)
    a.components[i] = add_scalars(scope->lowering, sum, a.components[i], b.components[i]);
  return a;
}

static struct value lower_product(const struct scope *scope, const struct expression *product, enum op op) {
  struct value a = lower_numbers(scope, product->args.at[0]), b = lower_numbers(scope, product->args.at[1]);
  if (op == OP_DIVIDE) expect_scalar(b, product->args.at[1]);
  if (a.count > 1 && b.count > 1)
    expression_fail(product, "two vectors cannot be multiplied with *; write dot(a, b) or cross(a, b)");
  struct value result = {.count = GREATER(a.count, b.count)};
  for (int i = 0; i < result.count; i++)
    result.components[i] =
        combine(scope->lowering, op, a.components[a.count > 1 ? i : 0], b.components[b.count > 1 ? i : 0], product);
  return result;
}

static struct value lower_select(const struct scope *scope, const struct expression *select) {
  struct scalar condition = lower_scalar(scope, select->args.at[0]);
  struct value a = lower_numbers(scope, select->args.at[1]), b = lower_numbers(scope, select->args.at[2]);
  expect_same_shape(a, b, select);
  for (int i = 0; i < a.count; i++) {
    struct scalar scalars[] = {condition, a.components[i], b.components[i]};
    a.components[i] = locate_together(scope->lowering, scalars, 3, select);
    a.components[i].node =
        build_op(scope->lowering->graph, OP_SELECT, scalars[0].node, scalars[1].node, scalars[2].node);
  }
  return a;
}

static struct value lower_prefix(const struct scope *scope, const struct expression *prefix) {
  struct graph *graph = scope->lowering->graph;
  if (prefix->name[0] == '!') {
    struct scalar operand = lower_scalar(scope, prefix->args.at[0]), zero = {.node = build_constant(graph, 0)};
    return scalar_value(combine(scope->lowering, OP_EQUAL, operand, zero, prefix));
  }
  struct value value = lower_numbers(scope, prefix->args.at[0]);
  for (int i = 0; i < value.count; i++) value.components[i].node = build_negate(graph, value.components[i].node);
  return value;
}

static struct scalar apply_to_scalars(struct lowering *lowering, const struct expression *at, struct scalar a,
                                      struct scalar b) {
  static const struct {
    const char *spelling;
    enum op op;
    bool swapped;
  } operators[] = {{"^", OP_POW, false},      {"<", OP_LESS, false},    {"<=", OP_AT_MOST, false},
                   {">", OP_LESS, true},      {">=", OP_AT_MOST, true}, {"==", OP_EQUAL, false},
                   {"!=", OP_UNEQUAL, false}, {"&&", OP_AND, false},    {"||", OP_OR, false}};
  int i = 0;
  while (i < COUNT_OF(operators) - 1 && strcmp(operators[i].spelling, at->name) != 0) i++;
  return operators[i].swapped ? combine(lowering, operators[i].op, b, a, at)
                              : combine(lowering, operators[i].op, a, b, at);
}

static struct value lower_operator(const struct scope *scope, const struct expression *expression) {
  if (expression->args.count == 1) return lower_prefix(scope, expression);
  if (is_operator(expression, "?")) return lower_select(scope, expression);
  if (is_operator(expression, "*")) return lower_product(scope, expression, OP_MULTIPLY);
  if (is_operator(expression, "/")) return lower_product(scope, expression, OP_DIVIDE);
  if (is_operator(expression, "+") || is_operator(expression, "-")) return lower_sum(scope, expression);
  struct scalar a = lower_scalar(scope, expression->args.at[0]), b = lower_scalar(scope, expression->args.at[1]);
  return scalar_value(apply_to_scalars(scope->lowering, expression, a, b));
}

/* Each term is lowered once, so that in 0.2 < random() < 0.5 both comparisons see one number. */
static struct value lower_chain(const struct scope *scope, const struct expression *chain) {
  struct scalar left = lower_scalar(scope, chain->args.at[0]->args.at[0]), all = {0};
  for (int i = 0; i < chain->args.count; i++) {
    const struct expression *link = chain->args.at[i];
    struct scalar right = lower_scalar(scope, link->args.at[link->args.count - 1]);
    struct scalar holds = apply_to_scalars(scope->lowering, link, left, right);
    all = i ? combine(scope->lowering, OP_AND, all, holds, link) : holds;
    left = right;
  }
  return scalar_value(all);
}

void expect_neighbours(const struct scope *scope, const struct expression *at) {
  scope->lowering->moved = true;
  if (!scope->state) expression_fail(at, "a constant belongs here");
  if (scope->wall)
    expression_fail(at, "boundary data may use fields only as they are, with no shift, operator or reduction");
}

static struct value lower_shift(const struct scope *scope, const struct expression *shift) {
  struct graph *graph = scope->lowering->graph;
  expect_neighbours(scope, shift);
  struct value value = lower_numbers(scope, shift->args.at[0]);
  if (scope->lowering->graph->domain.mesh && graph->domain.dimensions < AXES)
    expression_fail(shift, "a mesh can be shifted only between levels; for neighbours, use across in over_edges");
  if (shift->args.count - 1 != graph->domain.dimensions)
    expression_fail(shift, "a shift needs one offset for each axis, and the grid has %d", graph->domain.dimensions);
  for (int axis = 0; axis < graph->domain.dimensions; axis++) {
    const struct expression *at = shift->args.at[1 + axis];
    double offset = expect_constant(scope, lower_expression(scope, at), at);
    if (offset != floor(offset) || fabs(offset) > LARGEST_OFFSET)
      expression_fail(at, "an offset is a whole number up to 2^30, not %g", offset);
    if (scope->lowering->graph->domain.mesh && axis < 2 && offset != 0)
      expression_fail(at, "a mesh can be shifted only between levels; for neighbours, use across in over_edges");
    for (int i = 0; i < value.count; i++)
      value.components[i].node = build_shift(graph, value.components[i].node, axis, (int64_t)offset);
  }
  return value;
}

static struct value lower_component(const struct scope *scope, const struct expression *component) {
  struct value value = lower_numbers(scope, component->args.at[0]);
  int index = component->name[0] - 'x';
  if (value.count == 1 && (scope->lowering->graph->domain.dimensions != 1 || scope->lowering->graph->domain.mesh))
    expression_fail(component, "a scalar has no components");
  if (component->name[1] || index < 0 || index >= value.count)
    expression_fail(component, "there is no component '%s'; the last is '%c'", component->name,
                    axis_letter(value.count - 1));
  return scalar_value(value.components[index]);
}

static struct value lower_by_kind(const struct scope *scope, const struct expression *expression) {
  switch (expression->kind) {
  case EXPRESSION_NUMBER: return node_value(build_constant(scope->lowering->graph, expression->number));
  case EXPRESSION_NAME: return lower_name(scope, expression);
  case EXPRESSION_CALL: return lower_call(scope, expression);
  case EXPRESSION_SHIFT: return lower_shift(scope, expression);
  case EXPRESSION_COMPONENT: return lower_component(scope, expression);
  case EXPRESSION_OPERATOR: return lower_operator(scope, expression);
  case EXPRESSION_CHAIN: return lower_chain(scope, expression);
  case EXPRESSION_BLOCK: return lower_block(scope, expression);
  default: expression_fail(expression, "a function cannot stand here");
  }
}

struct value lower_expression(const struct scope *scope, const struct expression *expression) {
  struct lowering *lowering = scope->lowering;
  if (++lowering->work > MOST_WORK)
    expression_fail(expression, "the pipeline expands to more than %d terms", MOST_WORK);
  if (++lowering->depth > DEEPEST_EXPANSION)
    expression_fail(expression, "with its tasks and functions, the expression is more than %d terms deep",
                    DEEPEST_EXPANSION);
  struct value value = lower_by_kind(scope, expression);
  lowering->depth--;
  return value;
}

const struct expression *first_expression(struct setting *setting) {
  return setting_expression(setting_count(setting) ? setting_item(setting, 0) : setting);
}

struct value lower_setting(const struct scope *scope, struct setting *setting) {
  struct value value = {.count = setting_count(setting)};
  if (value.count <= 1) return lower_numbers(scope, setting_expression(setting));
  if (value.count > AXES) setting_fail(setting, "a vector has at most three components");
  for (int i = 0; i < value.count; i++)
    value.components[i] = lower_scalar(scope, setting_expression(setting_item(setting, i)));
  return value;
}

double expect_constant(const struct scope *scope, struct value value, const struct expression *at) {
  const struct node *node = node_at(scope->lowering->graph, expect_scalar(value, at).node);
  if (node->variation > FIXED) expression_fail(at, "a constant belongs here");
  if (!isfinite(node->value)) expression_fail(at, "the value is not a finite number");
  return node->value;
}

double read_number(struct lowering *lowering, struct setting *setting) {
  struct scope scope = {.lowering = lowering};
  const struct expression *expression = setting_expression(setting);
  return expect_constant(&scope, lower_expression(&scope, expression), expression);
}

double read_positive(struct lowering *lowering, struct setting *setting) {
  double number = read_number(lowering, setting);
  if (number <= 0) setting_fail(setting, "expected a number above zero, not %g", number);
  return number;
}

int64_t read_whole(struct lowering *lowering, struct setting *setting, int64_t least, int64_t most) {
  double number = read_number(lowering, setting);
  if (number != floor(number)) setting_fail(setting, "expected a whole number, not %.17g", number);
  if (number < (double)least || number > (double)most)
    setting_fail(setting, "expected a whole number from %" PRId64 " to %" PRId64 ", not %.17g", least, most, number);
  return (int64_t)number;
}

int lower_uniform(const struct scope *scope, struct setting *setting) {
  struct graph *graph = scope->lowering->graph;
  const struct expression *expression = setting_expression(setting);
  int node = locate_anywhere(scope->lowering, lower_scalar(scope, expression)).node;
  if (node_is_uniform(graph, node)) return node;
  if (graph->domain.dimensions)
    expression_fail(expression, "this varies over the grid; reduce it to one number with max, mean, sum or at");
  return build_reduction(graph, OP_LARGEST, node, 0);
}

void warn(struct lowering *lowering, const char *message) {
  for (int i = 0; i < lowering->pipeline->warnings.count; i++)
    if (!strcmp(lowering->pipeline->warnings.at[i], message)) return;
  APPEND(lowering->arena, lowering->pipeline->warnings, message);
}
