/* Reusing a step's last stage as the next one's first. No method is trusted to allow this: nodes are unique, so
 * it is legal exactly when the first rates, rewritten for the step's result and end, are nodes of the step. */
#include "pipelines/methods/methods.h"

#include <math.h>

/* A Dirichlet vertex has no rate. */
static struct box without_pins(const struct graph *graph, int state, struct box box) {
  for (const struct node *pin = node_at(graph, state); pin->op == OP_PIN; pin = node_at(graph, pin->args[0]))
    box = box_clip(box, pin->axis, pin->lo, pin->hi);
  return box;
}

/* Computes what one step hands to the next of each first rate, by the same nodes as in the finished step. */
static struct program *first_stage_program(struct lowering *lowering, const int *first_rates, const int *results) {
  struct graph *graph = lowering->graph;
  struct pipeline *pipeline = lowering->pipeline;
  struct program *program = program_new(lowering, "first stage");
  for (int slot = 0; slot < pipeline->fields.count; slot++) {
    int node = first_rates[slot];
    if (node_at(graph, node)->op == OP_SCALE) node = node_at(graph, node)->args[1];
    if (node_at(graph, node)->variation != VARYING || node_at(graph, node)->op < OP_CONVERT) continue;
    struct box box = without_pins(graph, results[slot], grid_box(&graph->domain, pipeline->fields.at[slot].location));
    if (box_is_empty(&box)) continue;
    APPEND(lowering->arena, program->results, (struct result){node, pipeline->slots + program->results.count, box});
  }
  return program_finish(lowering, program);
}

static struct table one_step_later(struct lowering *lowering) {
  struct graph *graph = lowering->graph;
  const struct program *step = lowering->pipeline->step;
  struct table later = {.arena = lowering->arena};
  int t = build_clock(graph, CLOCK_T), dt = build_clock(graph, CLOCK_DT);
  graph_replace(&later, t, build_clock(graph, CLOCK_T_NEXT));
  graph_replace(&later, dt, build_parameter(graph, NAN)); /* the next step's size is not known */
  for (int i = 0; i < step->results.count; i++)
    graph_replace(&later, build_field(graph, step->results.at[i].slot), step->results.at[i].node);
  return later;
}

static bool is_computed_on(const struct box *demand, int count, int id, const struct box *box) {
  if (id >= count || box_is_empty(&demand[id])) return false;
  struct box hull = box_hull(demand[id], *box);
  return box_volume(&hull) == box_volume(box);
}

static struct program *carrying_step(struct lowering *lowering, const struct program *first_stage) {
  struct graph *graph = lowering->graph;
  const struct program *step = lowering->pipeline->step;
  struct program *reusing = program_new(lowering, "step");
  struct table later = one_step_later(lowering), carried = {.arena = lowering->arena};
  int count = graph->nodes.count;
  const struct box *demand = program_demand(lowering->arena, step);
  for (int i = 0; i < first_stage->results.count; i++) {
    struct result rate = first_stage->results.at[i];
    int last = graph_rewrite(graph, rate.node, &later), field = build_field(graph, rate.slot);
    if (!is_computed_on(demand, count, rate.node, &rate.box) || !is_computed_on(demand, count, last, &rate.box))
      return NULL;
    name_node(graph, field, "a rate from the last step", false);
    graph_replace(&carried, rate.node, field);
    APPEND(lowering->arena, reusing->results, (struct result){last, rate.slot, rate.box});
  }
  for (int i = 0; i < step->results.count; i++) APPEND(lowering->arena, reusing->results, step->results.at[i]);
  for (int i = 0; i < reusing->results.count; i++)
    reusing->results.at[i].node = graph_rewrite(graph, reusing->results.at[i].node, &carried);
  APPEND(lowering->arena, reusing->scalars, graph_rewrite(graph, step->scalars.at[0], &carried));
  return reusing;
}

void lower_reuse(struct lowering *lowering, const int *first_rates, const int *results) {
  struct pipeline *pipeline = lowering->pipeline;
  struct program *first_stage = first_stage_program(lowering, first_rates, results);
  struct program *reusing = first_stage->results.count ? carrying_step(lowering, first_stage) : NULL;
  if (!reusing) {
    pipeline->programs.count--;
    return;
  }
  pipeline->slots += first_stage->results.count;
  pipeline->first_stage = first_stage;
  pipeline->reusing_step = reusing;
  APPEND(lowering->arena, pipeline->programs, reusing);
}
