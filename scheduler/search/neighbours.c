/* Plans that differ from a given one in a detail that the model judges poorly. */
#include "scheduler/search/plan.h"

/* The last four are a CPU tile's. */
enum detail {
  LONGER,
  SHORTER,
  MORE_GROUPS,
  FEWER_GROUPS,
  MORE_UNROLLING,
  LESS_UNROLLING,
  MORE_PREFETCH,
  LESS_PREFETCH,
  OTHER_LOADS,
  LARGER_TEAM,
  SMALLER_TEAM,
  LONGER_STRIDE,
  SHORTER_STRIDE,
  HIGHER,
  LOWER,
  WIDER_BAND,
  NARROWER_BAND,
  WIDER,
  NARROWER,
  TALLER,
  FLATTER,
  DETAILS
};

static struct shape with_other_team(struct shape shape, enum detail detail) {
  if (detail == LARGER_TEAM || detail == SMALLER_TEAM)
    shape.team = detail == LARGER_TEAM ? 2 * shape.team : shape.team / 2;
  if (detail == LONGER_STRIDE || detail == LARGER_TEAM || detail == SHORTER_STRIDE || detail == SMALLER_TEAM)
    shape.stride = detail == LONGER_STRIDE || detail == SMALLER_TEAM ? LESSER(2 * shape.stride, shape.threads[0])
                                                                     : shape.stride / 2;
  if (shape.height && (detail == HIGHER || detail == LOWER)) shape.height += detail == HIGHER ? 1 : -1;
  return shape;
}

static struct shape varied(struct shape shape, enum detail detail) {
  shape = with_other_team(shape, detail);
  if (detail >= WIDER) {
    int *size = &shape.cells[detail >= TALLER];
    *size = detail == WIDER || detail == TALLER ? 2 * *size
            : detail == NARROWER                ? (int)round_up(*size / 2, 16)
                                                : *size / 2;
  }
  if (detail == LONGER || detail == SHORTER)
    shape.length = detail == LONGER ? 2 * shape.length : (shape.length + 1) / 2;
  if (detail == WIDER_BAND || detail == NARROWER_BAND)
    shape.band = detail == WIDER_BAND ? 2 * shape.band : shape.band / 2;
  if (detail == MORE_GROUPS || detail == FEWER_GROUPS) shape.occupancy += detail == MORE_GROUPS ? 1 : -1;
  if (detail == MORE_UNROLLING || detail == LESS_UNROLLING)
    shape.unroll = detail == MORE_UNROLLING ? 2 * shape.unroll : shape.unroll / 2;
  /* An inbox has one more slot than the rows under way, and is best a power of two. */
  int slots = shape.prefetch + shape.staged;
  if (detail == MORE_PREFETCH || detail == LESS_PREFETCH)
    shape.prefetch = (detail == MORE_PREFETCH ? 2 * slots : slots / 2) - shape.staged;
  if (detail == OTHER_LOADS && shape.prefetch) {
    shape.staged = !shape.staged;
    shape.prefetch = shape.staged ? 3 : 2;
  }
  if (!shape.staged && detail == LESS_UNROLLING) shape.prefetch = LESSER(shape.prefetch, shape.unroll);
  if (!shape.staged && shape.length) shape.unroll = GREATER(shape.unroll, shape.prefetch);
  return shape;
}

void plan_add_neighbours(struct arena *arena, const struct request *request, const struct plan *plan,
                         plan_list *plans) {
  const struct domain *domain = &plan->stages->program->graph->domain;
  for (int detail = 0; detail < DETAILS; detail++) {
    if (detail > SHORTER && request->machine->gpu == (detail >= WIDER)) continue;
    if (detail >= TALLER && domain->dimensions < 3) break;
    struct plan nearby = *plan;
    nearby.groups.at = arena_copy(arena, plan->groups.at, plan->groups.count * sizeof(struct group));
    for (int g = 0; g < plan->groups.count; g++) {
      struct group group = plan->groups.at[g];
      group.shape = varied(group.shape, detail);
      group.estimate = estimate_with_halos(arena, &group);
      if (group.estimate.refusal) continue;
      nearby.seconds += (group.estimate.seconds - plan->groups.at[g].estimate.seconds) / plan_steps(plan);
      nearby.groups.at[g] = group;
    }
    APPEND(arena, *plans, nearby);
  }
}
