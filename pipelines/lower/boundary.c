/* Adds the walls to a field or task, as ordinary graph nodes behind a choice by index. */
#include "pipelines/lower/boundary.h"

#include "pipelines/lower/complex.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/mesh.h"
#include "pipelines/lower/side.h"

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

static int pin(struct side sides[2]) {
  int values[2] = {0};
  for (int i = 0; i < 2 && sides[i].on_vertices; i++) {
    values[i] = vertex_value(&sides[i]);
    if (values[i] == sides[i].scalar.node && sides[i].kind != RULE_DIRICHLET) values[i] = 0;
  }
  return pin_ends(sides[0].graph, sides[0].scalar.node, sides[0].wall.axis, values, sides[1].edge);
}

static int record_wall(struct lowering *lowering, const struct side sides[2]) {
  int key[] = {sides[0].wall.owner->index, sides[0].component, sides[0].wall.axis};
  int index = table_get(&lowering->wall_index, key, sizeof key);
  if (index >= 0) return index;
  struct wall wall = {.owner = sides[0].wall.owner, .on_vertices = sides[0].on_vertices};
  for (int i = 0; i < 2; i++) {
    wall.given[i] = sides[i].kind != RULE_NONE;
    wall.mirrors[i] = side_uses_mirror(&sides[i]);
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
  table_put(&lowering->wall_index, key, sizeof key,
            (2 * rule.value + side_is_smooth(side)) * RULE_KINDS + (int)rule.kind);
}

struct wall_rule rule_of_wall(const struct lowering *lowering, int node, int side) {
  int key[] = {node, side}, both = GREATER(table_get(&lowering->wall_index, key, sizeof key), 0);
  return (struct wall_rule){both % RULE_KINDS, both / RULE_KINDS / 2, both / RULE_KINDS % 2};
}

static int extend(struct lowering *lowering, struct side sides[2]) {
  struct node node = {.op = OP_WALL, .args = {sides[0].scalar.node}, .axis = sides[0].wall.axis, .hi = sides[1].edge};
  node.wall = record_wall(lowering, sides);
  for (int i = 0; i < 2; i++) node.args[1 + i] = ghost_beyond_side(&sides[i]);
  int extended = choose_by_index(lowering->graph, node);
  for (int i = 0; i < 2; i++) record_rule(lowering, extended, &sides[i]);
  return extended;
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
    if (side_rule_setting(field, axis, i, false)) continue;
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
