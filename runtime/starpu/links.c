#include "runtime/starpu/links.h"

#include "codelets/toolchains/gpu_runtime.h"
#include "support/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_BYTES = 4 << 20, SHORT_TRIES = 8, LONG_TRIES = 3 };

/* The launches that a message is worth in StarPU's tasks, and the hops of its synchronous send. */
enum { LAUNCHES_WITHIN = 6, LAUNCHES_APART = 16, HOPS = 3 };

struct pace {
  double seconds, bandwidth;
};

struct trial {
  struct ranks *ranks;
  const struct device *device;
  char *host;
  void *own, *other; /* on this process's first GPU, and on the one at the far end */
};

typedef void transfer(const struct trial *trial, size_t bytes);

static void through_mpi(const struct trial *trial, size_t bytes) {
  ranks_pass_on(trial->ranks, trial->host, trial->host + SAMPLE_BYTES, bytes);
}

static void to_host(const struct trial *trial, size_t bytes) { gpu_copy(trial->host, trial->own, bytes); }

static void to_other_gpu(const struct trial *trial, size_t bytes) { gpu_copy(trial->other, trial->own, bytes); }

static double least_seconds(const struct trial *trial, transfer *way, size_t bytes, int tries) {
  double least = INFINITY;
  while (tries--) {
    double start = wall_seconds();
    way(trial, bytes);
    least = fmin(least, wall_seconds() - start);
  }
  return fmax(least, 1e-7);
}

/* In powers of two, so that noise seldom gives one problem other plans to compile. */
static double rough(double figure) { return exp2(round(log2(figure))); }

/* Of the slowest rank. Ranks that share a GPU would time each other's turns on it, so there one stands for all. */
static struct pace measure(const struct trial *trial, transfer *way) {
  double brief = 0, whole = 0;
  ranks_call_roll(trial->ranks);
  if (way == through_mpi || trial->device->sharers < 2 || !trial->ranks->local_rank) {
    brief = least_seconds(trial, way, sizeof(double), SHORT_TRIES);
    whole = least_seconds(trial, way, SAMPLE_BYTES, LONG_TRIES);
  }
  return (struct pace){fmax(ranks_largest(trial->ranks, brief), 1e-7),
                       SAMPLE_BYTES / fmax(ranks_largest(trial->ranks, fmax(whole - brief, whole / 4)), 1e-7)};
}

static void *sample_on(struct arena *arena, int gpu) {
  void *memory = gpu_select(gpu) ? gpu_allocate(SAMPLE_BYTES) : NULL;
  if (!memory) fail(arena->error, FAULT_MACHINE, "cannot use GPU %d: it is full, or another process has it alone", gpu);
  arena_defer(arena, gpu_free, memory);
  return memory;
}

static bool is_host_forced(struct error *error) {
  const char *asked = getenv("STPIPE_HALOS");
  if (asked && *asked && strcmp(asked, "host") != 0) fail(error, FAULT_INPUT, "STPIPE_HALOS is host, not '%s'", asked);
  return asked && *asked;
}

struct offer {
  int rank;
  bool is_made;
  struct ticket ticket;
};

/* The ranks of this machine, if each of them can write to all the others' GPUs; otherwise NULL. */
static bool *reach_neighbours(struct arena *arena, struct arena *scratch, struct trial *trial) {
  struct ranks *ranks = trial->ranks;
  struct offer own = {.rank = ranks->rank}, *all = NEW(scratch, struct offer, ranks->local_count);
  bool *is_direct = NEW(arena, bool, ranks->count), reaches = true;
  own.is_made = trial->device->count == 1 && !is_host_forced(ranks->error) && gpu_offer(trial->own, &own.ticket);
  ranks_gather_locally(ranks, &own, all, sizeof own);
  struct arena *accepted = arena_child(scratch);
  for (int i = 1; i < ranks->local_count && reaches; i++) {
    const struct offer *offer = &all[(ranks->local_rank + i) % ranks->local_count];
    reaches = is_direct[offer->rank] = offer->is_made && (trial->other = gpu_accept(&offer->ticket));
    if (reaches) arena_defer(accepted, gpu_give_up, trial->other);
  }
  reaches = !ranks_largest(ranks, !reaches);
  if (!reaches || ranks->local_count < ranks->count) trial->other = NULL;
  return reaches ? is_direct : NULL;
}

