#include "scheduler/machines/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FITTED(name, value) .name = (value),
#define GPU                                                                                                            \
  .gpu = true, .gpu_weights = {GPU_WEIGHTS(FITTED)}, .group_threads = 1024, .strips = 4, .cooperative = true,          \
  .shuffles = true
#define NVIDIA(kib)                                                                                                    \
  GPU, .warp = 32, .registers = 65536, .launch_seconds = 3.6e-6, .async_copies = true, .local_bytes = (kib) << 10,     \
       .group_bytes = (kib) << 10
#define AMD GPU, .warp = 64, .launch_seconds = 6e-6, .local_bytes = 64 << 10, .group_bytes = 64 << 10

/* Only the H100's figures were measured; the others are the makers'. Bandwidths are what a copy reaches: nine tenths
 * of the data sheet's for NVIDIA, and eight for AMD. An MI250X is two devices, and this is one of them. */
static const struct machine gpus[] = {
    {"NVIDIA H100", "sm_90", NVIDIA(227), .units = 132, .clock = 1.85e9, .double_rate = 64, .single_rate = 128,
     .bandwidth = 2.95e12, .cache_bandwidth = 5.5e12, .cache_bytes = 50 << 20, .threads = 2048, .largest_cluster = 16},
    {"NVIDIA A100", "sm_80", NVIDIA(163), .units = 108, .clock = 1.41e9, .double_rate = 32, .single_rate = 64,
     .bandwidth = 1.4e12, .cache_bandwidth = 4e12, .cache_bytes = 40 << 20, .threads = 2048},
    {"NVIDIA RTX 4090", "sm_89", NVIDIA(99), .units = 128, .clock = 2.5e9, .double_rate = 2, .single_rate = 128,
     .bandwidth = 0.9e12, .cache_bandwidth = 4e12, .cache_bytes = 72 << 20, .threads = 1536},
    {"AMD Instinct MI100", "gfx908", AMD, .units = 120, .clock = 1.5e9, .double_rate = 32, .single_rate = 64,
     .bandwidth = 0.98e12, .cache_bandwidth = 3e12, .cache_bytes = 8 << 20, .registers = 65536, .threads = 2560},
    {"AMD Instinct MI250X", "gfx90a", AMD, .units = 110, .clock = 1.7e9, .double_rate = 64, .single_rate = 64,
     .bandwidth = 1.3e12, .cache_bandwidth = 3.5e12, .cache_bytes = 8 << 20, .registers = 131072, .threads = 2048},
    {"AMD Instinct MI300X", "gfx942", AMD, .units = 304, .clock = 2.1e9, .double_rate = 64, .single_rate = 128,
     .bandwidth = 4.2e12, .cache_bandwidth = 12e12, .cache_bytes = 256 << 20, .registers = 131072, .threads = 2048},
    {"a GPU emulated on the CPU", "emulator", NVIDIA(227), .units = 3, .clock = 1e9, .double_rate = 64,
     .single_rate = 128, .bandwidth = 4e10, .cache_bandwidth = 8e10, .cache_bytes = 1 << 10, .threads = 1024,
     .largest_cluster = 4},
};

const struct machine *known_gpu(const char *target) {
  for (int i = 0; i < COUNT_OF(gpus); i++)
    if (!strcmp(gpus[i].target, target)) return &gpus[i];
  return NULL;
}

struct machine gpu_like(const char *target) {
  const struct machine *known = known_gpu(target);
  struct machine machine = known ? *known : *known_gpu(strncmp(target, "gfx", 3) ? "sm_80" : "gfx90a");
  machine.target = target;
  machine.async_copies &= strncmp(target, "sm_", 3) == 0 && strtol(target + 3, NULL, 10) >= 80;
  return machine;
}

/* A known card keeps its known figure, so that planning for it by name gives the plan that runs. */
void set_bandwidth(struct machine *machine, double kilohertz, int bus_bits) {
  double bandwidth = 0.88 * 2e3 * kilohertz * bus_bits / 8;
  if (bandwidth > 0 && fabs(bandwidth / machine->bandwidth - 1) > 0.15) machine->bandwidth = bandwidth;
}

const char *known_gpu_names(struct arena *arena) {
  struct text names = text_new(arena);
  for (int i = 0; i < COUNT_OF(gpus); i++) text_print(&names, "%s%s", i ? ", " : "", gpus[i].target);
  return names.chars;
}

struct machine describe_cpu(const char *name, int cores, int vector_bytes, int64_t own_cache, int64_t last_cache) {
  const double core_bandwidth =
      2e10; /* cores share a memory bus, so their bandwidth grows more slowly than their number */
  return (struct machine){.name = name,
                          .target = "cpu",
                          .cpu_weights = {CPU_WEIGHTS(FITTED)},
                          .units = cores,
                          .clock = 3e9,
                          .double_rate = vector_bytes / 4.0,
                          .single_rate = vector_bytes / 2.0,
                          .bandwidth = core_bandwidth * pow(cores, 0.7),
                          .cache_bandwidth = 2 * core_bandwidth * cores,
                          .cache_bytes = last_cache,
                          .local_bytes = own_cache,
                          .launch_seconds = cores > 1 ? 2e-5 : 1e-7};
}
