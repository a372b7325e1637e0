/* Random numbers. Each is a function of a key, which names its stream and its step, and of its point. */
#include "pipelines/lower/extent.h"
#include "pipelines/lower/families.h"
#include "pipelines/operators/mesh_operators.h"

#include <math.h>

static int point_number(struct lowering *lowering, int lacks) {
  struct graph *graph = lowering->graph;
  int counter = build_constant(graph, 0);
  for (int axis = graph->domain.dimensions - 1; axis >= 0; axis--) {
    if (lacks >> axis & 1) continue;
    int row = build_times(graph, (double)graph->domain.cells[axis] + 1, counter);
    bool by_table = graph->domain.mesh && axis == 0;
    int index = by_table ? build_convert(graph, mesh_table(lowering, CELL_NUMBER, 0), false) : build_index(graph, axis);
    counter = build_add(graph, row, index);
  }
  return counter;
}

static int draw_uniform(struct lowering *lowering, struct stream stream) {
  struct graph *graph = lowering->graph;
  int64_t numbers[] = {lowering->seed, (*stream.draws)++};
  int key = build_constant(
      graph, (double)(hash_string(hash_bytes(0, numbers, sizeof numbers), setting_path(stream.owner)) >> 11));
  if (stream.is_of_steps)
    key = build_times(graph, 0x1p53, build_op(graph, OP_RANDOM, key, build_clock(graph, CLOCK_STEP), 0));
  return build_op(graph, OP_RANDOM, key, point_number(lowering, stream.lacks), 0);
}

/* Box and Muller's transform. */
int draw_normal(struct lowering *lowering, struct stream stream) {
  struct graph *graph = lowering->graph;
  int first = draw_uniform(lowering, stream);
  int logarithm = build_op(graph, OP_LOG, build_subtract(graph, build_constant(graph, 1), first), 0, 0);
  int radius = build_op(graph, OP_SQRT, build_times(graph, -2, logarithm), 0, 0);
  int angle = build_times(graph, 2 * M_PI, draw_uniform(lowering, stream));
  return build_multiply(graph, radius, build_op(graph, OP_COS, angle, 0, 0));
}

/* The stream belongs to the innermost field or task, so that a function gives new numbers at each call. */
struct value lower_random(const struct call *call) {
  struct lowering *lowering = call->lowering;
  const struct state *state = call->scope->state;
  if (!state || !(state->initial || state->after) || call->scope->wall)
    expression_fail(call->at, "random numbers may stand only in `initial` and `next`, and in tasks that nothing else "
                              "uses; for a random rate, give the field `noise`");
  struct visit *visit = &lowering->visits.at[lowering->visits.count - 1];
  while (visit->setting->parent == setting_find(lowering->root, "functions")) visit--;
  struct stream stream = {visit->setting, &visit->random_calls, visit->lacks, !state->initial};
  return node_value(call->variant ? draw_normal(lowering, stream) : draw_uniform(lowering, stream));
}
