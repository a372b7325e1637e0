#include "pipelines/operators/ingredients.h"

/* Whether a node combines its arguments at one place along the axis. */
static bool stays_in_place(const struct node *node, int axis) {
  bool has_axis = op_moves(node->op) || node->op == OP_PIN;
  return node->variation > UNIFORM && node->op != OP_ROW &&
         (node->op >= OP_CONVERT || (has_axis && node->axis != axis));
}

int_list ingredients_of(struct arena *scratch, const struct graph *graph, int value, int axis, bool in_corners) {
  int_list found = {0}, stack = {0};
  struct table seen = {.arena = scratch};
  APPEND(scratch, stack, value);
  while (stack.count) {
    int id = stack.at[--stack.count];
    if (!id || table_get(&seen, &id, sizeof id) >= 0) continue;
    table_put(&seen, &id, sizeof id, 0);
    const struct node *node = node_at(graph, id);
    if (!stays_in_place(node, axis)) APPEND(scratch, found, id);
    else
      for (int i = 0; i < (node->op == OP_WALL && !in_corners ? 1 : 3); i++) APPEND(scratch, stack, node->args[i]);
  }
  return found;
}

bool has_rough_ghosts(struct lowering *lowering, int value, int axis, int side) {
  if (lowering->graph->domain.periodic[axis]) return false;
  struct arena *scratch = arena_child(lowering->arena);
  int_list leaves = ingredients_of(scratch, lowering->graph, value, axis, false);
  bool is_rough = false;
  for (int i = 0; i < leaves.count; i++) {
    struct wall_rule rule = rule_of_wall(lowering, leaves.at[i], side);
    is_rough |= rule.kind && !rule.is_smooth;
  }
  arena_clear(scratch);
  return is_rough;
}
