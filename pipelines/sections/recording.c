/* Lets steps of a constant size record the receivers as they go, so that they need not stop for each frame. Every step
 * probes its results, and the clock says which row of the traces takes the samples. */
#include "pipelines/graph/points.h"
#include "pipelines/sections/sections.h"

enum {
  MOST_STEPS_APART = 16,    /* of frames with tasks, which every step then computes */
  WANTED_SAMPLES = 1 << 21, /* in all rows */
  WIDEST_ROW = 1 << 19,
  FEWEST_ROWS = 192,
  MOST_ROWS = 4096
};

static int stored_node(struct graph *graph, const struct output *output, int variable) {
  int slot = output->variables.at[variable].slot;
  for (int i = 0; output->tasks && i < output->tasks->results.count; i++) {
    int node = output->tasks->results.at[i].node;
    if (output->tasks->results.at[i].slot == slot)
      return node_at(graph, node)->op == OP_HOLD ? node_at(graph, node)->args[0] : node;
  }
  return build_field(graph, slot);
}

/* A frame's time may differ from a step's in the last bit, and a reduction would end the fusion. */
static bool is_of_state_alone(struct arena *scratch, const struct program *tasks) {
  const struct box *demand = program_demand(scratch, tasks);
  for (int id = 1; id < tasks->graph->nodes.count; id++) {
    const struct node *node = node_at(tasks->graph, id);
    if (!box_is_empty(&demand[id]) && (node->variation == UNIFORM || op_is_made_between(node->op))) return false;
  }
  return true;
}

static bool can_record(struct arena *scratch, const struct timing *timing, const struct output *output) {
  double steps_apart = output->every_steps ? (double)output->every_steps : output->every / timing->dt;
  return output->points && steps_apart > 0 && !output->clearing &&
         (!output->tasks || (steps_apart <= MOST_STEPS_APART && is_of_state_alone(scratch, output->tasks)));
}

static void find_room(struct lowering *lowering, struct arena *scratch, struct output *output) {
  struct pipeline *pipeline = lowering->pipeline;
  int64_t *samples = NEW(lowering->arena, int64_t, output->variables.count), end = pipeline->row_width;
  for (int i = 0; i < output->variables.count; i++, arena_clear(scratch)) {
    samples[i] = end;
    end += probe_footprint(scratch, lowering->graph, output->points, output->variables.at[i].location).count;
    if (end > WIDEST_ROW) return;
  }
  output->samples = samples;
  pipeline->row_width = end;
}

static void add_probes(struct lowering *lowering, const struct output *output, struct table *after_step) {
  struct graph *graph = lowering->graph;
  struct pipeline *pipeline = lowering->pipeline;
  int row = build_times(graph, (double)pipeline->row_width, build_clock(graph, CLOCK_ROW));
  for (int i = 0; i < output->variables.count; i++) {
    int value = graph_rewrite(graph, stored_node(graph, output, i), after_step),
        place = build_with_number(graph, OP_ADD, row, (double)output->samples[i]);
    struct node probe = {
        .op = OP_PROBE, .args = {value, place, output->points}, .location = output->variables.at[i].location};
    APPEND(lowering->arena, pipeline->step->probes, graph_intern(graph, probe));
  }
}

void lower_recording(struct lowering *lowering) {
  struct pipeline *pipeline = lowering->pipeline;
  if (!has_constant_step(&pipeline->timing) || !pipeline->step->results.count) return;
  struct arena *scratch = arena_child(lowering->arena);
  for (int i = 0; i < pipeline->outputs.count; i++)
    if (can_record(scratch, &pipeline->timing, &pipeline->outputs.at[i]))
      find_room(lowering, scratch, &pipeline->outputs.at[i]);
  struct table after_step = {.arena = scratch};
  for (int i = 0; i < pipeline->step->results.count; i++)
    graph_replace(&after_step, build_field(lowering->graph, pipeline->step->results.at[i].slot),
                  pipeline->step->results.at[i].node);
  for (int i = 0; i < pipeline->outputs.count; i++)
    if (pipeline->outputs.at[i].samples) add_probes(lowering, &pipeline->outputs.at[i], &after_step);
  arena_clear(scratch);
  if (pipeline->row_width)
    pipeline->rows = (int)LESSER(GREATER(WANTED_SAMPLES / pipeline->row_width, FEWEST_ROWS), MOST_ROWS);
}
