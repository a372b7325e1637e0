/* The search for plans: over steps to fuse, what to share, where to cut and how to tile. */
#include "scheduler/plan.h"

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

static bool is_allowed(const struct request *request, const struct strategy *strategy, int passes) {
  if (!strategy_applies(strategy, request->machine, request->program->graph) ||
      (strategy->schedule == SCHEDULE_UNFUSED && passes > 1))
    return false;
  return request->schedule == SCHEDULE_AUTO || request->schedule == strategy->schedule;
}

static bool is_similar(const struct group *a, const struct group *b) {
  return a->strategy == b->strategy && a->shape.resident == b->shape.resident && a->shape.inbox == b->shape.inbox &&
         a->shape.team == b->shape.team && a->shape.direct == b->shape.direct && a->shape.chase == b->shape.chase &&
         a->shape.compress == b->shape.compress && a->shape.cluster == b->shape.cluster &&
         a->shape.height == b->shape.height && !memcmp(a->shape.cells, b->shape.cells, sizeof a->shape.cells) &&
         !memcmp(a->shape.threads, b->shape.threads, sizeof a->shape.threads);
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

/* A member that the strategy would ignore must be 0. */
static const char *has_stray_member(const struct group *group) {
  const struct shape *shape = &group->shape;
  bool may_be_direct =
      (group->strategy == &plane_streaming || group->strategy == &register_streaming) && !shape->resident;
  bool may_have_band = group->strategy == &gpu_sweep && !group->tallies && group->graph->domain.dimensions == AXES;
  if (group->strategy->schedule != SCHEDULE_MULTI && (shape->team || shape->cluster || shape->stride || shape->height))
    return "only a tile that is shared has a team, a cluster, a stride or a height";
  if (shape->direct < 0 || shape->direct > may_be_direct)
    return "direct is 0, or 1 for planes and registers that are not resident";
  if (shape->band < 0 || shape->band > 1024 * may_have_band)
    return "only a GPU's sweep in three dimensions, with no reduction, has a band, of up to 1024 rows";
  if ((shape->chase | shape->compress) < 0 || (shape->chase | shape->compress) > is_table_sweep(group))
    return "chase and compress are 0, or 1 in a sweep through tables";
  return NULL;
}

static const char *estimate_group(struct arena *scratch, const struct request *request, struct group *group) {
  if (has_stray_member(group)) return has_stray_member(group);
  if (group->shape.resident && request->single_step_because) return request->single_step_because;
  if (group->shape.resident && !request->one_block) return "a resident kernel needs the grid in one block";
  group->estimate = group_estimate(scratch, group);
  return group->estimate.refusal;
}

static bool outreaches_part(const struct group *group) {
  struct box depth = halo_depth(&group->graph->domain, group->reach);
  for (int axis = 0; axis < AXES; axis++)
    if (GREATER(-depth.lo[axis], depth.hi[axis]) > box_size(&group->box, axis)) return true;
  return false;
}

group_list best_groups(struct arena *arena, const struct request *request, const struct stages *stages, int first,
                       int passes, const char **why) {
  group_list best = {0};
  if ((*why = group_obstacle(stages, first, passes))) return best;
  struct group group = group_new(arena, request->machine, stages, first, passes);
  *why = "the halo would be thicker than a part of the domain";
  if (passes > 1 && !request->fuse_stages && !request->fuse_steps && outreaches_part(&group)) return best;
  *why = "no such strategy applies";
  struct arena *scratch = arena_child(arena);
  for (const struct strategy *const *strategy = strategies; *strategy; strategy++) {
    if (!is_allowed(request, *strategy, passes)) continue;
    shape_list shapes = {0};
    bool heard = request->schedule == SCHEDULE_AUTO; /* the plainer strategies give the plainer reasons */
    group.strategy = *strategy;
    group.strategy->variants(scratch, &group, &shapes);
    for (int i = 0; i < shapes.count; i++) {
      group.shape = shapes.at[i];
      const char *refusal = estimate_group(scratch, request, &group);
      if (!refusal) keep_if_good(arena, &best, &group, request->variants);
      else if (!group.shape.resident && !(heard && group.strategy->schedule == SCHEDULE_MULTI)) *why = refusal;
    }
    arena_clear(scratch);
  }
  return best;
}

/* All that the strategies look at. */
static uint64_t likeness(const struct group *group) {
  double whole[] = {group->cost, group->arrays, group->tallies, group_can_repeat(group)};
  uint64_t hash = hash_bytes(hash_bytes(0, whole, sizeof whole), &group->box, sizeof group->box);
  hash = hash_bytes(hash, &group->interior, sizeof group->interior);
  for (int t = 0; t < group->taps.count; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    int facts[] = {tap->pass,
                   tap->value,
                   tap->plain,
                   group->values.at[tap->value].pass,
                   group->passes[tap->pass].loop,
                   group->passes[tap->pass].gathers,
                   group->passes[tap->pass].columns.count};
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
  struct group group = group_new(scratch, search->request->machine, stages, first, passes);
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
      struct group group = group_new(search->arena, search->request->machine, stages, first, lengths[first]);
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

static void add_program(struct search *search, const struct program *program) {
  const struct stages *previous = NULL;
  for (int sharing = 0; sharing < SHARINGS; sharing++) {
    const struct stages *stages = stages_build(search->arena, program, sharing, 1);
    if (!stages) search->obstacle = "a stage has too many operations";
    if (!stages || (previous && !memcmp(previous->kept, stages->kept, stages->nodes))) continue;
    previous = stages;
    add_cuts(search, stages);
    if (heaviest_pass(stages) < HEAVY_PASS || program->steps > 1 || search->request->fuse_stages ||
        search->request->fuse_steps)
      continue;
    for (int parts = 2; parts <= 3; parts++) {
      const struct stages *dealt = stages_build(search->arena, program, sharing, parts);
      if (dealt) add_cut(search, dealt, even_cut(search, dealt, 1));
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
    if (least_seconds(search, before) > 1.25 * least_seconds(search, 0)) break;
  }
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
  obstacle = estimate_group(arena, request, &group);
  APPEND(arena, plan->groups, group);
  plan->seconds += group.estimate.seconds / plan_steps(plan);
  return obstacle;
}

const char *plan_from_choices(struct arena *arena, const struct request *request, const struct plan_choices *choices,
                              struct plan *plan) {
  if (choices->steps < 1 || choices->steps > MOST_FUSED_STEPS || choices->parts < 1 || choices->parts > MOST_PARTS)
    return "steps are from 1 to 64, and parts from 1 to 16";
  if (choices->steps > 1 && request->single_step_because) return request->single_step_because;
  if (choices->reuses && !request->reusing) return "this method's last stage is not the next step's first";
  const struct program *program =
      choices->reuses ? request->reusing : program_repeat(arena, request->program, choices->steps);
  *plan = (struct plan){.stages = stages_build(arena, program, choices->sharing, choices->parts),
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
