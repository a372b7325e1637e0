/* Questions about whole programs, and rewriting them. */
#include "pipelines/graph/packing.h"
#include "pipelines/graph/system.h"

static struct box spanning(struct box box, const struct box *whole, int axis) {
  box.lo[axis] = whole->lo[axis];
  box.hi[axis] = whole->hi[axis];
  return box;
}

/* Each part of the domain keeps its own copy along an axis that an array lacks, and so must compute it. */
static struct box in_every_part(const struct graph *graph, int id, struct box box) {
  struct box whole = box_hull(box, grid_box(&graph->domain, 0));
  for (int axis = 0; axis < AXES && !box_is_empty(&box); axis++)
    if (packing_of(graph, id)->lacks >> axis & 1) box = spanning(box, &whole, axis);
  return box;
}

/* The box that argument `arg` of a node must cover for the node to cover `box`. */
static struct box argument_demand(const struct graph *graph, const struct node *node, int arg, struct box box) {
  const struct grid *grid = grid_at(graph, node->grid);
  int axis = node->axis;
  if (op_is_reduction(node->op)) return grid_box(grid, node->location);
  if (node->op == OP_OPERANDS && !arg && operand_of(graph, node)->is_array) return operand_of(graph, node)->box;
  if (node->op == OP_RESTRICT) return grid->covers;
  if (node->op == OP_PROLONG) return grid_box(grid_of(graph, node->args[0]), 0);
  if (grid->periodic[axis]) return box;
  int64_t lo = box.lo[axis], hi = box.hi[axis];
  switch (node->op) {
  case OP_MAP:
    box.lo[axis] = LESSER(node->scale * lo, node->scale * hi) + node->lo;
    box.hi[axis] = GREATER(node->scale * lo, node->scale * hi) + node->lo;
    return box;
  case OP_CALL: return box_overlap(box_sum(box, (struct box){{-node->hi}, {node->hi}}), grid_box(grid, 0));
  case OP_FOLD: {
    struct box whole = grid_box(grid, node->location);
    return spanning(box, &whole, axis);
  }
  case OP_GATHER: return (struct box){{0, box.lo[1], box.lo[2]}, {grid->cells[0] - 1, box.hi[1], box.hi[2]}};
  case OP_CORRELATE:
    box.lo[axis] -= graph->tables.at[node->table].count / 2;
    box.hi[axis] += graph->tables.at[node->table].count / 2;
    return box;
  case OP_WALL:
  case OP_PIN:
    if (arg == 0) return box_clip(box, axis, node->lo, node->hi);
    return arg == 1 ? box_clip(box, axis, lo, node->lo - 1) : box_clip(box, axis, node->hi + 1, hi);
  default: return box;
  }
}

struct box *program_demand(struct arena *arena, const struct program *program) {
  const struct graph *graph = program->graph;
  struct box *demand = NEW(arena, struct box, graph->nodes.count);
  for (int id = 0; id < graph->nodes.count; id++) demand[id] = EMPTY_BOX;
  for (int i = 0; i < program->results.count; i++) {
    const struct result *result = &program->results.at[i];
    demand[result->node] = box_hull(demand[result->node], result->box);
  }
  for (int i = 0; i < program->scalars.count; i++)
    demand[program->scalars.at[i]] = box_hull(demand[program->scalars.at[i]], grid_box(&graph->domain, 0));
  for (int i = 0; i < program->probes.count; i++) demand[program->probes.at[i]] = grid_box(&graph->domain, 0);
  for (int id = graph->nodes.count - 1; id > 0; id--) {
    const struct node *node = node_at(graph, id);
    if (node->packing) demand[id] = in_every_part(graph, id, demand[id]);
    for (int i = 0; i < 3 && !box_is_empty(&demand[id]); i++)
      if (node->args[i])
        demand[node->args[i]] = box_hull(demand[node->args[i]], argument_demand(graph, node, i, demand[id]));
  }
  return demand;
}

int_list result_sources(struct arena *arena, const struct program *program, int result) {
  const struct graph *graph = program->graph;
  struct arena *scratch = arena_child(arena);
  const struct box *demand =
      program_demand(scratch, &(struct program){program->graph, .results = {&program->results.at[result], 1, 1}});
  int_list slots = {0};
  for (int id = 1; id < graph->nodes.count; id++)
    if (node_at(graph, id)->op == OP_FIELD && !box_is_empty(&demand[id]))
      APPEND(arena, slots, node_at(graph, id)->slot);
  arena_clear(scratch);
  return slots;
}

void graph_replace(struct table *replacements, int id, int replacement) {
  table_put(replacements, &id, sizeof id, replacement);
}

static int replacement_of(const struct table *replacements, int id) {
  return id ? table_get(replacements, &id, sizeof id) : 0;
}

/* Chains of stages are too deep to recurse through, hence the stack. */
int graph_rewrite(struct graph *graph, int id, struct table *replacements) {
  int_list stack = {0};
  APPEND(replacements->arena, stack, id);
  while (stack.count) {
    int top = stack.at[stack.count - 1], waiting = stack.count;
    if (replacement_of(replacements, top) < 0) {
      struct node node = *node_at(graph, top);
      for (int i = 0; i < 3; i++) {
        int arg = node.args[i];
        node.args[i] = replacement_of(replacements, arg);
        if (node.args[i] < 0) APPEND(replacements->arena, stack, arg);
      }
      if (stack.count > waiting) continue;
      graph_replace(replacements, top, graph_intern(graph, node));
    }
    stack.count--;
  }
  return replacement_of(replacements, id);
}

