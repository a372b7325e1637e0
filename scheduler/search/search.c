/* The search for plans: over steps to fuse, what to share, where to cut and how to tile. */
#include "scheduler/search/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SOUGHT_GROUP = 16, HEAVY_PASS = 400, MOST_FUSED_COST = 1200 };

struct search {
  struct arena *arena;
  const struct request *request;
  plan_list plans;
  struct table alike; /* passes that look the same are tiled the same */
  LIST(group_list) tiled;
  const char *obstacle;
};

static uint64_t hash_pass(uint64_t hash, const struct pass *pass) {
  double facts[] = {pass->cost,
                    pass->live,
                    pass->loop,
                    pass->calls,
                    pass->gathers,
                    pass->columns.count,
                    pass->plain.code.count,
                    pass->guarded.code.count};
  return hash_bytes(hash_bytes(hash, facts, sizeof facts), &pass->interior, sizeof pass->interior);
}

/* Groups with the same key share their shapes and estimates. It holds their grids, boxes, reads, values and the sizes
 * of their passes, but not their instructions or how many numbers they are passed. */
static uint64_t likeness(const struct group *group) {
  double whole[] = {group->passes->grid, group->arrays, group->tallies, group_can_repeat(group)};
  uint64_t hash = hash_bytes(hash_bytes(0, whole, sizeof whole), &group->box, sizeof group->box);
  for (int p = 0; p < group->count; p++) hash = hash_pass(hash, &group->passes[p]);
  for (int t = 0; t < group->taps.count; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    uint64_t facts[] = {tap->pass, tap->value, tap->plain, tap->users};
    hash = hash_bytes(hash_bytes(hash, facts, sizeof facts), &tap->reach, sizeof tap->reach);
  }
  for (int v = 0; v < group->values.count; v++)
    hash = hash_bytes(hash, (int[]){group->values.at[v].pass, group->values.at[v].array}, 2 * sizeof(int));
  return hash;
}

/* Under a forced schedule, a stage that the schedule cannot run at all is swept. */
static group_list tile_passes(struct search *search, const struct stages *stages, int first, int passes) {
  const char *why = group_obstacle(stages, first, passes);
  if (why) {
    search->obstacle = why;
    return (group_list){0};
  }
  struct arena *scratch = arena_child(search->arena);
  struct group group = group_new(scratch, search->request->machine, search->request->placements, stages, first, passes);
  uint64_t key = likeness(&group);
  arena_clear(scratch);
  int known = table_get(&search->alike, &key, sizeof key);
  if (known >= 0 && known < search->tiled.count) return search->tiled.at[known];
  group_list best = best_groups(search->arena, search->request, stages, first, passes, &why);
  if (!best.count) search->obstacle = why;
  if (!best.count && passes == 1) {
    struct request unfused = *search->request;
    unfused.schedule = SCHEDULE_UNFUSED;
    best = best_groups(search->arena, &unfused, stages, first, passes, &why);
  }
  table_put(&search->alike, &key, sizeof key, search->tiled.count);
  APPEND(search->arena, search->tiled, best);
  return best;
}

static bool follows_schedule(const struct plan *plan, enum schedule schedule) {
  for (int g = 0; g < plan->groups.count; g++)
    if (plan->groups.at[g].strategy->schedule == schedule) return true;
  return schedule == SCHEDULE_AUTO || !plan->groups.count;
}

/* Adds the plans for one way of cutting. `lengths` has the length of each group at its first pass. */
static void add_cut(struct search *search, const struct stages *stages, const int *lengths) {
  for (int rank = 0; rank < search->request->variants; rank++) {
    struct plan plan = {.stages = stages, .reuses = stages->program == search->request->reusing, .rank = rank};
    bool is_new = rank == 0;
    for (int first = 0; first < stages->passes.count; first += lengths[first]) {
      group_list variants = tile_passes(search, stages, first, lengths[first]);
      if (!variants.count) return;
      const struct group *variant = &variants.at[LESSER(rank, variants.count - 1)];
      struct group group = group_new(search->arena, search->request->machine, search->request->placements, stages,
                                     first, lengths[first]);
      group.strategy = variant->strategy;
      group.shape = variant->shape;
      group.estimate = variant->estimate;
      APPEND(search->arena, plan.groups, group);
      plan.seconds += group.estimate.seconds / stages->program->steps;
      is_new |= rank < variants.count;
    }
    if (is_new && follows_schedule(&plan, search->request->schedule)) APPEND(search->arena, search->plans, plan);
  }
}

