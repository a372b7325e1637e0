/* The reference: each node of the graph becomes a whole array, in order. It knows nothing of passes, tiles or
 * kernels, and every other way of running a program is compared with it. */
#include "codelets/reference/interpreter.h"

#include "pipelines/graph/folds.h"
#include "pipelines/graph/packing.h"
#include "pipelines/graph/points.h"
#include "pipelines/graph/system.h"
#include "support/tally_result.h"

#include <stdlib.h>

struct array {
  struct layout layout;
  double *numbers;
  int readers; /* that have yet to run */
};

struct interpreter {
  const struct graph *graph;
  const struct surroundings *surroundings;
  double *values;
  const struct box *demand;
  const int_list *probe_readers; /* by node */
  struct array *arrays;
  int count;
  struct packed_layout *packed; /* by packing */
};

/* In a node's array, or -1 if that does not hold the point. */
static int64_t place_of(const struct interpreter *interpreter, const struct node *node, const int64_t point[AXES]) {
  if (!node->packing) return layout_offset(&interpreter->surroundings->layouts[node->grid], point);
  return packed_offset(packing_at(interpreter->graph, node->packing), &interpreter->packed[node->packing], point);
}

static double value_at(const struct interpreter *interpreter, int id, const int64_t point[AXES]) {
  const struct array *array = &interpreter->arrays[id];
  return array->numbers ? array->numbers[layout_offset(&array->layout, point)] : interpreter->values[id];
}

static double value_along(const struct interpreter *interpreter, const struct node *node, const int64_t point[AXES],
                          int64_t index) {
  const struct grid *grid = grid_at(interpreter->graph, node->grid);
  int64_t moved[AXES] = {point[0], point[1], point[2]};
  moved[node->axis] =
      grid->periodic[node->axis] ? wrap_index(index, box_size(&interpreter->demand[node->args[0]], node->axis)) : index;
  return value_at(interpreter, node->args[0], moved);
}

static double correlate(const struct interpreter *interpreter, const struct node *node, const int64_t point[AXES]) {
  struct weights weights = interpreter->graph->tables.at[node->table];
  double sum = 0;
  for (int m = 0; m < weights.count; m++)
    sum = op_apply(OP_FMA, node->single, weights.at[m],
                   value_along(interpreter, node, point, point[node->axis] + m - weights.count / 2), sum);
  return sum;
}

static double transfer(const struct interpreter *interpreter, const struct node *node, const int64_t point[AXES]) {
  int64_t other[AXES];
  for (int axis = 0; axis < AXES; axis++)
    other[axis] = node->op == OP_PROLONG ? parent_index(grid_of(interpreter->graph, node->args[0]), axis, point[axis])
                                         : child_index(grid_at(interpreter->graph, node->grid), axis, point[axis],
                                                       node->child >> axis & 1);
  return value_at(interpreter, node->args[0], other);
}

static double evaluate(const struct interpreter *interpreter, const struct node *node, const int64_t point[AXES]) {
  int64_t index = point[node->axis];
  const int *args = node->args;
  switch (node->op) {
  case OP_INDEX: return (double)index;
  case OP_GEOMETRY:
    return op_apply(OP_CONVERT, node->single,
                    mesh_column_at(grid_at(interpreter->graph, node->grid)->mesh, node->column, (int)index), 0, 0);
  case OP_MAP: return value_along(interpreter, node, point, node->scale * index + node->lo);
  case OP_WALL:
  case OP_PIN: return value_at(interpreter, args[index < node->lo ? 1 : index > node->hi ? 2 : 0], point);
  case OP_HOLD:
  case OP_OPERAND:
  case OP_TERMS: return value_at(interpreter, args[0], point);
  case OP_RESTRICT:
  case OP_PROLONG: return transfer(interpreter, node, point);
  case OP_GATHER:
    return value_along(interpreter, node, point,
                       mesh_beyond(grid_at(interpreter->graph, node->grid)->mesh, (int)index, node->edge));
  default: return correlate(interpreter, node, point); /* fill() does the rest itself */
  }
}

static double reduce(const struct interpreter *interpreter, const struct node *node) {
  struct box box = grid_box(grid_at(interpreter->graph, node->grid), node->location);
  st_word tally[ST_TALLY_WORDS] = {0};
  FOR_POINTS(point, box) {
    double term = value_at(interpreter, node->args[0], point);
    if (node->op == OP_SUM) {
      st_sum sum = st_sum_empty();
      st_sum_add(&sum, term);
      st_sum_merge(tally, &sum);
    } else {
      tally[ST_PEAK] = st_larger(tally[ST_PEAK], st_key(term));
    }
  }
  return node->op == OP_SUM ? tally_sum(tally) : tally_largest(tally);
}

