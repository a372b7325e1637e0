/* Plans that differ from a given one in a detail that the model judges poorly. */
#include "scheduler/search/plan.h"

#include <string.h>

/* Makes one move in every group that has the knob, and that can still run after it. */
static void add_moved(struct arena *arena, const struct request *request, const struct plan *plan, const char *name,
                      int move, bool up, plan_list *plans) {
  struct plan nearby = *plan;
  bool changed = false;
  nearby.groups.at = arena_copy(arena, plan->groups.at, plan->groups.count * sizeof(struct group));
  for (int g = 0; g < plan->groups.count; g++) {
    struct group group = plan->groups.at[g];
    const struct knob *knob = knob_find(group.strategy->knobs, name);
    if (!knob || !knob->moves[move]) continue;
    knob->moves[move](&group.shape, knob_numbers(knob, &group.shape), up);
    if (!memcmp(&group.shape, &plan->groups.at[g].shape, sizeof group.shape) || judge_group(arena, request, &group))
      continue;
    nearby.seconds += (group.estimate.seconds - plan->groups.at[g].estimate.seconds) / plan_steps(plan);
    nearby.groups.at[g] = group;
    changed = true;
  }
  if (changed) APPEND(arena, *plans, nearby);
}

void plan_add_neighbours(struct arena *arena, const struct request *request, const struct plan *plan,
                         plan_list *plans) {
  knob_list knobs = known_knobs(arena);
  for (int k = 0; k < knobs.count; k++)
    for (int move = 0; move < MOST_MOVES; move++) {
      add_moved(arena, request, plan, knobs.at[k].name, move, true, plans);
      add_moved(arena, request, plan, knobs.at[k].name, move, false, plans);
    }
}
