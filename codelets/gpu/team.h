/* What the kernels of teams share: the loop over tiles, the barrier, and the way to another workgroup's cells. */
#ifndef CODELETS_GPU_TEAM_H
#define CODELETS_GPU_TEAM_H

#include "codelets/emit/emit.h"
#include "scheduler/tiling/gpu_team.h"

/* Declares `member`, the workgroup's number in its team, and opens a loop over the team's tiles.
 * `exchanges` is whether they read each other's shared memory. */
void open_team(struct emitter *emitter, bool exchanges);
void close_team(const struct emitter *emitter);

/* For the workgroup, or for its whole team if it has one. */
void emit_barrier(const struct emitter *emitter, enum handover handover);

#endif
