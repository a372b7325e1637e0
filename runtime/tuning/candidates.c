#include "runtime/tuning/candidates.h"

#include <stdlib.h>

enum { VARIANTS = 8, MOST_UNLIKE_PLANS = 96 };
static const double HOPELESS = 2.5;     /* times the best plan's predicted seconds */
static const double UNLIKELY = 1.6;     /* times a favourite's: such plans wait until no others are left */
static const double WORTH_MOVING = 1.2; /* times its measured ones */

uint64_t plan_key(struct arena *arena, const struct plan *plan) {
  struct arena *scratch = arena_child(arena);
  json_t *object = plan_json(scratch, plan), *groups = json_object_get(object, "groups");
  json_object_del(object, "predicted");
  for (size_t g = 0; g < json_array_size(groups); g++) json_object_del(json_array_get(groups, g), "predicted");
  struct text text = text_new(scratch);
  print_json(&text, object, JSON_EXACT_LINE);
  uint64_t key = hash_string(0, text.chars);
  arena_clear(scratch);
  return key;
}

static int compare_promise(const void *a, const void *b) {
  const struct plan *first = a, *second = b;
  double one = first->seconds * (1 + 0.15 * first->rank), other = second->seconds * (1 + 0.15 * second->rank);
  return (one > other) - (one < other);
}

static plan_list by_promise(plan_list plans) {
  if (plans.count) qsort(plans.at, plans.count, sizeof(struct plan), compare_promise);
  return plans;
}

plan_list promising_plans(struct arena *arena, struct request request) {
  request.variants = VARIANTS;
  return by_promise(plan_search(arena, &request));
}

plan_list promising_neighbours(struct arena *arena, const struct request *request, const struct plan *plan) {
  plan_list plans = {0};
  plan_add_neighbours(arena, request, plan, &plans);
  return by_promise(plans);
}

bool is_first_sight(struct table *seen, uint64_t key) {
  if (table_get(seen, &key, sizeof key) >= 0) return false;
  table_put(seen, &key, sizeof key, 0);
  return true;
}

struct candidates *candidates_new(struct arena *arena, struct executor *executor) {
  struct candidates *candidates = NEW(arena, struct candidates, 1);
  *candidates = (struct candidates){arena,
                                    executor,
                                    step_request(executor),
                                    .seen.arena = arena,
                                    .unlike.plans = executor->candidates,
                                    .best.plan = executor->plan};
  is_first_sight(&candidates->seen, plan_key(arena, executor->plan));
  for (int i = 0; i < executor->record.tried.count; i++)
    is_first_sight(&candidates->seen, executor->record.tried.at[i]);
  return candidates;
}

void candidates_widen(struct candidates *candidates) {
  candidates->unlike = (struct queue){.plans = promising_plans(candidates->arena, candidates->request)};
  candidates->unlike.plans.count = LESSER(candidates->unlike.plans.count, MOST_UNLIKE_PLANS);
  candidates->is_wide = true;
}

static const struct plan *draw_from(struct candidates *candidates, struct queue *queue, double slowest) {
  while (queue->next < queue->plans.count && queue->plans.at[queue->next].seconds <= slowest) {
    const struct plan *plan = &queue->plans.at[queue->next++];
    if (plan->seconds <= HOPELESS * candidates->best.plan->seconds &&
        store_has_room_for(&candidates->executor->store, plan) &&
        is_first_sight(&candidates->seen, plan_key(candidates->arena, plan)))
      return plan;
  }
  return NULL;
}

static const struct plan *draw_neighbour(struct candidates *candidates, struct favourite *favourite, double tolerance) {
  if (!favourite->plan || favourite->seconds > WORTH_MOVING * candidates->best.seconds) return NULL;
  if (!favourite->has_neighbours) {
    favourite->neighbours.plans = promising_neighbours(candidates->arena, &candidates->request, favourite->plan);
    favourite->has_neighbours = true;
  }
  return draw_from(candidates, &favourite->neighbours, tolerance * favourite->plan->seconds);
}

/* The model errs about cuts and about details alike, so the draws go round. */
static const struct plan *draw_in_turn(struct candidates *candidates, double tolerance) {
  struct favourite *const sources[] = {NULL, &candidates->best, NULL, &candidates->best, &candidates->other};
  for (int i = 0; i < COUNT_OF(sources); i++) {
    struct favourite *source = sources[candidates->drawn++ % COUNT_OF(sources)];
    const struct plan *plan =
        source ? draw_neighbour(candidates, source, tolerance)
               : draw_from(candidates, &candidates->unlike, tolerance * candidates->best.plan->seconds);
    if (plan) return plan;
  }
  return NULL;
}

const struct plan *candidates_draw(struct candidates *candidates) {
  const struct plan *plan = draw_in_turn(candidates, UNLIKELY);
  return plan ? plan : draw_in_turn(candidates, INFINITY);
}

static bool is_same_kind(const struct plan *a, const struct plan *b) {
  bool same = plan_steps(a) == plan_steps(b) && a->stages->sharing == b->stages->sharing && a->reuses == b->reuses &&
              a->groups.count == b->groups.count;
  for (int g = 0; same && g < a->groups.count; g++) same = a->groups.at[g].strategy == b->groups.at[g].strategy;
  return same;
}

void candidates_learn(struct candidates *candidates, const struct plan *plan, double seconds, bool leads) {
  struct favourite timed = {plan, .seconds = seconds}, *best = &candidates->best, *other = &candidates->other;
  if (plan == best->plan) {
    best->seconds = seconds;
  } else if (leads) {
    if (!is_same_kind(plan, best->plan)) *other = *best;
    *best = timed;
  } else if (!is_same_kind(plan, best->plan) && (!other->plan || seconds < other->seconds)) {
    *other = timed;
  }
}
