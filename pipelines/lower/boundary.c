/* Boundary rules. A ghost is an expression of its mirror point, the edge point and boundary data, so a rule
 * becomes ordinary graph nodes behind a choice by index. */
#include "pipelines/lower/boundary.h"

#include "pipelines/lower/arithmetic.h"
#include "pipelines/lower/bent.h"
#include "pipelines/lower/closures.h"
#include "pipelines/lower/complex.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/mesh.h"

#include <inttypes.h>
#include <math.h>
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

/* One side of one component. */
struct side {
  struct scope scope;
  struct wall_scope wall;
  struct graph *graph;
  struct scalar scalar;
  int component;
  bool on_vertices;
  int64_t edge;
  enum rule_kind kind;
  const struct expression *rule;
};

/* A pole takes only a rule that names its side. */
static struct setting *rule_setting(const struct symbol *symbol, int axis, int side, bool is_pole) {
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

static struct value whole_datum(struct side *side, int index) {
  struct lowering *lowering = side->scope.lowering;
  const struct expression *at = side->rule->args.at[index];
  side->scope.wall = &side->wall;
  struct value value = lower_complex(&side->scope, at);
  if (value.count == side->wall.inner.count) value = component_of(value, side->component);
  struct value real = part_for(lowering, side->wall.part ? PART_REAL : PART_NONE, value, at);
  real = scalar_value(locate(lowering, expect_scalar(real, at), ~0, side->scalar.location, at));
  return is_complex(value) ? complex_value(lowering, real, imaginary_part(lowering, value), at) : real;
}

static int own_part(const struct side *side, struct value value) {
  return part_for(side->scope.lowering, side->wall.part, value, side->rule).components[0].node;
}

/* The last argument of a rule, which is its data, or else one of robin's coefficients, if that is real. */
static int datum(struct side *side, int index) {
  if (!side->rule->args.count) return build_constant(side->graph, 0);
  struct value value = whole_datum(side, index);
  return index == side->rule->args.count - 1 ? own_part(side, value) : value.components[0].node;
}

/* Complex coefficients tie the two parts of a field together. */
static bool couples_parts(struct side *side) {
  return side->wall.part && (is_complex(whole_datum(side, 0)) || is_complex(whole_datum(side, 1)));
}

static bool is_zero(const struct graph *graph, int id, enum variation at_most) {
  return node_at(graph, id)->variation <= at_most && node_at(graph, id)->value == 0;
}

static bool coefficient_is_zero(struct side *side, int index) {
  struct value value = whole_datum(side, index);
  return is_zero(side->graph, value.components[0].node, FIXED) &&
         (!is_complex(value) || is_zero(side->graph, value.imaginary[0], FIXED));
}

/* On a mesh, a cell is its own edge and mirror. */
static bool is_beside_edge(const struct side *side) { return side->graph->domain.mesh && side->wall.axis == EDGE_AXIS; }

static bool is_normal_component(const struct side *side) {
  bool is_line_of_faces =
      side->graph->domain.dimensions == 1 && side->on_vertices && !side->scope.lowering->pipeline->location;
  return side->component == side->wall.axis && (side->wall.inner.count > 1 || is_line_of_faces);
}

/* Of a vector, and else -1. */
static int turned_component(const struct side *side) {
  return side->wall.inner.count > 1 || is_normal_component(side) ? side->component : -1;
}

/* A `reflect` stays one where the normal lies along no axis. */
static enum rule_kind what_it_amounts_to(struct side *side, enum rule_kind kind) {
  const struct lowering *lowering = side->scope.lowering;
  if (kind == RULE_ROBIN && side->on_vertices && coefficient_is_zero(side, 1)) return RULE_DIRICHLET;
  if (kind != RULE_REFLECT || is_beside_edge(side)) return kind;
  if (side->wall.inner.count > 1 && is_bent(lowering, side->wall.axis) && is_bent(lowering, side->component))
    return kind;
  return is_normal_component(side) ? RULE_DIRICHLET : RULE_NEUMANN;
}

static int condition_of(struct side *side) { return expect_scalar(whole_datum(side, 0), side->rule->args.at[0]).node; }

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

static void read_rule(struct side *side, struct setting *setting) {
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

/* What each of a chosen rule's two branches gives, where and while it is chosen. */
static int by_branch(struct side *side, int (*formula)(struct side *)) {
  struct side branches[] = {branch_of(side, true), branch_of(side, false)};
  int condition = condition_of(side), chosen = formula(&branches[0]), otherwise = formula(&branches[1]);
  return chosen == otherwise ? chosen : build_op(side->graph, OP_SELECT, condition, chosen, otherwise);
}

static bool is_smooth(const struct side *side) {
  if (side->kind == RULE_CHOSEN) {
    struct side branches[] = {branch_of(side, true), branch_of(side, false)};
    return is_smooth(&branches[0]) && is_smooth(&branches[1]);
  }
  bool has_data = side->kind >= RULE_DIRICHLET && side->kind <= RULE_ROBIN && side->rule->args.count;
  return side->kind == RULE_EXTRAPOLATE || side->kind == RULE_POLE ||
         (has_data && geometry_of(side->scope.lowering)->is_accurate);
}

static struct wall_site site_of(const struct side *side) {
  return (struct wall_site){side->scope.lowering, side->scalar, side->wall.axis, side->wall.side};
}

static struct side new_side(const struct scope *scope, struct wall_scope wall, int component) {
  return (struct side){.scope = *scope,
                       .wall = wall,
                       .graph = scope->lowering->graph,
                       .scalar = wall.inner.components[component],
                       .component = component};
}

static struct side describe_side(const struct scope *scope, struct wall_scope wall, int component) {
  struct graph *graph = scope->lowering->graph;
  struct side side = new_side(scope, wall, component);
  side.on_vertices = side.scalar.location >> wall.axis & 1;
  side.edge = wall.side ? grid_box(&graph->domain, side.scalar.location).hi[wall.axis] : 0;
  bool is_pole = geometry_of(scope->lowering)->poles[wall.axis][wall.side];
  if (is_pole && side.on_vertices && !is_normal_component(&side))
    setting_fail(wall.owner->setting,
                 "'%s' has points on the side %c_%s, which is the origin, the axis or a pole; only a vector's "
                 "component on faces may lie there",
                 wall.owner->name, axis_letter(wall.axis), wall.side ? "upper" : "lower");
  side.kind = is_pole ? RULE_POLE : RULE_NONE;
  read_rule(&side, rule_setting(wall.like, wall.axis, wall.side, is_pole));
  return side;
}

static int dirichlet_value(struct side *side) {
  if (side->rule->args.count < rule_kinds[RULE_ROBIN].arity) return datum(side, 0);
  if (couples_parts(side)) {
    struct value a = whole_datum(side, 0);
    return own_part(side, complex_quotient(side->scope.lowering, whole_datum(side, 2), a, side->rule));
  }
  int a = datum(side, 0);
  return build_divide(side->graph, datum(side, 2), a);
}

static int at_edge(const struct side *side, int node) {
  return build_map(side->graph, node, side->wall.axis, 0, side->edge);
}

static int at_mirror(const struct side *side, int node) {
  int beyond = side->on_vertices ? 0 : side->wall.side ? 1 : -1;
  return is_beside_edge(side) ? node : build_map(side->graph, node, side->wall.axis, -1, 2 * side->edge + beyond);
}

static struct value both_parts_at(const struct side *side, int (*read)(const struct side *, int node)) {
  struct value value = component_of(side->wall.whole, side->component);
  value.components[0].node = read(side, value.components[0].node);
  value.imaginary[0] = read(side, value.imaginary[0]);
  return value;
}

/* ghost = mirror + d (c - a f)/(b + a r), where f is the edge and r is 0 on vertices, and the mirror and d/2 on cells.
 */
static int coupled_robin_ghost(struct side *side, int mirror, int distance) {
  struct lowering *lowering = side->scope.lowering;
  const struct expression *at = side->rule;
  struct value a = whole_datum(side, 0), b = whole_datum(side, 1), c = whole_datum(side, 2);
  struct value near = complex_product(lowering, a, both_parts_at(side, side->on_vertices ? at_edge : at_mirror), at);
  struct value reach = complex_product(lowering, a, node_value(build_times(side->graph, 0.5, distance)), at);
  if (!side->on_vertices) b = complex_sum(lowering, OP_ADD, b, reach, at);
  struct value gain = complex_quotient(lowering, node_value(distance), b, at);
  struct value rise = complex_product(lowering, gain, complex_sum(lowering, OP_SUBTRACT, c, near, at), at);
  return build_add(side->graph, mirror, own_part(side, rise));
}

/* What the slopes along a bent wall add to the outward derivative, or 0. */
static int skew_of(const struct side *side) { return skew_slope(site_of(side), 2); }

static void check_robin(struct side *side) {
  if (coefficient_is_zero(side, 0) && coefficient_is_zero(side, 1))
    expression_fail(side->rule, "a and b cannot both be zero");
  if (couples_parts(side) && (is_smooth(side) || is_bent(side->scope.lowering, side->wall.axis)))
    expression_fail(side->rule, "a and b must be real at a bent wall, and with the accurate closure");
}

static int robin_ghost(struct side *side, int mirror, int edge, int distance) {
  struct graph *graph = side->graph;
  int a = datum(side, 0), b = datum(side, 1), c = datum(side, 2), skew = skew_of(side);
  check_robin(side);
  if (skew) c = build_subtract(graph, c, build_multiply(graph, b, skew));
  if (couples_parts(side)) return coupled_robin_ghost(side, mirror, distance);
  if (side->on_vertices)
    return build_fma(graph, build_divide(graph, distance, b), build_fma(graph, build_negate(graph, a), edge, c),
                     mirror);
  int reach = build_multiply(graph, build_times(graph, 0.5, a), distance), given = build_multiply(graph, c, distance);
  int sum = build_fma(graph, build_subtract(graph, b, reach), mirror, given);
  return build_multiply(graph, sum, build_inverse(graph, build_add(graph, b, reach)));
}

int choose_by_index(struct graph *graph, struct node node) {
  for (int i = 0; i < 3; i++) node.single |= node_at(graph, node.args[i])->single;
  for (int i = 0; i < 3; i++) node.args[i] = build_convert(graph, node.args[i], node.single);
  return graph_intern(graph, node);
}

int pin_ends(struct graph *graph, int node, int axis, const int values[2], int64_t last) {
  struct node pin = {.op = OP_PIN,
                     .args = {node, values[0], values[1]},
                     .axis = axis,
                     .lo = values[0] ? 1 : -UNBOUNDED,
                     .hi = values[1] ? last - 1 : UNBOUNDED};
  return values[0] || values[1] ? choose_by_index(graph, pin) : node;
}

static int neumann_ghost(struct side *side, int mirror, int edge, int distance) {
  (void)edge;
  int slope = datum(side, 0), skew = skew_of(side);
  return build_fma(side->graph, distance, skew ? build_subtract(side->graph, slope, skew) : slope, mirror);
}

/* For the first ghost, which is the only one that most stencils read, the distance is a constant. Its coefficients
 * are then uniform, and cost a kernel neither time nor registers. */
static int by_distance(struct side *side, int (*formula)(struct side *, int, int, int), int mirror, int edge) {
  struct graph *graph = side->graph;
  int axis = side->wall.axis, outward = side->wall.side ? 1 : -1, spacing = side->scope.lowering->spacing[axis];
  int64_t twice_the_wall = 2 * side->edge + (side->on_vertices ? 0 : outward);
  int steps = build_accumulate(graph, build_constant(graph, (double)(-outward * twice_the_wall)), 2 * outward,
                               build_index(graph, axis));
  struct node choice = {.op = OP_PIN,
                        .axis = axis,
                        .lo = side->wall.side ? -UNBOUNDED : -1,
                        .hi = side->wall.side ? side->edge + 1 : UNBOUNDED};
  bool is_even = !has_metric(side->scope.lowering);
  choice.args[0] =
      formula(side, mirror, edge,
              is_even ? build_times(graph, 1 + side->on_vertices, spacing) : mirror_distance(site_of(side), true));
  choice.args[1 + side->wall.side] = formula(
      side, mirror, edge, is_even ? build_multiply(graph, steps, spacing) : mirror_distance(site_of(side), false));
  return choose_by_index(graph, choice);
}

static void expect_points(const struct side *side, int needed) {
  int64_t count = grid_box(&side->graph->domain, side->scalar.location).hi[side->wall.axis] + 1;
  if (count < needed)
    expression_fail(side->rule, "the grid is too small: this rule needs %d points along %c, and there are %" PRId64,
                    needed, axis_letter(side->wall.axis), count);
}

static int continued(const struct side *side, int degree) {
  expect_points(side, degree + 1);
  return extrapolated_ghost(site_of(side), degree);
}

static int read_degree(const struct side *side) {
  const struct expression *at = side->rule->args.at[0];
  struct scope constant = {.lowering = side->scope.lowering};
  double degree = expect_constant(&constant, lower_expression(&constant, at), at);
  if (degree != floor(degree) || degree < 0 || degree > HIGHEST_ORDER)
    expression_fail(at, "the degree is a whole number from 0 to %d", HIGHEST_ORDER);
  return (int)degree;
}

static int smooth_ghost(struct side *side) {
  int order = side->scope.lowering->order, zero = build_constant(side->graph, 0), one = build_constant(side->graph, 1);
  if (side->kind == RULE_DIRICHLET && side->on_vertices) return continued(side, order);
  expect_points(side, order);
  if (side->kind != RULE_ROBIN) {
    bool gives_value = side->kind == RULE_DIRICHLET;
    return accurate_ghost(site_of(side), gives_value ? one : zero, gives_value ? zero : one, datum(side, 0));
  }
  check_robin(side);
  int a = datum(side, 0), b = datum(side, 1);
  return accurate_ghost(site_of(side), a, b, datum(side, 2));
}

static struct side other_component(const struct side *side, int component) {
  struct side other = *side;
  other.component = component;
  other.scalar = side->wall.inner.components[component];
  return other;
}

/* This component of a vector's part along a bent wall's normal. */
static int along_normal(const struct side *side, int (*vector)(struct side *)) {
  int outward = 0;
  FOR_BENT_AXES(c, side->scope.lowering) {
    if (c >= side->wall.inner.count) continue;
    struct side other = other_component(side, c);
    int term = vector(&other);
    outward =
        build_accumulate(side->graph, outward, 1, build_multiply(side->graph, wall_normal(site_of(side), c), term));
  }
  return build_multiply(side->graph, wall_normal(site_of(side), side->component), outward);
}

static int own_value(struct side *side) { return side->scalar.node; }

static int level_ghost(struct side *side) {
  return by_distance(side, neumann_ghost, at_mirror(side, side->scalar.node), 0);
}

static int ghost_and_mirror(struct side *side) {
  int level = level_ghost(side);
  return build_add(side->graph, level, at_mirror(side, side->scalar.node));
}

static int ghost(struct side *side) {
  struct graph *graph = side->graph;
  int edge = at_edge(side, side->scalar.node), mirror = at_mirror(side, side->scalar.node);
  if (side->kind <= RULE_ROBIN && is_smooth(side)) return smooth_ghost(side);
  switch (side->kind) {
  case RULE_CHOSEN: return by_branch(side, ghost);
  case RULE_EXTRAPOLATE: return continued(side, read_degree(side));
  case RULE_POLE:
    return across_pole(side->scope.lowering, (struct scalar){mirror, .location = side->scalar.location},
                       side->wall.axis, turned_component(side));
  case RULE_REFLECT: {
    int level = level_ghost(side);
    return build_subtract(graph, level, along_normal(side, ghost_and_mirror));
  }
  case RULE_DIRICHLET:
    return build_subtract(graph, build_times(graph, 2, side->on_vertices ? edge : datum(side, 0)), mirror);
  case RULE_NEUMANN:
    if (is_zero(graph, datum(side, 0), LITERAL) && !is_bent(side->scope.lowering, side->wall.axis)) return mirror;
    return by_distance(side, neumann_ghost, mirror, edge);
  case RULE_ROBIN: return by_distance(side, robin_ghost, mirror, edge);
  case RULE_CONSTANT: return datum(side, 0);
  default: return edge; /* with no rule, program_finish sees to it that nothing reads this */
  }
}

/* A vertex on the wall. One that no rule sets keeps its own value. */
static int vertex_value(struct side *side) {
  switch (side->kind) {
  case RULE_DIRICHLET: return dirichlet_value(side);
  case RULE_CHOSEN: return by_branch(side, vertex_value);
  case RULE_REFLECT: return build_subtract(side->graph, side->scalar.node, along_normal(side, own_value));
  case RULE_POLE: return on_pole(side->scope.lowering, side->scalar, side->wall.axis, side->wall.side, side->component);
  default: return side->scalar.node;
  }
}

static int pin(struct side sides[2]) {
  int values[2] = {0};
  for (int i = 0; i < 2 && sides[i].on_vertices; i++) {
    values[i] = vertex_value(&sides[i]);
    if (values[i] == sides[i].scalar.node && sides[i].kind != RULE_DIRICHLET) values[i] = 0;
  }
  return pin_ends(sides[0].graph, sides[0].scalar.node, sides[0].wall.axis, values, sides[1].edge);
}

static bool uses_mirror(const struct side *side) {
  if (side->kind == RULE_CHOSEN) {
    struct side branches[] = {branch_of(side, true), branch_of(side, false)};
    return uses_mirror(&branches[0]) || uses_mirror(&branches[1]);
  }
  return side->kind == RULE_POLE || (side->kind != RULE_CLAMP && side->kind != RULE_CONSTANT && !is_smooth(side));
}

static int record_wall(struct lowering *lowering, const struct side sides[2]) {
  int key[] = {sides[0].wall.owner->index, sides[0].component, sides[0].wall.axis};
  int index = table_get(&lowering->wall_index, key, sizeof key);
  if (index >= 0) return index;
  struct wall wall = {.owner = sides[0].wall.owner, .on_vertices = sides[0].on_vertices};
  for (int i = 0; i < 2; i++) {
    wall.given[i] = sides[i].kind != RULE_NONE;
    wall.mirrors[i] = uses_mirror(&sides[i]);
  }
  APPEND(lowering->arena, lowering->walls, wall);
  table_put(&lowering->wall_index, key, sizeof key, lowering->walls.count - 1);
  return lowering->walls.count - 1;
}

/* Notes a wall's rule for rule_of_wall. robin(a, b, g) counts as Dirichlet if b is 0. Its value on the wall is built
 * for any b, so that a new value of a parameter leaves the graph's nodes as they are. */
static void record_rule(struct lowering *lowering, int node, struct side *side) {
  struct wall_rule rule = {.kind = side->kind};
  if (!side->on_vertices && (rule.kind == RULE_DIRICHLET || rule.kind == RULE_ROBIN))
    rule.value = dirichlet_value(side);
  if (rule.kind == RULE_ROBIN && coefficient_is_zero(side, 1)) rule.kind = RULE_DIRICHLET;
  int key[] = {node, side->wall.side};
  table_put(&lowering->wall_index, key, sizeof key, (2 * rule.value + is_smooth(side)) * RULE_KINDS + (int)rule.kind);
}

struct wall_rule rule_of_wall(const struct lowering *lowering, int node, int side) {
  int key[] = {node, side}, both = GREATER(table_get(&lowering->wall_index, key, sizeof key), 0);
  return (struct wall_rule){both % RULE_KINDS, both / RULE_KINDS / 2, both / RULE_KINDS % 2};
}

static int extend(struct lowering *lowering, struct side sides[2]) {
  struct node node = {.op = OP_WALL, .args = {sides[0].scalar.node}, .axis = sides[0].wall.axis, .hi = sides[1].edge};
  node.wall = record_wall(lowering, sides);
  for (int i = 0; i < 2; i++) node.args[1 + i] = ghost(&sides[i]);
  int extended = choose_by_index(lowering->graph, node);
  for (int i = 0; i < 2; i++) record_rule(lowering, extended, &sides[i]);
  return extended;
}

/* The vector less twice its component along the normal. */
static int reflected(const struct side *side, int edge) {
  struct lowering *lowering = side->scope.lowering;
  const struct scalar *scalars = side->wall.inner.components;
  if (side->wall.inner.count == 1 || side->component == 2) return side->scalar.node;
  int normal[2];
  for (int axis = 0; axis < 2; axis++) normal[axis] = mesh_table(lowering, EDGE_NORMAL_X + axis, edge);
  int outward =
      build_fma(side->graph, normal[1], scalars[1].node, build_multiply(side->graph, normal[0], scalars[0].node));
  return build_fma(side->graph, build_times(side->graph, -2, outward), normal[side->component], side->scalar.node);
}

static int ghost_beyond_edge(struct side *side) {
  struct graph *graph = side->graph;
  int own = side->scalar.node, distance = mesh_table(side->scope.lowering, EDGE_DISTANCE, side->scope.edge->index);
  switch (side->kind) {
  case RULE_DIRICHLET: return build_subtract(graph, build_times(graph, 2, datum(side, 0)), own);
  case RULE_NEUMANN: return is_zero(graph, datum(side, 0), LITERAL) ? own : neumann_ghost(side, own, own, distance);
  case RULE_ROBIN: return robin_ghost(side, own, own, distance);
  case RULE_CONSTANT: return datum(side, 0);
  case RULE_REFLECT: return reflected(side, side->scope.edge->index);
  case RULE_CHOSEN: return by_branch(side, ghost_beyond_edge);
  case RULE_EXTRAPOLATE: expression_fail(side->rule, "on a mesh only the levels can be extrapolated; use clamp");
  default: return own;
  }
}

struct side_rule edge_rule(const struct mark *mark, struct setting *rule) {
  struct side side = new_side(&mark->scope, mark->wall, mark->component);
  read_rule(&side, rule);
  return (struct side_rule){rule, ghost_beyond_edge(&side), side.kind == RULE_DIRICHLET};
}

static struct value add_to_part(const struct scope *scope, struct wall_scope wall) {
  struct value inner = wall.inner;
  const struct grid *domain = &scope->lowering->graph->domain;
  const struct setting *boundary = setting_find(wall.like->setting, "boundary");
  bool on_mesh = scope->lowering->graph->domain.mesh, by_side = boundary && boundary->kind == SETTING_GROUP;
  if (by_side && on_mesh) expect_mesh_sides(scope->lowering, boundary);
  else if (by_side) setting_expect_group(boundary, "x y z x_lower x_upper y_lower y_upper z_lower z_upper");
  if (on_mesh && wall.axis <= EDGE_AXIS)
    return wall.layer == LAYER_PINNED + EDGE_AXIS ? add_mesh_walls(scope, wall) : inner;
  if (wall.axis >= domain->dimensions || domain->periodic[wall.axis]) return inner;
  for (int c = 0; c < inner.count; c++) {
    int lacks = wall.owner->kind == SYMBOL_FIELD ? lacking_axes(scope->lowering, wall.owner)
                                                 : derived_lacks(scope->lowering->graph, inner.components[c].node);
    if (lacks >> wall.axis & 1) continue;
    struct side sides[2];
    for (wall.side = 0; wall.side < 2; wall.side++) sides[wall.side] = describe_side(scope, wall, c);
    inner.components[c].node = wall.layer < LAYER_PINNED ? pin(sides) : extend(scope->lowering, sides);
  }
  return inner;
}

/* The symbol that holds the real part, if this is a part of a complex field. */
static struct symbol *first_part(struct lowering *lowering, const struct symbol *symbol) {
  return &lowering->symbols.at[symbol->index - (symbol->part == PART_IMAGINARY)];
}

struct value add_layer(const struct scope *scope, const struct symbol *owner, const struct symbol *like,
                       struct value inner, int layer) {
  struct lowering *lowering = scope->lowering;
  struct wall_scope wall = {.axis = (layer - 1) % AXES,
                            .layer = layer - 1,
                            .owner = owner,
                            .like = like,
                            .inner = inner,
                            .whole = inner,
                            .part = owner->part};
  if (owner->part) {
    struct value real = field_layer(lowering, scope->state, first_part(lowering, owner), wall.layer);
    wall.whole = complex_value(lowering, real,
                               field_layer(lowering, scope->state, first_part(lowering, owner) + 1, wall.layer), NULL);
  }
  if (!is_complex(inner)) return add_to_part(scope, wall);
  struct value parts[2];
  for (wall.part = PART_REAL; wall.part <= PART_IMAGINARY; wall.part++) {
    wall.inner = part_for(lowering, wall.part, inner, NULL);
    parts[wall.part - PART_REAL] = add_to_part(scope, wall);
  }
  return complex_value(lowering, parts[0], parts[1], NULL);
}

/* In a corner, data are needed beyond the walls of earlier axes. A field with no rule there gives its nearest value. */
static int clamp_open_sides(struct graph *graph, const struct symbol *field, struct scalar scalar, int axis) {
  int64_t last = grid_box(&graph->domain, scalar.location).hi[axis];
  struct node node = {
      .op = OP_WALL, .args = {scalar.node}, .axis = axis, .wall = -1, .lo = -UNBOUNDED, .hi = UNBOUNDED};
  for (int i = 0; i < 2 && !graph->domain.periodic[axis] && scalar.located >> axis & 1; i++) {
    if (rule_setting(field, axis, i, false)) continue;
    node.args[1 + i] = build_map(graph, scalar.node, axis, 0, i * last);
    *(i ? &node.hi : &node.lo) = i * last;
  }
  return node.args[1] || node.args[2] ? choose_by_index(graph, node) : scalar.node;
}

static struct value part_at_wall(const struct scope *scope, const struct symbol *symbol, struct value value, bool own,
                                 int layer) {
  struct graph *graph = scope->lowering->graph;
  const struct wall_scope *wall = scope->wall;
  int bit = 1 << wall->axis;
  if (scope->lowering->graph->domain.mesh && wall->axis == EDGE_AXIS) return value;
  for (int c = 0; c < value.count; c++) {
    struct scalar *scalar = &value.components[c];
    for (int axis = 0; !own && axis < layer - LAYER_PINNED; axis++)
      scalar->node = clamp_open_sides(graph, symbol, *scalar, axis);
    /* A Dirichlet vertex is computed on the edge itself. */
    if (wall->layer >= LAYER_PINNED || !(scalar->location & bit))
      scalar->node = build_map(graph, scalar->node, wall->axis, 0,
                               wall->side ? grid_box(&graph->domain, scalar->location).hi[wall->axis] : 0);
    scalar->located &= ~bit;
    scalar->location &= ~bit;
  }
  return value;
}

struct value value_at_wall(const struct scope *scope, struct symbol *symbol) {
  struct lowering *lowering = scope->lowering;
  const struct wall_scope *wall = scope->wall;
  bool own = symbol == wall->owner || first_part(lowering, symbol) == first_part(lowering, wall->like);
  int layer = wall->owner->kind == SYMBOL_TASK ? GREATER(wall->layer, LAYER_PINNED) : wall->layer;
  if (!own) return part_at_wall(scope, symbol, field_layer(lowering, scope->state, symbol, layer), own, layer);
  if (symbol->part || !is_complex(wall->whole))
    return part_at_wall(scope, symbol, part_for(lowering, symbol->part, wall->whole, NULL), own, layer);
  struct value real = part_at_wall(scope, symbol, real_part(lowering, wall->whole), own, layer);
  return complex_value(lowering, real, part_at_wall(scope, symbol, imaginary_part(lowering, wall->whole), own, layer),
                       NULL);
}

/* `node` where a wall's vertex is made of its `own` value, and 0 where it is set. */
static int unless_set(struct graph *graph, int vertex, int own, int node) {
  struct node choice = *node_at(graph, vertex);
  if (choice.op == OP_SUBTRACT && choice.args[0] == own) return node;
  if (choice.op != OP_SELECT) return build_constant(graph, 0);
  for (int i = 1; i < 3; i++)
    choice.args[i] = choice.args[i] == own ? node : unless_set(graph, choice.args[i], own, node);
  return choice.args[1] == choice.args[2] ? choice.args[1]
                                          : build_op(graph, OP_SELECT, choice.args[0], choice.args[1], choice.args[2]);
}

int zero_at_pins(struct graph *graph, int pinned, int node) {
  struct node pin = *node_at(graph, unconfined(graph, pinned));
  if (pin.op != OP_PIN) return node;
  int inner = zero_at_pins(graph, pin.args[0], node), ends[2] = {0};
  for (int side = 0; side < 2; side++)
    if (pin.args[1 + side]) ends[side] = unless_set(graph, pin.args[1 + side], pin.args[0], inner);
  return choose_by_index(
      graph,
      (struct node){.op = OP_PIN, .args = {inner, ends[0], ends[1]}, .axis = pin.axis, .lo = pin.lo, .hi = pin.hi});
}
