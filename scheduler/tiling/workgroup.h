/* What all of a GPU's strategies share: the limits of a workgroup, and its launch. */
#ifndef SCHEDULER_TILING_WORKGROUP_H
#define SCHEDULER_TILING_WORKGROUP_H

#include "scheduler/tiling/strategy.h"

enum {
  MOST_PATCH_CELLS = 32,
  MOST_REGISTERS = 255,
  MOST_GROUP_THREADS = 1024,
  MOST_OCCUPANCY = 32,
  MOST_UNROLLING = 16,
  SCHEDULERS = 4, /* of a multiprocessor, each with its own warps and registers */
};

/* Rows for a table of knobs. */
// clang-format off
#define WORKGROUP_KNOBS \
  {KNOB_BY_AXIS("threads", threads, 1, MOST_GROUP_THREADS)}, \
  {KNOB_BY_AXIS("cells", cells, 1, MOST_PATCH_CELLS)}, \
  {KNOB("occupancy", occupancy, 1, MOST_OCCUPANCY), .detail = true, .moves = {move_by_one}}
// clang-format on

/* Why the shape's threads and cells are no workgroup, or NULL. `marching_axis` is -1 if there is none. */
const char *workgroup_refusal(const struct group *group, int marching_axis);

/* The workgroups that fit on a multiprocessor; and the registers that each thread may have, for so many to fit. */
int gpu_groups_that_fit(const struct machine *machine, int threads, int registers, int64_t shared_bytes);
int gpu_register_budget(const struct machine *machine, int threads, int groups);

/* Elements of shared memory, rounded up so that whatever follows them can be loaded in vectors. */
static inline int64_t aligned_elements(int64_t elements) { return round_up(elements, WIDEST_LOAD / sizeof(float)); }

/* For workgroups that each keep all their threads' cells, with no halo. */
struct cover plain_cover(const struct group *group);

/* For workgroups that never wait for each other. */
struct launch_needs gpu_launch(const struct group *group, struct cover cover, int64_t shared_elements);

/* Such as "tiles of 64 x 4, 256 threads of 1 cell". `team` goes before the threads. */
const char *cover_phrase(struct arena *arena, const struct group *group, struct cover cover, const char *team);

#endif
