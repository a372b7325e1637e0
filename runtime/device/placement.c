/* Which cores or GPUs each rank takes, and how the domain is cut among them. */
#include "runtime/device/executor.h"
#include "runtime/starpu/forks.h"
#include "runtime/starpu/limits.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Ranks that the launcher has left on the same cores divide them. */
static void take_cores(struct executor *executor) {
  struct ranks *ranks = &executor->context->ranks;
  cpu_set_t allowed, own, *all = NEW(&executor->context->arena, cpu_set_t, ranks->local_count);
  CPU_ZERO(&allowed);
  CPU_ZERO(&own);
  sched_getaffinity(0, sizeof allowed, &allowed);
  ranks_gather_locally(ranks, &allowed, all, sizeof allowed);
  int sharers = 0, before = 0, cores = CPU_COUNT(&allowed);
  for (int r = 0; r < ranks->local_count; r++) {
    sharers += CPU_EQUAL(&all[r], &allowed);
    before += r < ranks->local_rank && CPU_EQUAL(&all[r], &allowed);
  }
  executor->cores = GREATER(cores / GREATER(sharers, 1), 1);
  double quota = ceil(allowed_cores("") / ranks->local_count);
  for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET(cpu, &allowed) && seen++ / executor->cores == before) CPU_SET(cpu, &own);
  executor->cores = (int)fmin(executor->cores, quota);
  executor->own_cores =
      sharers > 1 && cores >= sharers ? arena_copy(&executor->context->arena, &own, sizeof own) : NULL;
}

/* Kernels are planned once for all ranks, so their devices must have the same abilities. */
static void expect_like_devices(struct executor *executor, const char *what, const char *own, const char *cure) {
  struct context *context = executor->context;
  const char *first = ranks_share_string(&context->ranks, &context->arena, own);
  if (first && strcmp(first, own) != 0)
    fail(&context->error, FAULT_MACHINE, "the ranks found different %s, %s and %s; %s", what, first, own, cure);
}

/* Only a GPU or a network can move halos while the interior is computed. */
static void describe_links(struct executor *executor, int ranks) {
  struct context *context = executor->context;
  struct machine *machine = &executor->device.machine;
  struct links *links = &executor->store.links;
  if (!context->options.is_alone && !context->options.target) workers_spare_gpu(&context->error, &executor->device);
  *links = find_links(&context->arena, &context->ranks, &executor->device, ranks);
  const char *asked = getenv("STPIPE_RIMS");
  executor->store.rims = asked          ? strcmp(asked, "0") != 0
                         : machine->gpu ? links->route != NULL
                                        : context->ranks.local_count < ranks;
}

/* Every rank plans for the first one's machine, and so finds the same plans. */
static void agree_on_machine(struct executor *executor) {
  struct machine *machine = &executor->device.machine, own = *machine;
  machine->link_seconds = executor->store.links.seconds;
  machine->link_bandwidth = executor->store.links.bandwidth;
  ranks_share(&executor->context->ranks, machine, sizeof *machine);
  ranks_share(&executor->context->ranks, &executor->store.rims, sizeof executor->store.rims);
  machine->name = own.name;
  machine->target = own.target;
  machine->number = own.number;
}

/* A context, StarPU's buffers and the halos take some of a GPU's memory. */
static double memory_for_arrays(const struct executor *executor) {
  const double usable = 0.97, context_bytes = 0x1p29;
  const struct device *device = &executor->device;
  if (!device->machine.gpu) return host_memory() / executor->context->ranks.local_count;
  return fmax(usable * device->machine.memory_bytes / GREATER(device->sharers, 1) - context_bytes, 0);
}

static void count_cpu_blocks(struct executor *executor) {
  const struct grid *domain = &executor->pipeline->graph->domain;
  const struct placement *placement = executor->store.placements;
  struct box part = largest_part(placement, grid_box(domain, 0));
  int64_t busy = ceil_divide(domain->points / part_count(placement), FEWEST_BLOCK_POINTS);
  executor->blocks =
      count_blocks(placement, part,
                   executor->context->options.blocks ? executor->context->options.blocks
                                                     : (int)GREATER(LESSER(executor->device.threads, busy), 1));
  if (executor->blocks < executor->device.threads)
    executor->device = find_device(&executor->context->arena, executor->device.backend, executor->blocks);
  /* The ranks of a machine share its memory and its last cache. */
  int sharers = executor->context->ranks.local_count;
  struct machine all = probe_cpu(&executor->context->arena, executor->device.threads * sharers),
                 *own = &executor->device.machine;
  own->bandwidth = all.bandwidth / sharers;
  own->cache_bytes = all.cache_bytes / sharers;
}

