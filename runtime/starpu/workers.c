#include "runtime/starpu/workers.h"

#include "codelets/toolchains/gpu_runtime.h"
#include "config.h"
#include "runtime/starpu/forks.h"
#include "support/signals.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <starpu.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned yield_when_idle(void *unused) {
  (void)unused;
  sched_yield();
  return 1;
}

/* There is one StarPU in a process, whatever the number of solvers. */
static struct {
  pthread_mutex_t lock;
  int users, wakers;
  bool ours, paused; /* a host's own StarPU is never paused */
  int hook;
  bool hooks_progress;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void settle_pause(void) {
  bool paused = shared.ours && shared.users && !shared.wakers;
  if (paused != shared.paused) (paused ? starpu_pause : starpu_resume)();
  shared.paused = paused;
}

void workers_wake(bool awake) {
  pthread_mutex_lock(&shared.lock);
  shared.wakers += awake ? 1 : -1;
  settle_pause();
  pthread_mutex_unlock(&shared.lock);
}

static void leave(void *unused) {
  (void)unused;
  pthread_mutex_lock(&shared.lock);
  if (!--shared.users && shared.ours) {
    settle_pause();
    (shared.hooks_progress ? starpu_progression_hook_deregister : starpu_idle_hook_deregister)(shared.hook);
    starpu_shutdown();
  }
  pthread_mutex_unlock(&shared.lock);
  forks_count_starpu_users(-1);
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

static void choose_workers(struct starpu_conf *conf, const struct device *device, bool alone) {
  enum worker kind = device->backend->worker;
  conf->ncpus = kind != WORKER_CPU ? 0
                : alone            ? device->threads
                                   : LESSER(GREATER(device->threads, available_cores()), STARPU_MAXCPUS);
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
  if (kind == WORKER_OPENCL && opencl_is_on_cpus()) setenv("STARPU_OPENCL_ON_CPUS", "1", 0);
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

static int initialise(const struct device *device, const char *folder, bool alone) {
  struct starpu_conf conf;
  set_defaults(folder);
  starpu_conf_init(&conf);
  choose_workers(&conf, device, alone);
  conf.catch_signals = 0;
  conf.sched_policy_name = "eager";
  conf.precedence_over_environment_variables = 1;
  /* Several first starts at once would trample each other's calibration. */
  mkdir(folder, 0700);
  int lock = open(folder, O_RDONLY | O_CLOEXEC);
  if (lock >= 0) flock(lock, LOCK_EX);
  sigset_t mask = signals_save(); /* StarPU loads the OpenCL drivers, whatever workers it starts */
  int status = starpu_init(&conf);
  signals_restore(&mask);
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
    fail(workers->arena->error, FAULT_MACHINE,
         "StarPU is running with no %s worker for device %d; to mix devices, start it yourself with all of them",
         device->backend->name, device->numbers[slot]);
  workers->processor = find_processor(workers->kind, workers->ids[0], slot);
  workers->memory_node = starpu_worker_get_memory_node(workers->ids[0]);
}

/* Returns 0, or StarPU's error. Workers may share their cores, and only those of the CPU call the idle hooks. */
static int enter(const struct device *device, const char *folder, bool alone) {
  forks_count_starpu_users(1);
  pthread_mutex_lock(&shared.lock);
  if (!shared.users) shared.ours = !starpu_is_initialized();
  int status = !shared.users && shared.ours ? initialise(device, folder, alone) : 0;
  if (!status && !shared.users++ && shared.ours) {
    shared.hooks_progress = device->backend->worker != WORKER_CPU;
    shared.hook =
        (shared.hooks_progress ? starpu_progression_hook_register : starpu_idle_hook_register)(yield_when_idle, NULL);
  }
  pthread_mutex_unlock(&shared.lock);
  if (status) forks_count_starpu_users(-1);
  return status;
}

void workers_spare_gpu(struct error *error, const struct device *device) {
#ifdef STARPU_RESETS_GPUS
  if (device->backend->worker != WORKER_NONE && !starpu_is_initialized() && gpu_is_in_use())
    fail(error, FAULT_MACHINE,
         "this StarPU may reset the GPUs as it starts; start the solver, or StarPU, before using a GPU");
#endif
  (void)error, (void)device;
}

struct workers *workers_start(struct arena *arena, const struct device *device, const struct cache *cache,
                              int local_rank, bool alone) {
  struct workers *workers = NEW(arena, struct workers, device->count);
  for (int slot = 0; slot < device->count; slot++)
    workers[slot] = (struct workers){arena,
                                     device->backend->worker,
                                     STARPU_MAIN_RAM,
                                     1,
                                     .ids = NEW(arena, int, device->threads),
                                     .sharers = GREATER(device->sharers, 1),
                                     .largest_array = device->machine.largest_array};
  if (workers->kind == WORKER_NONE) return workers;
  /* With a folder each, the ranks of a machine start side by side. */
  const char *folder = format(arena, "%s/starpu-%s-%d", cache->folder, device->backend->name, local_rank);
  int status = enter(device, folder, alone);
  if (status) fail(arena->error, FAULT_MACHINE, "StarPU did not start: %s", strerror(-status));
  arena_defer(arena, leave, NULL);
  for (int slot = 0; slot < device->count; slot++) find_workers(&workers[slot], device, slot);
  return workers;
}
