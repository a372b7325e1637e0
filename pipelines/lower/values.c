#include "pipelines/lower/values.h"

#include "pipelines/lower/arithmetic.h"
#include "pipelines/lower/complex.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/lower.h"

#include <string.h>
#include <strings.h>

struct value scalar_value(struct scalar scalar) {
  return (struct value){.count = 1, .components = {scalar}};
}

struct value node_value(int node) {
  return scalar_value((struct scalar){.node = node});
}

struct scalar listed_number(struct lowering *lowering, double number) {
  return (struct scalar){.node = build_constant(lowering->graph, number), .listed = true};
}

bool is_listed(const struct lowering *lowering, struct scalar scalar, double number) {
  const struct node *node = node_at(lowering->graph, scalar.node);
  return scalar.listed && node->variation == LITERAL && node->value == number;
}

void expect_numbers(struct value value, const struct expression *at) {
  if (!value.count) expression_fail(at, "this is a list, where a number belongs; pick an entry, as in w{0}");
  if (is_complex(value))
    expression_fail(at, "this is complex, where a real value belongs; take its re, im, abs or arg");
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
    common.listed |= scalars[i].listed;
    for (int axis = 0; axis < AXES; axis++) {
      int earlier = (int)common.offsets[axis], own = (int)scalars[i].offsets[axis];
      common.offsets[axis] = (signed char)(earlier && own ? (earlier + own) / 2 : earlier + own);
    }
  }
  for (int i = 0; i < count; i++) scalars[i] = locate(lowering, scalars[i], common.located, common.location, at);
  return common;
}

/* A sum or a product that needs no new arithmetic, or less, because of a listed 0 or -1; otherwise 0. */
static int simplified(struct lowering *lowering, enum op op, struct scalar a, struct scalar b) {
  struct graph *graph = lowering->graph;
  if (op == OP_MULTIPLY && is_listed(lowering, a, -1)) return build_negate(graph, b.node);
  if (op == OP_MULTIPLY && is_listed(lowering, b, -1)) return build_negate(graph, a.node);
  if (op != OP_ADD && op != OP_SUBTRACT) return 0;
  if (is_listed(lowering, b, 0)) return a.node;
  if (is_listed(lowering, a, 0)) return op == OP_ADD ? b.node : build_negate(graph, b.node);
  struct node left = *node_at(graph, a.node), right = *node_at(graph, b.node);
  if (b.listed && right.op == OP_NEGATE)
    return build_op(graph, op == OP_ADD ? OP_SUBTRACT : OP_ADD, a.node, right.args[0], 0);
  return a.listed && left.op == OP_NEGATE && op == OP_ADD ? build_subtract(graph, b.node, left.args[0]) : 0;
}

static bool is_listed_sign(const struct lowering *lowering, struct scalar scalar) {
  return is_listed(lowering, scalar, 1) || is_listed(lowering, scalar, -1);
}

static bool drops_product(const struct lowering *lowering, struct scalar a, struct scalar b) {
  return is_listed(lowering, a, 0) || is_listed(lowering, b, 0);
}

struct scalar combine(struct lowering *lowering, enum op op, struct scalar a, struct scalar b,
                      const struct expression *at) {
  struct graph *graph = lowering->graph;
  if ((op == OP_MULTIPLY && drops_product(lowering, a, b)) || (op == OP_DIVIDE && is_listed(lowering, a, 0)))
    return listed_number(lowering, 0);
  struct scalar scalars[] = {a, b};
  struct scalar result = locate_together(lowering, scalars, 2, at);
  result.is_bare = op == OP_MULTIPLY && (is_listed_sign(lowering, a) || is_listed_sign(lowering, b));
  result.node = simplified(lowering, op, scalars[0], scalars[1]);
  if (result.node) return result;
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
  if (drops_product(lowering, a, b) || is_listed_sign(lowering, a) || is_listed_sign(lowering, b) ||
      is_listed(lowering, c, 0))
    return combine(lowering, OP_ADD, c, combine(lowering, OP_MULTIPLY, a, b, at), at);
  struct scalar scalars[] = {a, b, c};
  struct scalar result = locate_together(lowering, scalars, 3, at);
  result.node = build_fma(lowering->graph, scalars[0].node, scalars[1].node, scalars[2].node);
  return result;
}

/* The word may be chosen by a constant condition, as in "a == 0 ? vertex : cell". */
static int location_word(struct lowering *lowering, struct setting *setting) {
  static const char *const words[] = {"cell", "vertex", "face"};
  if (!strchr(setting_string(setting), '?')) return setting_keyword(setting, "cell vertex face");
  const struct expression *chosen = chosen_branch(lowering, setting_expression(setting));
  for (int i = 0; i < COUNT_OF(words) && chosen->kind == EXPRESSION_NAME; i++)
    if (!strcasecmp(chosen->name, words[i])) return i;
  expression_fail(chosen, "expected cell, vertex or face");
}

int declared_location(struct lowering *lowering, const struct symbol *symbol, int component, int count) {
  enum { CELL, VERTEX, FACE };
  struct setting *setting = setting_find(symbol->setting, "location");
  if (!setting) return -1;
  int axes[AXES], stored = listed_axes(lowering, symbol, axes), words = setting_count(setting), location = 0;
  if (words != 1 && words != stored) setting_fail(setting, "expected one word, or one for each of the %d axes", stored);
  for (int i = 0; i < stored; i++) {
    int axis = axes[i], word = location_word(lowering, setting_item(setting, words == 1 ? 0 : i));
    if (word == FACE && (words > 1 || (count == 1 && lowering->graph->domain.dimensions > 1)))
      setting_fail(setting,
                   "\"face\" stands alone, on a vector; for a scalar write \"cell\" or \"vertex\" for each axis");
    if (word == VERTEX || (word == FACE && axis == component)) location |= 1 << axis;
  }
  return location;
}
