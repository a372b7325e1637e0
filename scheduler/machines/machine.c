#include "scheduler/machines/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FITTED(name, value) .name = (value),
#define GPU                                                                                                            \
  .gpu = true, .gpu_weights = {GPU_WEIGHTS(FITTED)}, .group_threads = 1024, .strips = 4, .cooperative = true,          \
  .shuffles = true
#define ROOM(kib) .local_bytes = (kib) << 10, .group_bytes = (kib) << 10
#define NVIDIA(kib, most_threads, most_workgroups)                                                                     \
  GPU, ROOM(kib), .warp = 32, .registers = 65536, .register_appetite = 1, .launch_seconds = 3.6e-6,                    \
                  .threads = (most_threads), .workgroups = (most_workgroups)
#define AMD GPU, .register_appetite = 1.15, .launch_seconds = 6e-6, .workgroups = 32, .launch_threads = UINT32_MAX
#define CDNA(kib) AMD, ROOM(kib), .warp = 64
/* HIP counts RDNA's compute units in pairs. */
#define RDNA(most_registers) AMD, ROOM(64), .warp = 32, .threads = 2048, .registers = (most_registers)

/* Only the H100's figures were measured; the others are the makers', or estimates. Bandwidths are what a copy reaches:
 * nine tenths of the data sheet's for NVIDIA, and eight for AMD. An MI250X is two devices, and this is one of them.
 * Each maker's cards are in the order of their numbers. */
static const struct machine gpus[] = {
    {"NVIDIA RTX 2080 Ti", "sm_75", NVIDIA(64, 1024, 16), .units = 68, .clock = 1.55e9, .double_rate = 2,
     .single_rate = 64, .bandwidth = 0.55e12, .cache_bandwidth = 1.8e12, .cache_bytes = 11 << 19},
    {"NVIDIA A100", "sm_80", NVIDIA(163, 2048, 32), .units = 108, .clock = 1.41e9, .double_rate = 32, .single_rate = 64,
     .bandwidth = 1.4e12, .cache_bandwidth = 4e12, .cache_bytes = 40 << 20, .async_copies = true},
    {"NVIDIA RTX 3090", "sm_86", NVIDIA(99, 1536, 16), .units = 82, .clock = 1.7e9, .double_rate = 2,
     .single_rate = 128, .bandwidth = 0.84e12, .cache_bandwidth = 2.2e12, .cache_bytes = 6 << 20, .async_copies = true},
    {"NVIDIA RTX 4090", "sm_89", NVIDIA(99, 1536, 24), .units = 128, .clock = 2.5e9, .double_rate = 2,
     .single_rate = 128, .bandwidth = 0.9e12, .cache_bandwidth = 4e12, .cache_bytes = 72 << 20, .async_copies = true},
    {"NVIDIA H100", "sm_90", NVIDIA(227, 2048, 32), .units = 132, .clock = 1.85e9, .double_rate = 64,
     .single_rate = 128, .bandwidth = 2.95e12, .cache_bandwidth = 5.5e12, .cache_bytes = 50 << 20, .async_copies = true,
     .largest_cluster = 16},
    {"NVIDIA B200", "sm_100", NVIDIA(227, 2048, 32), .units = 148, .clock = 1.9e9, .double_rate = 64,
     .single_rate = 128, .bandwidth = 7e12, .cache_bandwidth = 13e12, .cache_bytes = 126 << 20, .async_copies = true,
     .largest_cluster = 16},
    {"NVIDIA RTX 5090", "sm_120", NVIDIA(99, 1536, 24), .units = 170, .clock = 2.4e9, .double_rate = 2,
     .single_rate = 128, .bandwidth = 1.6e12, .cache_bandwidth = 6e12, .cache_bytes = 96 << 20, .async_copies = true,
     .largest_cluster = 8},
    {"AMD Instinct MI100", "gfx908", CDNA(64), .units = 120, .clock = 1.5e9, .double_rate = 32, .single_rate = 64,
     .bandwidth = 0.98e12, .cache_bandwidth = 3e12, .cache_bytes = 8 << 20, .registers = 65536, .threads = 2560},
    {"AMD Instinct MI250X", "gfx90a", CDNA(64), .units = 110, .clock = 1.7e9, .double_rate = 64, .single_rate = 64,
     .bandwidth = 1.3e12, .cache_bandwidth = 3.5e12, .cache_bytes = 8 << 20, .registers = 131072, .threads = 2048},
    {"AMD Instinct MI300X", "gfx942", CDNA(64), .units = 304, .clock = 2.1e9, .double_rate = 64, .single_rate = 128,
     .bandwidth = 4.2e12, .cache_bandwidth = 12e12, .cache_bytes = 256 << 20, .registers = 131072, .threads = 2048},
    {"AMD Instinct MI355X", "gfx950", CDNA(160), .units = 256, .clock = 2.4e9, .double_rate = 64, .single_rate = 128,
     .bandwidth = 6.4e12, .cache_bandwidth = 14e12, .cache_bytes = 256 << 20, .registers = 131072, .threads = 2048},
    {"AMD Radeon RX 6900 XT", "gfx1030", RDNA(131072), .units = 40, .clock = 2.25e9, .double_rate = 8,
     .single_rate = 128, .bandwidth = 0.41e12, .cache_bandwidth = 1.6e12, .cache_bytes = 128 << 20},
    {"AMD Radeon RX 7900 XTX", "gfx1100", RDNA(196608), .units = 48, .clock = 2.5e9, .double_rate = 4,
     .single_rate = 128, .bandwidth = 0.77e12, .cache_bandwidth = 2.3e12, .cache_bytes = 96 << 20},
    {"AMD Radeon RX 9070 XT", "gfx1201", RDNA(196608), .units = 32, .clock = 2.9e9, .double_rate = 4,
     .single_rate = 128, .bandwidth = 0.51e12, .cache_bandwidth = 2e12, .cache_bytes = 64 << 20},
    {"a GPU emulated on the CPU", "emulator", NVIDIA(227, 1024, 32), .units = 3, .clock = 1e9, .double_rate = 64,
     .single_rate = 128, .bandwidth = 4e10, .cache_bandwidth = 8e10, .cache_bytes = 1 << 10, .async_copies = true,
     .largest_cluster = 4},
};