static struct links between_gpus_of_ranks(struct arena *arena, struct arena *scratch, struct trial *trial,
                                          struct pace mpi) {
  trial->own = sample_on(scratch, trial->device->numbers[0]);
  struct arena *visits = arena_child(scratch);
  struct links links = {.is_direct = reach_neighbours(arena, visits, trial)};
  bool is_direct = trial->other, from_device = ranks_send_from_gpus() && trial->device->backend->worker == WORKER_CUDA;
  if (gpu_pin(trial->host, SAMPLE_BYTES)) arena_defer(visits, gpu_unpin, trial->host);
  struct pace copy = measure(trial, is_direct ? to_other_gpu : to_host);
  links.route = is_direct     ? "straight into the neighbour's GPU"
                : from_device ? "by MPI, from the GPU's own memory"
                              : "by MPI, in pieces through pinned memory";
  links.seconds = HOPS * mpi.seconds + (is_direct ? 0 : 2 * copy.seconds);
  links.bandwidth = is_direct ? copy.bandwidth : fmin(copy.bandwidth, mpi.bandwidth);
  arena_clear(visits);
  ranks_call_roll(trial->ranks); /* memory is freed only when no other rank has it */
  return links;
}

static struct links measure_links(struct arena *arena, struct arena *scratch, struct ranks *ranks,
                                  const struct device *device) {
  struct trial trial = {ranks, device, .host = NEW(scratch, char, (size_t)2 * SAMPLE_BYTES)};
  if (ranks->count == 1) {
    trial.other = sample_on(scratch, device->numbers[1]);
    trial.own = sample_on(scratch, device->numbers[0]);
    struct pace peer = measure(&trial, to_other_gpu);
    return (struct links){"from GPU to GPU", peer.seconds, .bandwidth = peer.bandwidth};
  }
  struct pace mpi = measure(&trial, through_mpi);
  if (has_gpu_runtime(device->backend)) return between_gpus_of_ranks(arena, scratch, &trial, mpi);
  return (struct links){device->backend->worker == WORKER_CPU ? "by MPI" : "by MPI, through the host's memory",
                        HOPS * mpi.seconds, .bandwidth = mpi.bandwidth};
}

/* The first are those of an H100 and Open MPI within one machine. */
static struct links usual_links(const struct device *device, int ranks) {
  const struct machine *machine = &device->machine;
  if (ranks > 1) return (struct links){"by MPI", 2e-5, .bandwidth = 4e9};
  return (struct links){device->count > 1 ? "from device to device" : NULL,
                        .bandwidth = device->count == 1 || machine->one_path ? machine->bandwidth : 5e10};
}

struct links find_links(struct arena *arena, struct ranks *ranks, const struct device *device, int planned_ranks) {
  const double task_on_cpu = 1e-5;
  struct links links = usual_links(device, planned_ranks);
  if (planned_ranks == ranks->count && device->machine.number >= 0 &&
      (ranks->count > 1 || (device->count > 1 && has_gpu_runtime(device->backend)))) {
    struct arena *scratch = arena_child(arena);
    links = measure_links(arena, scratch, ranks, device);
    links.seconds = rough(links.seconds);
    links.bandwidth = rough(links.bandwidth);
    links.is_measured = true;
    arena_clear(scratch);
  }
  links.seconds += !device->machine.gpu
                       ? LAUNCHES_WITHIN * task_on_cpu
                       : device->machine.launch_seconds * (links.route ? LAUNCHES_APART : LAUNCHES_WITHIN);
  return links;
}
