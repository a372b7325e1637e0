/* A switch is a function of t alone that is constant but for jumps, such as t > 5. Error control assumes smooth rates,
 * so its steps land on the jumps, and every stage of a step sees the value that a switch has in the middle of it. */
#include "pipelines/lower/data.h"
#include "pipelines/methods/methods.h"

static bool jumps(enum op op) {
  return op == OP_LESS || op == OP_AT_MOST || op == OP_EQUAL || op == OP_UNEQUAL || op == OP_SIGN || op == OP_FLOOR ||
         op == OP_CEIL;
}

/* By node: whether it is a function of t alone, for which either of two nodes may stand. */
static bool *in_time_alone(struct arena *arena, const struct graph *graph, int time, int other_time) {
  bool *is_alone = NEW(arena, bool, graph->nodes.count);
  for (int id = 1; id < graph->nodes.count; id++) {
    const struct node *node = node_at(graph, id);
    is_alone[id] = node->variation == UNIFORM && node->op >= OP_CONVERT;
    for (int i = 0; i < 3; i++)
      is_alone[id] &= is_alone[node->args[i]] || node_at(graph, node->args[i])->variation <= FIXED;
    is_alone[id] |= id == time || id == other_time;
  }
  return is_alone;
}

static int_list switches_in(struct arena *arena, const struct graph *graph, int time) {
  const bool *is_alone = in_time_alone(arena, graph, time, time);
  int_list switches = {0};
  for (int id = 1; id < graph->nodes.count; id++)
    if (is_alone[id] && jumps(node_at(graph, id)->op)) APPEND(arena, switches, id);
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

/* The switch that tells where a node jumps or has a corner, or 0. A pulse may be made of corners alone. */
static int switch_of(struct graph *graph, int id) {
  struct node node = *node_at(graph, id);
  if (node.op == OP_TABLE || node.op == OP_RANK) return build_on_data(graph, OP_RANK, node.data, node.args[0]);
  if (node.op == OP_MIN || node.op == OP_MAX) return build_op(graph, OP_LESS, node.args[0], node.args[1], 0);
  return node.op == OP_ABS ? build_with_number(graph, OP_LESS, node.args[0], 0) : jumps(node.op) ? id : 0;
}

/* The step's first stage has all of its own. */
void list_switches(struct lowering *lowering) {
  struct graph *graph = lowering->graph;
  struct pipeline *pipeline = lowering->pipeline;
  struct timing *timing = &pipeline->timing;
  struct arena *scratch = arena_child(lowering->arena);
  int t = build_clock(graph, CLOCK_T), held = held_time(graph, t), count = graph->nodes.count;
  const bool *is_alone = in_time_alone(scratch, graph, t, held);
  const struct box *demand = program_demand(scratch, pipeline->step),
                   *to_stop = pipeline->stop ? program_demand(scratch, pipeline->stop) : demand;
  for (int id = 1; id < count; id++) {
    int found = is_alone[id] && !(box_is_empty(&demand[id]) && box_is_empty(&to_stop[id])) ? switch_of(graph, id) : 0;
    if (found) APPEND(lowering->arena, timing->switches, found);
  }
  demand = program_demand(scratch, &(struct program){graph, .scalars = timing->switches});
  for (int id = 1; id < graph->nodes.count; id++)
    if (!box_is_empty(&demand[id])) APPEND(lowering->arena, timing->switch_terms, id);
  arena_clear(scratch);
}
