/* Row streaming: a core marches down a strip, and each pass trails the last in ring buffers that stay in its cache. */
#include "scheduler/model/cpu_model.h"

static const struct cpu_form form = {.in_place = false};

static const struct knob knobs[] = {CPU_TILE_KNOB, {0}};

const struct strategy row_streaming_strategy = {
    .name = "rows",
    .description = "row streaming",
    .schedule = SCHEDULE_TILE,
    .knobs = knobs,
    .stores_once = true,
    .ignores = "threads length prefetch inbox unroll occupancy",
    .form = &form,
    .applies = applies_to_cpu_rows,
    .variants = add_strips,
    .estimate = cpu_estimate_tile,
    .describe = cpu_launch,
    .phrase = strip_phrase,
};
