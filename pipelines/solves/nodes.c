/* Small pieces of a system's programs. */
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/finish.h"
#include "pipelines/solves/builder.h"

int sum_of(struct graph *graph, int a, int b) { return a && b ? build_add(graph, a, b) : a ? a : b; }

int product_of(struct graph *graph, int a, int b) { return a && b ? build_multiply(graph, a, b) : 0; }

int or_zero(struct graph *graph, int a) { return a ? a : build_constant(graph, 0); }

int magnitude(struct graph *graph, int a) { return a ? build_op(graph, OP_ABS, a, 0, 0) : 0; }

int choice_of(struct graph *graph, int condition, int chosen, int otherwise) {
  return chosen || otherwise ? build_op(graph, OP_SELECT, condition, or_zero(graph, chosen), or_zero(graph, otherwise))
                             : 0;
}

int bounded(struct graph *graph, enum op op, int grid, int axis, int64_t lo, int64_t hi, int inside, int outside) {
  outside = or_zero(graph, outside);
  return choose_by_index(graph, (struct node){.op = op,
                                              .args = {or_zero(graph, inside), lo > -UNBOUNDED ? outside : 0,
                                                       hi < UNBOUNDED ? outside : 0},
                                              .axis = axis,
                                              .wall = op == OP_WALL ? -1 : 0,
                                              .grid = grid,
                                              .lo = lo,
                                              .hi = hi});
}

int neighbour(struct graph *graph, int grid, struct box box, int node, int axis, int step) {
  if (!node) return 0;
  if (!grid_at(graph, grid)->periodic[axis])
    node = bounded(graph, OP_WALL, grid, axis, box.lo[axis], box.hi[axis], node, 0);
  return build_shift(graph, node, axis, step);
}

int kept(struct graph *graph, int grid, int node, const char *name) {
  node = build_convert(graph, or_zero(graph, node), graph_is_single(graph));
  if (node_at(graph, node)->variation != VARYING || op_moves(node_at(graph, node)->op))
    node =
        graph_intern(graph, (struct node){.op = OP_HOLD, .args = {node}, .grid = grid, .single = graph->domain.single});
  if (node_at(graph, node)->op != OP_FIELD) name_node(graph, node, name, true);
  return node;
}

/* Its `lo` tells it from the state's slot of that number. */
int slot_node(struct graph *graph, int grid, int slot, const char *name) {
  int id = graph_intern(
      graph, (struct node){.op = OP_FIELD, .slot = slot, .lo = 1, .grid = grid, .single = graph_is_single(graph)});
  name_node(graph, id, name, false);
  return id;
}

static const char *const vector_names[VECTORS] = {"solution",  "right side", "residual", "correction",
                                                  "direction", "image",      "members"};

int vector_node(const struct builder *builder, enum vector vector, int unknown) {
  return slot_node(builder->graph, 0, vector_slot(builder->system, vector, unknown), vector_names[vector]);
}

int number_node(struct graph *graph, int number) {
  return graph_intern(graph, (struct node){.op = OP_CLOCK, .entry = number});
}

int reduce_over(const struct builder *builder, enum op op, int unknown, int terms) {
  struct graph *graph = builder->graph;
  int location = builder->problem->equations[unknown].location;
  struct box whole = grid_box(&graph->domain, location), box = unknown_box(builder, unknown);
  terms = build_convert(graph, or_zero(graph, terms), false);
  for (int axis = 0; axis < AXES; axis++)
    if (box_size(&box, axis) < box_size(&whole, axis))
      terms = bounded(graph, OP_PIN, 0, axis, box.lo[axis], box.hi[axis], terms, 0);
  return build_reduction(graph, op, terms, location);
}

int dot_product(const struct builder *builder, int unknown, int a, int b, bool weighs) {
  struct graph *graph = builder->graph;
  int terms = build_op(graph, OP_MULTIPLY, build_convert(graph, a, false), build_convert(graph, b, false), 0);
  if (weighs) terms = build_multiply(graph, build_convert(graph, builder->rows[unknown].volume, false), terms);
  return reduce_over(builder, OP_SUM, unknown, terms);
}

struct program *system_program(const struct builder *builder, const char *job, bool is_usual) {
  struct arena *arena = builder->graph->arena;
  struct program *program = program_new(builder->lowering, format(arena, "%s for %s", job, builder->system->name));
  APPEND(arena, builder->system->programs, program);
  if (is_usual) APPEND(arena, builder->system->usual, program);
  return program;
}

void set_vector(const struct builder *builder, struct program *program, enum vector vector, int unknown, int node) {
  struct graph *graph = builder->graph;
  struct result result = {kept(graph, 0, node, format(graph->arena, "new %s", vector_names[vector])),
                          vector_slot(builder->system, vector, unknown), unknown_box(builder, unknown)};
  APPEND(graph->arena, program->results, result);
}

int set_aside(const struct builder *builder, int unknown, int grid, struct box box, int node, const char *name) {
  struct graph *graph = builder->graph;
  struct unknown *own = &builder->system->unknowns[unknown];
  if (!node || node_at(graph, node)->variation == LITERAL || node_at(graph, node)->op == OP_FIELD) return node;
  if (node_is_uniform(graph, node)) {
    int number = own->first_number + int_list_add(graph->arena, &own->setup->scalars, node);
    builder->system->numbers = GREATER(builder->system->numbers, number + 1);
    return number_node(graph, number);
  }
  node = kept(graph, grid, node, name);
  for (int i = 0; i < own->setup->results.count; i++)
    if (own->setup->results.at[i].node == node) return slot_node(graph, grid, own->setup->results.at[i].slot, name);
  APPEND(graph->arena, own->setup->results, (struct result){node, builder->system->slots, box});
  return slot_node(graph, grid, builder->system->slots++, name);
}
