#include "runtime/starpu/backend.h"

#include "runtime/starpu/limits.h"
#include "runtime/starpu/ranks.h"
#include "support/json.h"

#include <sched.h>
#include <starpu_config.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

int available_cores(void) {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? (int)sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
  return (int)fmin(GREATER(cores, 1), ceil(allowed_cores("")));
}

static int vector_bytes(void) {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx") ? 32 : 16;
#else
  return 16;
#endif
}

static int64_t cache_size(int level, int64_t otherwise) {
  int64_t bytes = cache_bytes("", level);
  return bytes ? bytes : otherwise;
}

struct machine probe_cpu(struct arena *arena, int threads) {
  /* The last cache is shared with whatever runs on the other cores, so count only on a fair part. */
  int64_t last_cache = LESSER(cache_size(3, 8 << 20), (int64_t)(threads + 2) * (4 << 20));
  return describe_cpu(processor_name(arena), threads, vector_bytes(), cache_size(2, 512 << 10), last_cache);
}

#ifndef STARPU_MAXHIPDEVS
#define STARPU_MAXHIPDEVS 0
#endif

/* In order of preference. */
static const struct backend backends[] = {
    {"cuda", WORKER_CUDA, STARPU_MAXCUDADEVS, &cuda_toolchain, "CUDA_VISIBLE_DEVICES"},
    {"hip", WORKER_HIP, STARPU_MAXHIPDEVS, &hip_toolchain, "HIP_VISIBLE_DEVICES"},
    {"opencl", WORKER_OPENCL, STARPU_MAXOPENCLDEVS, &opencl_toolchain, "the driver's list of visible devices"},
    {"cpu", WORKER_CPU, .toolchain = &cpu_toolchain},
    {"reference", .worker = WORKER_NONE},
    {"emulator", WORKER_CPU, 1, .toolchain = &emulator_toolchain}};

const char *beyond_starpu(struct arena *arena, const struct backend *backend) {
  return format(arena,
                "this StarPU drives only the first %d GPUs; build it with --enable-max%sdev=%d, or choose them by %s",
                backend->most_devices, backend->name, MOST_DEVICES, backend->chooser);
}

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

const char *probe_gpu(struct arena *arena, struct device *device, int number) {
  const struct toolchain *toolchain = device->backend->toolchain;
  const char *missing =
      toolchain->absent ? toolchain->absent : toolchain->probe(arena, number, &device->machine, &device->present);
  if (!missing && toolchain->restrict_to_abilities) toolchain->restrict_to_abilities(&device->machine);
  device->machine.number = number;
  return missing;
}

void move_to_gpu(struct arena *arena, struct device *device, int number) {
  const char *missing = number == device->machine.number ? NULL : probe_gpu(arena, device, number);
  if (missing)
    fail(arena->error, FAULT_MACHINE, "device %d of the back end %s is not available: %s", number,
         device->backend->name, missing);
}

/* If none is, it tells of the first. */
static const char *probe_first_usable(struct arena *arena, struct device *device) {
  const char *missing = probe_gpu(arena, device, 0);
  for (int number = 1; missing && number < LESSER(device->present, device->backend->most_devices); number++)
    if (!probe_gpu(arena, device, number)) return NULL;
  return missing;
}

static const char *probe(struct arena *arena, const struct backend *backend, int threads, struct device *device) {
  bool parallel = backend->toolchain == &cpu_toolchain;
  if (parallel && threads > STARPU_MAXCPUS)
    fail(arena->error, FAULT_MACHINE, "--threads %d: this StarPU was built for at most %d CPU workers", threads,
         STARPU_MAXCPUS);
  *device = (struct device){backend, .count = 1,
                            .threads = !parallel ? 1
                                       : threads ? threads
                                                 : LESSER(available_cores(), STARPU_MAXCPUS)};
  if (!parallel && backend->toolchain) return probe_first_usable(arena, device);
  device->machine = probe_cpu(arena, device->threads);
  return NULL;
}

/* On a CPU, stpipe's own kernels are faster than OpenCL's. */
static bool is_worth_trying(const struct backend *backend) {
  return backend->worker != WORKER_OPENCL || !opencl_is_on_cpus();
}

