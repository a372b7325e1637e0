/* Calls: the user's functions, mathematical functions, random numbers and the table of operators. */
#include "pipelines/lower/complex.h"
#include "pipelines/lower/data.h"
#include "pipelines/lower/families.h"
#include "pipelines/operators/faces.h"
#include "pipelines/operators/mesh_operators.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MANY = 1 << 20 };

struct scalar call_scalar(const struct call *call, int index) {
  return expect_scalar(call->args[index], call->at->args.at[index]);
}

void expect_axis(const struct call *call, int axis) {
  if (axis >= call->graph->domain.dimensions) expression_fail(call->at, "the grid has no %c axis", axis_letter(axis));
}

struct value lower_function(const struct call *call) {
  enum op op = call->variant;
  struct scalar result = call_scalar(call, 0);
  result.differenced = 0;
  if (op_facts(op)->arity == 1) result.node = build_op(call->graph, op, result.node, 0, 0);
  for (int i = 1; i < call->count; i++) result = combine(call->lowering, op, result, call_scalar(call, i), call->at);
  return scalar_value(result);
}

static struct value lower_table(const struct call *call) {
  struct scalar result = call_scalar(call, 0);
  result.differenced = 0;
  result.node = build_table(call->graph, call->variant, result.node);
  return scalar_value(result);
}

static struct value lower_extreme(const struct call *call) {
  if (call->count > 1) return lower_function(call);
  struct call reduction = *call;
  reduction.variant = call->variant == OP_MIN ? REDUCE_MIN : REDUCE_MAX;
  expect_neighbours(call->scope, call->at);
  return lower_reduction(&reduction);
}

enum needs { NEEDS_NOTHING, NEEDS_STATE, NEEDS_GRID };

/* A # in a name stands for x, y or z. */
static const struct operator_row {
  const char *name;
  int least, most;
  operator_function *lower;
  int variant;
  enum needs needs;
} operators[] = {
    {"d_#", 1, 2, lower_d, 0, NEEDS_GRID},
    {"d_##", 1, 2, lower_dd, 0, NEEDS_GRID},
    {"d_xy", 1, 2, lower_mixed, 1, NEEDS_GRID},
    {"d_xz", 1, 2, lower_mixed, 2, NEEDS_GRID},
    {"d_yz", 1, 2, lower_mixed, 3, NEEDS_GRID},
    {"laplace", 1, 2, lower_laplace, 0, NEEDS_GRID},
    {"mid_#", 1, 2, lower_mid, 0, NEEDS_GRID},
    {"forward_#", 1, 2, lower_staggered, TOWARD_UPPER, NEEDS_GRID},
    {"backward_#", 1, 2, lower_staggered, TOWARD_LOWER, NEEDS_GRID},
    {"diffuse", 2, 3, lower_diffuse, false, NEEDS_GRID},
    {"diffuse_#", 2, 3, lower_diffuse, true, NEEDS_GRID},
    {"advect", 2, 3, lower_advect, 0, NEEDS_GRID},
    {"face_grad", 1, 2, lower_face_grad, 0, NEEDS_GRID},
    {"correlate_#", 2, 2, lower_correlate, 0, NEEDS_GRID},
    {"upwind_#", 2, 3, lower_upwind, 0, NEEDS_GRID},
    {"weno_left_#", 1, 2, lower_weno, TOWARD_LOWER, NEEDS_GRID},
    {"weno_right_#", 1, 2, lower_weno, TOWARD_UPPER, NEEDS_GRID},
    {"grad", 1, 2, lower_grad, 0, NEEDS_GRID},
    {"div", 1, 2, lower_div, 0, NEEDS_GRID},
    {"curl", 1, 2, lower_curl, 0, NEEDS_GRID},
    {"pressure", 1, 1, lower_pressure, 0, NEEDS_GRID},
    {"graddiv", 1, 2, lower_graddiv, 0, NEEDS_GRID},
    {"vec", 2, 3, lower_vec, 0, NEEDS_NOTHING},
    {"dot", 2, 2, lower_dot, 0, NEEDS_NOTHING},
    {"cross", 2, 2, lower_cross, 0, NEEDS_NOTHING},
    {"norm", 1, 1, lower_norm, 0, NEEDS_NOTHING},
    {"re", 1, 1, lower_part, TAKE_REAL, NEEDS_NOTHING},
    {"im", 1, 1, lower_part, TAKE_IMAGINARY, NEEDS_NOTHING},
    {"conj", 1, 1, lower_part, TAKE_CONJUGATE, NEEDS_NOTHING},
    {"arg", 1, 1, lower_part, TAKE_ARGUMENT, NEEDS_NOTHING},
    {"sum", 1, 1, lower_reduction, REDUCE_SUM, NEEDS_STATE},
    {"mean", 1, 1, lower_reduction, REDUCE_MEAN, NEEDS_STATE},
    {"rms", 1, 1, lower_reduction, REDUCE_RMS, NEEDS_STATE},
    {"integral", 1, 1, lower_reduction, REDUCE_INTEGRAL, NEEDS_STATE},
    {"min", 1, MANY, lower_extreme, OP_MIN, NEEDS_NOTHING},
    {"max", 1, MANY, lower_extreme, OP_MAX, NEEDS_NOTHING},
    {"sum_#", 1, 1, lower_along, REDUCE_SUM, NEEDS_GRID},
    {"mean_#", 1, 1, lower_along, REDUCE_MEAN, NEEDS_GRID},
    {"integral_#", 1, 1, lower_along, REDUCE_INTEGRAL, NEEDS_GRID},
    {"min_#", 1, 1, lower_along, REDUCE_MIN, NEEDS_GRID},
    {"max_#", 1, 1, lower_along, REDUCE_MAX, NEEDS_GRID},
    {"cumulative_#", 1, 1, lower_cumulative, 0, NEEDS_GRID},
    {"at", 2, 4, lower_at, 0, NEEDS_GRID},
    {"delta", 1, 3, lower_delta, 0, NEEDS_GRID},
    {"random", 0, 0, lower_random, false, NEEDS_NOTHING},
    {"normal", 0, 0, lower_random, true, NEEDS_NOTHING},
};

