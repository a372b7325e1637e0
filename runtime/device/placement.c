/* Which cores or GPUs each rank takes, and how the domain is cut among them. */
#include "runtime/api/solver.h"
#include "runtime/starpu/forks.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_BLOCK_POINTS = 1 << 14, FEWEST_GPU_POINTS = 1 << 22 };

/* Ranks that the launcher has left on the same cores divide them. */
static void take_cores(stpipe_solver *solver) {
  struct ranks *ranks = &solver->ranks;
  cpu_set_t allowed, own, *all = NEW(&solver->arena, cpu_set_t, ranks->local_count);
  CPU_ZERO(&allowed);
  CPU_ZERO(&own);
  sched_getaffinity(0, sizeof allowed, &allowed);
  ranks_gather_locally(ranks, &allowed, all, sizeof allowed);
  int sharers = 0, before = 0, cores = CPU_COUNT(&allowed);
  for (int r = 0; r < ranks->local_count; r++) {
    sharers += CPU_EQUAL(&all[r], &allowed);
    before += r < ranks->local_rank && CPU_EQUAL(&all[r], &allowed);
  }
  solver->cores = GREATER(cores / GREATER(sharers, 1), 1);
  for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET(cpu, &allowed) && seen++ / solver->cores == before) CPU_SET(cpu, &own);
  solver->own_cores = sharers > 1 && cores >= sharers ? arena_copy(&solver->arena, &own, sizeof own) : NULL;
}

/* The ranks of a machine take turns through its GPUs, and share them if there are too few. */
static void take_gpus(stpipe_solver *solver) {
  struct device *device = &solver->device;
  struct ranks *ranks = &solver->ranks;
  const int_list *listed = &solver->options.devices;
  for (int i = 0; i < listed->count; i++)
    if (listed->at[i] >= device->present)
      fail(&solver->error, FAULT_MACHINE,
           "--devices: there is no device %d, since the back end %s has %d, numbered from 0", listed->at[i],
           device->backend->name, device->present);
  int pool = listed->count ? listed->count : device->present;
  int64_t useful = listed->count            ? MOST_DEVICES
                   : solver->bindings.count ? 1
                                            : stpipe_cells(solver) / FEWEST_GPU_POINTS / ranks->count;
  int count = (int)GREATER(LESSER(LESSER(pool / ranks->local_count, useful), MOST_DEVICES), 1);
  device->count = (int)-ranks_largest(ranks, -count);
  for (int slot = 0; slot < device->count; slot++) {
    int turn = (ranks->local_rank * device->count + slot) % pool;
    device->numbers[slot] = listed->count ? listed->at[turn] : turn;
  }
  move_to_gpu(&solver->arena, device, device->numbers[0]);
  for (int slot = 1; slot < device->count; slot++) {
    struct device other = *device;
    move_to_gpu(&solver->arena, &other, device->numbers[slot]);
    if (strcmp(other.machine.name, device->machine.name) != 0)
      fail(&solver->error, FAULT_MACHINE, "the devices %s and %s differ; choose some of one kind with --devices",
           device->machine.name, other.machine.name);
  }
}

/* Halos go through the host's memory between ranks, and straight from GPU to GPU within one. Only a GPU or a network
 * can move them while the interior is computed. */
static void describe_links(stpipe_solver *solver, int ranks) {
  struct machine *machine = &solver->device.machine;
  bool apart = ranks > 1 || solver->device.count > 1, networked = solver->ranks.local_count < ranks;
  machine->link_seconds = !machine->gpu ? 6e-5 : machine->launch_seconds * (ranks > 1 ? 40 : apart ? 16 : 6);
  machine->link_bandwidth = !apart || machine->one_path ? machine->bandwidth
                            : ranks == 1                ? 5e10
                            : machine->gpu              ? 2.5e10
                                                        : 5e9;
  const char *asked = getenv("STPIPE_RIMS");
  solver->store.rims = asked ? strcmp(asked, "0") != 0 : machine->gpu ? apart : networked;
}

/* Every rank plans for the first one's machine, and so finds the same plans. */
static void agree_on_machine(stpipe_solver *solver) {
  struct machine *machine = &solver->device.machine, own = *machine;
  const char *backend = solver->device.backend->name,
             *first = ranks_share_string(&solver->ranks, &solver->arena, backend);
  if (first && strcmp(first, backend) != 0)
    fail(&solver->error, FAULT_MACHINE, "the ranks found different back ends, %s and %s; name one with --backend",
         first, backend);
  ranks_share(&solver->ranks, machine, sizeof *machine);
  ranks_share(&solver->ranks, &solver->store.rims, sizeof solver->store.rims);
  machine->name = own.name;
  machine->target = own.target;
  machine->number = own.number;
}

