#include "runtime/engine.h"

#include "runtime/task.h"

#include <starpu.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_BYTES = 1 << 16, TASKS_IN_FLIGHT = 16, X_CUT_STEP = 64, FEWEST_BLOCK_POINTS = 1 << 14 };

/* A task costs about 15 microseconds. */
static const double BATCH_SECONDS = 2e-3;

struct engine {
  struct arena *arena;
  const struct workers *workers;
  const struct domain *domain;
  struct blocks blocks;
  struct task_context context;
  /* Two handles for each block. A launch writes its block's one, and reads its neighbours' other. */
  starpu_data_handle_t (*turns)[2];
  int turn;
  int64_t last_reach;
  struct text batch;
  double batch_seconds;
  int64_t scratch_bytes, common_bytes;
  size_t tally_words, workspace_words; /* for each block */
  st_word **workspaces;                /* by block */
  st_word *fetched, *merged;
};

struct blocks cut_blocks(struct arena *arena, const struct device *device, const struct domain *domain, int wanted) {
  int axis = device->machine.gpu ? slowest_axis(domain) : cpu_cut_axis(domain);
  int64_t step = axis ? 1 : X_CUT_STEP, steps = ceil_divide(domain->cells[axis], step);
  if (!wanted) wanted = (int)LESSER(device->threads, ceil_divide(domain->points, FEWEST_BLOCK_POINTS));
  struct blocks blocks = {(int)LESSER(wanted, steps), axis, NULL};
  blocks.starts = NEW(arena, int64_t, blocks.count + 1);
  for (int b = 0; b <= blocks.count; b++)
    blocks.starts[b] = LESSER(steps * b / blocks.count * step, domain->cells[axis]);
  return blocks;
}

static void finish(void *context) {
  struct engine *engine = context;
  for (int i = 0; i < 2 * engine->blocks.count; i++) starpu_data_unregister(engine->turns[i / 2][i % 2]);
}

struct engine *engine_new(struct arena *arena, const struct workers *workers, const struct domain *domain,
                          const struct layout *layout, struct blocks blocks) {
  struct engine *engine = NEW(arena, struct engine, 1);
  *engine = (struct engine){arena, workers, domain, blocks, .batch = text_new(arena)};
  engine->context = (struct task_context){layout, domain_element_size(domain),
                                          NEW(arena, char *, starpu_worker_get_count()), NULL, NULL};
  engine->workspaces = NEW(arena, st_word *, blocks.count);
  engine->turns = arena_allocate(arena, blocks.count, sizeof *engine->turns);
  for (int i = 0; i < 2 * blocks.count; i++) starpu_void_data_register(&engine->turns[i / 2][i % 2]);
  arena_defer(arena, finish, engine);
  return engine;
}

static char *zeroed_memory(struct engine *engine, int64_t bytes) {
  return memset(workers_allocate(engine->workers, engine->arena, bytes), 0, bytes);
}

static void admit_scratch(struct engine *engine, const struct kernel *kernel) {
  int64_t *bytes = kernel->group->shape.team ? &engine->common_bytes : &engine->scratch_bytes;
  if (kernel->local_bytes <= *bytes) return;
  *bytes = GREATER(kernel->local_bytes, 2 * *bytes);
  if (kernel->group->shape.team) engine->context.common = zeroed_memory(engine, *bytes);
  for (int i = 0; i < engine->workers->count && !kernel->group->shape.team; i++)
    engine->context.scratch[engine->workers->ids[i]] = zeroed_memory(engine, *bytes);
}

void engine_admit(struct engine *engine, const struct kernel *kernel) {
  engine_wait(engine);
  if (!kernel->group->strategy->gpu) admit_scratch(engine, kernel);
  if (kernel->workspace_words > engine->workspace_words) {
    engine->workspace_words = GREATER(kernel->workspace_words, 2 * engine->workspace_words);
    for (int block = 0; block < engine->blocks.count; block++)
      engine->workspaces[block] =
          workers_allocate(engine->workers, engine->arena, engine->workspace_words * sizeof(st_word));
  }
  if (kernel->tally_words > engine->tally_words) {
    engine->tally_words = kernel->tally_words;
    engine->fetched = NEW(engine->arena, st_word, engine->tally_words);
    engine->merged = NEW(engine->arena, st_word, engine->tally_words);
  }
}

/* The outermost blocks also take whatever lies beyond the walls. Cores that share tiles all work on the whole. */
static struct box block_part(const struct engine *engine, const struct kernel *kernel, struct box box, int block) {
  if (kernel && kernel->group->strategy == &shared_tile) return box;
  const struct blocks *blocks = &engine->blocks;
  return box_clip(box, blocks->axis, block ? blocks->starts[block] : -UNBOUNDED,
                  block + 1 < blocks->count ? blocks->starts[block + 1] - 1 : UNBOUNDED);
}

static bool are_near(const struct engine *engine, int a, int b, int64_t reach) {
  const int64_t *starts = engine->blocks.starts;
  int low = LESSER(a, b), high = GREATER(a, b);
  if (starts[high] - starts[low + 1] < reach || a == b) return true;
  return engine->domain->periodic[engine->blocks.axis] &&
         starts[engine->blocks.count] - starts[high + 1] + starts[low] < reach;
}

