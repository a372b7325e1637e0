/* Which of a machine's GPUs each rank takes. */
#include "codelets/toolchains/gpu_runtime.h"
#include "runtime/device/executor.h"

#include <string.h>

enum { FEWEST_GPU_POINTS = 1 << 22 };

/* The GPUs that a rank may choose among. */
struct choice {
  int_list numbers;
  uint64_t key; /* of the devices themselves, which ranks may know by other numbers */
};

static void check_listed(struct executor *executor, int number) {
  const struct device *device = &executor->device;
  if (number >= device->present)
    fail(&executor->context->error, FAULT_MACHINE,
         "--devices: there is no device %d, since the back end %s has %d, numbered from 0", number,
         device->backend->name, device->present);
  if (number >= device->backend->most_devices)
    fail(&executor->context->error, FAULT_MACHINE, "--devices %d: %s", number,
         beyond_starpu(&executor->context->arena, device->backend));
}

/* Without a list, those that can be used and are like the first. */
static struct choice list_gpus(struct executor *executor) {
  struct arena *arena = &executor->context->arena;
  const struct device *device = &executor->device;
  const int_list *listed = &executor->context->options.devices;
  int present = LESSER(device->present, device->backend->most_devices);
  struct choice choice = {0};
  if (!listed->count && present < device->present)
    note(executor->context, STPIPE_WARNING, beyond_starpu(arena, device->backend));
  for (int i = 0; i < (listed->count ? listed->count : present); i++) {
    struct device other = *device;
    int number = listed->count ? listed->at[i] : i;
    if (listed->count) check_listed(executor, number);
    if (listed->count) move_to_gpu(arena, &other, number);
    else if (probe_gpu(arena, &other, number) || strcmp(other.machine.target, device->machine.target) != 0) continue;
    APPEND(arena, choice.numbers, number);
    choice.key = hash_bytes(choice.key, &other.machine.identity, sizeof other.machine.identity);
  }
  return choice;
}

/* How many of this machine's ranks have this key, and how many of those come before this one. */
static int count_alike(struct executor *executor, uint64_t key, int *before) {
  struct ranks *ranks = &executor->context->ranks;
  uint64_t *all = NEW(&executor->context->arena, uint64_t, ranks->local_count);
  int count = 0;
  ranks_gather_locally(ranks, &key, all, sizeof key);
  for (int r = 0; r < ranks->local_count; r++) {
    if (r == ranks->local_rank) *before = count;
    count += all[r] == key;
  }
  return count;
}

/* A host program's own GPU comes first, where no other rank could mean the same one by accident. */
static int first_place(const struct executor *executor, const struct choice *choice, int otherwise) {
  const struct options *options = &executor->context->options;
  bool follows_host = !options->devices.count && (executor->context->ranks.count == 1 || executor->has_bound_arrays);
  int place = follows_host ? int_list_find(&choice->numbers, executor->hosts_gpu) : -1;
  return place < 0 ? otherwise : place;
}

static void expect_one_kind(struct executor *executor) {
  struct device *device = &executor->device;
  for (int slot = 1; slot < device->count; slot++) {
    struct device other = *device;
    move_to_gpu(&executor->context->arena, &other, device->numbers[slot]);
    if (strcmp(other.machine.name, device->machine.name) != 0)
      fail(&executor->context->error, FAULT_MACHINE,
           "the devices %s and %s differ; choose some of one kind with --devices", device->machine.name,
           other.machine.name);
  }
}

void note_hosts_gpu(struct executor *executor) {
  if (executor->device.present && has_gpu_runtime(executor->device.backend) && !executor->context->options.is_alone)
    executor->hosts_gpu = gpu_current();
}

void return_to_gpu(int number) {
  if (number >= 0) gpu_select(number);
}

/* Ranks that see the same GPUs go through them in rotation, and share them if there are too few. */
void take_gpus(struct executor *executor) {
  struct device *device = &executor->device;
  struct ranks *ranks = &executor->context->ranks;
  note_hosts_gpu(executor);
  struct choice choice = list_gpus(executor);
  int before = 0, rivals = count_alike(executor, choice.key, &before), pool = choice.numbers.count;
  int64_t useful = executor->context->options.devices.count ? MOST_DEVICES
                   : executor->has_bound_arrays
                       ? 1
                       : executor->pipeline->graph->domain.points / FEWEST_GPU_POINTS / ranks->count;
  int count = (int)GREATER(LESSER(LESSER(pool / GREATER(rivals, 1), useful), MOST_DEVICES), 1);
  device->count = (int)-ranks_largest(ranks, -count);
  int first = first_place(executor, &choice, before * device->count);
  for (int slot = 0; slot < device->count && pool; slot++)
    device->numbers[slot] = choice.numbers.at[(first + slot) % pool];
  move_to_gpu(&executor->context->arena, device, device->numbers[0]);
  expect_one_kind(executor);
  device->sharers = count_alike(executor, device->machine.identity, &before);
}