void place_run(struct executor *executor) {
  const struct options *options = &executor->context->options;
  struct device *device = &executor->device;
  struct placement *placement = executor->store.placements;
  int ranks = options->ranks ? options->ranks : executor->context->ranks.count;
  take_cores(executor);
  const struct backend *backend = options->backend || !executor->pipeline->graph->host.rates
                                      ? options->backend
                                      : find_backend(&executor->context->arena, "cpu");
  *device = options->target ? target_device(&executor->context->arena, options->backend, options->target)
                            : find_device(&executor->context->arena,
                                          forks_check_backend(&executor->context->arena, backend), options->threads);
  forks_note_backend(device->backend);
  if (device->passed_over) note(executor->context, STPIPE_WARNING, device->passed_over);
  require(executor->context, !device->machine.gpu || !executor->pipeline->graph->host.rates,
          "a C function runs only on the CPU");
  if (!options->threads && device->threads > executor->cores)
    *device = find_device(&executor->context->arena, device->backend, executor->cores);
  if (!device->backend->toolchain && ranks > 1)
    fail(&executor->context->error, FAULT_INPUT, "the reference interpreter runs on one rank");
  if (!device->machine.gpu && options->devices.count)
    fail(&executor->context->error, FAULT_INPUT, "--devices chooses GPUs, and the back end is %s",
         device->backend->name);
  expect_like_devices(executor, "back ends", device->backend->name, "name one with --backend");
  if (device->present) take_gpus(executor);
  expect_like_devices(executor, "kinds of GPU", device->machine.target, "choose some of one kind with --devices");
  describe_links(executor, ranks);
  agree_on_machine(executor);
  int per_rank = device->machine.gpu ? GREATER(device->count, options->blocks) : 1;
  cut_into_parts(placement, ranks * per_rank, &device->machine);
  for (int grid = 1; grid < grid_count(executor->pipeline->graph); grid++)
    cut_like_finer(&placement[grid], &placement[placement[grid].grid->finer]);
  executor->store.for_cpu = !device->machine.gpu;
  executor->store.parts_per_rank = (int)ceil_divide(part_count(placement), ranks);
  executor->blocks = 1;
  if (device->backend->toolchain == &cpu_toolchain) count_cpu_blocks(executor);
  device->machine.parts = (int)ceil_divide(executor->store.parts_per_rank, device->count);
  device->machine.memory_bytes = memory_for_arrays(executor);
  agree_on_machine(executor);
}

struct narrowing {
  struct executor *executor;
  bool narrows;
  cpu_set_t before;
};

static void start_threads(void *context) {
  struct executor *executor = ((struct narrowing *)context)->executor;
  executor->workers = workers_start(&executor->context->arena, &executor->device, &executor->cache,
                                    executor->context->ranks.local_rank, executor->context->options.is_alone);
  keep_awake(executor, true);
  if (executor->workers->kind != WORKER_NONE)
    ranks_start_transfers(&executor->context->ranks, &executor->context->arena);
}

static void widen_again(void *context) {
  const struct narrowing *narrowing = context;
  if (narrowing->narrows) sched_setaffinity(0, sizeof narrowing->before, &narrowing->before);
}

void keep_awake(struct executor *executor, bool awake) {
  awake = awake && executor->workers && executor->workers->kind != WORKER_NONE;
  if (awake != executor->awake) workers_wake(awake);
  executor->awake = awake;
}

/* Threads take their cores from the thread that starts them. */
static void start_workers(struct executor *executor) {
  struct narrowing narrowing = {.executor = executor};
  narrowing.narrows = executor->own_cores && executor->device.threads <= executor->cores &&
                      !sched_getaffinity(0, sizeof narrowing.before, &narrowing.before);
  if (narrowing.narrows) sched_setaffinity(0, sizeof(cpu_set_t), executor->own_cores);
  attempt_or_undo(&executor->context->error, start_threads, widen_again, &narrowing);
  widen_again(&narrowing);
}

void open_store(struct executor *executor) {
  start_workers(executor);
  executor->store.trace = executor->context->options.trace ? trace_new(&executor->context->arena) : NULL;
  store_open(&executor->store, &executor->device, executor->workers, executor->blocks);
}
