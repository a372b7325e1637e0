/* What the files of the CPU's generator share. */
#ifndef CODELETS_CPU_EMIT_H
#define CODELETS_CPU_EMIT_H

#include "codelets/emit/emit.h"
#include "scheduler/tiling/cpu_tiling.h"

struct cpu_emitter {
  struct emitter *emitter;
  struct arena *arena;
  struct text *text;
  const struct group *group;
  struct cpu_tiling tiling;
  bool streams; /* its arrays are too large for the cache */
};

/* reads.c */
extern const char *const POINT_NAMES[AXES];
const char *ring_element(const struct cpu_emitter *cpu, int value, const char *const at[AXES]);
/* Declares what `read_on_cpu` uses in a plain vector loop. */
void emit_slot_pointers(const struct cpu_emitter *cpu, int pass);
/* Asks for what the next row will read from `start` on. */
void emit_prefetches(const struct cpu_emitter *cpu, int pass);
const char *read_on_cpu(const struct site *site, int value, const struct instruction *read,
                        const char *const point[AXES]);

/* passes.c. Each does this turn's rows, or in a shared tile this core's share. */
void emit_cpu_load(const struct cpu_emitter *cpu, int input);
void emit_cpu_pass(struct cpu_emitter *cpu, int pass);

/* frame.c */
void emit_cpu_opening(const struct emitter *emitter);
void emit_cpu_array(const struct emitter *emitter, const struct group_value *value);
/* Declares each value's array and ring. */
void emit_pointers(const struct cpu_emitter *cpu);
/* A whole kernel of rings, whose loops `emit_tiles` writes. */
void emit_cpu_kernel(struct emitter *emitter, void (*emit_tiles)(struct cpu_emitter *cpu));

#endif
