/* A GPU thread's registers: as the compiler has reported them, or else by a guess. */
#ifndef SCHEDULER_MODEL_REGISTERS_H
#define SCHEDULER_MODEL_REGISTERS_H

#include "scheduler/model/model.h"
#include "scheduler/tiling/workgroup.h"

/* What a thread needs so as not to spill: `fixed` registers, those of the group's reductions, and those that hold
 * `values` numbers. */
double needed_registers(const struct group *group, double fixed, double values);

/* The most workgroups on a multiprocessor that leave each thread its `needed` registers; at least 1. */
int roomy_occupancy(const struct machine *machine, int threads, double needed, int64_t shared_bytes);

/* Sets the estimate's registers and spills. A compiler that is left free takes `wanted` registers. */
void allot_registers(struct estimate *estimate, const struct group *group, int threads, double needed, double wanted);

/* The workgroups that a multiprocessor then runs at once. */
int groups_at_once(const struct estimate *estimate, const struct group *group, int threads);

#endif
