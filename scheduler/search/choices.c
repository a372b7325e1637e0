/* Rebuilds a plan from the choices that a file gives, and judges them. */
#include "scheduler/search/plan.h"

#include <string.h>

const char *const sharing_names[SHARINGS] = {"states", "stencils", "costly"};

const struct shape_member shape_members[] = {{"threads", offsetof(struct shape, threads), AXES},
                                             {"cells", offsetof(struct shape, cells), AXES},
                                             {"length", offsetof(struct shape, length), 1},
                                             {"prefetch", offsetof(struct shape, prefetch), 1},
                                             {"inbox", offsetof(struct shape, staged), 1},
                                             {"unroll", offsetof(struct shape, unroll), 1},
                                             {"occupancy", offsetof(struct shape, occupancy), 1},
                                             {"resident", offsetof(struct shape, resident), 1},
                                             {"team", offsetof(struct shape, team), 1},
                                             {"cluster", offsetof(struct shape, cluster), 1},
                                             {"stride", offsetof(struct shape, stride), 1},
                                             {"height", offsetof(struct shape, height), 1},
                                             {"direct", offsetof(struct shape, direct), 1},
                                             {"band", offsetof(struct shape, band), 1},
                                             {"chase", offsetof(struct shape, chase), 1},
                                             {"compress", offsetof(struct shape, compress), 1},
                                             {NULL, 0, 0}};

static const char *group_from_choice(struct arena *arena, const struct request *request,
                                     const struct group_choice *choice, int first, struct plan *plan) {
  const struct stages *stages = plan->stages;
  if (choice->stages < 1 || choice->stages > stages->passes.count - first)
    return "it has more stages than the pipeline";
  const char *obstacle = group_obstacle(stages, first, choice->stages);
  if (obstacle) return obstacle;
  struct group group = group_new(arena, request->machine, stages, first, choice->stages);
  group.shape = choice->shape;
  for (const struct strategy *const *strategy = strategies; *strategy; strategy++)
    if (strategy_applies(*strategy, request->machine, group.graph) && !strcmp((*strategy)->name, choice->strategy))
      group.strategy = *strategy;
  if (!group.strategy)
    return format(arena, "%s has no strategy '%s' for this pipeline", request->machine->name, choice->strategy);
  if (!request->machine->gpu && group.shape.resident) return "only a GPU kernel is resident";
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
