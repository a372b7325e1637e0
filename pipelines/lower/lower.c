/* Lowers expressions to graph nodes. */
#include "pipelines/lower/lower.h"

#include "pipelines/lower/arithmetic.h"
#include "pipelines/lower/complex.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/families.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_WORK = 20000000, DEEPEST_EXPANSION = 50000, LARGEST_OFFSET = 1 << 30 };

void expect_neighbours(const struct scope *scope, const struct expression *at) {
  scope->lowering->moved = true;
  if (!scope->state) expression_fail(at, "a constant belongs here");
  if (scope->wall)
    expression_fail(at, "boundary data may use fields only as they are, with no shift, operator or reduction");
}

/* One for each axis, or all in one vector. */
static struct value lower_offsets(const struct scope *scope, const struct expression *shift) {
  int dimensions = scope->lowering->graph->domain.dimensions;
  struct value offsets = {.count = shift->args.count - 1};
  if (offsets.count == 1) offsets = lower_expression(scope, shift->args.at[1]);
  if (offsets.count != dimensions)
    expression_fail(shift, "a shift needs one offset for each axis, and the grid has %d", dimensions);
  for (int axis = 0; axis < dimensions && shift->args.count > 2; axis++)
    offsets.components[axis] = lower_scalar(scope, shift->args.at[1 + axis]);
  return offsets;
}

static struct value lower_shift(const struct scope *scope, const struct expression *shift) {
  struct graph *graph = scope->lowering->graph;
  expect_neighbours(scope, shift);
  struct value value = lower_complex(scope, shift->args.at[0]);
  if (scope->lowering->graph->domain.mesh && graph->domain.dimensions < AXES)
    expression_fail(shift, "a mesh can be shifted only between levels; for neighbours, use across in over_edges");
  struct value offsets = lower_offsets(scope, shift);
  for (int axis = 0; axis < graph->domain.dimensions; axis++) {
    const struct expression *at = shift->args.at[LESSER(1 + axis, shift->args.count - 1)];
    double offset = expect_constant(scope, component_of(offsets, axis), at);
    if (offset != floor(offset) || fabs(offset) > LARGEST_OFFSET)
      expression_fail(at, "an offset is a whole number up to 2^30, not %g", offset);
    if (scope->lowering->graph->domain.mesh && axis < 2 && offset != 0)
      expression_fail(at, "a mesh can be shifted only between levels; for neighbours, use across in over_edges");
    for (int i = 0; i < value.count; i++) {
      value.components[i].node = build_shift(graph, value.components[i].node, axis, (int64_t)offset);
      signed char *between = &value.components[i].offsets[axis];
      if (*between % 2) *between = (signed char)fmax(fmin(*between + 2 * offset, 99), -99);
      if (value.imaginary[i]) value.imaginary[i] = build_shift(graph, value.imaginary[i], axis, (int64_t)offset);
    }
  }
  return value;
}

static struct value lower_component(const struct scope *scope, const struct expression *component) {
  struct value value = lower_complex(scope, component->args.at[0]);
  int index = component->name[0] - 'x';
  if (value.count == 1 && (scope->lowering->graph->domain.dimensions != 1 || scope->lowering->graph->domain.mesh))
    expression_fail(component, "a scalar has no components");
  if (component->name[1] || index < 0 || index >= value.count)
    expression_fail(component, "there is no component '%s'; the last is '%c'", component->name,
                    axis_letter(value.count - 1));
  return component_of(value, index);
}

static struct value lower_by_kind(const struct scope *scope, const struct expression *expression) {
  switch (expression->kind) {
  case EXPRESSION_NUMBER: return node_value(build_constant(scope->lowering->graph, expression->number));
  case EXPRESSION_NAME: return lower_name(scope, expression);
  case EXPRESSION_IMAGINARY:
    return entry_value(scope->lowering, &(struct entry){.is_complex = true, .imaginary = expression->number});
  case EXPRESSION_SUBSCRIPT: return lower_subscript(scope, expression);
  case EXPRESSION_FOLD: return lower_fold(scope, expression);
  case EXPRESSION_AXIS_CALL:
  case EXPRESSION_CALL: return lower_call(scope, expression);
  case EXPRESSION_SHIFT: return lower_shift(scope, expression);
  case EXPRESSION_COMPONENT: return lower_component(scope, expression);
  case EXPRESSION_OPERATOR: return lower_operator(scope, expression);
  case EXPRESSION_CHAIN: return lower_chain(scope, expression);
  case EXPRESSION_BLOCK: return lower_block(scope, expression);
  default: expression_fail(expression, "a function cannot stand here");
  }
}

struct value lower_anything(const struct scope *scope, const struct expression *expression) {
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

struct value lower_complex(const struct scope *scope, const struct expression *expression) {
  struct value value = lower_anything(scope, expression);
  return value.list ? list_as_vector(scope->lowering, value.list, expression) : value;
}

struct value lower_expression(const struct scope *scope, const struct expression *expression) {
  struct value value = lower_complex(scope, expression);
  expect_numbers(value, expression);
  return value;
}

struct scalar lower_scalar(const struct scope *scope, const struct expression *expression) {
  return expect_scalar(lower_complex(scope, expression), expression);
}

const struct expression *first_expression(struct setting *setting) {
  return setting_expression(setting_count(setting) ? setting_item(setting, 0) : setting);
}

struct value lower_complex_setting(const struct scope *scope, struct setting *setting) {
  int count = setting_count(setting);
  if (count <= 1) return lower_complex(scope, setting_expression(setting));
  if (count > AXES) setting_fail(setting, "a vector has at most three components");
  struct value components[AXES];
  for (int i = 0; i < count; i++) {
    const struct expression *component = setting_expression(setting_item(setting, i));
    components[i] = lower_complex(scope, component);
    expect_scalar(real_part(scope->lowering, components[i]), component);
  }
  return vector_of(scope->lowering, components, count);
}

struct value lower_setting(const struct scope *scope, struct setting *setting) {
  struct value value = lower_complex_setting(scope, setting);
  expect_numbers(value, first_expression(setting));
  return value;
}

struct value lower_for_field(const struct scope *scope, const struct symbol *field, struct setting *setting) {
  struct value value = lower_complex_setting(scope, setting);
  return part_for(scope->lowering, field->part, value, first_expression(setting));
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
  int number = as_one_number(graph, node);
  if (number) return number;
  if (graph->domain.dimensions)
    expression_fail(expression, "this varies over the grid; reduce it to one number with max, mean, sum or at");
  return build_reduction(graph, OP_LARGEST, node, 0);
}

void note_choice(struct lowering *lowering, double number) {
  lowering->pipeline->choices = hash_bytes(lowering->pipeline->choices, &number, sizeof number);
}

void warn(struct lowering *lowering, const char *message) {
  for (int i = 0; i < lowering->pipeline->warnings.count; i++)
    if (!strcmp(lowering->pipeline->warnings.at[i], message)) return;
  APPEND(lowering->arena, lowering->pipeline->warnings, message);
}
