#include "pipelines/lower/side.h"

#include "pipelines/lower/complex.h"
#include "pipelines/lower/mesh.h"
#include "pipelines/lower/metric.h"

#include <string.h>
#include <strings.h>

static const struct {
  const char *name;
  int arity;
} rule_kinds[RULE_KINDS] = {[RULE_DIRICHLET] = {"dirichlet", 1},
                            [RULE_NEUMANN] = {"neumann", 1},
                            [RULE_ROBIN] = {"robin", 3},
                            [RULE_CLAMP] = {"clamp", 0},
                            [RULE_CONSTANT] = {"constant", 1},
                            [RULE_REFLECT] = {"reflect", 0},
                            [RULE_EXTRAPOLATE] = {"extrapolate", 1}};

struct setting *side_rule_setting(const struct symbol *symbol, int axis, int side, bool is_pole) {
  struct setting *boundary = setting_find(symbol->setting, "boundary");
  if (!boundary || boundary->kind != SETTING_GROUP) return is_pole ? NULL : boundary;
  char name[] = "x_lower";
  name[0] = axis_letter(axis);
  if (side) memcpy(name + 2, "upper", sizeof "upper");
  struct setting *own = setting_find(boundary, name);
  return own || is_pole ? own : setting_find(boundary, (char[]){name[0], '\0'});
}

static enum rule_kind kind_of(const struct expression *rule) {
  bool named = rule->kind == EXPRESSION_NAME || rule->kind == EXPRESSION_CALL;
  struct suggestion nearest = {.word = named ? rule->name : ""};
  for (int kind = RULE_NONE + 1; kind < RULE_CHOSEN; kind++) {
    suggestion_consider(&nearest, rule_kinds[kind].name);
    if (strcasecmp(nearest.word, rule_kinds[kind].name) != 0) continue;
    if (rule->args.count != rule_kinds[kind].arity)
      expression_fail(rule, "%s takes %d arguments, not %d", rule_kinds[kind].name, rule_kinds[kind].arity,
                      rule->args.count);
    return kind;
  }
  expression_fail(
      rule, "a boundary is dirichlet(g), neumann(q), robin(a, b, c), clamp, constant(g), reflect or extrapolate(n)%s",
      suggestion_phrase(rule->setting->arena, &nearest));
}

struct value side_whole_datum(struct side *side, int index) {
  struct lowering *lowering = side->scope.lowering;
  const struct expression *at = side->rule->args.at[index];
  side->scope.wall = &side->wall;
  struct value value = lower_complex(&side->scope, at);
  if (value.count == side->wall.inner.count) value = component_of(value, side->component);
  struct value real = part_for(lowering, side->wall.part ? PART_REAL : PART_NONE, value, at);
  real = scalar_value(locate(lowering, expect_scalar(real, at), ~0, side->scalar.location, at));
  return is_complex(value) ? complex_value(lowering, real, imaginary_part(lowering, value), at) : real;
}

int side_own_part(const struct side *side, struct value value) {
  return part_for(side->scope.lowering, side->wall.part, value, side->rule).components[0].node;
}

int side_datum(struct side *side, int index) {
  if (!side->rule->args.count) return build_constant(side->graph, 0);
  struct value value = side_whole_datum(side, index);
  return index == side->rule->args.count - 1 ? side_own_part(side, value) : value.components[0].node;
}

bool coefficient_is_zero(struct side *side, int index) {
  struct value value = side_whole_datum(side, index);
  return is_zero(side->graph, value.components[0].node, FIXED) &&
         (!is_complex(value) || is_zero(side->graph, value.imaginary[0], FIXED));
}

bool side_is_beside_edge(const struct side *side) { return side->graph->domain.mesh && side->wall.axis == EDGE_AXIS; }

bool side_is_normal(const struct side *side) {
  bool is_line_of_faces =
      side->graph->domain.dimensions == 1 && side->on_vertices && !side->scope.lowering->pipeline->location;
  return side->component == side->wall.axis && (side->wall.inner.count > 1 || is_line_of_faces);
}

