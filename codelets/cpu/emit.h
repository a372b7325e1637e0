/* What the files of the CPU's generator share. */
#ifndef CODELETS_CPU_EMIT_H
#define CODELETS_CPU_EMIT_H

#include "codelets/emit/emit.h"
#include "scheduler/tiling/cpu_tiling.h"

struct large_kernel {
  struct text functions;
  int slices;
  int64_t carried; /* doubles, at most */
};

struct cpu_emitter {
  struct emitter *emitter;
  struct arena *arena;
  struct text *text;
  const struct group *group;
  struct cpu_tiling tiling;
  bool streams;               /* its arrays are too large for the cache */
  struct large_kernel *large; /* NULL if one function can hold it all */
};

static inline bool have_like_rings(const struct cpu_emitter *cpu, int a, int b) {
  const struct ring *first = &cpu->tiling.rings[a], *second = &cpu->tiling.rings[b];
  return first->slots == second->slots && first->rows == second->rows && first->rows_before == second->rows_before;
}

/* In three dimensions a kernel reads more rows than the hardware can follow. */
static inline bool prefetches(const struct cpu_emitter *cpu) { return cpu->streams && cpu->tiling.flow.axis == 2; }

/* reads.c */
extern const char *const POINT_NAMES[AXES];
const char *ring_element(const struct cpu_emitter *cpu, int value, const char *const at[AXES]);
/* Declares what `read_on_cpu` uses in a plain vector loop. */
void emit_slot_pointers(const struct cpu_emitter *cpu, int pass);
/* Whether a tap is the first on its slot, whose pointer then has its number. */
bool opens_slot(const struct cpu_emitter *cpu, int pass, int tap);
bool is_read_by_slot(int guards, const struct instruction *read);
/* These ask for what the next row will read of the arrays: at the vector `done`, or from `lo` to `hi`. */
void emit_vector_prefetches(const struct cpu_emitter *cpu, int pass);
void emit_row_prefetches(const struct cpu_emitter *cpu, int pass);
/* The same for an input's row at a distance from this one. */
void emit_row_prefetch(const struct cpu_emitter *cpu, int input, int64_t along_y, int64_t along_z, const char *lo,
                       const char *hi);
const char *read_on_cpu(const struct site *site, int value, const struct instruction *read,
                        const char *const point[AXES]);

/* passes.c. Each does this turn's rows, or in a shared tile this core's share. */
void emit_cpu_loads(const struct cpu_emitter *cpu);
void emit_cpu_pass(struct cpu_emitter *cpu, int pass);

/* loops.c. Computes a row from `lo` to `hi`. */
void emit_row_loops(struct cpu_emitter *cpu, int pass);
/* Opens the vector loops over `length` points from `start` on, which give `n` and `x`. Returns their number. */
int open_vectors(const struct cpu_emitter *cpu, int pass, int guards);
/* The value in whose row a product is found: for a probe, another product of its pass may serve. */
int row_holder(const struct cpu_emitter *cpu, int value);
/* Declares the sums of a pass's long weight tables. */
void emit_sums(struct cpu_emitter *cpu, int pass);

/* points.c. Declares the values of a site's sources for `count` points from start + from on, if it has any. */
bool has_spread_rows(const struct site *site);
void emit_spread_rows(struct site *site, const char *from, const char *count);
/* A test that a site's row may feel a source; it is empty if there is none, or no other row. */
const char *row_feels_sources(const struct site *site);
/* A pass that only probes is skipped in a row that has no probed point, if this test fails. It may be empty. */
const char *row_is_probed(const struct cpu_emitter *cpu, int pass);
/* Keeps the samples among `count` points of a value's row, from `first` on. */
void emit_probe_row(const struct cpu_emitter *cpu, int probe, int value);

/* large.c */
bool is_large_kernel(const struct group *group);
void emit_large_kernel(struct cpu_emitter *cpu, void (*emit_tiles)(struct cpu_emitter *cpu));
/* A large kernel's code for `length` points from `start` on. */
void emit_slices(struct cpu_emitter *cpu, const struct site *site, bool in_vectors);
/* Writes what `emit` does for each value. It spoils the list. */
void emit_for_values(const struct cpu_emitter *cpu, int_list values, void (*emit)(const struct cpu_emitter *, int));

/* frame.c. The opening is the signature, the surroundings and the uniform values. */
void emit_cpu_signature(const struct emitter *emitter);
void emit_shared_pointers(const struct emitter *emitter);
void emit_cpu_surroundings(const struct emitter *emitter);
void emit_cpu_opening(const struct emitter *emitter);
void emit_cpu_array(const struct emitter *emitter, const struct group_value *value);
void emit_ring_pointer(const struct cpu_emitter *cpu, int value, const char *qualifier);
/* Declares each value's array and ring, unless the kernel is large. */
void emit_pointers(const struct cpu_emitter *cpu);
/* A whole kernel of rings, whose loops `emit_tiles` writes. */
void emit_cpu_kernel(struct emitter *emitter, void (*emit_tiles)(struct cpu_emitter *cpu));

#endif
