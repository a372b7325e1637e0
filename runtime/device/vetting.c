/* Lets the compiler correct the model's choice before a run starts. The outcome depends on the compiled kernels alone,
 * and so not on the host's cores, or on what the cache holds. */
#include "runtime/device/executor.h"

#include <string.h>

enum { MOST_ROUNDS = 3, RIVALS_IN_A_ROUND = 3 };
static const double WORTH_COMPILING = 1.03; /* the gain that a rival must promise */

struct vetting {
  struct executor *executor;
  struct arena *arena;
  struct request request;
  plan_list waiting;
  LIST(const struct plan *) compiled;
  struct module *best;
};

struct plan compiled_plan(struct executor *executor, struct arena *arena, const struct module *module) {
  int count = module->plan->groups.count;
  struct usage *usages = NEW(arena, struct usage, count);
  for (int g = 0; g < count; g++)
    usages[g] = (struct usage){module->kernels[g].registers, module->kernels[g].spilled_bytes};
  ranks_share(&executor->context->ranks, usages, count * sizeof *usages);
  struct plan plan = plan_as_compiled(arena, module->plan, usages);
  if (ranks_largest(&executor->context->ranks, module->failure != NULL) > 0) plan.seconds = INFINITY;
  return plan;
}

static bool is_same_plan(const struct plan *a, const struct plan *b) {
  bool same = a->stages == b->stages && a->groups.count == b->groups.count;
  for (int g = 0; same && g < a->groups.count; g++)
    same = a->groups.at[g].count == b->groups.at[g].count && is_same_tiling(&a->groups.at[g], &b->groups.at[g]);
  return same;
}

static void hear_compiler(struct vetting *vetting, struct module *module) {
  struct plan plan = compiled_plan(vetting->executor, vetting->arena, module), revised;
  module->plan = arena_copy(vetting->arena, &plan, sizeof plan);
  APPEND(vetting->arena, vetting->compiled, module->plan);
  if (!vetting->best || plan.seconds < vetting->best->plan->seconds) vetting->best = module;
  if (isfinite(plan.seconds) && plan_revise(vetting->arena, &vetting->request, &plan, &revised))
    APPEND(vetting->arena, vetting->waiting, revised);
}

/* The most promising plan that is not compiled yet, or NULL if none is worth it. */
static const struct plan *next_rival(struct vetting *vetting) {
  const struct plan *rival = NULL;
  double seconds = vetting->best->plan->seconds / WORTH_COMPILING;
  for (const struct plan *plan = vetting->waiting.at; plan < vetting->waiting.at + vetting->waiting.count; plan++) {
    bool is_new = true;
    for (int i = 0; i < vetting->compiled.count; i++) is_new &= !is_same_plan(plan, vetting->compiled.at[i]);
    if (is_new && plan->seconds < seconds) seconds = (rival = plan)->seconds;
  }
  return rival;
}

static bool hold_round(struct vetting *vetting) {
  struct module *rivals[RIVALS_IN_A_ROUND];
  int count = 0;
  for (const struct plan *plan; count < RIVALS_IN_A_ROUND && (plan = next_rival(vetting)); count++) {
    rivals[count] = generate(vetting->executor, vetting->arena, plan);
    rivals[count]->limit_seconds = compile_limit(vetting->executor, plan);
    APPEND(vetting->arena, vetting->compiled, rivals[count]->plan);
  }
  if (count) compile_all(vetting->executor, rivals, count);
  for (int i = 0; i < count; i++) hear_compiler(vetting, rivals[i]);
  return count;
}

static void hold_rounds(struct vetting *vetting, struct module *first) {
  hear_compiler(vetting, first);
  for (int round = 0; round < MOST_ROUNDS && hold_round(vetting);) round++;
}

struct module *vet_helper(struct executor *executor, struct module *first) {
  if (!executor->device.backend->toolchain->read_usage) return first;
  struct vetting vetting = {executor, &executor->context->arena,
                            .request = helper_request(executor, first->plan->stages->program)};
  hold_rounds(&vetting, first);
  return vetting.best;
}

static bool can_vet(const struct executor *executor) {
  const struct toolchain *toolchain = executor->device.backend->toolchain;
  return toolchain->read_usage && !strcmp(executor->plan_origin, "model");
}

struct module *vet_plans(struct executor *executor, plan_list *plans, struct module *first) {
  if (!can_vet(executor) || ranks_largest(&executor->context->ranks, first->failure != NULL) > 0) return first;
  struct vetting vetting = {executor, &executor->context->arena, .request = step_request(executor)};
  for (int i = 1; i < LESSER(plans->count, STARTING_CANDIDATES); i++)
    APPEND(vetting.arena, vetting.waiting, plans->at[i]);
  hold_rounds(&vetting, first);
  const struct plan *best = vetting.best->plan;
  for (int i = 1; i < LESSER(plans->count, STARTING_CANDIDATES); i++)
    if (is_same_plan(&plans->at[i], best)) plans->at[i] = *first->plan;
  plans->at[0] = *best;
  return vetting.best;
}

plan_list starting_plans(struct executor *executor) {
  plan_list plans = choose_plans(executor);
  allow_for_candidates(executor, &plans);
  if (!can_vet(executor)) return plans;
  struct module *first = generate(executor, &executor->context->arena, plans.at);
  first->limit_seconds = compile_limit(executor, plans.at);
  compile_all(executor, &first, 1);
  vet_plans(executor, &plans, first);
  return plans;
}
