/* Small programs, built straight from nodes. */
#ifndef TESTS_UNIT_PROGRAMS_H
#define TESTS_UNIT_PROGRAMS_H

#include "pipelines/graph/graph.h"

/* On a periodic square, so that there are no walls. */
static inline struct graph *square_graph(struct arena *arena) {
  struct graph *graph = graph_new(arena);
  graph->domain = (struct grid){.dimensions = 2, .cells = {64, 64, 1}, .points = 4096, .periodic = {true, true}};
  return graph;
}

static inline int field(struct graph *graph, int slot) {
  return graph_intern(graph, (struct node){.op = OP_FIELD, .slot = slot});
}

static inline int apply(struct graph *graph, enum op op, int a, int b) {
  return graph_intern(graph, (struct node){.op = op, .args = {a, b}});
}

static inline int shifted(struct graph *graph, int a, int axis, int offset) {
  return graph_intern(graph, (struct node){.op = OP_MAP, .args = {a}, .axis = axis, .scale = 1, .lo = offset});
}

/* The sum of the two neighbours along an axis. */
static inline int around(struct graph *graph, int a, int axis, int distance) {
  int before = shifted(graph, a, axis, -distance);
  return apply(graph, OP_ADD, before, shifted(graph, a, axis, distance));
}

static inline int as_state(struct graph *graph, int a) {
  graph->nodes.at[a].is_state = true;
  return a;
}

/* One step, which puts a node into slot 0. */
static inline struct program *program_of(struct graph *graph, int node) {
  struct program *program = NEW(graph->arena, struct program, 1);
  *program = (struct program){graph, "step", .steps = 1};
  APPEND(graph->arena, program->results, (struct result){node, 0, grid_box(&graph->domain, 0)});
  return program;
}

#endif
