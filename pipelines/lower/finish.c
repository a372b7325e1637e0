#include "pipelines/lower/finish.h"

#include "pipelines/graph/folds.h"
#include "pipelines/graph/packing.h"
#include "pipelines/lower/mesh.h"

#include <inttypes.h>

struct program *program_new(struct lowering *lowering, const char *name) {
  return arena_copy(lowering->arena, &(struct program){.graph = lowering->graph, .name = name, .steps = 1},
                    sizeof(struct program));
}

void program_add_result(struct lowering *lowering, struct program *program, int node, int slot, int location) {
  struct graph *graph = lowering->graph;
  node = without_ghosts(graph, node);
  if (node == build_field(graph, slot)) return;
  node = build_packed(graph, node, slot_packing(graph, slot));
  name_node(graph, node, NULL, true);
  APPEND(lowering->arena, program->results, (struct result){node, slot, grid_box(&graph->domain, location)});
}

static void check_side(const struct wall *wall, const struct node *node, int side, int64_t depth) {
  const struct setting *owner = wall->owner->setting, *boundary = setting_find(owner, "boundary");
  char axis = axis_letter(node->axis);
  if (!wall->given[side])
    setting_fail(boundary ? boundary : owner,
                 "'%s' is read beyond the side %c_%s, which has no boundary rule; give it one, such as \"neumann(0)\", "
                 "or make the axis periodic",
                 wall->owner->name, axis, side ? "upper" : "lower");
  int64_t needed = depth + wall->on_vertices;
  if (wall->mirrors[side] && needed > node->hi + 1)
    setting_fail(boundary ? boundary : owner,
                 "the grid is too small: the mirror points of '%s' need %" PRId64
                 " points along %c, and there are %" PRId64,
                 wall->owner->name, needed, axis, node->hi + 1);
}

/* Whether anything reads the node's ghosts. */
static bool check_wall(const struct lowering *lowering, const struct node *node, const struct box *demand) {
  int64_t depths[] = {node->lo - demand->lo[node->axis], demand->hi[node->axis] - node->hi};
  for (int side = 0; side < 2; side++)
    if (depths[side] > 0 && node->wall >= 0) check_side(&lowering->walls.at[node->wall], node, side, depths[side]);
  return depths[0] > 0 || depths[1] > 0;
}

/* The argument of a gather or a correlation is held in an array of its own, ghosts included. If no ghost is read, the
 * field or task itself will do. Returns that, or 0. */
static int held_needlessly(const struct graph *graph, const struct node *node, const struct box *demand) {
  if (node->op != OP_HOLD || node->packing || graph->host.rates || box_is_empty(demand) ||
      !box_holds(grid_box(&graph->domain, 0), *demand))
    return 0;
  int inner = without_ghosts(graph, node->args[0]);
  if (node_at(graph, inner)->packing) return 0;
  return node_at(graph, inner)->variation == VARYING && !op_moves(node_at(graph, inner)->op) ? inner : 0;
}

static void check_running(const struct lowering *lowering, const struct node *fold, const struct box *demand) {
  struct box whole = grid_box(&lowering->graph->domain, fold->location);
  if (box_is_empty(demand) || (demand->lo[fold->axis] >= 0 && demand->hi[fold->axis] <= whole.hi[fold->axis])) return;
  expression_fail(lowering->cumulative_calls[fold->axis],
                  "this is read beyond a wall; make it a task, and give that a `boundary`");
}

struct program *program_finish(struct lowering *lowering, struct program *program) {
  struct graph *graph = lowering->graph;
  struct arena *scratch = arena_child(lowering->arena);
  struct table pruned = {.arena = scratch};
  int count = graph->nodes.count;
  const struct box *demand = program_demand(scratch, program);
  expect_bound_edges(lowering, demand);
  for (int id = 1; id < count; id++) {
    const struct node *node = node_at(graph, id);
    if (node->op == OP_FOLD && node->fold == FOLD_RUNNING) check_running(lowering, node, &demand[id]);
    int stand_in = held_needlessly(graph, node, &demand[id]);
    if (node->op == OP_WALL && !box_is_empty(&demand[id]) && !check_wall(lowering, node, &demand[id]))
      graph_replace(&pruned, id, graph_rewrite(graph, node->args[0], &pruned));
    else if (stand_in) graph_replace(&pruned, id, graph_rewrite(graph, stand_in, &pruned));
  }
  for (int i = 0; i < program->results.count; i++) {
    int *node = &program->results.at[i].node;
    *node = build_packed(graph, graph_rewrite(graph, *node, &pruned), slot_packing(graph, program->results.at[i].slot));
  }
  for (int i = 0; i < program->scalars.count; i++)
    program->scalars.at[i] = graph_rewrite(graph, program->scalars.at[i], &pruned);
  arena_clear(scratch);
  APPEND(lowering->arena, lowering->pipeline->programs, program);
  return program;
}

struct program *scalar_program(struct lowering *lowering, const char *name, int node) {
  struct program *program = program_new(lowering, name);
  APPEND(lowering->arena, program->scalars, node);
  return program_finish(lowering, program);
}

bool program_uses(struct lowering *lowering, const struct program *program, int node) {
  struct arena *scratch = arena_child(lowering->arena);
  bool used = !box_is_empty(&program_demand(scratch, program)[node]);
  arena_clear(scratch);
  return used;
}
