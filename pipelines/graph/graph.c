/* Keeps each node once. */
#include "pipelines/graph/graph.h"

#include "pipelines/graph/folds.h"
#include "pipelines/graph/packing.h"
#include "pipelines/graph/system.h"
#include "support/invariant.h"

enum { MOST_NODES = 2000000 };

struct graph *graph_new(struct arena *arena) {
  struct graph *graph = NEW(arena, struct graph, 1);
  *graph = (struct graph){.arena = arena, .domain = {.cells = {1, 1, 1}, .points = 1}, .known.arena = arena};
  APPEND(arena, graph->nodes, (struct node){.op = OP_NONE});
  return graph;
}

int graph_add_grid(struct graph *graph, struct grid grid) {
  grid.single = graph->domain.single;
  grid.points = grid.cells[0] * grid.cells[1] * grid.cells[2];
  APPEND(graph->arena, graph->other_grids, arena_copy(graph->arena, &grid, sizeof grid));
  return graph->other_grids.count;
}

static int inherited_grid(const struct graph *graph, const struct node *node) {
  int grid = -1;
  for (int i = 0; i < 3 && !op_transfers(node->op); i++) {
    if (node_is_uniform(graph, node->args[i])) continue;
    INVARIANT(graph->arena->error, grid < 0 || grid == node_at(graph, node->args[i])->grid);
    grid = node_at(graph, node->args[i])->grid;
  }
  if (grid >= 0) return grid;
  INVARIANT(graph->arena->error, node->grid >= 0 && node->grid < grid_count(graph));
  return node->variation > UNIFORM || op_is_reduction(node->op) ? node->grid : 0;
}

static enum variation variation_of(const struct graph *graph, const struct node *node) {
  static const enum variation least[OP_COUNT] = {
      [OP_PARAMETER] = FIXED,   [OP_CLOCK] = UNIFORM,  [OP_HALF] = UNIFORM,        [OP_INDEX] = POSITIONAL,
      [OP_WALL] = POSITIONAL,   [OP_PIN] = POSITIONAL, [OP_GEOMETRY] = POSITIONAL, [OP_FIELD] = VARYING,
      [OP_HOLD] = VARYING,      [OP_TERMS] = VARYING,  [OP_PLACE] = FIXED,         [OP_POINTS] = FIXED,
      [OP_SPREAD] = POSITIONAL, [OP_RECORD] = VARYING, [OP_AMOUNTS] = UNIFORM,     [OP_TABLE] = FIXED,
      [OP_RANK] = FIXED,        [OP_ROW] = FIXED,      [OP_UNKNOWN] = VARYING,     [OP_OPERAND] = VARYING,
      [OP_OPERANDS] = VARYING};
  if (op_is_reduction(node->op)) return UNIFORM;
  enum variation variation = least[node->op];
  for (int i = 0; i < 3; i++) variation = GREATER(variation, node_at(graph, node->args[i])->variation);
  return variation;
}

static int varies_of(const struct graph *graph, const struct node *node) {
  int own = 1 << node->axis, all = VARIES_IN_TIME | ((1 << graph->domain.dimensions) - 1), inherited = 0;
  if (op_is_reduction(node->op) || node->op == OP_CLOCK) return VARIES_IN_TIME;
  for (int i = 0; i < 3; i++) inherited |= node_at(graph, node->args[i])->varies;
  switch (node->op) {
  case OP_INDEX:
  case OP_WALL:
  case OP_PIN: return inherited | own;
  case OP_GEOMETRY:
  case OP_SPREAD: return inherited | (all & ~VARIES_IN_TIME);
  case OP_FIELD:
  case OP_RECORD: return all & ~packing_at(graph, node->packing)->lacks;
  case OP_HOLD:
  case OP_TERMS: return inherited | VARIES_IN_TIME;
  case OP_FOLD: return node->fold == FOLD_RUNNING ? inherited | own : inherited & ~own;
  case OP_MAP:
  case OP_CORRELATE: return inherited;
  default: return node->op < OP_CONVERT && node->variation > UNIFORM ? all : inherited;
  }
}

/* Nothing is shifted along an axis that its arrays lack, so it needs no ghosts there. */
static bool moves_nothing(const struct graph *graph, const struct node *map) {
  const struct node *moved = node_at(graph, map->args[0]);
  return moved->variation <= UNIFORM ||
         (graph->packings.count && moved->variation == VARYING && !(moved->varies >> map->axis & 1));
}

/* Gives arithmetic on known numbers its value. Literals fold; what depends on a parameter stays an expression. */
static struct node with_value(const struct graph *graph, struct node node) {
  if (node.op < OP_CONVERT) return node;
  node.value = 0;
  if (node.variation > FIXED) return node;
  const struct node *nodes = graph->nodes.at;
  node.value =
      node_apply(graph, &node, nodes[node.args[0]].value, nodes[node.args[1]].value, nodes[node.args[2]].value);
  if (node.variation == FIXED) return node;
  return (struct node){.op = OP_CONSTANT, .value = node.value, .single = node.single};
}

/* An array that a solve reads is a whole field, or else is made for it. */
static int as_operand(struct graph *graph, struct node link) {
  const struct node *node = node_at(graph, link.args[0]);
  if (node->op == OP_OPERAND || !operand_of(graph, &link)->is_array || (node->op == OP_FIELD && !node->packing))
    return link.args[0];
  return graph_intern(graph, (struct node){.op = OP_OPERAND, .args = {link.args[0]}, .single = node->single});
}

int graph_intern(struct graph *graph, struct node node) {
  if (node.op == OP_OPERANDS) node.args[0] = as_operand(graph, node);
  if (node.op == OP_MAP && moves_nothing(graph, &node)) return node.args[0];
  node.variation = variation_of(graph, &node);
  node.varies = varies_of(graph, &node);
  node.grid = inherited_grid(graph, &node);
  node = with_value(graph, node);
  union {
    double number;
    int64_t bits;
  } value = {node.value};
  int64_t key[] = {node.op, node.args[0], node.args[1], node.args[2], node.axis,  node.scale,   node.slot,
                   node.lo, node.hi,      node.single,  node.grid,    value.bits, node.packing, node.data};
  int id = table_get(&graph->known, key, sizeof key);
  if (id >= 0) {
    graph->nodes.at[id].is_state |= node.is_state;
    return id;
  }
  if (graph->nodes.count == MOST_NODES)
    fail(graph->arena->error, FAULT_INPUT, "the pipeline expands to more than %d operations", MOST_NODES);
  APPEND(graph->arena, graph->nodes, node);
  table_put(&graph->known, key, sizeof key, graph->nodes.count - 1);
  return graph->nodes.count - 1;
}

/* A lone point is both children. */
int64_t child_index(const struct grid *coarse, int axis, int64_t index, bool upper) {
  if (coarse->halved >> axis & 1) index = 2 * index + upper;
  return LESSER(coarse->covers.lo[axis] + index, coarse->covers.hi[axis]);
}

int64_t parent_index(const struct grid *coarse, int axis, int64_t index) {
  return floor_divide(index - coarse->covers.lo[axis], 1 + (coarse->halved >> axis & 1));
}

struct box grid_box(const struct grid *domain, int location) {
  struct box box = {{0}, {0}};
  for (int axis = 0; axis < domain->dimensions; axis++)
    box.hi[axis] = domain->cells[axis] - ((location >> axis & 1) && !domain->periodic[axis] ? 0 : 1);
  return box;
}
