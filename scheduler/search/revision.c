/* What the compiler's account of registers changes in a plan. */
#include "scheduler/model/model.h"
#include "scheduler/search/plan.h"

struct plan plan_copy(struct arena *arena, const struct plan *plan) {
  struct plan copy = *plan;
  copy.groups.at = arena_copy(arena, plan->groups.at, plan->groups.count * sizeof(struct group));
  copy.groups.capacity = copy.groups.count;
  return copy;
}

void plan_replace_group(struct plan *plan, int g, const struct group *group) {
  plan->seconds += (group->estimate.seconds - plan->groups.at[g].estimate.seconds) / plan_steps(plan);
  plan->groups.at[g] = *group;
}

struct plan plan_as_compiled(struct arena *arena, const struct plan *plan, const struct usage *usages) {
  struct plan compiled = plan_copy(arena, plan);
  for (int g = 0; g < plan->groups.count; g++) {
    struct group group = plan->groups.at[g];
    if (!usages[g].registers) continue;
    group.compiled = usages[g];
    group.estimate = wary_estimate(arena, &group);
    plan_replace_group(&compiled, g, &group);
  }
  return compiled;
}

/* A kernel needs all that it was given and all that it spilled. Other tiles of the group will need more in proportion.
 */
static struct group with_shortfall(const struct group *compiled) {
  const struct estimate *estimate = &compiled->estimate;
  struct group group = *compiled;
  double needed = estimate->register_budget + estimate->spilled_bytes / 4;
  group.shortfall = (1 + compiled->shortfall) * needed / estimate->needed_registers - 1;
  group.compiled = (struct usage){0};
  return group;
}

bool plan_revise(struct arena *arena, const struct request *request, const struct plan *compiled,
                 struct plan *revised) {
  struct request best_only = *request;
  bool changed = false;
  best_only.variants = 1;
  *revised = plan_copy(arena, compiled);
  for (int g = 0; g < compiled->groups.count; g++) {
    const struct group *old = &compiled->groups.at[g];
    if (old->compiled.spilled_bytes <= harmless_spill(old)) continue;
    struct group group = with_shortfall(old);
    group_list best = best_variants(arena, &best_only, &group, &(const char *){NULL});
    if (!best.count || best.at->estimate.seconds >= old->estimate.seconds || is_same_tiling(best.at, old)) continue;
    plan_replace_group(revised, g, best.at);
    changed = true;
  }
  return changed;
}
