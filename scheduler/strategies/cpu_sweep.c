/* The CPU's sweep: a core walks down a strip for one pass, and reads its inputs where they lie. */
#include "scheduler/model/cpu_model.h"

static struct estimate estimate(struct arena *arena, const struct group *group) {
  return group->count > 1 ? refusal("a sweep runs one stage") : cpu_estimate_tile(arena, group);
}

static const struct cpu_form form = {.in_place = true};

static const struct knob knobs[] = {CPU_TILE_KNOB, {0}};

const struct strategy cpu_sweep_strategy = {
    .name = "sweep",
    .description = "sweep",
    .schedule = SCHEDULE_UNFUSED,
    .knobs = knobs,
    .stores_once = true,
    .ignores = "threads length prefetch inbox unroll occupancy",
    .form = &form,
    .applies = applies_to_cpu_rows,
    .variants = add_strips,
    .estimate = estimate,
    .describe = cpu_launch,
    .phrase = strip_phrase,
};
