/* Rebuilds a plan from the choices that a file gives, and judges them. */
#include "scheduler/search/plan.h"

#include <string.h>

const char *const sharing_names[SHARINGS] = {"states", "stencils", "costly", "late", "coefficients"};

static bool is_ignored(struct arena *arena, const struct strategy *strategy, const char *name) {
  return strategy->ignores && strstr(format(arena, " %s ", strategy->ignores), format(arena, " %s ", name));
}

/* A knob that the strategy lacks may be given as 0. */
static const char *set_knob(struct arena *arena, struct group *group, const struct knob_choice *choice) {
  const struct knob *knob = knob_find(group->strategy->knobs, choice->name);
  if (knob) memcpy(knob_numbers(knob, &group->shape), choice->numbers, knob->count * sizeof(int));
  if (knob || !choice->numbers[0] || is_ignored(arena, group->strategy, choice->name)) return NULL;
  return format(arena, "the strategy '%s' has no `%s`", group->strategy->name, choice->name);
}

static const char *group_from_choice(struct arena *arena, const struct request *request,
                                     const struct group_choice *choice, int first, struct plan *plan) {
  const struct stages *stages = plan->stages;
  if (choice->stages < 1 || choice->stages > stages->passes.count - first)
    return "it has more stages than the pipeline";
  const char *obstacle = group_obstacle(stages, first, choice->stages);
  if (obstacle) return obstacle;
  struct group group = group_new(arena, request->machine, request->placements, stages, first, choice->stages);

  for (const struct strategy *const *strategy = strategies; *strategy; strategy++)
    if ((*strategy)->applies(request->machine, group.placement) && !strcmp((*strategy)->name, choice->strategy))
      group.strategy = *strategy;
  if (!group.strategy)
    return format(arena, "%s has no strategy '%s' for this pipeline", request->machine->name, choice->strategy);
  for (int k = 0; k < choice->knobs.count; k++)
    if ((obstacle = set_knob(arena, &group, &choice->knobs.at[k]))) return obstacle;
  obstacle = judge_group(arena, request, &group);
  APPEND(arena, plan->groups, group);
  plan->seconds += group.estimate.seconds / plan_steps(plan);
  return obstacle;
}

const char *plan_from_choices(struct arena *arena, const struct request *request, const struct plan_choices *choices,
                              struct plan *plan) {
  if (choices->steps < 1 || choices->steps > MOST_FUSED_STEPS || choices->splits < 1 || choices->splits > MOST_SPLITS)
    return "steps are from 1 to 64, and parts from 1 to 16";
  if (choices->steps > 1 && request->single_step_because) return request->single_step_because;
  if (choices->reuses && !request->reusing) return "this method's last stage is not the next step's first";
  const struct program *program =
      choices->reuses ? request->reusing : program_repeat(arena, request->program, choices->steps);
  *plan = (struct plan){.stages = stages_build(arena, program, choices->sharing, choices->splits),
                        .reuses = choices->reuses};
  if (!plan->stages) return "a stage has too many operations; share more";
  int first = 0;
  for (int g = 0; g < choices->groups.count; first += choices->groups.at[g++].stages) {
    const char *why = group_from_choice(arena, request, &choices->groups.at[g], first, plan);
    if (why) return format(arena, "group %d: %s", g + 1, why);
  }
  return first < plan->stages->passes.count
             ? format(arena, "its groups cover %d of the %d stages", first, plan->stages->passes.count)
             : NULL;
}
