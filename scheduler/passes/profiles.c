/* Finds the profiles: costly expressions that are fixed in time and vary along one axis. The host computes each once,
 * and kernels look it up. That depends on the node alone, so all plans and programs take the same bits for it. */
#include "scheduler/passes/stages.h"

enum { WORTH_A_LOAD = 6, LONGEST_PROFILE = 1 << 20 };

/* What a formula of position costs, up to what matters; or -1 if it reads data or anything that changes. */
static int formula_cost(const struct graph *graph, const struct node *node, const int *costs) {
  if (node->variation <= FIXED) return 0;
  if (node->variation != POSITIONAL || node->op == OP_SPREAD || node->op == OP_GEOMETRY) return -1;
  int cost = node->op == OP_CONVERT ? 0 : op_facts(node->op)->cost;
  for (int a = 0; a < 3; a++) {
    if (costs[node->args[a]] < 0) return -1;
    cost += costs[node->args[a]];
  }
  return graph->domain.mesh && node->varies & 1 ? -1 : LESSER(cost, WORTH_A_LOAD);
}

const struct box **find_profiles(struct arena *arena, const struct graph *graph, const struct box *demand) {
  const struct box **profiles = NEW(arena, const struct box *, graph->nodes.count);
  struct arena *scratch = arena_child(arena);
  int *costs = NEW(scratch, int, graph->nodes.count);
  for (int id = 1; id < graph->nodes.count; id++) {
    const struct node *node = node_at(graph, id);
    if (box_is_empty(&demand[id])) continue;
    costs[id] = formula_cost(graph, node, costs);
    if (costs[id] < WORTH_A_LOAD || __builtin_popcount(node->varies) != 1) continue;
    struct box line = box_without(demand[id], ~node->varies);
    if (box_volume(&line) <= LONGEST_PROFILE) profiles[id] = arena_copy(arena, &line, sizeof line);
  }
  arena_clear(scratch);
  return profiles;
}
