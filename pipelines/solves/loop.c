#include "pipelines/solves/loop.h"

#include "pipelines/graph/packing.h"
#include "pipelines/lower/finish.h"
#include "pipelines/operators/operators.h"
#include "pipelines/solves/builder.h"

/* Loops keep whole arrays. Along an axis that a slot lacks, its readers may lie on vertices. */
static struct box carried_box(const struct lowering *lowering, int slot) {
  return grid_box(&lowering->graph->domain,
                  lowering->pipeline->fields.at[slot].location | slot_lacks(lowering->graph, slot));
}

/* A turn in the outer program's nodes, with its walls checked and the idle ones dropped. */
static struct program *outer_turn(struct lowering *lowering, const struct loop *loop) {
  struct program *turn = program_new(lowering, "turn");
  for (const struct carried *array = loop->arrays; array < loop->arrays + loop->count; array++)
    APPEND(lowering->arena, turn->results,
           (struct result){array->next, array->slot, carried_box(lowering, array->slot)});
  if (loop->misfit) APPEND(lowering->arena, turn->scalars, loop->misfit);
  program_finish(lowering, turn);
  lowering->pipeline->programs.count--;
  return turn;
}

/* These are parts of the node that reads them, and have no value of their own. */
static bool is_attached(enum op op) { return op == OP_OPERANDS || op == OP_OPERAND || op == OP_TERMS; }

/* By node: what the turn's program has for one that changes from turn to turn, and otherwise 0. */
static int *move_inside(struct builder *builder, const struct loop *loop, int nodes) {
  struct graph *graph = builder->graph;
  int *inner = NEW(builder->scratch, int, nodes);
  bool *changes = NEW(builder->scratch, bool, nodes);
  for (int u = 0; u < loop->count; u++) {
    const char *name = builder->lowering->pipeline->fields.at[loop->arrays[u].slot].name;
    inner[loop->arrays[u].placeholder] = slot_node(graph, 0, vector_slot(builder->system, VECTOR_SOLUTION, u), name);
  }
  if (loop->turn) inner[loop->turn] = number_node(graph, NUMBER_TURN);
  for (int id = loop->oldest; id < nodes; id++)
    for (int a = 0; a < 3; a++) changes[id] |= inner[id] || changes[node_at(graph, id)->args[a]];
  for (int id = nodes - 1; id > 0; id--)
    for (int a = 0; a < 3 && changes[id]; a++)
      changes[node_at(graph, id)->args[a]] |= is_attached(node_at(graph, node_at(graph, id)->args[a])->op);
  for (int id = 1; id < nodes; id++) {
    struct node node = *node_at(graph, id);
    if (!changes[id] || inner[id] || box_is_empty(&builder->demand[id])) continue;
    for (int a = 0; a < 3; a++) {
      int arg = node.args[a];
      bool is_unread = box_is_empty(&builder->demand[arg]);
      node.args[a] = !arg ? 0 : is_unread ? node.args[0] : changes[arg] ? inner[arg] : import_node(builder, arg);
    }
    if (node.op == OP_HOLD) node.packing = 0;
    inner[id] = graph_intern(graph, node);
  }
  return inner;
}

/* Loops with the same turn share their kernels. */
static int find_loop(struct builder *builder, const struct loop *loop, struct program *turn) {
  struct graph *graph = builder->graph;
  struct linear_system *system = builder->system;
  const int *inner = move_inside(builder, loop, graph->nodes.count);
  system->key = hash_string(0, loop->failure);
  for (int u = 0; u < loop->count; u++) {
    struct result *result = &turn->results.at[u];
    result->node = kept(graph, 0, inner[result->node] ? inner[result->node] : import_node(builder, result->node), NULL);
    result->slot = vector_slot(system, VECTOR_SOLUTION, u);
    system->key = hash_bytes(system->key, result, sizeof *result);
  }
  if (loop->misfit) turn->scalars.at[0] = inner[turn->scalars.at[0]];
  system->key = hash_bytes(system->key, turn->scalars.at, turn->scalars.count * sizeof(int));
  for (int i = 0; i < system->operands.count; i++)
    system->key = hash_bytes(system->key, &system->operands.at[i].box, sizeof(struct box));
  for (int number = 0; number < graph->systems.count; number++)
    if (graph->systems.at[number]->key == system->key) return number;
  turn->name = format(graph->arena, "turn of %s", loop->name);
  system->turn = turn;
  APPEND(graph->arena, system->programs, turn);
  APPEND(graph->arena, system->usual, turn);
  APPEND(graph->arena, graph->systems, system);
  return graph->systems.count - 1;
}

void build_loop(struct lowering *lowering, const struct loop *loop) {
  struct graph *graph = lowering->graph;
  struct arena *scratch = arena_child(lowering->arena);
  struct program *turn = outer_turn(lowering, loop);
  struct linear_system *system = NEW(lowering->arena, struct linear_system, 1);
  *system = (struct linear_system){loop->name,
                                   loop->count,
                                   NEW(lowering->arena, struct unknown, loop->count),
                                   .slots = VECTORS * loop->count,
                                   .numbers = FIXED_NUMBERS,
                                   .axis = -1,
                                   .failure = loop->failure};
  struct builder builder = {
      lowering, graph, scratch, .system = system, .demand = program_demand(scratch, turn), .imported.arena = scratch};
  add_operand(&builder, loop->turns, (struct operand){.place = NUMBER_TURNS});
  for (int u = 0; u < loop->count; u++) {
    system->unknowns[u].box = turn->results.at[u].box;
    add_operand(&builder, without_ghosts(graph, loop->arrays[u].first),
                (struct operand){true, vector_slot(system, VECTOR_SOLUTION, u), system->unknowns[u].box});
  }
  struct node solution = {
      .op = OP_SOLUTION, .system = find_loop(&builder, loop, turn), .single = graph_is_single(graph)};
  solution.args[0] = link_operands(&builder, solution.system);
  for (; solution.slot < loop->count; solution.slot++) loop->arrays[solution.slot].last = graph_intern(graph, solution);
  for (struct carried *array = loop->arrays; array < loop->arrays + loop->count; array++)
    for (int axis = 0; axis < AXES; axis++)
      if (slot_lacks(graph, array->slot) >> axis & 1) array->last = largest_along(graph, array->last, axis);
  arena_clear(scratch);
}
