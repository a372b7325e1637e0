/* The ways to run one group: what each strategy offers, and which of that is best. */
#include "scheduler/model/model.h"
#include "scheduler/search/plan.h"

#include <string.h>

static bool is_allowed(const struct request *request, const struct strategy *strategy, const struct group *group) {
  if (strategy->eliminates || !strategy->applies(request->machine, group->placement) ||
      (strategy->schedule == SCHEDULE_UNFUSED && group->count > 1))
    return false;
  if (request->strategy) return strategy == request->strategy;
  return request->schedule == SCHEDULE_AUTO || request->schedule == strategy->schedule;
}

bool is_same_tiling(const struct group *a, const struct group *b) {
  return a->strategy == b->strategy && !memcmp(&a->shape, &b->shape, sizeof a->shape);
}

static bool is_similar(const struct group *a, const struct group *b) {
  if (a->strategy != b->strategy) return false;
  for (const struct knob *knob = a->strategy->knobs; knob->name; knob++)
    if (!knob->detail &&
        memcmp(knob_values(knob, &a->shape), knob_values(knob, &b->shape), knob->count * sizeof(int)) != 0)
      return false;
  return true;
}

/* Keeps the list sorted and short, with only the best of any variants that differ in their details. */
static void keep_if_good(struct arena *arena, group_list *best, const struct group *group, int most) {
  int place = 0;
  while (place < best->count && !is_similar(&best->at[place], group)) place++;
  if (place && place == most) place--;
  if (place == best->count) APPEND(arena, *best, *group);
  else if (best->at[place].estimate.seconds <= group->estimate.seconds) return;
  for (; place > 0 && best->at[place - 1].estimate.seconds > group->estimate.seconds; place--)
    best->at[place] = best->at[place - 1];
  best->at[place] = *group;
}

static bool has_too_many_threads(struct arena *scratch, const struct group *group) {
  enum { MOST_WASTE = 16 }; /* threads for each point */
  double most = group->machine->launch_threads;
  if (!most || (double)box_volume(&group->box) * MOST_WASTE < most) return false;
  struct launch_needs needs = group->strategy->describe(scratch, group);
  return (double)cover_workgroups(needs.cover, &group->box) * needs.threads > most;
}

const char *judge_group(struct arena *scratch, const struct request *request, struct group *group) {
  const char *out_of_range = knobs_refusal(scratch, group->strategy->knobs, &group->shape);
  if (out_of_range) return out_of_range;
  if (group->shape.resident && request->single_step_because) return request->single_step_because;
  if (group->shape.resident && part_count(group->placement) > 1) return "a resident kernel needs the grid in one block";
  group->estimate = wary_estimate(scratch, group);
  if (!group->estimate.refusal && has_too_many_threads(scratch, group))
    group->estimate.refusal = "it needs more threads than one launch may have";
  return group->estimate.refusal;
}

static bool outreaches_part(const struct group *group) {
  struct box depth = halo_depth(group->placement, group->reach);
  for (int axis = 0; axis < AXES; axis++)
    if (GREATER(-depth.lo[axis], depth.hi[axis]) > box_size(&group->box, axis)) return true;
  return false;
}

/* A sweep is the last resort, and so is never that. */
static bool is_hopeless(const struct group *group) {
  const struct estimate *estimate = &group->estimate;
  return group->machine->gpu && group->strategy->schedule != SCHEDULE_UNFUSED &&
         estimate->needed_registers > gpu_weights(group)->tolerated_registers * estimate->register_budget;
}

group_list best_variants(struct arena *arena, const struct request *request, const struct group *untiled,
                         const char **why) {
  group_list best = {0};
  struct group group = *untiled;
  *why = "no such strategy applies";
  struct arena *scratch = arena_child(arena);
  for (const struct strategy *const *strategy = strategies; *strategy; strategy++) {
    if (!is_allowed(request, *strategy, &group)) continue;
    shape_list shapes = {0};
    const char *last_refusal = NULL;
    /* Unless teams were asked for, the reason why a single workgroup cannot do says more than theirs. */
    bool explains = request->schedule != SCHEDULE_AUTO || (*strategy)->schedule != SCHEDULE_MULTI;
    group.strategy = *strategy;
    group.strategy->variants(scratch, &group, &shapes);
    for (int i = 0; i < shapes.count; i++) {
      group.shape = shapes.at[i];
      const char *refusal = judge_group(scratch, request, &group);
      if (!refusal && is_hopeless(&group)) refusal = "it needs far more registers than a thread has";
      if (!refusal) keep_if_good(arena, &best, &group, request->variants);
      else if (!group.shape.resident && explains) last_refusal = refusal;
    }
    if (last_refusal) *why = format(arena, "%s", last_refusal);
    arena_clear(scratch);
  }
  return best;
}

group_list best_groups(struct arena *arena, const struct request *request, const struct stages *stages, int first,
                       int passes, const char **why) {
  if ((*why = group_obstacle(stages, first, passes))) return (group_list){0};
  struct group group = group_new(arena, request->machine, request->placements, stages, first, passes);
  *why = "the halo would be thicker than a part of the domain";
  if (passes > 1 && !request->fuse_stages && !request->fuse_steps && outreaches_part(&group)) return (group_list){0};
  return best_variants(arena, request, &group, why);
}
