#include "pipelines/lower/placeholders.h"

#include "pipelines/graph/packing.h"

int placeholder(struct graph *graph, int slot) {
  return graph_intern(graph, (struct node){.op = OP_FIELD,
                                           .slot = -graph->nodes.count,
                                           .packing = slot_packing(graph, slot),
                                           .single = graph_is_single(graph)});
}

int time_placeholder(struct graph *graph) {
  return graph_intern(graph, (struct node){.op = OP_CLOCK, .entry = -graph->nodes.count});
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
