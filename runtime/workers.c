#include "runtime/workers.h"

#include "config.h"

#include <fcntl.h>
#include <sched.h>
#include <starpu.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { PAGE = 4096, STAGGER = 9 * 64, STAGGERED_ARRAYS = 7 };

static unsigned yield_when_idle(void *unused) {
  (void)unused;
  sched_yield();
  return 1;
}

struct hook {
  int number;
  bool on_progress;
};

/* Workers spin, and may share their cores. Only CPU workers call the idle hooks; the others poll for progress. */
static void add_hook(struct hook *hook, enum worker kind) {
  hook->on_progress = kind != WORKER_CPU;
  hook->number =
      (hook->on_progress ? starpu_progression_hook_register : starpu_idle_hook_register)(yield_when_idle, NULL);
}

static void stop(void *context) {
  const struct hook *hook = context;
  (hook->on_progress ? starpu_progression_hook_deregister : starpu_idle_hook_deregister)(hook->number);
  starpu_shutdown();
}

/* StarPU takes these only from the environment. The user's own values win. */
static void set_defaults(const char *folder) {
  setenv("STARPU_SILENT", "1", 0);
  setenv("STARPU_PERF_MODEL_DIR", folder, 0);
  setenv("STARPU_WORKERS_NOBIND", "1", 0); /* runs that share a machine would all take its first cores */
}

static enum starpu_worker_archtype worker_type(enum worker kind) {
#ifdef HAVE_HIP
  if (kind == WORKER_HIP) return STARPU_HIP_WORKER;
#endif
  return kind == WORKER_CUDA ? STARPU_CUDA_WORKER : kind == WORKER_OPENCL ? STARPU_OPENCL_WORKER : STARPU_CPU_WORKER;
}

static void choose_workers(struct starpu_conf *conf, const struct device *device) {
  enum worker kind = device->backend->worker;
  conf->ncpus = kind == WORKER_CPU ? device->threads : 0;
  conf->ncuda = kind == WORKER_CUDA ? device->count : 0;
  conf->nopencl = kind == WORKER_OPENCL ? device->count : 0;
  conf->use_explicit_workers_cuda_gpuid = conf->use_explicit_workers_opencl_gpuid = true;
  for (int i = 0; i < device->count; i++)
    conf->workers_cuda_gpuid[i] = conf->workers_opencl_gpuid[i] = device->numbers[i];
#ifdef STARPU_USE_HIP
  conf->nhip = kind == WORKER_HIP ? device->count : 0;
  conf->use_explicit_workers_hip_gpuid = true;
  memcpy(conf->workers_hip_gpuid, conf->workers_cuda_gpuid, sizeof conf->workers_hip_gpuid);
#endif
  if (kind == WORKER_OPENCL && opencl_is_on_cpus()) setenv("STARPU_OPENCL_ON_CPUS", "1", 1);
}

static struct processor find_processor(enum worker kind, int worker, int slot) {
  struct processor processor = {slot, .number = starpu_worker_get_devid(worker)};
#ifdef HAVE_OPENCL
  if (kind == WORKER_OPENCL) {
    starpu_opencl_get_context(processor.number, (cl_context *)&processor.context);
    starpu_opencl_get_device(processor.number, (cl_device_id *)&processor.device);
  }
#endif
  (void)kind;
  return processor;
}

static int initialise(const struct device *device, const char *folder) {
  struct starpu_conf conf;
  set_defaults(folder);
  starpu_conf_init(&conf);
  choose_workers(&conf, device);
  conf.catch_signals = 0;
  conf.sched_policy_name = "eager";
  conf.precedence_over_environment_variables = 1;
  /* Several first starts at once would trample each other's calibration. */
  mkdir(folder, 0700);
  int lock = open(folder, O_RDONLY | O_CLOEXEC);
  if (lock >= 0) flock(lock, LOCK_EX);
  int status = starpu_init(&conf);
  if (lock >= 0) close(lock);
  return status;
}

static void find_workers(struct workers *workers, const struct device *device, int slot) {
  enum starpu_worker_archtype type = worker_type(workers->kind);
  bool cores = workers->kind == WORKER_CPU;
  workers->count = cores ? LESSER(starpu_worker_get_count_by_type(type), device->threads) : 1;
  for (int i = 0; i < workers->count; i++)
    workers->ids[i] =
        cores ? starpu_worker_get_by_type(type, i) : starpu_worker_get_by_devid(type, device->numbers[slot]);
  if (workers->count < 1 || workers->ids[0] < 0)
    fail(workers->arena->error, FAULT_MACHINE, "StarPU has no %s worker for device %d", device->backend->name,
         device->numbers[slot]);
  workers->processor = find_processor(workers->kind, workers->ids[0], slot);
  workers->memory_node = starpu_worker_get_memory_node(workers->ids[0]);
}