/* On a mesh, these come first. */
static const struct operator_row mesh_operators[] = {
    {"across", 1, 1, lower_across, 0, NEEDS_STATE},
    {"laplace", 1, 1, lower_mesh_laplace, true, NEEDS_STATE},
    {"laplace_h", 1, 1, lower_mesh_laplace, false, NEEDS_STATE},
    {"grad", 1, 1, lower_mesh_grad, 0, NEEDS_STATE},
    {"div", 1, 1, lower_mesh_div, 0, NEEDS_STATE},
    {"curl", 1, 1, lower_mesh_curl, 0, NEEDS_STATE},
    {"diffuse", 2, 2, lower_mesh_diffuse, 0, NEEDS_STATE},
    {"at", 3, 4, lower_at, 0, NEEDS_STATE},
    {"delta", 2, 3, lower_delta, 0, NEEDS_STATE},
};

static void expect_count(const struct expression *at, int least, int most) {
  int count = at->args.count;
  if (count >= least && count <= most) return;
  int bound = count < least ? least : most;
  expression_fail(at, "%s takes %s%d argument%s, not %d", at->name,
                  least == most   ? ""
                  : count < least ? "at least "
                                  : "at most ",
                  bound, bound == 1 ? "" : "s", count);
}

static struct value call_operator(const struct scope *scope, const struct expression *at,
                                  const struct operator_row *row, int axis) {
  struct lowering *lowering = scope->lowering;
  struct value few[4];
  struct call call = {scope, lowering, lowering->graph, at, few, at->args.count, axis, row->variant};
  expect_count(at, row->least, row->most);
  if (row->needs >= NEEDS_STATE) expect_neighbours(scope, at);
  if (row->needs == NEEDS_GRID && lowering->graph->domain.mesh && (axis < 2 || !strchr(row->name, '#')))
    expression_fail(
        at, "%s needs a grid; a mesh has laplace, diffuse, grad, div, curl, over_edges and the operators along z",
        at->name);
  if (row->needs == NEEDS_GRID) expect_axis(&call, axis);
  if (call.count > COUNT_OF(few)) call.args = NEW(lowering->arena, struct value, call.count);
  bool any_is_complex = false;
  for (int i = 0; i < call.count; i++) {
    call.args[i] = (row->lower == lower_correlate && i ? lower_anything : lower_complex)(scope, at->args.at[i]);
    any_is_complex |= is_complex(call.args[i]);
  }
  return any_is_complex ? lower_on_complex(&call, row->lower) : row->lower(&call);
}

static struct value call_user_function(const struct scope *scope, const struct expression *at,
                                       struct setting *definition) {
  struct lowering *lowering = scope->lowering;
  const struct expression *function = setting_function(definition);
  int count = function->args.count - 1;
  expect_count(at, count, count);
  struct scope inner = *scope;
  struct argument few[4], *arguments = count > COUNT_OF(few) ? NEW(lowering->arena, struct argument, count) : few;
  inner.arguments = NULL;
  for (int i = 0; i < count; i++) {
    struct binding binding = {function->args.at[i]->name, lower_anything(scope, at->args.at[i]), inner.arguments};
    arguments[i] = (struct argument){binding, at->args.at[i], scope->arguments};
    inner.arguments = &arguments[i].binding;
  }
  enter_definition(lowering, definition, scope->wall ? scope->wall->layer : LAYERS + scope->ghostless);
  struct value value = lower_anything(&inner, function->args.at[count]);
  leave_definition(lowering);
  return value;
}