/* Groups of `length` passes, ending early where a reduction demands it. */
static int *even_cut(struct search *search, const struct stages *stages, int length) {
  int count = stages->passes.count, *lengths = NEW(search->arena, int, count);
  for (int first = 0; first < count; first += lengths[first]) {
    lengths[first] = LESSER(length, count - first);
    while (group_obstacle(stages, first, lengths[first])) lengths[first]--;
  }
  return lengths;
}

/* The cut with the least predicted time, by dynamic programming from the last pass. */
static int *best_cut(struct search *search, const struct stages *stages) {
  int count = stages->passes.count, *chosen = NEW(search->arena, int, count), *lengths = NEW(search->arena, int, count);
  double *rest = NEW(search->arena, double, count + 1);
  for (int first = count - 1; first >= 0; first--) {
    rest[first] = INFINITY;
    chosen[first] = 1;
    for (int length = 1; length <= LESSER(count - first, LONGEST_SOUGHT_GROUP); length++) {
      group_list variants = tile_passes(search, stages, first, length);
      if (!variants.count) break;
      double seconds = variants.at[0].estimate.seconds + rest[first + length];
      if (seconds < rest[first]) chosen[first] = length;
      rest[first] = fmin(rest[first], seconds);
    }
  }
  for (int first = 0; first < count; first += chosen[first]) lengths[first] = chosen[first];
  return lengths;
}

static void add_cuts(struct search *search, const struct stages *stages) {
  const struct request *request = search->request;
  int count = stages->passes.count;
  if (request->schedule == SCHEDULE_UNFUSED || request->fuse_stages) {
    add_cut(search, stages, even_cut(search, stages, GREATER(request->fuse_stages, 1)));
  } else if (stages->program->steps > 1 && group_obstacle(stages, 0, count)) {
    search->obstacle = group_obstacle(stages, 0, count);
  } else if (stages->program->steps > 1 || request->fuse_steps) {
    add_cut(search, stages, even_cut(search, stages, count));
  } else {
    const int *best = best_cut(search, stages), *previous = best;
    add_cut(search, stages, best);
    /* The model may be wrong, so the even cuts are candidates too. */
    for (int length = 1; length <= LESSER(count, LONGEST_SOUGHT_GROUP); length++) {
      const int *even = even_cut(search, stages, length);
      if (memcmp(even, best, count * sizeof(int)) != 0 && memcmp(even, previous, count * sizeof(int)) != 0)
        add_cut(search, stages, even);
      previous = even;
    }
  }
}

static double heaviest_pass(const struct stages *stages) {
  double cost = 0;
  for (int p = 0; p < stages->passes.count; p++)
    cost = fmax(cost, stages->passes.at[p].products.count > 1 ? stages->passes.at[p].cost : 0);
  return cost;
}

static bool has_costly_operations(const struct stages *stages) {
  for (const struct pass *pass = stages->passes.at; pass < stages->passes.at + stages->passes.count; pass++)
    for (int i = 1; i < pass->plain.code.count; i++)
      if (pass->plain.code.at[i].cost >= COSTLY) return true;
  return false;
}

/* Whether a sharing gives other passes than all before it, some of which are NULL. */
static bool is_new_sharing(const struct stages *const *built, int sharing) {
  const struct stages *own = built[sharing];
  for (int i = 0; i < sharing; i++)
    if (built[i] && !memcmp(built[i]->kept, own->kept, own->nodes) &&
        !memcmp(built[i]->level, own->level, own->nodes * sizeof(int)))
      return false;
  return true;
}