/* Why a GPU that seems to be here is of no use, or NULL. Hiding all of them is no surprise to whoever did it. */
static const char *surprise(struct arena *arena, const struct device *device, const char *missing) {
  enum worker worker = device->backend->worker;
  bool has_driver = worker != WORKER_OPENCL && !access(worker == WORKER_CUDA ? "/dev/nvidiactl" : "/dev/kfd", F_OK);
  if (!device->present && (!has_driver || getenv(device->backend->chooser))) return NULL;
  return format(arena, "the back end %s is passed over: %s", device->backend->name, missing);
}

struct device find_device(struct arena *arena, const struct backend *backend, int threads) {
  struct device device;
  const char *missing = backend ? probe(arena, backend, threads, &device) : NULL, *passed_over = NULL;
  if (missing) fail(arena->error, FAULT_MACHINE, "the back end %s is not available: %s", backend->name, missing);
  for (const struct backend *candidate = backends; !backend; candidate++) {
    if (!is_worth_trying(candidate)) continue;
    if (!(missing = probe(arena, candidate, threads, &device))) break;
    if (!passed_over) passed_over = surprise(arena, &device, missing);
  }
  device.passed_over = has_gpu_runtime(device.backend) ? NULL : passed_over;
  return device;
}

struct device target_device(struct arena *arena, const struct backend *backend, const char *target) {
  const struct machine *machine = known_gpu(target);
  if (!machine) fail(arena->error, FAULT_INPUT, "--target: '%s' is not one of %s", target, known_gpu_names(arena));
  if (!backend || backend->worker < WORKER_CUDA)
    backend = find_backend(arena, !strncmp(target, "gfx", 3) ? "hip" : !strncmp(target, "sm_", 3) ? "cuda" : target);
  struct device device = {backend, *machine, 1, .count = 1};
  device.machine.number = -1;
  if (backend->toolchain->restrict_to_abilities) backend->toolchain->restrict_to_abilities(&device.machine);
  return device;
}

static const char *summary(struct arena *arena, const struct device *device) {
  const struct machine *machine = &device->machine;
  if (!device->backend->toolchain) return "a plain interpreter, for checking results";
  if (device->backend->toolchain->needs_launcher) return "runs GPU kernels slowly on one core, for tests";
  if (machine->gpu)
    return format(arena, "%d x %s (%s), %d multiprocessors, warps of %d%s", device->present, machine->name,
                  machine->target, machine->units, machine->warp, machine->shuffles ? "" : " through local memory");
  return format(arena, "%s, %d cores, %.0f-bit vectors", machine->name, machine->units, 32 * machine->double_rate);
}

static json_t *device_json(struct arena *arena, const struct device *device, const char *missing) {
  if (missing) return pack_json(arena, "{sb sO}", "available", false, "detail", string_json(arena, missing));
  return pack_json(arena, "{sb sO sO si}", "available", true, "detail", string_json(arena, summary(arena, device)),
                   "target", string_json(arena, device->machine.target), "count", GREATER(device->present, 1));
}

static void print_row(struct text *text, const char *name, const char *missing, const char *detail) {
  text_print(text, "%-10s %s%s\n", name, missing ? "not available: " : "", missing ? missing : detail);
}

void describe_devices(struct text *text, bool json) {
  struct arena *arena = text->arena;
  json_t *devices = pack_json(arena, "{}");
  for (int i = 0; i < COUNT_OF(backends); i++) {
    struct device device;
    const char *missing = probe(arena, &backends[i], 0, &device);
    if (json) set_json(arena, devices, backends[i].name, device_json(arena, &device, missing));
    else print_row(text, backends[i].name, missing, missing ? NULL : summary(arena, &device));
  }
  set_json(arena, devices, "mpi", pack_json(arena, "{sb}", "available", !ranks_unavailable()));
  if (json) print_json(text, devices, JSON_FOR_EDITING);
  else print_row(text, "mpi", ranks_unavailable(), "any back end but the reference runs on several ranks");
}