/* Arithmetic at one point goes along whole rows, since finding an element costs more than most operations. */
static void apply_to_rows(const struct interpreter *interpreter, const struct node *node, struct box box,
                          double *next) {
  struct box starts = box;
  starts.hi[0] = box.lo[0];
  FOR_POINTS(point, starts) {
    const double *rows[3];
    int64_t steps[3];
    for (int a = 0; a < 3; a++) {
      const struct array *array = &interpreter->arrays[node->args[a]];
      steps[a] = array->numbers != NULL;
      rows[a] = steps[a] ? array->numbers + layout_offset(&array->layout, point) : &interpreter->values[node->args[a]];
    }
    for (int64_t i = 0; i < box_size(&box, 0); i++)
      *next++ =
          node_apply(interpreter->graph, node, rows[0][i * steps[0]], rows[1][i * steps[1]], rows[2][i * steps[2]]);
  }
}

static void fold_lines(const struct interpreter *interpreter, const struct node *node, const struct array *array) {
  const struct box *box = &array->layout.box;
  int axis = node->axis;
  struct box starts = box_without(*box, 1 << axis), whole = grid_box(&interpreter->graph->domain, node->location);
  FOR_POINTS(start, starts) {
    int64_t point[AXES] = {start[0], start[1], start[2]};
    double carry = 0;
    for (; point[axis] <= whole.hi[axis]; point[axis]++) {
      double value = fold_term(node, point[axis], &carry, value_at(interpreter, node->args[0], point));
      if (point[axis] >= box->lo[axis] && point[axis] <= box->hi[axis])
        array->numbers[layout_offset(&array->layout, point)] = op_apply(OP_CONVERT, node->single, value, 0, 0);
    }
    for (point[axis] = box->lo[axis]; point[axis] <= box->hi[axis] && node->fold != FOLD_RUNNING; point[axis]++)
      array->numbers[layout_offset(&array->layout, point)] = op_apply(OP_CONVERT, node->single, carry, 0, 0);
  }
}

static void load(const struct interpreter *interpreter, const struct node *node, struct box box, double *next) {
  const struct surroundings *around = interpreter->surroundings;
  const void *field = node->op == OP_FIELD
                          ? around->state[node->slot]
                          : around->record(around->context, node->slot, (int)interpreter->values[node->args[0]]);
  FOR_POINTS(point, box) {
    int64_t offset = place_of(interpreter, node, point);
    *next++ = offset < 0 ? 0 : node->single ? ((const float *)field)[offset] : ((const double *)field)[offset];
  }
}

static bool has_point(const struct box *box, const int64_t at[AXES]) {
  return box_holds(*box, (struct box){{at[0], at[1], at[2]}, {at[0], at[1], at[2]}});
}

static void spread(struct arena *scratch, const struct interpreter *interpreter, const struct node *node,
                   const struct array *array) {
  const struct graph *graph = interpreter->graph;
  const struct surroundings *around = interpreter->surroundings;
  const struct node *amounts = node_at(graph, node->args[2]);
  struct footprint footprint = source_footprint(scratch, graph, node->args[0], spread_location(graph, node));
  double *sums = NEW(scratch, double, footprint.count);
  spread_amounts(&footprint,
                 node->args[2]
                     ? around->amounts(around->context, amounts->slot, (int)interpreter->values[amounts->args[0]])
                     : NULL,
                 sums);
  for (int entry = 0; entry < footprint.count; entry++)
    if (has_point(&array->layout.box, footprint.cells[entry]))
      array->numbers[layout_offset(&array->layout, footprint.cells[entry])] =
          op_apply(OP_CONVERT, node->single, sums[entry], 0, 0);
}

static void probe(struct arena *scratch, const struct interpreter *interpreter, int id) {
  const struct graph *graph = interpreter->graph;
  int_list readers = interpreter->probe_readers[id];
  struct footprint footprint = readers_footprint(scratch, graph, id, readers);
  double *samples = NEW(scratch, double, footprint.count);
  for (int entry = 0; entry < footprint.count; entry++)
    samples[entry] = value_at(interpreter, node_at(graph, id)->args[0], footprint.cells[entry]);
  interpolate_readers(&footprint, readers, samples, interpreter->values);
}

static void allocate(struct arena *arena, struct array *array, struct box box) {
  array->layout = layout_dense(box);
  array->numbers = calloc(GREATER(array->layout.elements, 1), sizeof(double));
  if (!array->numbers)
    fail(arena->error, FAULT_MACHINE,
         "out of memory: the reference interpreter needs a whole array for each operation");
}

/* It makes all the solutions of one list of operands. */
static void solve(struct arena *scratch, struct interpreter *interpreter, int first) {
  const struct graph *graph = interpreter->graph;
  const struct node *node = node_at(graph, first);
  const struct linear_system *system = system_of(graph, node);
  struct host_array *operands = NEW(scratch, struct host_array, system->operands.count),
                    *solutions = NEW(scratch, struct host_array, system->count);
  for (const struct node *link = node_at(graph, node->args[0]); link->op; link = node_at(graph, link->args[1])) {
    const struct array *array = &interpreter->arrays[link->args[0]];
    operands[link->slot] =
        (struct host_array){array->layout.box, array->numbers, .value = interpreter->values[link->args[0]]};
  }
  for (int id = first; id < interpreter->count; id++) {
    const struct node *other = node_at(graph, id);
    if (other->op != OP_SOLUTION || other->args[0] != node->args[0] || box_is_empty(&interpreter->demand[id])) continue;
    allocate(scratch, &interpreter->arrays[id], interpreter->demand[id]);
    solutions[other->slot] = (struct host_array){interpreter->demand[id], .numbers = interpreter->arrays[id].numbers};
  }
  solutions->scratch = scratch;
  interpreter->surroundings->solve(interpreter->surroundings->solver, node->system, operands, solutions);
}

