/* Where a CPU tile keeps its values: each in a ring of rows or planes, in one core's scratch memory. */
#ifndef SCHEDULER_TILING_CPU_TILING_H
#define SCHEDULER_TILING_CPU_TILING_H

#include "scheduler/tiling/flow.h"
#include "scheduler/tiling/strategy.h"

enum { CACHE_LINE = 64, CPU_TILE_STEP = 16 /* tiles start at multiples of this, which fill whole vectors */ };

enum { WIDEST_CPU_TILE = 1 << 22 };

struct ring {
  int slots; /* 0 for an input that is read where it lies */
  int64_t rows, rows_before;
  int64_t offset; /* in bytes */
};

struct cpu_tiling {
  struct flow flow;
  int64_t pitch, margin; /* between a ring's rows, and before the tile's first point in its first */
  int64_t lone_row;      /* the length of one row, with all that a loop may touch on both sides */
  struct ring *rings;    /* by value */
  int64_t call_rows;     /* where the host's function writes, in bytes */
  int64_t bytes;
};

static inline int64_t ring_length(const struct cpu_tiling *tiling, const struct ring *ring) {
  return (ring->slots * ring->rows - 1) * tiling->pitch + tiling->lone_row;
}

/* A strategy's `form`: where its tiles differ from others. */
struct cpu_form {
  bool in_place; /* inputs are read where they lie, and have no rings */
  /* If set, it gives the values their rings and counts the bytes. Otherwise each has the rows that are still needed. */
  void (*place_values)(struct arena *arena, struct cpu_tiling *tiling, const struct group *group);
};

static inline const struct cpu_form *cpu_form(const struct group *group) { return group->strategy->form; }

struct cpu_tiling cpu_tiling_new(struct arena *arena, const struct group *group);

/* A strategy's `variants`, `describe` and `phrase`, where each core has strips of its own. */
void add_strips(struct arena *arena, const struct group *group, shape_list *shapes);
struct launch_needs cpu_launch(struct arena *arena, const struct group *group);
const char *strip_phrase(struct arena *arena, const struct group *group);

/* Whether the points beside walls run in whole vectors too. */
bool has_vector_edges(const struct group *group, int pass);

/* The tuner's moves for `cells`. */
knob_move move_tile_width, move_tile_height;

/* A row for a table of knobs. */
// clang-format off
#define CPU_TILE_KNOB {KNOB_BY_AXIS("cells", cells, 1, WIDEST_CPU_TILE), .moves = {move_tile_width, move_tile_height}}
// clang-format on

#endif
