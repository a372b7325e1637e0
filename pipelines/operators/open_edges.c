/* An edge's values may be named outside over_edges, in a task or an argument. They are then of an open edge, for which
 * each sum puts its own edges in turn. A program in which any is left open is refused. */
#include "pipelines/operators/mesh_operators.h"

struct binder {
  struct lowering *lowering;
  int edge;
  struct table bound;
};

static int bind(struct binder *binder, int id) {
  struct graph *graph = binder->lowering->graph;
  struct node node = *node_at(graph, id);
  if (node.variation <= UNIFORM || node.is_state) return id;
  if (node.op == OP_GEOMETRY) {
    int edge = node.column / MESH_QUANTITIES;
    return edge & OPEN_EDGE
               ? mesh_table(binder->lowering, node.column % MESH_QUANTITIES, edge - OPEN_EDGE + binder->edge)
               : id;
  }
  int bound = table_get(&binder->bound, &id, sizeof id);
  if (bound >= 0) return bound;
  for (int i = 0; i < 3; i++) node.args[i] = bind(binder, node.args[i]);
  if (node.op == OP_GATHER && node.edge == OPEN_EDGE) node.edge = binder->edge;
  graph_replace(&binder->bound, id, bound = graph_intern(graph, node));
  return bound;
}

struct value bind_edge(struct lowering *lowering, struct value value, int edge) {
  if (!lowering->open_edges.count) return value;
  struct binder binder = {lowering, edge, {.arena = arena_child(lowering->arena)}};
  for (int c = 0; c < value.count; c++) {
    value.components[c].node = bind(&binder, value.components[c].node);
    value.imaginary[c] = bind(&binder, value.imaginary[c]);
  }
  arena_clear(binder.bound.arena);
  return value;
}
