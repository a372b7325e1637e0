#include "codelets/strategies/table.h"

// clang-format off
#define PAIRS(ROW) \
  ROW(cpu_sweep_strategy, strip_generator) \
  ROW(row_streaming_strategy, strip_generator) \
  ROW(shared_tile_strategy, shared_tile_generator) \
  ROW(gpu_sweep_strategy, gpu_sweep_generator) \
  ROW(register_streaming_strategy, register_generator) \
  ROW(plane_streaming_strategy, plane_generator) \
  ROW(rings_strategy, ring_generator) \
  ROW(line_streaming_strategy, line_generator) \
  ROW(team_planes_strategy, plane_generator) \
  ROW(team_line_strategy, team_line_generator) \
  ROW(hexagons_strategy, hexagon_generator) \
  ROW(sliding_window_strategy, window_generator) \
  ROW(columns_strategy, column_generator) \
  ROW(regions_strategy, region_generator) \
  ROW(index_variables_strategy, table_generator) \
  ROW(naive_lookup_strategy, table_generator) \
  ROW(shared_indices_strategy, table_generator) \
  ROW(z_loop_strategy, table_generator) \
  ROW(z_slices_strategy, table_generator)
// clang-format on

#define DECLARE(its_strategy, its_generator)                                                                           \
  extern const struct strategy its_strategy;                                                                           \
  extern const struct generator its_generator;
PAIRS(DECLARE)

#define PAIR(its_strategy, its_generator) {&(its_strategy), &(its_generator)},
static const struct {
  const struct strategy *strategy;
  const struct generator *generator;
} pairs[] = {PAIRS(PAIR)};

const struct generator *generator_of(const struct strategy *strategy) {
  for (int i = 0; i < COUNT_OF(pairs); i++)
    if (pairs[i].strategy == strategy) return pairs[i].generator;
  return NULL;
}
