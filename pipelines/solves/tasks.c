/* Tasks that `solve` an equation. While it is lowered, the task's name stands for a placeholder. Members of one array
 * whose equations use each other are solved together. */
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/complex.h"
#include "pipelines/lower/families.h"
#include "pipelines/solves/builder.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct member_task {
  struct symbol *task;
  struct value unknown, pinned, residual;
};

struct joint {
  struct scope scope;
  const struct family *family;
  int components; /* of each member, or 0 if its settings tell */
  LIST(struct member_task) members;
};

static void add_layers(const struct scope *scope, struct symbol *task, struct value value) {
  struct symbol *like = task_rules(scope->lowering, task);
  struct setting *time = setting_find(task->setting, "time");
  struct value *layers = scope->state->layers[task->index];
  struct scope walls = *scope;
  if (time) walls.time = lower_uniform(scope, time);
  layers[LAYER_RAW] = value;
  for (int layer = LAYER_RAW + 1; layer < LAYERS; layer++)
    layers[layer] = add_layer(&walls, task, like ? like : task, layers[layer - 1], layer);
}

static bool lies_on_faces(const struct symbol *task) {
  struct setting *location = setting_find(task->setting, "location");
  return location && location->kind == SETTING_STRING && !strcasecmp(location->text, "face");
}

static struct value placeholder(const struct joint *joint, struct symbol *task) {
  struct lowering *lowering = joint->scope.lowering;
  struct symbol *like = task_rules(lowering, task);
  struct value model =
      like && like != task ? field_layer(lowering, joint->scope.state, like, LAYER_RAW) : (struct value){0};
  struct value value = {.count = model.count           ? model.count
                                 : lies_on_faces(task) ? lowering->graph->domain.dimensions
                                                       : joint->components};
  task->is_complex = is_declared_complex(task->setting) || (like && like->part);
  for (int c = 0; c < value.count; c++) {
    int location = declared_location(lowering, task, c, value.count);
    const struct expression *at = setting_expression(setting_require(task->setting, "solve"));
    struct scalar scalar = {.node = new_unknown(lowering)};
    if (location >= 0) scalar = locate(lowering, scalar, ~0, location, at);
    if (model.count) scalar = locate(lowering, scalar, ~0, model.components[c].location, at);
    value.components[c] = locate_anywhere(lowering, scalar);
    if (task->is_complex) value.imaginary[c] = new_unknown(lowering);
  }
  return value;
}

static void join(struct joint *joint, struct symbol *task) {
  struct value unknown = placeholder(joint, task);
  add_layers(&joint->scope, task, unknown);
  APPEND(joint->scope.lowering->arena, joint->members,
         (struct member_task){task, unknown, .pinned = joint->scope.state->layers[task->index][LAYER_PINNED]});
}

/* One for each real number at a point. */
static int list_equations(struct lowering *lowering, const struct joint *joint, struct equation **equations) {
  int count = 0;
  *equations = NEW(lowering->arena, struct equation, (size_t)joint->members.count * AXES * 2);
  for (const struct member_task *member = joint->members.at; member < joint->members.at + joint->members.count;
       member++)
    for (int c = 0; c < member->unknown.count; c++) {
      int location = member->unknown.components[c].location;
      (*equations)[count++] = (struct equation){member->unknown.components[c].node, member->pinned.components[c].node,
                                                member->residual.components[c].node, .location = location};
      if (is_complex(member->unknown))
        (*equations)[count++] = (struct equation){member->unknown.imaginary[c], member->pinned.imaginary[c],
                                                  member->residual.imaginary[c], .location = location};
    }
  return count;
}

static const unsigned char *joint_degrees(struct arena *arena, const struct joint *joint) {
  struct equation *equations = NULL;
  int count = list_equations(joint->scope.lowering, joint, &equations);
  return find_degrees(arena, joint->scope.lowering->graph, equations, count);
}

static enum degree degree_of_value(const unsigned char *degrees, struct value value) {
  enum degree degree = DEGREE_NONE;
  for (int c = 0; c < value.count; c++)
    degree = GREATER(degree, (enum degree)GREATER(degrees[value.components[c].node], degrees[value.imaginary[c]]));
  return degree;
}

