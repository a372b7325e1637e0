/* A plan's kernels: generated, compiled, cached and loaded together. */
#ifndef CODELETS_MODULE_H
#define CODELETS_MODULE_H

#include "codelets/cache/cache.h"
#include "codelets/reference/interpreter.h"
#include "codelets/supervisor/process.h"
#include "codelets/tables/kernel_data.h"
#include "codelets/text/call.h"
#include "scheduler/search/plan.h"

#include "support/copy.h"
#include "support/tally_result.h"

/* Kernels read, but never write, up to this many bytes beyond either end of an array. */
enum { ARRAY_SLACK = 256 };

_Static_assert(sizeof(long) == 8, "kernels spell a 64-bit integer as long, which OpenCL understands too");

/* One of the devices that a process uses. */
struct processor {
  int slot, number;       /* among those in use, and among all of the back end's */
  void *context, *device; /* OpenCL's */
};

struct kernel {
  const struct group *group;
  const char *name;
  struct launch_needs needs;
  struct lookup *lookups[LOOKUPS]; /* that it takes after its arrays, or NULLs */
  struct data_uses data;           /* if it has any, it takes the module's data and the traces last */

  void *functions[MOST_DEVICES]; /* by the slot of the device */
  /* Of a GPU thread, once compiled or found in the cache; 0 where the compiled form does not tell. The bytes are all
   * that it keeps in memory of its own. */
  int registers, spilled_bytes;
};

/* Returns 0 unless memory ran out. */
typedef int host_kernel(void *const *arrays, st_word *tallies, const st_launch *call, char *scratch);

/* Consecutive kernels that are compiled together. A long module has several, for compilers to take side by side. */
struct piece {
  int first, count;
  const char *source;
  const char *path; /* of the compiled form */
};

struct module {
  const struct toolchain *toolchain;
  const struct machine *machine;
  const struct plan *plan; /* NULL for the packer */
  struct kernel *kernels;  /* by group */
  struct data_items items;
  const char *source;
  LIST(struct piece) pieces;
  double limit_seconds; /* of wall time for compiling; at first infinite */
  bool is_cheap;        /* it runs so briefly that optimising would cost more than it gains */
  const char *path;     /* of the first piece */
  const char *log;      /* the compiler's words, or NULL if the cache had it all */
  bool recompiles;      /* even then, for the sake of the log */
  const char *failure;
  bool is_late;           /* it failed by passing its limit */
  double compile_seconds; /* summed over its pieces */
};

struct toolchain {
  const char *name;
  const char *const *dialect; /* the texts that spell the generator's words, ending with NULL */
  const char *absent;         /* why this build lacks it, and all that follows; or NULL */
  bool needs_launcher;        /* its GPU kernels are called as CPU ones are */
  /* Describes GPU `number` and counts them all, or says why it cannot be used. */
  const char *(*probe)(struct arena *arena, int number, struct machine *machine, int *count);
  /* Takes from a GPU's description what this toolchain cannot use. It may be NULL. */
  void (*restrict_to_abilities)(struct machine *machine);
  /* All that the compiled form depends on, besides the source and the target. */
  const char *(*identity)(struct arena *arena, const struct machine *machine);
  /* The compiler as messages name it, and what they add if it cannot be run. The latter may be NULL. */
  const char *(*compiler)(struct arena *arena);
  const char *remedy;
  /* The supervisor's job that compiles the file `source` to `output`. */
  word_list (*job)(struct arena *arena, const struct module *module, const char *source, const char *output);
  /* Where a job cannot start, as on a device that only one process may open: compiles the text `source` within this
   * process, and returns the log. It may be NULL. */
  const char *(*compile)(struct arena *arena, const struct module *module, const char *source, const char *output);
  /* Sets a kernel's registers and spilled bytes from the compiled form. It may be NULL. */
  void (*read_usage)(struct kernel *kernel, const char *binary, size_t size);
  /* Adds to the compiler's log what only the compiled form tells. It may be NULL. */
  void (*describe)(struct text *log, const char *binary, size_t size);
  /* Finds the function of each kernel of a piece, and fails if one could not be launched. */
  void (*load_piece)(struct arena *arena, struct module *module, const struct piece *piece,
                     const struct processor *processor);
  /* Queues a GPU kernel, having zeroed `zeroed` words of its workspace. Returns NULL, or what went wrong. */
  const char *(*launch)(const struct kernel *kernel, int slot, void *const *arrays, void *workspace, size_t zeroed,
                        const st_launch *call, void *queue);
  /* Queues a copy within the device, and answers likewise. */
  const char *(*copy)(const struct copy *copy, void *queue);
};

