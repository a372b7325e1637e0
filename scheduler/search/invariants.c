/* What holds for every plan, whether the search, the tuner or a person made it. */
#include "scheduler/search/plan.h"
#include "support/invariant.h"

#include <string.h>

static void check_shape(struct arena *arena, const struct group *group) {
  INVARIANT(arena->error, group->strategy->applies(group->machine, group->placement) && !group->estimate.refusal);
  INVARIANT(arena->error, !knobs_refusal(arena, group->strategy->knobs, &group->shape));
  struct shape without_knobs = group->shape;
  for (const struct knob *knob = group->strategy->knobs; knob->name; knob++)
    memset(knob_numbers(knob, &without_knobs), 0, knob->count * sizeof(int));
  INVARIANT(arena->error, !memcmp(&without_knobs, &(struct shape){0}, sizeof without_knobs));
}

/* `stored` tells the nodes that lie in arrays before the group, and is brought up to date. */
static void check_values(struct error *error, const struct group *group, bool *stored) {
  for (const struct group_tap *tap = group->taps.at; tap < group->taps.at + group->taps.count; tap++)
    INVARIANT(error, tap->value >= 0 && group->values.at[tap->value].pass < tap->pass);
  for (int v = 0; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    INVARIANT(error, v >= group->inputs || (stored[value->node] && value->array == v));
    INVARIANT(error, grid_of(group->graph, value->node) == group->grid);
    stored[value->node] |= value->array >= 0 || value->is_packed_output;
  }
}

void plan_check(struct arena *arena, const struct plan *plan) {
  const struct stages *stages = plan->stages;
  const struct program *program = stages->program;
  bool *stored = NEW(arena, bool, stages->nodes);
  for (int id = 0; id < stages->nodes; id++) stored[id] = op_is_given(node_at(program->graph, id)->op);
  int next = 0;
  for (const struct group *group = plan->groups.at; group < plan->groups.at + plan->groups.count; group++) {
    INVARIANT(arena->error, group->stages == stages && group->first == next && group->count > 0);
    INVARIANT(arena->error, !group_obstacle(stages, group->first, group->count));
    INVARIANT(arena->error, group->placement->grid == group->grid);
    check_shape(arena, group);
    check_values(arena->error, group, stored);
    next += group->count;
  }
  INVARIANT(arena->error, next == stages->passes.count);
  for (int r = 0; r < program->results.count; r++) INVARIANT(arena->error, stored[program->results.at[r].node]);
}

void launch_check(struct error *error, const struct group *group, const struct launch_needs *needs) {
  const struct machine *machine = group->machine;
  INVARIANT(error, needs->phases > 0 && needs->repeats > 0 && needs->repeats <= MOST_REPEATS);
  INVARIANT(error, needs->repeats == 1 || group_can_repeat(group));
  INVARIANT(error, needs->tally_words <= needs->zeroed_words && needs->zeroed_words <= needs->workspace_words);
  if (!machine->gpu) return;
  INVARIANT(error,
            needs->threads > 0 && needs->threads <= machine->group_threads && needs->threads % machine->warp == 0);
  INVARIANT(error, needs->local_bytes <= machine->group_bytes);
  INVARIANT(error,
            needs->cooperation == COOPERATION_NONE ||
                (needs->cooperation == COOPERATION_CLUSTERS ? needs->cover.groups_per_tile <= machine->largest_cluster
                                                            : machine->cooperative));
  INVARIANT(error, needs->together <= machine->units * needs->occupancy);
}
