/* Boundary rules. A ghost is an expression of its mirror point, the edge point and boundary data, so a rule
 * becomes ordinary graph nodes behind a choice by index. */
#include "pipelines/lower/boundary.h"

#include "pipelines/lower/arithmetic.h"
#include "pipelines/lower/complex.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/mesh.h"

#include <string.h>
#include <strings.h>

static const struct {
  const char *name;
  int arity;
} rule_kinds[RULE_KINDS] = {
    [RULE_DIRICHLET] = {"dirichlet", 1}, [RULE_NEUMANN] = {"neumann", 1},   [RULE_ROBIN] = {"robin", 3},
    [RULE_CLAMP] = {"clamp", 0},         [RULE_CONSTANT] = {"constant", 1}, [RULE_REFLECT] = {"reflect", 0}};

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

static struct setting *rule_setting(const struct symbol *symbol, int axis, int side) {
  struct setting *boundary = setting_find(symbol->setting, "boundary");
  if (!boundary || boundary->kind != SETTING_GROUP) return boundary;
  char name[] = "x_lower";
  name[0] = axis_letter(axis);
  if (side) memcpy(name + 2, "upper", sizeof "upper");
  struct setting *own = setting_find(boundary, name);
  return own ? own : setting_find(boundary, (char[]){name[0], '\0'});
}

static enum rule_kind kind_of(const struct expression *rule) {
  bool named = rule->kind == EXPRESSION_NAME || rule->kind == EXPRESSION_CALL;
  struct suggestion nearest = {.word = named ? rule->name : ""};
  for (int kind = RULE_NONE + 1; kind < RULE_KINDS; kind++) {
    suggestion_consider(&nearest, rule_kinds[kind].name);
    if (strcasecmp(nearest.word, rule_kinds[kind].name) != 0) continue;
    if (rule->args.count != rule_kinds[kind].arity)
      expression_fail(rule, "%s takes %d arguments, not %d", rule_kinds[kind].name, rule_kinds[kind].arity,
                      rule->args.count);
    return kind;
  }
  expression_fail(rule, "a boundary is dirichlet(g), neumann(q), robin(a, b, c), clamp, constant(g) or reflect%s",
                  suggestion_phrase(rule->setting->arena, &nearest));
}

