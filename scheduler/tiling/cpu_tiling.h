/* Where a CPU tile keeps its values: each in a ring of rows or planes, in one core's scratch memory. */
#ifndef SCHEDULER_TILING_CPU_TILING_H
#define SCHEDULER_TILING_CPU_TILING_H

#include "scheduler/tiling/group.h"

enum { CACHE_LINE = 64, CPU_TILE_STEP = 16 /* tiles start at multiples of this, which fill whole vectors */ };

enum {
  WIDEST_CPU_TILE = 1 << 22,
  TEAM_PROGRESS_BYTES = 4 * CACHE_LINE /* the counters at the start of a shared tile's memory */
};

struct ring {
  int slots; /* 0 for an input that is read where it lies */
  int64_t rows, rows_before;
  int64_t offset; /* in bytes */
};

struct cpu_tiling {
  struct flow flow;
  int64_t pitch, margin; /* of a row, and before the tile's first point */
  struct ring *rings;    /* by value */
  int64_t call_rows;     /* where the host's function writes, in bytes */
  int64_t bytes;
};

struct cpu_tiling cpu_tiling_new(struct arena *arena, const struct group *group);

/* Whether the points beside walls run in whole vectors too. */
bool has_vector_edges(const struct group *group, int pass);

/* The tuner's moves for `cells`. */
knob_move move_tile_width, move_tile_height;

/* cpu_model.c */
struct estimate cpu_estimate_tile(struct arena *arena, const struct group *group);

#endif