/* A `reflect` stays one where the normal lies along no axis. */
static enum rule_kind what_it_amounts_to(struct side *side, enum rule_kind kind) {
  const struct lowering *lowering = side->scope.lowering;
  if (kind == RULE_ROBIN && side->on_vertices && coefficient_is_zero(side, 1)) return RULE_DIRICHLET;
  if (kind != RULE_REFLECT || side_is_beside_edge(side)) return kind;
  if (side->wall.inner.count > 1 && is_bent(lowering, side->wall.axis) && is_bent(lowering, side->component))
    return kind;
  return side_is_normal(side) ? RULE_DIRICHLET : RULE_NEUMANN;
}

static int condition_of(struct side *side) {
  return expect_scalar(side_whole_datum(side, 0), side->rule->args.at[0]).node;
}

/* A constant condition chooses at once. */
static void take_rule(struct side *side, const struct expression *rule) {
  side->rule = rule = past_locals(rule);
  if (rule->kind != EXPRESSION_OPERATOR || strcmp(rule->name, "?") != 0) {
    side->kind = what_it_amounts_to(side, kind_of(rule));
    return;
  }
  side->kind = RULE_CHOSEN;
  int condition = condition_of(side);
  if (node_at(side->graph, condition)->variation > FIXED) return;
  bool holds = expect_constant(&side->scope, node_value(condition), rule->args.at[0]) != 0;
  note_choice(side->scope.lowering, holds);
  take_rule(side, rule->args.at[holds ? 1 : 2]);
}

void side_read_rule(struct side *side, struct setting *setting) {
  int rules = setting_count(setting), components = side->wall.inner.count;
  if (!setting) return;
  if (rules != 1 && rules != components)
    setting_fail(setting, "expected one rule, or one for each of the %d components", components);
  take_rule(side, setting_expression(setting_item(setting, rules == 1 ? 0 : side->component)));
}

static struct side branch_of(const struct side *side, bool holds) {
  struct side branch = *side;
  take_rule(&branch, side->rule->args.at[holds ? 1 : 2]);
  return branch;
}

int side_by_branch(struct side *side, int (*formula)(struct side *)) {
  struct side branches[] = {branch_of(side, true), branch_of(side, false)};
  int condition = condition_of(side), chosen = formula(&branches[0]), otherwise = formula(&branches[1]);
  return chosen == otherwise ? chosen : build_op(side->graph, OP_SELECT, condition, chosen, otherwise);
}

bool side_is_smooth(const struct side *side) {
  if (side->kind == RULE_CHOSEN) {
    struct side branches[] = {branch_of(side, true), branch_of(side, false)};
    return side_is_smooth(&branches[0]) && side_is_smooth(&branches[1]);
  }
  bool has_data = side->kind >= RULE_DIRICHLET && side->kind <= RULE_ROBIN && side->rule->args.count;
  return side->kind == RULE_EXTRAPOLATE || side->kind == RULE_POLE ||
         (has_data && geometry_of(side->scope.lowering)->is_accurate);
}

struct side new_side(const struct scope *scope, struct wall_scope wall, int component) {
  return (struct side){.scope = *scope,
                       .wall = wall,
                       .graph = scope->lowering->graph,
                       .scalar = wall.inner.components[component],
                       .component = component};
}

struct side describe_side(const struct scope *scope, struct wall_scope wall, int component) {
  struct graph *graph = scope->lowering->graph;
  struct side side = new_side(scope, wall, component);
  side.on_vertices = side.scalar.location >> wall.axis & 1;
  side.edge = wall.side ? grid_box(&graph->domain, side.scalar.location).hi[wall.axis] : 0;
  bool is_pole = geometry_of(scope->lowering)->poles[wall.axis][wall.side];
  if (is_pole && side.on_vertices && !side_is_normal(&side))
    setting_fail(wall.owner->setting,
                 "'%s' has points on the side %c_%s, which is the origin, the axis or a pole; only a vector's "
                 "component on faces may lie there",
                 wall.owner->name, axis_letter(wall.axis), wall.side ? "upper" : "lower");
  side.kind = is_pole ? RULE_POLE : RULE_NONE;
  side_read_rule(&side, side_rule_setting(wall.like, wall.axis, wall.side, is_pole));
  return side;
}

bool side_uses_mirror(const struct side *side) {
  if (side->kind == RULE_CHOSEN) {
    struct side branches[] = {branch_of(side, true), branch_of(side, false)};
    return side_uses_mirror(&branches[0]) || side_uses_mirror(&branches[1]);
  }
  return side->kind == RULE_POLE || (side->kind != RULE_CLAMP && side->kind != RULE_CONSTANT && !side_is_smooth(side));
}