static void fill(struct arena *arena, struct interpreter *interpreter, int id, struct box box) {
  struct array *array = &interpreter->arrays[id];
  allocate(arena, array, box);
  double *next = array->numbers;
  const struct node *node = node_at(interpreter->graph, id);
  const struct host_function *host = &interpreter->graph->host;
  if (node->op == OP_CALL)
    host->rates(host->context, interpreter->values[node->args[1]], interpreter->arrays[node->args[0]].numbers, next, 0,
                box.hi[0] + 1);
  else if (node->op == OP_FIELD || node->op == OP_RECORD) load(interpreter, node, box, next);
  else if (node->op == OP_SPREAD) spread(arena, interpreter, node, array);
  else if (node->op == OP_FOLD) fold_lines(interpreter, node, array);
  else if (node->op >= OP_CONVERT) apply_to_rows(interpreter, node, box, next);
  else
    FOR_POINTS(point, box) *next++ = evaluate(interpreter, node, point);
}

static void store(const struct interpreter *interpreter, const struct result *result, void *target) {
  FOR_POINTS(point, result->box) {
    double value = value_at(interpreter, result->node, point);
    int64_t offset = place_of(interpreter, node_at(interpreter->graph, result->node), point);
    if (offset < 0) continue;
    if (graph_is_single(interpreter->graph)) ((float *)target)[offset] = (float)value;
    else ((double *)target)[offset] = value;
  }
}

static void release(struct array *array) {
  free(array->numbers);
  array->numbers = NULL;
}

static void release_all(void *context) {
  struct interpreter *interpreter = context;
  for (int id = 0; id < interpreter->count; id++) release(&interpreter->arrays[id]);
}

/* Leaves the results' arrays, until the arena is cleared. */
static struct interpreter *run(struct arena *arena, const struct program *program,
                               const struct surroundings *surroundings, double *values) {
  const struct graph *graph = program->graph;
  const struct box *demand = program_demand(arena, program);
  struct interpreter *interpreter = NEW(arena, struct interpreter, 1);
  struct array *arrays = NEW(arena, struct array, graph->nodes.count);
  struct arena *scratch = arena_child(arena);
  *interpreter = (struct interpreter){graph,
                                      surroundings,
                                      values,
                                      demand,
                                      probe_readers(arena, graph, demand),
                                      arrays,
                                      graph->nodes.count,
                                      NEW(arena, struct packed_layout, packing_count(graph))};
  for (int i = 1; i < packing_count(graph) && surroundings->layouts; i++)
    interpreter->packed[i] = lay_out_slabs(packing_at(graph, i), surroundings->layouts);
  arena_defer(arena, release_all, interpreter);
  for (int id = 1; id < interpreter->count; id++)
    for (int a = 0; a < 3 && !box_is_empty(&demand[id]); a++) arrays[node_at(graph, id)->args[a]].readers++;
  for (int i = 0; i < program->results.count; i++) arrays[program->results.at[i].node].readers++;
  for (int id = 1; id < interpreter->count; id++) {
    const struct node *node = node_at(graph, id);
    if (box_is_empty(&demand[id]) || node->op == OP_OPERANDS || arrays[id].numbers) continue;
    if (node->op == OP_PROBE && is_awaited(node)) probe(scratch, interpreter, id);
    else if (is_awaited(node)) values[id] = reduce(interpreter, node);
    else if (node->variation <= UNIFORM) evaluate_uniform(graph, id, surroundings->clock, values);
    else if (node->op == OP_SOLUTION) solve(scratch, interpreter, id);
    else fill(scratch, interpreter, id, demand[id]);
    arena_clear(scratch);
    for (int a = 0; a < 3; a++)
      if (!--arrays[node->args[a]].readers) release(&arrays[node->args[a]]);
  }
  return interpreter;
}

void interpret(struct arena *arena, const struct program *program, const struct surroundings *surroundings,
               void *const *results, double *values) {
  const struct interpreter *interpreter = run(arena, program, surroundings, values);
  for (int i = 0; i < program->results.count; i++) store(interpreter, &program->results.at[i], results[i]);
}

double **interpret_formulas(struct arena *arena, const struct program *program) {
  const struct interpreter *interpreter =
      run(arena, program, NEW(arena, struct surroundings, 1), NEW(arena, double, program->graph->nodes.count));
  double **numbers = NEW(arena, double *, program->results.count);
  for (int i = 0; i < program->results.count; i++) {
    const struct result *result = &program->results.at[i];
    double *next = numbers[i] = NEW(arena, double, box_volume(&result->box));
    FOR_POINTS(point, result->box) *next++ = value_at(interpreter, result->node, point);
  }
  return numbers;
}
