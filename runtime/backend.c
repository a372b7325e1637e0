#include "runtime/backend.h"

#include <sched.h>
#include <starpu_config.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

int available_cores(void) {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? (int)sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
  return GREATER(cores, 1);
}

static int vector_bytes(void) {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx") ? 32 : 16;
#else
  return 16;
#endif
}

static int64_t cache_size(int name, int64_t otherwise) { return sysconf(name) > 0 ? sysconf(name) : otherwise; }

static const char *probe_cpu(struct arena *arena, int threads, struct machine *machine) {
  /* The last cache is shared with whatever runs on the other cores, so count only on a fair part. */
  int64_t last_cache = LESSER(cache_size(_SC_LEVEL3_CACHE_SIZE, 8 << 20), (int64_t)(threads + 2) * (4 << 20));
  *machine = describe_cpu(processor_name(arena), threads, vector_bytes(), cache_size(_SC_LEVEL2_CACHE_SIZE, 512 << 10),
                          last_cache);
  return NULL;
}

static const char *probe_cuda(struct arena *arena, int threads, struct machine *machine) {
  (void)threads;
  return cuda_probe(arena, machine);
}

static const char *probe_emulator(struct arena *arena, int threads, struct machine *machine) {
  (void)arena, (void)threads;
  *machine = *known_gpu("emulator");
  return NULL;
}

static const char *probe_absent(struct arena *arena, int threads, struct machine *machine) {
  (void)arena, (void)threads, (void)machine;
  return "this version has no such back end";
}

/* In order of preference. */
static const struct backend backends[] = {{"cuda", WORKER_CUDA, &cuda_toolchain, probe_cuda},
                                          {"hip", .probe = probe_absent},
                                          {"opencl", .probe = probe_absent},
                                          {"cpu", WORKER_CPU, &cpu_toolchain, probe_cpu},
                                          {"reference", WORKER_NONE, NULL, probe_cpu},
                                          {"emulator", WORKER_CPU, &emulator_toolchain, probe_emulator}};

const struct backend *find_backend(struct arena *arena, const char *name) {
  struct text names = text_new(arena);
  for (int i = 0; i < COUNT_OF(backends); i++) {
    if (!strcasecmp(backends[i].name, name)) return &backends[i];
    text_print(&names, ", %s", backends[i].name);
  }
  if (strcasecmp(name, "auto") != 0)
    fail(arena->error, FAULT_INPUT, "--backend: '%s' is not one of auto%s", name, names.chars);
  return NULL;
}

static const char *probe(struct arena *arena, const struct backend *backend, int threads, struct device *device) {
  bool parallel = backend->toolchain == &cpu_toolchain;
  if (parallel && threads > STARPU_MAXCPUS)
    fail(arena->error, FAULT_MACHINE, "--threads %d: this StarPU was built for at most %d CPU workers", threads,
         STARPU_MAXCPUS);
  *device = (struct device){backend, .threads = !parallel ? 1
                                                : threads ? threads
                                                          : LESSER(available_cores(), STARPU_MAXCPUS)};
  return backend->probe(arena, device->threads, &device->machine);
}

struct device find_device(struct arena *arena, const struct backend *backend, int threads) {
  struct device device;
  const char *missing = backend ? probe(arena, backend, threads, &device) : NULL;
  if (missing) fail(arena->error, FAULT_MACHINE, "the back end %s is not available: %s", backend->name, missing);
  for (const struct backend *candidate = backends; !backend && probe(arena, candidate, threads, &device);) candidate++;
  return device;
}

struct device target_device(struct arena *arena, const char *target) {
  const struct machine *machine = known_gpu(target);
  if (!machine) fail(arena->error, FAULT_INPUT, "--target: '%s' is not one of %s", target, known_gpu_names(arena));
  return (struct device){find_backend(arena, strcmp(target, "emulator") ? "cuda" : target), *machine, 1};
}

static const char *summary(struct arena *arena, const struct device *device) {
  const struct machine *machine = &device->machine;
  if (!device->backend->toolchain) return "a plain interpreter, for checking results";
  if (device->backend->toolchain->needs_launcher) return "runs GPU kernels slowly on one core, for tests";
  if (machine->gpu) return format(arena, "%s (%s), %d multiprocessors", machine->name, machine->target, machine->units);
  return format(arena, "%s, %d cores, %.0f-bit vectors", machine->name, machine->units, 32 * machine->double_rate);
}

void describe_devices(struct text *text, bool json) {
  for (int i = 0; i < COUNT_OF(backends); i++) {
    struct device device;
    const char *missing = probe(text->arena, &backends[i], 0, &device),
               *detail = missing ? missing : summary(text->arena, &device);
    if (!json) {
      text_print(text, "%-10s %s%s\n", backends[i].name, missing ? "not available: " : "", detail);
      continue;
    }
    text_print(text, "%s\"%s\": {\"available\": %s, \"detail\": ", i ? ",\n " : "{", backends[i].name,
               missing ? "false" : "true");
    text_json_string(text, detail);
    text_print(text, i + 1 < COUNT_OF(backends) ? "}" : "}}\n");
  }
}
