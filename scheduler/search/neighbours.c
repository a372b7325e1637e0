/* Plans that differ from a given one in a detail that the model judges poorly. */
#include "scheduler/search/plan.h"

#include <string.h>

enum { RETILINGS = 5, TILINGS = 32 }; /* the former are sought among a group's best tilings */

/* Ranks. Other workgroups gain more than most moves do, and a move that the model does not see may change nothing. */
enum { PROMISING, ORDINARY, UNSEEN = 3 };

static int rank_of_move(double before, double after) {
  const double clearly = 1.02;
  return after * clearly < before ? PROMISING : after == before ? UNSEEN : ORDINARY;
}

/* Makes one move in every group that has the knob, and that can still run after it. */
static void add_moved(struct arena *arena, const struct request *request, const struct plan *plan, const char *name,
                      int move, bool up, plan_list *plans) {
  struct plan nearby = plan_copy(arena, plan);
  bool changed = false;
  for (int g = 0; g < plan->groups.count; g++) {
    struct group group = plan->groups.at[g];
    const struct knob *knob = knob_find(group.strategy->knobs, name);
    if (!knob || !knob->moves[move]) continue;
    knob->moves[move](&group.shape, knob_numbers(knob, &group.shape), up);
    if (!memcmp(&group.shape, &plan->groups.at[g].shape, sizeof group.shape) || judge_group(arena, request, &group))
      continue;
    plan_replace_group(&nearby, g, &group);
    changed = true;
  }
  nearby.rank = rank_of_move(plan->seconds, nearby.seconds);
  if (changed) APPEND(arena, *plans, nearby);
}

static bool has_same_workgroup(const struct shape *a, const struct shape *b) {
  return !memcmp(a->threads, b->threads, sizeof a->threads) && !memcmp(a->cells, b->cells, sizeof a->cells);
}

/* Of the tilings with the shape's threads and cells, the one at this place, or else the last; NULL if none has them. */
static const struct group *with_workgroup(group_list tilings, const struct shape *shape, int place) {
  const struct group *found = NULL;
  for (int i = 0; i < tilings.count && place >= 0; i++) {
    if (!has_same_workgroup(&tilings.at[i].shape, shape)) continue;
    found = &tilings.at[i];
    place--;
  }
  return found;
}

static group_list tilings_of(struct arena *arena, struct request request, struct group group) {
  request.variants = TILINGS;
  request.strategy = group.strategy;
  group.compiled = (struct usage){0};
  return best_variants(arena, &request, &group, &(const char *){NULL});
}

/* Threads and cells have no moves, since the other knobs must change with them. The slowest group offers its best
 * tilings with other workgroups, and all groups that can take those are tiled anew. */
static void add_retiled(struct arena *arena, const struct request *request, const struct plan *plan, plan_list *plans) {
  struct arena *scratch = arena_child(arena);
  group_list *tilings = NEW(scratch, group_list, plan->groups.count);
  int slowest = 0, most = plans->count + RETILINGS;
  for (int g = 0; g < plan->groups.count; g++) {
    tilings[g] = tilings_of(scratch, *request, plan->groups.at[g]);
    if (plan->groups.at[g].estimate.seconds > plan->groups.at[slowest].estimate.seconds) slowest = g;
  }
  for (int i = 0; i < tilings[slowest].count && plans->count < most; i++) {
    const struct shape *shape = &tilings[slowest].at[i].shape;
    if (has_same_workgroup(shape, &plan->groups.at[slowest].shape)) continue;
    int place = 0;
    for (int j = 0; j < i; j++) place += has_same_workgroup(&tilings[slowest].at[j].shape, shape);
    struct plan retiled = plan_copy(arena, plan);
    retiled.rank = PROMISING;
    for (int g = 0; g < plan->groups.count; g++) {
      const struct group *tiling = with_workgroup(tilings[g], shape, place);
      if (tiling) plan_replace_group(&retiled, g, tiling);
    }
    APPEND(arena, *plans, retiled);
  }
  arena_clear(scratch);
}

void plan_add_neighbours(struct arena *arena, const struct request *request, const struct plan *plan,
                         plan_list *plans) {
  knob_list knobs = known_knobs(arena);
  for (int k = 0; k < knobs.count; k++)
    for (int move = 0; move < MOST_MOVES; move++) {
      add_moved(arena, request, plan, knobs.at[k].name, move, true, plans);
      add_moved(arena, request, plan, knobs.at[k].name, move, false, plans);
    }
  if (plan->groups.count) add_retiled(arena, request, plan, plans);
}
