/* Energy counters: NVML's for an NVIDIA GPU, and RAPL's for the processor packages. */
#include "runtime/tuning/tuning.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

struct meter {
  const char *name;
  void *gpu;
  int (*millijoules)(void *gpu, unsigned long long *count), (*shut_down)(void);
  LIST(const char *) packages;
};

static void close_nvml(void *meter) { ((struct meter *)meter)->shut_down(); }

static void open_nvml(struct arena *arena, struct meter *meter, int number) {
  void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (!library) return;
  int (*start)(void) = dlsym(library, "nvmlInit_v2");
  int (*find)(const char *, void **) = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
  meter->millijoules = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
  meter->shut_down = dlsym(library, "nvmlShutdown");
  const char *bus = cuda_bus_id(arena, number);
  if (!start || !find || !meter->millijoules || !meter->shut_down || !bus || start()) return;
  arena_defer(arena, close_nvml, meter);
  if (!find(bus, &meter->gpu)) meter->name = "NVML";
}

static double read_microjoules(const char *path) {
  char line[32] = "";
  FILE *file = fopen(path, "re");
  bool read = file && fgets(line, sizeof line, file);
  if (file) fclose(file);
  const char *end = NULL;
  return read ? parse_number(line, &end) : NAN;
}

static void open_rapl(struct arena *arena, struct meter *meter) {
  const char *folder = getenv("STPIPE_POWERCAP") ? getenv("STPIPE_POWERCAP") : "/sys/class/powercap";
  for (int package = 0;; package++) {
    const char *path = format(arena, "%s/intel-rapl:%d/energy_uj", folder, package);
    if (isnan(read_microjoules(path))) return;
    APPEND(arena, meter->packages, path);
    meter->name = "RAPL";
  }
}

struct meter *meter_open(struct arena *arena, const struct device *device) {
  struct meter *meter = NEW(arena, struct meter, 1);
  if (device->count > 1) return NULL;
  if (device->backend->worker == WORKER_CUDA) open_nvml(arena, meter, device->machine.number);
  if (device->backend->worker == WORKER_CPU) open_rapl(arena, meter);
  return meter->name && !isnan(meter_joules(meter)) ? meter : NULL;
}

const char *meter_name(const struct meter *meter) { return meter->name; }

/* RAPL's counters wrap every few minutes; a measurement that spans that comes out negative, and is dropped. */
double meter_joules(const struct meter *meter) {
  unsigned long long count = 0;
  if (meter->gpu) return meter->millijoules(meter->gpu, &count) ? NAN : 1e-3 * (double)count;
  double total = 0;
  for (int i = 0; i < meter->packages.count; i++) total += 1e-6 * read_microjoules(meter->packages.at[i]);
  return total;
}