const struct machine *known_gpu(const char *target) {
  for (int i = 0; i < COUNT_OF(gpus); i++)
    if (!strcmp(gpus[i].target, target)) return &gpus[i];
  return NULL;
}

/* AMD's numbers are hexadecimal, and NVIDIA's keep their order when read so. */
static long architecture_number(const char *target) { return strtol(target + 3, NULL, 16); }

/* The maker's latest card that is no later than the target, or else its earliest. NULL for another maker. */
static const struct machine *nearest_gpu(const char *target) {
  const struct machine *nearest = NULL;
  for (const struct machine *gpu = gpus; gpu < gpus + COUNT_OF(gpus); gpu++)
    if (!strncmp(gpu->target, target, 3) &&
        (!nearest || architecture_number(gpu->target) <= architecture_number(target)))
      nearest = gpu;
  return nearest;
}

struct machine gpu_like(const char *target) {
  const struct machine *nearest = nearest_gpu(target);
  struct machine machine = nearest ? *nearest : *known_gpu("sm_80");
  machine.target = target;
  machine.async_copies &= nearest != NULL;
  return machine;
}

/* A known card keeps its known figures, so that planning for it by name gives the plan that runs. */
static void correct(double *known, double reported) {
  if (reported > 0 && fabs(reported / *known - 1) > 0.15) *known = reported;
}

void set_clock(struct machine *machine, double kilohertz) { correct(&machine->clock, 1e3 * kilohertz); }

void set_bandwidth(struct machine *machine, double kilohertz, int bus_bits) {
  const double least_cache_gain = 1.5;
  correct(&machine->bandwidth, 0.88 * 2e3 * kilohertz * bus_bits / 8);
  machine->cache_bandwidth = fmax(machine->cache_bandwidth, least_cache_gain * machine->bandwidth);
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