/* Submits the batch as a block's task. StarPU frees what is allocated here. */
static void submit(struct engine *engine, int block, int64_t reach) {
  struct starpu_task *task = starpu_task_create();
  struct task_header header = {&engine->context, sizeof header + engine->batch.length};
  task->cl = launch_codelet();
  task->cl_arg = malloc(header.size);
  task->cl_arg_free = 1;
  task->dyn_handles = calloc(engine->blocks.count + 1, sizeof(starpu_data_handle_t));
  task->dyn_modes = calloc(engine->blocks.count + 1, sizeof *task->dyn_modes);
  if (task->cl_arg && task->dyn_handles && task->dyn_modes) {
    memcpy(task->cl_arg, &header, sizeof header);
    memcpy((char *)task->cl_arg + sizeof header, engine->batch.chars, engine->batch.length);
    for (int other = -1; other < engine->blocks.count; other++) {
      if (other >= 0 && !are_near(engine, block, other, reach)) continue;
      task->dyn_handles[task->nbuffers] =
          other < 0 ? engine->turns[block][engine->turn] : engine->turns[other][!engine->turn];
      task->dyn_modes[task->nbuffers++] = other < 0 ? STARPU_W : STARPU_R;
    }
    /* A block that stays with one core finds its data in that core's cache. */
    task->execute_on_a_specific_worker = engine->blocks.count <= engine->workers->count;
    task->workerid = engine->workers->ids[block % engine->workers->count];
  }
  engine->batch.length = 0;
  engine->batch_seconds = 0;
  if (task->nbuffers && !starpu_task_submit(task)) return;
  task->destroy = 0;
  starpu_task_destroy(task);
  fail(engine->arena->error, FAULT_MACHINE, "StarPU did not accept a task");
}

static void end_turn(struct engine *engine) {
  engine->turn = !engine->turn;
  if (starpu_task_nsubmitted() > 2 * TASKS_IN_FLIGHT * engine->blocks.count)
    starpu_task_wait_for_n_submitted(TASKS_IN_FLIGHT * engine->blocks.count);
}

static void flush(struct engine *engine) {
  if (!engine->batch.length) return;
  submit(engine, 0, 0);
  end_turn(engine);
}

struct launch {
  const struct kernel *kernel;
  void *const *arrays;
  const st_number *numbers;
  int repeats;
  struct box box;
  int64_t reach;
  double seconds;
};

static void add_record(struct engine *engine, const struct launch *launch, int block) {
  const struct kernel *kernel = launch->kernel;
  struct box box = block_part(engine, kernel, launch->box, block);
  if (box_is_empty(&box)) return;
  bool gpu = kernel && kernel->group->strategy->gpu;
  size_t row = kernel ? GREATER(kernel->group->uniforms.count, 1) * sizeof(st_number) : 0,
         rows = gpu ? gpu_most_repeats(kernel->group) : 1;
  struct record record = {kernel, engine->workspaces[block], kernel ? kernel_arrays(kernel) : 1, 0};
  record.size = sizeof record + record.arrays * sizeof(void *) + sizeof(st_launch) + rows * row;
  st_launch call = {{box.lo[0], box.lo[1], box.lo[2]},
                    {box.hi[0], box.hi[1], box.hi[2]},
                    gpu ? kernel_workgroups(kernel, &box) : engine->blocks.count,
                    launch->repeats,
                    0};
  text_append(&engine->batch, (const char *)&record, sizeof record);
  text_append(&engine->batch, (const char *)launch->arrays, record.arrays * sizeof(void *));
  text_append(&engine->batch, (const char *)&call, sizeof call);
  if (kernel) text_append(&engine->batch, (const char *)launch->numbers, rows * row);
}

static void run_launch(struct engine *engine, const struct launch *launch) {
  if (engine->blocks.count == 1) {
    add_record(engine, launch, 0);
    engine->batch_seconds += launch->seconds;
    if (engine->batch_seconds > BATCH_SECONDS || engine->batch.length > BATCH_BYTES) flush(engine);
    return;
  }
  /* A block waits for those that it reads, and for those that may still be reading what it overwrites. */
  for (int block = 0; block < engine->blocks.count; block++) {
    add_record(engine, launch, block);
    submit(engine, block, GREATER(launch->reach, engine->last_reach));
  }
  engine->last_reach = launch->reach;
  end_turn(engine);
}

void engine_launch(struct engine *engine, const struct kernel *kernel, void *const *arrays, const st_number *numbers,
                   int repeats) {
  const struct group *group = kernel->group;
  int64_t reach = group->shape.team
                      ? UNBOUNDED
                      : GREATER(-group->reach.lo[engine->blocks.axis], group->reach.hi[engine->blocks.axis]);
  run_launch(engine,
             &(struct launch){kernel, arrays, numbers, repeats, group->box, reach, repeats * group->estimate.seconds});
}

void engine_touch(struct engine *engine, void *array) {
  if (engine->workers->kind == WORKER_CPU)
    run_launch(engine, &(struct launch){.arrays = &array, .box = engine->context.layout->box});
}

void engine_wait(struct engine *engine) {
  flush(engine);
  starpu_task_wait_for_all();
  if (engine->context.failure)
    fail(engine->arena->error, FAULT_MACHINE, "a kernel could not be launched: %s",
         (const char *)engine->context.failure);
}

const st_word *engine_tallies(struct engine *engine, const struct kernel *kernel) {
  size_t words = kernel->tally_words, own = (size_t)kernel->group->tallies * ST_TALLY_WORDS;
  engine_wait(engine);
  memset(engine->merged, 0, own * sizeof(st_word));
  for (int block = 0; block < engine->blocks.count; block++) {
    struct box box = block_part(engine, kernel, kernel->group->box, block);
    if (box_is_empty(&box)) continue;
    const st_word *tallies =
        workers_fetch(engine->workers, engine->workspaces[block], 0, words * sizeof(st_word), engine->fetched);
    for (size_t at = 0; at < words; at += ST_TALLY_WORDS) tally_merge(engine->merged + at % own, tallies + at);
  }
  return engine->merged;
}
