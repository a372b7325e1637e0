#include "pipelines/lower/values.h"

#include "pipelines/lower/lower.h"

struct value scalar_value(struct scalar scalar) {
  return (struct value){.count = 1, .components = {scalar}};
}

struct value node_value(int node) {
  return scalar_value((struct scalar){.node = node});
}

void expect_numbers(struct value value, const struct expression *at) {
  if (!value.count) expression_fail(at, "a list of numbers is a weight table, which only correlate_x, _y and _z take");
}

struct scalar expect_scalar(struct value value, const struct expression *at) {
  expect_numbers(value, at);
  if (value.count > 1)
    expression_fail(at, "this is a vector, where a scalar belongs; write a component, such as v.x, or norm(v)");
  return value.components[0];
}

static int settle(struct lowering *lowering, int node, int axis, bool on_vertices) {
  struct table *settled = &lowering->settled[axis][on_vertices];
  if (!settled->arena) {
    settled->arena = lowering->arena;
    int half = grid_half(lowering, axis);
    graph_replace(settled, half, build_constant(lowering->graph, on_vertices ? 0 : 0.5));
  }
  return graph_rewrite(lowering->graph, node, settled);
}

struct scalar locate(struct lowering *lowering, struct scalar scalar, int axes, int location,
                     const struct expression *at) {
  for (int axis = 0; axis < lowering->graph->domain.dimensions; axis++) {
    int bit = 1 << axis;
    if (axes & scalar.located & (location ^ scalar.location) & bit)
      expression_fail(at, "values on cells and on vertices along %c meet here; move one of them with mid_%c",
                      axis_letter(axis), axis_letter(axis));
    if (!(axes & ~scalar.located & bit)) continue;
    if (lowering->staggered) scalar.node = settle(lowering, scalar.node, axis, location & bit);
    scalar.located |= bit;
    scalar.location |= location & bit;
  }
  return scalar;
}

struct scalar locate_anywhere(struct lowering *lowering, struct scalar scalar) {
  return locate(lowering, scalar, ~scalar.located, lowering->pipeline->location, NULL);
}

struct scalar locate_together(struct lowering *lowering, struct scalar *scalars, int count,
                              const struct expression *at) {
  struct scalar common = {0};
  for (int i = 0; i < count; i++) {
    common.located |= scalars[i].located;
    common.location |= scalars[i].location;
  }
  for (int i = 0; i < count; i++) scalars[i] = locate(lowering, scalars[i], common.located, common.location, at);
  return common;
}

struct scalar combine(struct lowering *lowering, enum op op, struct scalar a, struct scalar b,
                      const struct expression *at) {
  struct graph *graph = lowering->graph;
  struct scalar scalars[] = {a, b};
  struct scalar result = locate_together(lowering, scalars, 2, at);
  if (op == OP_MULTIPLY) {
    result.node = build_multiply(graph, scalars[0].node, scalars[1].node);
    result.differenced = a.differenced ^ b.differenced;
  } else if (op == OP_DIVIDE) {
    result.node = build_divide(graph, scalars[0].node, scalars[1].node);
  } else if (op == OP_POW) {
    result.node = build_power(graph, scalars[0].node, scalars[1].node);
  } else {
    result.node = build_op(graph, op, scalars[0].node, scalars[1].node, 0);
  }
  return result;
}

struct scalar combine_fma(struct lowering *lowering, struct scalar a, struct scalar b, struct scalar c,
                          const struct expression *at) {
  struct scalar scalars[] = {a, b, c};
  struct scalar result = locate_together(lowering, scalars, 3, at);
  result.node = build_fma(lowering->graph, scalars[0].node, scalars[1].node, scalars[2].node);
  return result;
}

int declared_location(struct lowering *lowering, const struct symbol *symbol, int component, int count) {
  enum { CELL, VERTEX, FACE };
  struct setting *setting = setting_find(symbol->setting, "location");
  if (!setting) return -1;
  int dimensions = lowering->graph->domain.dimensions, words = setting_count(setting), location = 0;
  if (words != 1 && words != dimensions)
    setting_fail(setting, "expected one word, or one for each of the %d axes", dimensions);
  for (int axis = 0; axis < dimensions; axis++) {
    int word = setting_keyword(setting_item(setting, words == 1 ? 0 : axis), "cell vertex face");
    if (word == FACE && (words > 1 || (count == 1 && dimensions > 1)))
      setting_fail(setting,
                   "\"face\" stands alone, on a vector; for a scalar write \"cell\" or \"vertex\" for each axis");
    if (word == VERTEX || (word == FACE && axis == component)) location |= 1 << axis;
  }
  return location;
}
