/* With constant coefficients, a stencil changes only beside the walls. Its coefficients are then a few numbers, which
 * the host works out, and kernels read no array for them. */
#include "pipelines/lower/boundary.h"
#include "pipelines/solves/builder.h"

enum { DEEPEST_PIECE = 2, MOST_NUMBERS = 32 }; /* points from a wall that may differ from the middle; and in all */

static bool search(const struct graph *graph, struct table *known, int id) {
  const struct node *node = node_at(graph, id);
  if (node->variation <= UNIFORM || table_get(known, &id, sizeof id) >= 0) return true;
  table_put(known, &id, sizeof id, 0);
  if (node->op < OP_CONVERT && !op_moves(node->op) && node->op != OP_PIN && node->op != OP_HOLD) return false;
  return search(graph, known, node->args[0]) && search(graph, known, node->args[1]) &&
         search(graph, known, node->args[2]);
}

bool is_piecewise_uniform(const struct builder *builder, int id) {
  return search(builder->graph, &(struct table){.arena = builder->scratch}, id);
}

static int specialise(struct graph *graph, struct table *known, int id, const int64_t point[AXES]) {
  struct node node = *node_at(graph, id);
  if (node.variation <= UNIFORM) return id;
  int64_t key[] = {point[0], point[1], point[2], id}, index = point[node.axis];
  int value = table_get(known, key, sizeof key);
  if (value >= 0) return value;
  if (node.op == OP_MAP) {
    int64_t moved[AXES] = {point[0], point[1], point[2]};
    moved[node.axis] = node.scale * index + node.lo;
    value = specialise(graph, known, node.args[0], moved);
  } else if (node.op < OP_CONVERT) {
    int arm = node.op == OP_HOLD ? 0 : index < node.lo ? 1 : index > node.hi ? 2 : 0;
    value = specialise(graph, known, node.args[arm], point);
  } else {
    for (int a = 0; a < 3; a++) node.args[a] = specialise(graph, known, node.args[a], point);
    node.is_state = false;
    node.name = NULL;
    value = graph_intern(graph, node);
  }
  table_put(known, key, sizeof key, value);
  return value;
}

int value_at_point(const struct builder *builder, int id, const int64_t point[AXES]) {
  return specialise(builder->graph, &(struct table){.arena = builder->scratch}, id, point);
}

struct tabulator {
  const struct builder *builder;
  int unknown, node;
  struct table known;
  int64_t point[AXES];
  int_list numbers;
  bool sets_aside;
};

/* The choice along the axes up to `axis`. Those points that are like the middle one need none. */
static int tabulate(struct tabulator *tabulator, int axis) {
  const struct builder *builder = tabulator->builder;
  struct graph *graph = builder->graph;
  struct box box = unknown_box(builder, tabulator->unknown);
  if (axis < 0) {
    int value = specialise(graph, &tabulator->known, tabulator->node, tabulator->point);
    int_list_add(builder->scratch, &tabulator->numbers, value);
    if (tabulator->sets_aside) value = set_aside(builder, tabulator->unknown, 0, box, value, NULL);
    return build_convert(graph, value, graph_is_single(graph));
  }
  int64_t middle = tabulator->point[axis] = (box.lo[axis] + box.hi[axis]) / 2;
  int inside = tabulate(tabulator, axis - 1), choice = inside;
  for (int side = 0; side < 2 && !graph->domain.periodic[axis]; side++)
    for (int depth = DEEPEST_PIECE, last = inside; depth >= 0; depth--) {
      int64_t index = tabulator->point[axis] = side ? box.hi[axis] - depth : box.lo[axis] + depth;
      if (side ? index <= middle : index >= middle) continue;
      int value = tabulate(tabulator, axis - 1);
      if (value != last)
        choice =
            bounded(graph, OP_PIN, 0, axis, side ? -UNBOUNDED : index + 1, side ? index - 1 : UNBOUNDED, choice, value);
      last = value;
    }
  return choice;
}

static bool has_short_reach(const term_list *terms) {
  for (const struct term *term = terms->at; term < terms->at + terms->count; term++)
    for (int axis = 0; axis < AXES; axis++)
      if (term->offset[axis] > DEEPEST_PIECE || term->offset[axis] < -DEEPEST_PIECE) return false;
  return true;
}

int set_aside_pieces(const struct builder *builder, int unknown, int node, const char *name) {
  struct tabulator tabulator = {builder, unknown, node, .known.arena = builder->scratch};
  if (node && is_piecewise_uniform(builder, node) && has_short_reach(&builder->rows[unknown].terms)) {
    tabulate(&tabulator, AXES - 1);
    tabulator.sets_aside = tabulator.numbers.count <= MOST_NUMBERS;
  }
  return tabulator.sets_aside ? tabulate(&tabulator, AXES - 1)
                              : set_aside(builder, unknown, 0, unknown_box(builder, unknown), node, name);
}
