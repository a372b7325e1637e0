#include "pipelines/lower/placeholders.h"

#include "pipelines/graph/packing.h"

int placeholder(struct graph *graph, int slot) {
  return graph_intern(graph, (struct node){.op = OP_FIELD,
                                           .slot = -graph->nodes.count,
                                           .packing = slot_packing(graph, slot),
                                           .single = graph_is_single(graph)});
}

int number_placeholder(struct graph *graph) {
  return graph_intern(graph, (struct node){.op = OP_CLOCK, .entry = -graph->nodes.count});
}

struct state *state_of_placeholders(struct lowering *lowering, int *nodes) {
  struct graph *graph = lowering->graph;
  struct state *state = state_new(lowering, number_placeholder(graph), "");
  for (int slot = 0; slot < lowering->pipeline->fields.count; slot++) nodes[slot] = placeholder(graph, slot);
  state_fill(lowering, state, nodes, false);
  return state;
}

int substitute(struct graph *graph, int id, struct table *replacements, int first) {
  int known = id < first ? id : table_get(replacements, &id, sizeof id);
  if (known >= 0) return known;
  struct node node = *node_at(graph, id);
  for (int i = 0; i < 3; i++) node.args[i] = substitute(graph, node.args[i], replacements, first);
  known = graph_intern(graph, node);
  graph_replace(replacements, id, known);
  return known;
}
