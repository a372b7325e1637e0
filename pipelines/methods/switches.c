/* A switch is a function of t alone that is constant but for jumps, such as t > 5. Error control assumes smooth rates,
 * so its steps land on the jumps, and every stage of a step sees the value that a switch has in the middle of it. */
#include "pipelines/methods/methods.h"

static bool jumps(enum op op) {
  return op == OP_LESS || op == OP_AT_MOST || op == OP_EQUAL || op == OP_UNEQUAL || op == OP_SIGN || op == OP_FLOOR ||
         op == OP_CEIL;
}

/* The switches, among all nodes, for which the node `time` stands for t. */
static int_list switches_in(struct arena *arena, const struct graph *graph, int time) {
  enum { OF_NOTHING, OF_TIME, OF_MORE };
  int *uses = NEW(arena, int, graph->nodes.count);
  int_list switches = {0};
  for (int id = 1; id < graph->nodes.count; id++) {
    const struct node *node = node_at(graph, id);
    if (node->variation <= FIXED) continue;
    uses[id] = id == time ? OF_TIME : node->op < OP_CONVERT ? OF_MORE : OF_NOTHING;
    for (int i = 0; i < 3 && id != time; i++) uses[id] = GREATER(uses[id], uses[node->args[i]]);
    if (uses[id] == OF_TIME && jumps(node->op)) APPEND(arena, switches, id);
  }
  return switches;
}

/* A host program's own steps do not land on the jumps, and so must see them. */
static int held_time(struct graph *graph, int time) {
  int middle = build_accumulate(graph, build_clock(graph, CLOCK_T), 0.5, build_clock(graph, CLOCK_DT));
  return build_op(graph, OP_SELECT, build_clock(graph, CLOCK_HOLDS_SWITCHES), middle, time);
}

int *hold_switches(struct lowering *lowering, int *nodes, int time) {
  struct graph *graph = lowering->graph;
  if (!lowering->pipeline->timing.adaptive) return nodes;
  struct arena *scratch = arena_child(lowering->arena);
  int_list switches = switches_in(scratch, graph, time);
  struct table retimed = {.arena = scratch}, held = {.arena = scratch};
  if (switches.count) graph_replace(&retimed, time, held_time(graph, time));
  for (int i = 0; i < switches.count; i++)
    graph_replace(&held, switches.at[i], graph_rewrite(graph, switches.at[i], &retimed));
  for (int slot = 0; slot < lowering->pipeline->fields.count && switches.count; slot++)
    nodes[slot] = graph_rewrite(graph, nodes[slot], &held);
  arena_clear(scratch);
  return nodes;
}

/* The first stage has every one. */
void list_switches(struct lowering *lowering) {
  struct graph *graph = lowering->graph;
  struct timing *timing = &lowering->pipeline->timing;
  struct arena *scratch = arena_child(lowering->arena);
  int_list switches = switches_in(scratch, graph, held_time(graph, build_clock(graph, CLOCK_T)));
  const struct box *demand = program_demand(scratch, lowering->pipeline->step);
  for (int i = 0; i < switches.count; i++)
    if (!box_is_empty(&demand[switches.at[i]])) APPEND(lowering->arena, timing->switches, switches.at[i]);
  demand = program_demand(scratch, &(struct program){graph, .scalars = timing->switches});
  for (int id = 1; id < graph->nodes.count; id++)
    if (!box_is_empty(&demand[id])) APPEND(lowering->arena, timing->switch_terms, id);
  arena_clear(scratch);
}