static bool is_nonlinear(const struct joint *joint, struct value value) {
  struct arena *scratch = arena_child(joint->scope.lowering->arena);
  enum degree degree = degree_of_value(joint_degrees(scratch, joint), value);
  arena_clear(scratch);
  return degree == DEGREE_OTHER;
}

/* Points at the smallest part of some arithmetic that is at fault. */
static struct value lower_linear(const struct joint *joint, const struct scope *scope, const struct expression *at) {
  struct value value = lower_complex(scope, at);
  if (!is_nonlinear(joint, value)) return value;
  for (int a = 0; a < at->args.count && at->kind == EXPRESSION_OPERATOR && at->args.count < 3; a++)
    lower_linear(joint, scope, at->args.at[a]);
  expression_fail(at, "this is not linear in '%s', so it cannot be solved for", joint->members.at->task->setting->name);
}

static void lower_sides(const struct joint *joint, const struct scope *scope, const struct expression *equation,
                        struct value sides[2]) {
  if (equation->kind == EXPRESSION_BLOCK) {
    struct frame frame;
    struct scope inner = open_block(scope, equation, &frame);
    for (int i = 0; i < equation->args.count - 1; i++)
      define_local(&inner, lower_anything(&inner, equation->args.at[i]->args.at[0]));
    lower_sides(joint, &inner, equation->args.at[equation->args.count - 1], sides);
    close_block(&inner);
    return;
  }
  if (equation->kind != EXPRESSION_OPERATOR || strcmp(equation->name, "==") != 0)
    expression_fail(equation, "an equation is two sides with == between them; put a side that has ?: in parentheses");
  for (int side = 0; side < 2; side++) sides[side] = lower_linear(joint, scope, equation->args.at[side]);
}

static int difference_at(struct lowering *lowering, const struct value sides[2], int c, int location,
                         const struct expression *at) {
  int nodes[2];
  for (int side = 0; side < 2; side++)
    nodes[side] = locate(lowering, sides[side].components[sides[side].count > 1 ? c : 0], ~0, location, at).node;
  return build_subtract(lowering->graph, nodes[0], nodes[1]);
}

/* Returns how many components the equation has. */
static int lower_residual(struct joint *joint, int m) {
  struct lowering *lowering = joint->scope.lowering;
  struct value unknown = joint->members.at[m].unknown, residual = unknown, sides[2], parts[2][2];
  const struct expression *at = setting_expression(setting_require(joint->members.at[m].task->setting, "solve"));
  lower_sides(joint, &joint->scope, at, sides);
  int count = GREATER(sides[0].count, sides[1].count);
  for (int side = 0; side < 2; side++) {
    if (sides[side].count != 1 && sides[side].count != count)
      expression_fail(past_locals(at), "the sides have %d and %d components", sides[0].count, sides[1].count);
    if (is_complex(sides[side]) && !is_complex(unknown))
      expression_fail(past_locals(at)->args.at[side], "this is complex, so the task needs `complex = true`");
    parts[0][side] = real_part(lowering, sides[side]);
    parts[1][side] = imaginary_part(lowering, sides[side]);
  }
  for (int c = 0; c < unknown.count && count == unknown.count; c++) {
    int location = unknown.components[c].location;
    residual.components[c].node = difference_at(lowering, parts[0], c, location, past_locals(at));
    if (is_complex(unknown)) residual.imaginary[c] = difference_at(lowering, parts[1], c, location, past_locals(at));
  }
  joint->members.at[m].residual = residual;
  return count;
}

/* The state must not keep what was made of the placeholders. */
static void forget_placeholders(const struct joint *joint, const struct expression *at) {
  struct lowering *lowering = joint->scope.lowering;
  struct arena *scratch = arena_child(lowering->arena);
  struct state *state = joint->scope.state;
  const unsigned char *degrees = joint_degrees(scratch, joint);
  for (int i = 0; i < lowering->symbols.count; i++)
    for (int layer = 0; layer < LAYERS; layer++)
      if (degree_of_value(degrees, state->layers[i][layer])) state->layers[i][layer] = (struct value){0};
  for (int slot = 0; state->after && state->after->nexts && slot < lowering->pipeline->fields.count; slot++)
    if (degrees[state->after->nexts[slot]])
      expression_fail(at, "this needs new(%s), which in turn needs the solution",
                      lowering->pipeline->fields.at[slot].name);
  arena_clear(scratch);
}