extern const struct toolchain cpu_toolchain, emulator_toolchain, cuda_toolchain, hip_toolchain, opencl_toolchain;

/* Layouts and lookups are by grid. Along an axis that is cut, a layout's box is what all parts hold together; its
 * strides are one part's. */
struct module *module_generate(struct arena *arena, const struct toolchain *toolchain, const struct machine *machine,
                               const struct plan *plan, const struct layout *layouts, struct lookups *const *lookups);

/* Sets the module's `path`. */
bool module_is_cached(struct arena *arena, const struct cache *cache, struct module *module);

/* Starts to compile a module that the cache lacks, and returns at once. The limit is in wall time, and may be infinite.
 * Clearing the arena ends the compiler and removes its files; it also holds the module's `path`, `log` and `failure`.
 */
struct compilation *compilation_start(struct arena *arena, const struct cache *cache, struct module *module,
                                      bool at_low_priority, double limit_seconds);
/* The same for modules of one toolchain, each with its own limit, and with up to `width` compilers at once. */
struct compilation *compilations_start(struct arena *arena, const struct cache *cache, struct module **modules,
                                       int count, int width, bool at_low_priority);
/* Starts the next pieces, and never waits. Once it is true, each module is in the cache or has its `failure`. */
bool compilation_has_ended(struct compilation *compilation);
/* The same, after waiting up to `seconds` for the end. */
bool compilation_wait(struct compilation *compilation, double seconds);

/* Compiles those that the cache lacks, side by side. One that does not compile gets its `failure`. */
void modules_compile(struct arena *arena, const struct cache *cache, struct module **modules, int count, int threads);

/* Onto one device, until the arena is cleared. */
static inline void module_load(struct arena *arena, struct module *module, const struct processor *processor) {
  for (int i = 0; i < module->pieces.count && module->pieces.at[i].count; i++)
    module->toolchain->load_piece(arena, module, &module->pieces.at[i], processor);
}

static inline int kernel_buffers(const struct kernel *kernel) {
  return kernel->group->arrays + kernel->needs.temporaries + kernel->group->packed.count;
}
static inline int kernel_arrays(const struct kernel *kernel) {
  return kernel_buffers(kernel) + (kernel->lookups[0] ? LOOKUPS : 0) + (kernel->data.any ? 2 : 0);
}

static inline int kernel_workgroups(const struct kernel *kernel, const struct box *box) {
  return (int)cover_workgroups(kernel->needs.cover, box);
}

/* Of a launch with its rows of numbers. */
static inline size_t kernel_call_bytes(const struct kernel *kernel) {
  return sizeof(st_launch) + sizeof(st_number) * kernel->needs.repeats * GREATER(kernel->group->uniforms.count, 1);
}

/* Fills in the addresses of a GPU kernel's parameters: its arrays, and two more. */
static inline void list_parameters(void **parameters, const struct kernel *kernel, void *const *arrays,
                                   void **workspace, const st_launch *call) {
  for (int i = 0; i < kernel_arrays(kernel); i++) *parameters++ = (void *)&arrays[i];
  parameters[0] = (void *)workspace;
  parameters[1] = (void *)call;
}

/* compile.c. The compiled form, from the cache. */
const char *piece_binary(struct arena *arena, const struct piece *piece, size_t *size);

/* cuda.c. NULL if it is unknown. */
const char *cuda_bus_id(struct arena *arena, int number);

/* packer.c. A module whose one kernel copies boxes; and its launch, which answers as a toolchain's does. */
struct module *packer_module(struct arena *arena, const struct toolchain *toolchain, const struct machine *machine);
const char *packer_launch(const struct module *packer, int slot, const struct copy *copies, int count, void *queue);

/* opencl_devices.c. Whether the devices are CPUs, which count only where there is no GPU. */
bool opencl_is_on_cpus(void);

/* host.c */
const char *processor_name(struct arena *arena);

#endif