static void count_cpu_blocks(stpipe_solver *solver) {
  const struct grid *domain = &solver->pipeline->graph->domain;
  const struct placement *placement = &solver->store.placement;
  struct box part = largest_part(placement, grid_box(domain, 0));
  int64_t busy = ceil_divide(domain->points / part_count(placement), FEWEST_BLOCK_POINTS);
  solver->blocks = count_blocks(placement, part,
                                solver->options.blocks ? solver->options.blocks
                                                       : (int)GREATER(LESSER(solver->device.threads, busy), 1));
  if (solver->blocks < solver->device.threads)
    solver->device = find_device(&solver->arena, solver->device.backend, solver->blocks);
  /* The ranks of a machine share its memory and its last cache. */
  int sharers = solver->ranks.local_count;
  struct machine all = probe_cpu(&solver->arena, solver->device.threads * sharers), *own = &solver->device.machine;
  own->bandwidth = all.bandwidth / sharers;
  own->cache_bytes = all.cache_bytes / sharers;
}

void place_run(stpipe_solver *solver) {
  const struct options *options = &solver->options;
  struct device *device = &solver->device;
  struct placement *placement = &solver->store.placement;
  int ranks = options->ranks ? options->ranks : solver->ranks.count;
  take_cores(solver);
  const struct backend *backend = options->backend || !solver->source.hosting.function.rates
                                      ? options->backend
                                      : find_backend(&solver->arena, "cpu");
  *device = options->target
                ? target_device(&solver->arena, options->backend, options->target)
                : find_device(&solver->arena, forks_check_backend(&solver->arena, backend), options->threads);
  forks_note_backend(device->backend);
  require(solver, !device->machine.gpu || !solver->source.hosting.function.rates, "a C function runs only on the CPU");
  if (!options->threads && device->threads > solver->cores)
    *device = find_device(&solver->arena, device->backend, solver->cores);
  if (!device->backend->toolchain && ranks > 1)
    fail(&solver->error, FAULT_INPUT, "the reference interpreter runs on one rank");
  if (!device->machine.gpu && options->devices.count)
    fail(&solver->error, FAULT_INPUT, "--devices chooses GPUs, and the back end is %s", device->backend->name);
  if (device->present) take_gpus(solver);
  int per_rank = device->machine.gpu ? GREATER(device->count, options->blocks) : 1;
  cut_into_parts(placement, ranks * per_rank, device->machine.gpu);
  solver->store.parts_per_rank = (int)ceil_divide(part_count(placement), ranks);
  solver->blocks = 1;
  if (device->backend->toolchain == &cpu_toolchain) count_cpu_blocks(solver);
  device->machine.parts = (int)ceil_divide(solver->store.parts_per_rank, device->count);
  describe_links(solver, ranks);
  agree_on_machine(solver);
}

struct narrowing {
  stpipe_solver *solver;
  bool narrows;
  cpu_set_t before;
};

static void start_threads(void *context) {
  stpipe_solver *solver = ((struct narrowing *)context)->solver;
  solver->workers = workers_start(&solver->arena, &solver->device, &solver->cache, solver->is_command);
  keep_awake(solver, true);
  if (solver->workers->kind != WORKER_NONE) ranks_start_transfers(&solver->ranks, &solver->arena);
}

static void widen_again(void *context) {
  const struct narrowing *narrowing = context;
  if (narrowing->narrows) sched_setaffinity(0, sizeof narrowing->before, &narrowing->before);
}

/* Threads take their cores from the thread that starts them. */
static void start_workers(stpipe_solver *solver) {
  struct narrowing narrowing = {.solver = solver};
  narrowing.narrows = solver->own_cores && solver->device.threads <= solver->cores &&
                      !sched_getaffinity(0, sizeof narrowing.before, &narrowing.before);
  if (narrowing.narrows) sched_setaffinity(0, sizeof(cpu_set_t), solver->own_cores);
  attempt_or_undo(&solver->error, start_threads, widen_again, &narrowing);
  widen_again(&narrowing);
}

void open_store(stpipe_solver *solver) {
  struct store *store = &solver->store;
  const struct device *device = &solver->device;
  start_workers(solver);
  store->slot_count = solver->pipeline->slots;
  store->slots = NEW(&solver->arena, struct buffer *, store->slot_count);
  store->trace = solver->options.trace ? trace_new(&solver->arena) : NULL;
  store->flight = flight_new(&solver->arena, store->trace);
  store_open_window(store);
  int first = solver->ranks.rank * store->parts_per_rank,
      count = LESSER(store->parts_per_rank, part_count(&store->placement) - first);
  for (int p = 0; p < count; p++) {
    struct part part = {first + p, part_box(&store->placement, first + p, store->whole), solver_layout(solver),
                        .workers = &solver->workers[p * device->count / count]};
    if (!solver->adopted.elements)
      part.layout.box = part_extent(&store->placement, store->whole, solver->halo, part.number);
    APPEND(&solver->arena, store->parts, part);
  }
  for (struct part *part = store->parts.at; part < store->parts.at + store->parts.count && device->backend->toolchain;
       part++)
    part->engine =
        engine_new(&solver->arena, part, device->backend->toolchain, &store->placement, solver->blocks, store->flight);
}