/* An unknown whose settings give it no shape is a scalar, unless that makes its equation a vector. */
static void lower_equations(struct joint *joint, struct symbol *task, const struct expression *at) {
  join(joint, task);
  for (int m = 0; m < joint->members.count; m++) {
    int count = lower_residual(joint, m), own = joint->members.at[m].unknown.count;
    if (count == own) continue;
    if (own > 1 || joint->components > 1)
      expression_fail(past_locals(at), "the equation has %d components, but '%s' has %d", count, task->name, own);
    forget_placeholders(joint, at);
    joint->components = count;
    joint->members.count = 0;
    lower_equations(joint, task, at);
    return;
  }
  forget_placeholders(joint, at);
}

static int compare_members(const void *a, const void *b) {
  return ((const struct member_task *)a)->task->index - ((const struct member_task *)b)->task->index;
}

static int read_rtol(struct lowering *lowering, struct setting *rtol) {
  if (!rtol) return 0;
  double number = read_number(lowering, rtol);
  if (number < 0 || number >= 1) setting_fail(rtol, "expected a number from 0 to below 1, not %g", number);
  return lower_uniform(&(struct scope){.lowering = lowering}, rtol);
}

static struct value solution_of(const struct joint *joint, const struct symbol *task, const struct equation *equation) {
  const struct member_task *member = joint->members.at;
  for (; member->task != task; member++) equation += (size_t)member->unknown.count * (1 + is_complex(member->unknown));
  struct value value = member->unknown;
  for (int c = 0; c < value.count; c++) {
    value.components[c].node = equation++->solution;
    if (is_complex(value)) value.imaginary[c] = equation++->solution;
  }
  return value;
}

static void solve_task(struct lowering *lowering, struct state *state, struct symbol *task) {
  struct joint joint = {state_scope(lowering, state), task->family, .components = 1}, *outer = lowering->joint;
  const struct expression *at = setting_expression(setting_require(task->setting, "solve"));
  if (setting_find(task->setting, "value"))
    setting_fail(task->setting, "a task has either `value` or `solve`, not both");
  enter_definition(lowering, task->setting, LAYERS);
  lowering->joint = &joint;
  lowering->open_solves++;
  lower_equations(&joint, task, at);
  lowering->open_solves--;
  lowering->joint = outer;
  qsort(joint.members.at, joint.members.count, sizeof *joint.members.at, compare_members);
  struct problem problem = {joint.members.count > 1 ? task->setting->name : task->name, past_locals(at),
                            .is_complex = task->is_complex,
                            .rtol = read_rtol(lowering, setting_find(task->setting, "rtol"))};
  problem.count = list_equations(lowering, &joint, &problem.equations);
  solve_problem(lowering, &problem);
  add_layers(&joint.scope, task, solution_of(&joint, task, problem.equations));
  leave_definition(lowering);
}

struct value lower_solve(const struct scope *scope, struct symbol *task) {
  struct lowering *lowering = scope->lowering;
  struct joint *joint = lowering->joint;
  const struct value *layers = scope->state->layers[task->index];
  if (scope->state->within)
    expression_fail(scope->state->within, "this is a condition on position and parameters, and cannot use '%s'",
                    task->name);
  if (!layers[LAYER_RAW].count) {
    if (joint && joint->scope.state == scope->state && task->family && task->family == joint->family) join(joint, task);
    else solve_task(lowering, scope->state, task);
  }
  int layer = scope->wall        ? GREATER(scope->wall->layer, LAYER_PINNED)
              : scope->ghostless ? LAYER_PINNED
                                 : LAYER_EXTENDED;
  if (!layers[layer].count) setting_fail(task->setting, "the boundary data of '%s' need its own ghosts", task->name);
  if (scope->wall && task->is_complex)
    setting_fail(task->setting, "'%s' is complex, so other boundary data cannot use it", task->name);
  lowering->moved = true;
  return scope->wall ? value_at_wall(scope, task) : layers[layer];
}