static void add_program(struct search *search, const struct program *program) {
  const struct stages *built[SHARINGS] = {0};
  for (int sharing = 0; sharing < SHARINGS; sharing++) {
    if (sharing == SHARE_COSTLY && built[SHARE_STENCILS] && !has_costly_operations(built[SHARE_STENCILS])) break;
    const struct stages *stages = built[sharing] = stages_build(search->arena, program, sharing, 1);
    if (!stages) search->obstacle = "a stage has too many operations";
    if (!stages || !is_new_sharing(built, sharing)) continue;
    add_cuts(search, stages);
    if (heaviest_pass(stages) < HEAVY_PASS || program->steps > 1 || search->request->fuse_stages ||
        search->request->fuse_steps)
      continue;
    for (int splits = 2; splits <= 3; splits++) {
      const struct stages *split = stages_build(search->arena, program, sharing, splits);
      if (split) add_cut(search, split, even_cut(search, split, 1));
    }
  }
}

static int compare_plans(const void *a, const void *b) {
  const struct plan *first = a, *second = b;
  if (first->seconds != second->seconds) return first->seconds < second->seconds ? -1 : 1;
  return first->rank != second->rank ? first->rank - second->rank : plan_steps(first) - plan_steps(second);
}

static double least_seconds(const struct search *search, int from) {
  double seconds = INFINITY;
  for (int i = from; i < search->plans.count; i++) seconds = fmin(seconds, search->plans.at[i].seconds);
  return seconds;
}

/* Goes deeper for as long as that is predicted to cost little more than the best so far. */
static void add_fused_steps(struct search *search) {
  static const int depths[] = {2, 3, 4, 6, 8, 12, 16};
  const double little_more = 1.25;
  if (!search->plans.count) return;
  double step_cost = plan_flops(&search->plans.at[0]), single = least_seconds(search, 0);
  for (int i = 0;
       i < COUNT_OF(depths) && depths[i] * step_cost <= MOST_FUSED_COST && depths[i] <= search->request->stretch; i++) {
    int before = search->plans.count;
    add_program(search, program_repeat(search->arena, search->request->program, depths[i]));
    /* The steps that do not fill a group are taken singly. */
    double left_over = (double)(search->request->stretch % depths[i]) / (double)search->request->stretch;
    for (int p = before; p < search->plans.count; p++)
      search->plans.at[p].seconds += left_over * fmax(single - search->plans.at[p].seconds, 0);
    if (least_seconds(search, before) > little_more * least_seconds(search, 0)) break;
  }
}

bool plan_elimination(struct arena *arena, const struct request *request, struct plan *plan) {
  *plan = (struct plan){.stages = stages_build(arena, request->program, SHARE_STATES, 1)};
  if (!plan->stages) return false;
  struct group group = group_new(arena, request->machine, request->placements, plan->stages, 0, 1);
  for (const struct strategy *const *strategy = strategies; *strategy && !plan->groups.count; strategy++) {
    group.strategy = *strategy;
    if (group.strategy->eliminates && group.strategy->applies(group.machine, group.placement) &&
        !judge_group(arena, request, &group))
      APPEND(arena, plan->groups, group);
  }
  plan->seconds = group.estimate.seconds;
  return plan->groups.count;
}

plan_list plan_search(struct arena *arena, const struct request *request) {
  struct search search = {
      .arena = arena, .request = request, .alike.arena = arena, .obstacle = "no such strategy applies"};
  bool unfused = request->schedule == SCHEDULE_UNFUSED;
  if (unfused && (request->fuse_stages > 1 || request->fuse_steps > 1))
    search.obstacle = "the unfused schedule fuses nothing";
  else if (request->fuse_steps > 1 && request->single_step_because) search.obstacle = request->single_step_because;
  else
    add_program(&search, request->fuse_steps > 1 ? program_repeat(arena, request->program, request->fuse_steps)
                                                 : request->program);
  if (request->reusing && search.plans.count) add_program(&search, request->reusing);
  if (!unfused && !request->fuse_stages && !request->fuse_steps && !request->single_step_because)
    add_fused_steps(&search);
  if (!search.plans.count)
    fail(arena->error, FAULT_INPUT, "the %s cannot run as asked on %s: %s", request->program->name,
         request->machine->name, search.obstacle);
  qsort(search.plans.at, search.plans.count, sizeof(struct plan), compare_plans);
  return search.plans;
}