static void read_rule(struct side *side, struct setting *setting) {
  int rules = setting_count(setting), components = side->wall.inner.count;
  if (!setting) return;
  if (rules != 1 && rules != components)
    setting_fail(setting, "expected one rule, or one for each of the %d components", components);
  side->rule =
      chosen_branch(side->scope.lowering, setting_expression(setting_item(setting, rules == 1 ? 0 : side->component)));
  side->kind = kind_of(side->rule);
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
  read_rule(&side, rule_setting(wall.like, wall.axis, wall.side));
  bool normal = component == wall.axis && (wall.inner.count > 1 || (graph->domain.dimensions == 1 && side.on_vertices &&
                                                                    !scope->lowering->pipeline->location));
  if (side.kind == RULE_REFLECT) side.kind = normal ? RULE_DIRICHLET : RULE_NEUMANN;
  if (side.kind == RULE_ROBIN && side.on_vertices && coefficient_is_zero(&side, 1)) side.kind = RULE_DIRICHLET;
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

/* On a mesh, a cell is its own edge and mirror. */
static bool is_beside_edge(const struct side *side) { return side->graph->domain.mesh && side->wall.axis == EDGE_AXIS; }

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

static int robin_ghost(struct side *side, int mirror, int edge, int distance) {
  struct graph *graph = side->graph;
  int a = datum(side, 0), b = datum(side, 1), c = datum(side, 2);
  if (coefficient_is_zero(side, 0) && coefficient_is_zero(side, 1))
    expression_fail(side->rule, "a and b cannot both be zero");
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

static int neumann_ghost(struct side *side, int mirror, int edge, int distance) {
  (void)edge;
  return build_fma(side->graph, distance, datum(side, 0), mirror);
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
  choice.args[0] = formula(side, mirror, edge, build_times(graph, 1 + side->on_vertices, spacing));
  choice.args[1 + side->wall.side] = formula(side, mirror, edge, build_multiply(graph, steps, spacing));
  return choose_by_index(graph, choice);
}

static int ghost(struct side *side) {
  struct graph *graph = side->graph;
  int edge = at_edge(side, side->scalar.node), mirror = at_mirror(side, side->scalar.node);
  switch (side->kind) {
  case RULE_DIRICHLET:
    return build_subtract(graph, build_times(graph, 2, side->on_vertices ? edge : datum(side, 0)), mirror);
  case RULE_NEUMANN:
    return is_zero(graph, datum(side, 0), LITERAL) ? mirror : by_distance(side, neumann_ghost, mirror, edge);
  case RULE_ROBIN: return by_distance(side, robin_ghost, mirror, edge);
  case RULE_CONSTANT: return datum(side, 0);
  default: return edge; /* with no rule, program_finish sees to it that nothing reads this */
  }
}

static int pin(struct side sides[2]) {
  struct node node = {
      .op = OP_PIN, .args = {sides[0].scalar.node}, .axis = sides[0].wall.axis, .lo = -UNBOUNDED, .hi = UNBOUNDED};
  for (int i = 0; i < 2; i++) {
    if (!sides[i].on_vertices || sides[i].kind != RULE_DIRICHLET) continue;
    node.args[1 + i] = dirichlet_value(&sides[i]);
    *(i ? &node.hi : &node.lo) = sides[i].edge + (i ? -1 : 1);
  }
  return node.args[1] || node.args[2] ? choose_by_index(sides[0].graph, node) : node.args[0];
}

static int record_wall(struct lowering *lowering, const struct side sides[2]) {
  int key[] = {sides[0].wall.owner->index, sides[0].component, sides[0].wall.axis};
  int index = table_get(&lowering->wall_index, key, sizeof key);
  if (index >= 0) return index;
  struct wall wall = {.owner = sides[0].wall.owner, .on_vertices = sides[0].on_vertices};
  for (int i = 0; i < 2; i++) {
    wall.given[i] = sides[i].kind != RULE_NONE;
    wall.mirrors[i] = sides[i].kind != RULE_CLAMP && sides[i].kind != RULE_CONSTANT;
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
  table_put(&lowering->wall_index, key, sizeof key, rule.value * RULE_KINDS + (int)rule.kind);
}

struct wall_rule rule_of_wall(const struct lowering *lowering, int node, int side) {
  int key[] = {node, side}, both = GREATER(table_get(&lowering->wall_index, key, sizeof key), 0);
  return (struct wall_rule){both % RULE_KINDS, both / RULE_KINDS};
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

int edge_ghost(const struct scope *scope, struct wall_scope wall, int component, struct setting *rule) {
  struct graph *graph = scope->lowering->graph;
  struct side side = new_side(scope, wall, component);
  int own = side.scalar.node, distance = mesh_table(scope->lowering, EDGE_DISTANCE, scope->edge->index);
  read_rule(&side, rule);
  switch (side.kind) {
  case RULE_DIRICHLET: return build_subtract(graph, build_times(graph, 2, datum(&side, 0)), own);
  case RULE_NEUMANN: return is_zero(graph, datum(&side, 0), LITERAL) ? own : neumann_ghost(&side, own, own, distance);
  case RULE_ROBIN: return robin_ghost(&side, own, own, distance);
  case RULE_CONSTANT: return datum(&side, 0);
  case RULE_REFLECT: return reflected(&side, scope->edge->index);
  default: return own;
  }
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
    if (rule_setting(field, axis, i)) continue;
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

int zero_at_pins(struct graph *graph, int pinned, int node) {
  struct node pin = *node_at(graph, unconfined(graph, pinned));
  if (pin.op != OP_PIN) return node;
  int inner = zero_at_pins(graph, pin.args[0], node), zero = build_constant(graph, 0);
  return choose_by_index(graph, (struct node){.op = OP_PIN,
                                              .args = {inner, pin.args[1] ? zero : 0, pin.args[2] ? zero : 0},
                                              .axis = pin.axis,
                                              .lo = pin.lo,
                                              .hi = pin.hi});
}
