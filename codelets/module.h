/* A plan's kernels: generated, compiled, cached and loaded together. */
#ifndef CODELETS_MODULE_H
#define CODELETS_MODULE_H

#include "codelets/cache.h"
#include "codelets/call.h"
#include "scheduler/gpu_team.h"
#include "scheduler/plan.h"
#include "support/tally_result.h"

/* Kernels read, but never write, up to this many bytes beyond either end of an array. */
enum { ARRAY_SLACK = 256 };

struct kernel {
  const struct group *group;
  const char *name;
  struct gpu_tiling tiling;
  int64_t local_bytes; /* a core's scratch memory, or a workgroup's shared memory */
  int phases;          /* launches for one run */
  int temporaries;     /* arrays that it needs after the group's own */
  int most_groups;     /* of a cooperative launch; 0 for any other */
  /* Its workspace has the tallies and then counters, which start as zeros, and then what workgroups pass on. */
  size_t tally_words, zeroed_words, workspace_words;
  void *function;
  int registers, spilled_bytes; /* of a GPU thread, once loaded */
};

/* Returns 0 unless memory ran out. */
typedef int host_kernel(void *const *arrays, st_word *tallies, const st_launch *call, char *scratch);

struct module {
  const struct toolchain *toolchain;
  const struct machine *machine;
  const struct plan *plan;
  struct kernel *kernels; /* by group */
  const char *source;
  const char *path; /* of the compiled form */
  const char *log;  /* the compiler's words, or NULL if the cache had it */
  bool recompiles;  /* even then, for the sake of the log */
  const char *failure;
  double compile_seconds;
};

struct toolchain {
  const char *name;
  const char *const *dialect; /* the texts that spell the generator's words, ending with NULL */
  bool needs_launcher;        /* its GPU kernels are called as CPU ones are */
  /* All that the compiled form depends on, besides the source and the target. */
  const char *(*identity)(struct arena *arena);
  /* Writes `output`, and returns the compiler's log. It may run in several threads at once. */
  const char *(*compile)(struct arena *arena, const struct module *module, const char *output);
  /* Finds each kernel's function, and fails if one could not be launched. */
  void (*load)(struct arena *arena, struct module *module);
};

extern const struct toolchain cpu_toolchain, emulator_toolchain, cuda_toolchain;

struct module *module_generate(struct arena *arena, const struct toolchain *toolchain, const struct machine *machine,
                               const struct plan *plan, const struct layout *layout);

/* Compiles those that the cache lacks, side by side. One that does not compile gets its `failure`. */
void modules_compile(struct arena *arena, const struct cache *cache, struct module **modules, int count, int threads);

static inline int kernel_arrays(const struct kernel *kernel) { return kernel->group->arrays + kernel->temporaries; }

/* Teams that are too many for one cooperative launch take several tiles each. */
static inline int kernel_workgroups(const struct kernel *kernel, const struct box *box) {
  int64_t groups = gpu_workgroups(kernel->group, &kernel->tiling, box);
  return (int)(kernel->most_groups ? LESSER(groups, kernel->most_groups) : groups);
}

/* cuda.c */
/* Why CUDA cannot be used, or NULL with the first device described. */
const char *cuda_probe(struct arena *arena, struct machine *machine);
/* Only in a build with CUDA. Returns NULL, or what went wrong. */
const char *cuda_launch(const struct kernel *kernel, void *const *arrays, st_word *tallies, const st_launch *call,
                        void *stream);
const char *cuda_bus_id(struct arena *arena);

/* host.c */
const char *processor_name(struct arena *arena);

/* interpreter.c. Runs a program on arrays in host memory: `state` by slot, `results` in the program's order.
 * Leaves each uniform node's value in `values`. */
void interpret(struct arena *arena, const struct program *program, const struct layout *layout, void *const *state,
               void *const *results, const double *clock, double *values);

#endif