enum { LONGEST_OPERATOR = 16 };

static const char *spell(char spelling[LONGEST_OPERATOR], const char *pattern, int axis) {
  for (size_t i = 0; i <= strlen(pattern); i++)
    spelling[i] = (char)(pattern[i] == '#' ? axis_letter(axis) : pattern[i]);
  return spelling;
}

static _Noreturn void reject_unknown(struct lowering *lowering, const struct expression *at) {
  struct suggestion nearest = {.word = at->name};
  const struct setting *functions = setting_find(lowering->root, "functions");
  for (int i = 0; functions && i < functions->items.count; i++)
    suggestion_consider(&nearest, functions->items.at[i]->name);
  for (int op = OP_MIN; op < OP_COUNT; op++) suggestion_consider(&nearest, op_facts(op)->name);
  for (int i = 0; i < COUNT_OF(operators) * AXES; i++)
    suggestion_consider(&nearest,
                        spell(NEW(lowering->arena, char, LONGEST_OPERATOR), operators[i / AXES].name, i % AXES));
  expression_fail(at, "unknown function '%s'%s", at->name, suggestion_phrase(lowering->arena, &nearest));
}

/* d{a}(f) is d_x(f), d_y(f) or d_z(f), and d{a, b}(f) is d_xx(f), d_xy(f) and so on. */
static struct value call_along_axes(const struct scope *scope, const struct expression *call) {
  int count = call->axes->args.count - 1, axes[2] = {0};
  for (int i = 0; i < LESSER(count, 2); i++)
    axes[i] = lower_position(scope, call->axes->args.at[1 + i], axis_count(scope->lowering), "the list of axes");
  char letters[] = {axis_letter(count == 1 ? axes[0] : LESSER(axes[0], axes[1])),
                    axis_letter(GREATER(axes[0], axes[1]))};
  char name[2 * LONGEST_OPERATOR], spelling[LONGEST_OPERATOR];
  snprintf(name, sizeof name, "%s_%.*s", call->name, LESSER(count, 2), letters);
  for (int i = 0; i < COUNT_OF(operators) * AXES && count <= 2; i++)
    if (!strcmp(name, spell(spelling, operators[i / AXES].name, i % AXES)))
      return call_operator(scope, call, &operators[i / AXES], i % AXES);
  expression_fail(call, "'%s' is no fold, nor an operator with %d ax%ss, as in sum{q}(e), d{a}(f) and d{a, b}(f)",
                  call->name, count, count == 1 ? "i" : "e");
}

struct value lower_call(const struct scope *scope, const struct expression *call) {
  if (call->kind == EXPRESSION_AXIS_CALL) return call_along_axes(scope, call);
  struct setting *definition = setting_find(setting_find(scope->lowering->root, "functions"), call->name);
  if (definition && definition->kind == SETTING_GROUP)
    return call_operator(
        scope, call,
        &(struct operator_row){call->name, 1, 1, lower_table, table_data(scope->lowering, definition), NEEDS_NOTHING},
        0);
  if (definition) return call_user_function(scope, call, definition);
  if (!strcmp(call->name, "new")) {
    expect_count(call, 1, 1);
    return lower_new(scope, call);
  }
  if (scope->lowering->graph->domain.mesh && !strcmp(call->name, "over_edges")) {
    expect_count(call, 1, 1);
    expect_neighbours(scope, call);
    return lower_over_edges(scope, call);
  }
  for (int i = 0; i < COUNT_OF(mesh_operators) && scope->lowering->graph->domain.mesh; i++)
    if (!strcmp(call->name, mesh_operators[i].name)) return call_operator(scope, call, &mesh_operators[i], 0);
  char spelling[LONGEST_OPERATOR];
  for (int i = 0; i < COUNT_OF(operators) * AXES; i++)
    if (!strcmp(call->name, spell(spelling, operators[i / AXES].name, i % AXES)))
      return call_operator(scope, call, &operators[i / AXES], i % AXES);
  for (int op = OP_MIN; op < OP_COUNT; op++) {
    const struct op_facts *facts = op_facts(op);
    if (!strcmp(call->name, facts->name))
      return call_operator(
          scope, call,
          &(struct operator_row){facts->name, facts->arity, facts->arity, lower_function, op, NEEDS_NOTHING}, 0);
  }
  reject_unknown(scope->lowering, call);
}
