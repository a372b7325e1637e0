#include "scheduler/machine.h"

#include <math.h>
#include <string.h>

#define NVIDIA .gpu = true, .warp = 32, .registers = 65536, .launch_seconds = 3.6e-6, .cooperative = true

/* Only the H100's figures were measured. Bandwidths are what a copy reaches: nine tenths of the data sheet's. */
static const struct machine gpus[] = {
    {"NVIDIA H100", "sm_90", NVIDIA, .units = 132, .clock = 1.85e9, .double_rate = 64, .single_rate = 128,
     .bandwidth = 2.95e12, .cache_bandwidth = 5.5e12, .cache_bytes = 50 << 20, .local_bytes = 227 << 10,
     .threads = 2048, .largest_cluster = 16},
    {"NVIDIA A100", "sm_80", NVIDIA, .units = 108, .clock = 1.41e9, .double_rate = 32, .single_rate = 64,
     .bandwidth = 1.4e12, .cache_bandwidth = 4e12, .cache_bytes = 40 << 20, .local_bytes = 163 << 10, .threads = 2048},
    {"NVIDIA RTX 4090", "sm_89", NVIDIA, .units = 128, .clock = 2.5e9, .double_rate = 2, .single_rate = 128,
     .bandwidth = 0.9e12, .cache_bandwidth = 4e12, .cache_bytes = 72 << 20, .local_bytes = 99 << 10, .threads = 1536},
    {"a GPU emulated on the CPU", "emulator", NVIDIA, .units = 3, .clock = 1e9, .double_rate = 64, .single_rate = 128,
     .bandwidth = 4e10, .cache_bandwidth = 8e10, .cache_bytes = 1 << 10, .local_bytes = 227 << 10, .threads = 1024,
     .largest_cluster = 4},
};

const struct machine *known_gpu(const char *target) {
  for (int i = 0; i < COUNT_OF(gpus); i++)
    if (!strcmp(gpus[i].target, target)) return &gpus[i];
  return NULL;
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