struct workers *workers_start(struct arena *arena, const struct device *device, const struct cache *cache,
                              struct ranks *ranks) {
  struct workers *workers = NEW(arena, struct workers, device->count);
  for (int slot = 0; slot < device->count; slot++)
    workers[slot] =
        (struct workers){arena, device->backend->worker, STARPU_MAIN_RAM, 1, .ids = NEW(arena, int, device->threads)};
  if (workers->kind == WORKER_NONE) return workers;
  struct hook *hook = NEW(arena, struct hook, 1);
  int status = initialise(device, format(arena, "%s/starpu-%s", cache->folder, device->backend->name));
  if (status) fail(arena->error, FAULT_MACHINE, "StarPU did not start: %s", strerror(-status));
  add_hook(hook, workers->kind);
  arena_defer(arena, stop, hook);
  for (int slot = 0; slot < device->count; slot++) find_workers(&workers[slot], device, slot);
  ranks_start_transfers(ranks, arena);
  return workers;
}

void workers_pause(const struct workers *workers, bool paused) {
  if (workers && workers->kind != WORKER_NONE) (paused ? starpu_pause : starpu_resume)();
}

static double host_memory(struct arena *arena) {
  struct sysinfo system;
  size_t length = 0;
  const char *limit = read_file(arena, "/sys/fs/cgroup/memory.max", PAGE, &length), *end = limit;
  double allowed = limit ? parse_number(limit, &end) : 0,
         installed = sysinfo(&system) ? INFINITY : (double)system.totalram * system.mem_unit;
  return allowed > 0 ? fmin(allowed, installed) : installed;
}

void workers_expect_room(const struct workers *workers, double bytes) {
  double room = workers->kind >= WORKER_CUDA ? (double)starpu_memory_get_total(workers->memory_node)
                                             : host_memory(workers->arena);
  if (room > 0 && bytes > room)
    fail(workers->arena->error, FAULT_MACHINE,
         "the run needs %.0f bytes (%.1f GiB) of %s memory, and there are %.1f GiB", bytes, bytes / 0x1p30,
         workers->kind >= WORKER_CUDA ? "GPU" : "main", room / 0x1p30);
}

struct allocation {
  struct workers workers;
  char *start;
  size_t bytes;
};

static void release(void *context) {
  struct allocation *allocation = context;
  if (allocation->workers.kind == WORKER_NONE) free(allocation->start);
  else starpu_free_on_node_flags(allocation->workers.memory_node, (uintptr_t)allocation->start, allocation->bytes, 0);
}

void *workers_allocate(const struct workers *workers, struct arena *arena, size_t bytes) {
  struct allocation *allocation = NEW(arena, struct allocation, 1);
  *allocation = (struct allocation){*workers, NULL, workers->kind >= WORKER_CUDA ? bytes : bytes + (size_t)3 * PAGE};
  if (workers->kind == WORKER_NONE) allocation->start = calloc(1, allocation->bytes);
  else /* NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU gives addresses as integers */
    allocation->start = (char *)starpu_malloc_on_node_flags(workers->memory_node, allocation->bytes, 0);
  if (!allocation->start)
    fail(arena->error, FAULT_MACHINE, "out of memory: an array of %zu bytes does not fit on the device", bytes);
  arena_defer(arena, release, allocation);
  if (workers->kind >= WORKER_CUDA) return allocation->start;
  char *page = allocation->start + (PAGE - (uintptr_t)allocation->start % PAGE) % PAGE;

  madvise(page, bytes + PAGE, MADV_HUGEPAGE);
  /* Arrays that start at the same place in a page would compete for the same cache sets. */
  return page + ARRAY_SLACK + STAGGER * (hash_bytes(0, &page, sizeof page) % STAGGERED_ARRAYS);
}

/* StarPU's own copy from an OpenCL device works only on that device's worker. */
static int copy_to_host(const struct workers *workers, const void *memory, size_t offset, size_t bytes, void *room) {
#ifdef HAVE_OPENCL
  cl_command_queue queue = NULL;
  if (workers->kind == WORKER_OPENCL) starpu_opencl_get_queue(workers->processor.number, &queue);
  if (queue) return clEnqueueReadBuffer(queue, (cl_mem)memory, CL_TRUE, offset, bytes, room, 0, NULL, NULL);
#endif
  return starpu_interface_copy((uintptr_t)memory, offset, workers->memory_node, (uintptr_t)room, 0, STARPU_MAIN_RAM,
                               bytes, NULL);
}

const void *workers_fetch(const struct workers *workers, const void *memory, size_t offset, size_t bytes, void *room) {
  if (workers->kind < WORKER_CUDA) return (const char *)memory + offset;
  if (copy_to_host(workers, memory, offset, bytes, room))
    fail(workers->arena->error, FAULT_MACHINE, "cannot copy from the device");
  return room;
}
