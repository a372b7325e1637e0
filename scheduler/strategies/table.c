#include "scheduler/strategies/table.h"

#include <string.h>

// clang-format off
#define STRATEGIES(ROW) \
  ROW(cpu_sweep_strategy) \
  ROW(row_streaming_strategy) \
  ROW(shared_tile_strategy) \
  ROW(gpu_sweep_strategy) \
  ROW(register_streaming_strategy) \
  ROW(plane_streaming_strategy) \
  ROW(rings_strategy) \
  ROW(line_streaming_strategy) \
  ROW(team_planes_strategy) \
  ROW(team_line_strategy) \
  ROW(hexagons_strategy) \
  ROW(sliding_window_strategy) \
  ROW(columns_strategy) \
  ROW(regions_strategy) \
  ROW(index_variables_strategy) \
  ROW(naive_lookup_strategy) \
  ROW(shared_indices_strategy) \
  ROW(z_loop_strategy) \
  ROW(z_slices_strategy)
// clang-format on

#define DECLARE(name) extern const struct strategy name;
STRATEGIES(DECLARE)

#define ADDRESS(name) &(name),
const struct strategy *const strategies[] = {STRATEGIES(ADDRESS) NULL};

knob_list known_knobs(struct arena *arena) {
  knob_list knobs = {0};
  struct table named = {.arena = arena};
  for (const struct strategy *const *strategy = strategies; *strategy; strategy++)
    for (const struct knob *knob = (*strategy)->knobs; knob->name; knob++) {
      if (table_get(&named, knob->name, strlen(knob->name)) >= 0) continue;
      table_put(&named, knob->name, strlen(knob->name), 0);
      APPEND(arena, knobs, *knob);
    }
  return knobs;
}
