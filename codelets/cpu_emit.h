/* What the two halves of the CPU's generator share. */
#ifndef CODELETS_CPU_EMIT_H
#define CODELETS_CPU_EMIT_H

#include "codelets/emit.h"
#include "scheduler/cpu_tiling.h"

struct cpu_emitter {
  struct emitter *emitter;
  struct arena *arena;
  struct text *text;
  const struct group *group;
  struct cpu_tiling tiling;
  bool streams; /* its arrays are too large for the cache */
};

/* cpu_passes.c. Each does this turn's rows, or in a shared tile this core's share. */
void emit_cpu_load(const struct cpu_emitter *cpu, int input);
void emit_cpu_pass(struct cpu_emitter *cpu, int pass);

#endif