struct program *program_repeat(struct arena *arena, const struct program *step, int steps) {
  struct graph *graph = step->graph;
  struct program *program = arena_copy(arena, step, sizeof *step);
  program->results.at = arena_copy(arena, step->results.at, step->results.count * sizeof(struct result));
  program->steps = steps;
  program->probes.capacity = program->probes.count; /* so that appending copies the list */
  struct arena *scratch = arena_child(arena);
  for (int later = 1; later < steps; later++) {
    struct table replacements = {.arena = scratch};
    for (int entry = 0; entry < CLOCK_ENTRIES; entry++) {
      int first = graph_intern(graph, (struct node){.op = OP_CLOCK, .entry = entry});
      graph_replace(&replacements, first,
                    graph_intern(graph, (struct node){.op = OP_CLOCK, .entry = entry + later * CLOCK_ENTRIES}));
    }
    for (int i = 0; i < step->results.count; i++) {
      struct node field = {.op = OP_FIELD,
                           .slot = step->results.at[i].slot,
                           .grid = node_at(graph, step->results.at[i].node)->grid,
                           .packing = slot_packing(graph, step->results.at[i].slot),
                           .single = graph->domain.single};
      graph_replace(&replacements, graph_intern(graph, field), program->results.at[i].node);
    }
    for (int i = 0; i < step->results.count; i++)
      program->results.at[i].node = graph_rewrite(graph, step->results.at[i].node, &replacements);
    for (int i = 0; i < step->probes.count; i++)
      APPEND(arena, program->probes, graph_rewrite(graph, step->probes.at[i], &replacements));
    arena_clear(scratch);
  }
  return program;
}

static uint64_t node_hash(const struct graph *graph, const struct node *node, const uint64_t *hashes, bool numbers) {
  if (numbers && node->op == OP_PARAMETER) return hash_bytes(0, &node->value, sizeof node->value);
  int64_t facts[] = {node->axis, node->scale, node->slot, node->lo, node->hi, node->single, node->is_state && !numbers};
  uint64_t hash = hash_bytes(hash_string(0, op_facts(node->op)->name), facts, sizeof facts);
  if (node->grid) hash = hash_bytes(hash, &node->grid, sizeof node->grid);
  if (node->data && numbers) hash = hash_bytes(hash, &data_of(graph, node)->hash, sizeof hash);
  for (int i = 0; i < 3; i++) hash = hash_bytes(hash, &hashes[node->args[i]], sizeof hash);
  return node->op == OP_CONSTANT ? hash_bytes(hash, &node->value, sizeof node->value) : hash;
}

uint64_t program_hash(struct arena *arena, const struct program *program, bool numbers) {
  const struct graph *graph = program->graph;
  uint64_t *hashes = NEW(arena, uint64_t, graph->nodes.count);
  for (int id = 1; id < graph->nodes.count; id++) hashes[id] = node_hash(graph, node_at(graph, id), hashes, numbers);
  uint64_t hash = graph->domain.single;
  for (int number = 0; number < grid_count(graph); number++) {
    const struct grid *grid = grid_at(graph, number);
    hash = hash_bytes(hash_bytes(hash, grid->cells, sizeof grid->cells), grid->periodic, sizeof grid->periodic);
  }
  for (int i = 0; i < graph->packings.count; i++)
    hash = hash_bytes(hash, graph->packings.at[i], sizeof(struct packing));
  for (int i = 0; i < program->results.count; i++)
    hash = hash_bytes(hash, &hashes[program->results.at[i].node], sizeof hash);
  for (int i = 0; i < program->scalars.count; i++)
    hash = hash_bytes(hash, &hashes[program->scalars.at[i]], sizeof hash);
  for (int i = 0; i < program->probes.count && !numbers; i++)
    hash = hash_bytes(hash, &hashes[program->probes.at[i]], sizeof hash);
  for (int i = 0; i < graph->tables.count; i++)
    hash = numbers ? hash_bytes(hash, graph->tables.at[i].at, graph->tables.at[i].count * sizeof(double))
                   : hash_bytes(hash, &graph->tables.at[i].count, sizeof(int));
  return hash;
}

const uint64_t *value_hashes(struct arena *arena, const struct graph *graph, double dt) {
  uint64_t *hashes = NEW(arena, uint64_t, graph->nodes.count);
  for (int id = 1; id < graph->nodes.count; id++) {
    const struct node *node = node_at(graph, id);
    struct weights numbers = node->op == OP_CORRELATE                          ? graph->tables.at[node->table]
                             : node->op == OP_CLOCK && node->entry == CLOCK_DT ? (struct weights){&dt, 1}
                                                                               : (struct weights){&dt, 0};
    hashes[id] = hash_bytes(node_hash(graph, node, hashes, true), numbers.at, numbers.count * sizeof(double));
  }
  return hashes;
}
