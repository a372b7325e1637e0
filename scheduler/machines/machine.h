/* What the scheduler knows of a machine. */
#ifndef SCHEDULER_MACHINES_MACHINE_H
#define SCHEDULER_MACHINES_MACHINE_H

#include "scheduler/machines/cpu_weights.h"
#include "scheduler/machines/gpu_weights.h"
#include "support/text.h"

#include <stdint.h>

#define WEIGHT_MEMBER(name, value) double name;
struct cpu_weights {
  CPU_WEIGHTS(WEIGHT_MEMBER)
};
struct gpu_weights {
  GPU_WEIGHTS(WEIGHT_MEMBER)
};

/* One that both kinds of machine have. */
#define WEIGHT(machine, name) ((machine)->gpu ? (machine)->gpu_weights.name : (machine)->cpu_weights.name)

/* A unit is a core, or a GPU's multiprocessor. Rates are for one unit, in lanes per cycle. */
struct machine {
  const char *name;
  const char *target; /* what kernels are compiled for */
  int units, warp;
  double clock;
  double double_rate, single_rate; /* multiply-adds */
  double bandwidth;                /* bytes a second to and from main memory, all units together */
  double cache_bandwidth;          /* the same for the last cache */
  int64_t cache_bytes;             /* of the last cache */
  int64_t local_bytes;             /* a core's own cache, or a multiprocessor's shared memory */
  double memory_bytes;             /* that one process's arrays may take; 0 if that is unknown */
  double largest_array;            /* in bytes; 0 if only the memory limits it */
  double launch_threads;           /* the most in one launch; 0 if only workgroups are counted */
  uint64_t identity;               /* tells a machine's GPUs apart, however a process numbers them */
  double launch_seconds;
  double register_appetite; /* of its compiler, over that of NVIDIA's */
  int registers, threads;   /* of a multiprocessor */
  int workgroups;           /* the most on a multiprocessor */
  int group_threads;        /* the most for one workgroup, */
  int64_t group_bytes;      /* and the most shared memory */
  int strips;               /* warps of a workgroup that may each follow a path of their own */
  int largest_cluster;      /* of workgroups that see each other's shared memory; 0 if there are no clusters */
  bool gpu;
  bool tight_arrays; /* the arrays are a host program's, with no slack around them */
  bool cooperative;  /* a launch can promise that all its workgroups run at once */
  bool shuffles;     /* a warp's lanes trade values directly, rather than through shared memory and barriers */
  bool async_copies; /* from main to shared memory */
  bool one_path;     /* its compiler goes wrong where branches and barriers mix */
  /* Between the parts of a grid that is cut: the time for any message, and bytes a second. */
  double link_seconds, link_bandwidth;
  int parts;  /* that share one device; 0 stands for 1 */
  int number; /* among its back end's devices */
  /* Those of its kind. They are no pointers, since ranks send each other a machine's bytes. */
  struct cpu_weights cpu_weights;
  struct gpu_weights gpu_weights;
};

/* The description of a GPU architecture, such as "sm_90", or NULL. */
const struct machine *known_gpu(const char *target);
const char *known_gpu_names(struct arena *arena);

/* The same, or else that of a similar GPU, for a back end to correct with what the device tells it. */
struct machine gpu_like(const char *target);
void set_clock(struct machine *machine, double kilohertz);
void set_bandwidth(struct machine *machine, double kilohertz, int bus_bits);

struct machine describe_cpu(const char *name, int cores, int vector_bytes, int64_t own_cache, int64_t last_cache);

#endif
