/* What error control computes: the error norm, and a first step size. */
#include "pipelines/lower/boundary.h"
#include "pipelines/methods/methods.h"

static int magnitude(struct graph *graph, int a) { return build_op(graph, OP_ABS, a, 0, 0); }

int error_norm(struct lowering *lowering, const int *errors, const int *old, const int *new,
               struct tolerance tolerance) {
  struct graph *graph = lowering->graph;
  const variable_list *fields = &lowering->pipeline->fields;
  int squares[1 << AXES] = {0}, total = 0; /* fields of one location share a reduction */
  double count = 0;
  for (int slot = 0; slot < fields->count; slot++) {
    if (!errors[slot]) continue;
    int before = magnitude(graph, old[slot]);
    int size = build_op(graph, OP_MAX, before, magnitude(graph, new[slot]), 0);
    int ratio = build_divide(graph, errors[slot], build_fma(graph, tolerance.relative, size, tolerance.absolute));
    ratio = zero_at_pins(graph, new[slot], ratio);
    int *sum = &squares[fields->at[slot].location];
    *sum = *sum ? build_fma(graph, ratio, ratio, *sum) : build_multiply(graph, ratio, ratio);
    struct box box = grid_box(&graph->domain, fields->at[slot].location);
    count += (double)box_volume(&box);
  }
  for (int location = 0; location < COUNT_OF(squares); location++)
    if (squares[location])
      total = build_accumulate(graph, total, 1, build_reduction(graph, OP_SUM, squares[location], location));
  return build_op(graph, OP_SQRT, build_divide(graph, total, build_constant(graph, count)), 0, 0);
}

/* Hairer, Norsett and Wanner's rule: a trial Euler step shows how fast the rates change. */
struct program *first_step_program(struct lowering *lowering, struct tolerance tolerance) {
  struct graph *graph = lowering->graph;
  const struct timing *timing = &lowering->pipeline->timing;
  int slots = lowering->pipeline->fields.count;
  struct state *stored = stored_state(lowering);
  const int *start = state_nodes(lowering, stored), *rates = state_rates(lowering, stored);
  int *nodes = NEW(lowering->arena, int, slots);
  for (int slot = 0; slot < slots; slot++) nodes[slot] = rates[slot] ? start[slot] : 0;
  int size = error_norm(lowering, nodes, start, start, tolerance),
      speed = error_norm(lowering, rates, start, start, tolerance);

  int negligible = build_with_number(graph, OP_LESS, build_op(graph, OP_MIN, size, speed, 0), 1e-5);
  int trial = build_times(graph, 0.01, build_divide(graph, size, speed));
  trial = build_op(graph, OP_SELECT, negligible, build_constant(graph, 1e-6), trial);
  trial = build_with_number(graph, OP_MIN, trial, timing->end - timing->start);
  for (int slot = 0; slot < slots; slot++)
    nodes[slot] = rates[slot] ? build_fma(graph, trial, rates[slot], start[slot]) : start[slot];
  int *changes =
      state_rates(lowering, stage_state(lowering, nodes, build_add(graph, stored->time, trial), " after a trial step"));
  for (int slot = 0; slot < slots; slot++)
    changes[slot] = rates[slot] ? build_subtract(graph, changes[slot], rates[slot]) : 0;

  int bend = build_divide(graph, error_norm(lowering, changes, start, start, tolerance), trial);
  int accurate = build_with_number(graph, OP_POW, build_times(graph, 100, build_op(graph, OP_MAX, speed, bend, 0)),
                                   -1.0 / (timing->error_order + 1));
  return scalar_program(lowering, "first step size",
                        build_op(graph, OP_MIN, build_times(graph, 100, trial), accurate, 0));
}
