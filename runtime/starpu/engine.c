#include "runtime/starpu/engine.h"

#include "runtime/starpu/task.h"

#include <starpu.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_BYTES = 1 << 16, LEAST_ROOM = 1 << 12, X_BLOCK_STEP = 64 };

/* A task costs about 15 microseconds. */
static const double BATCH_SECONDS = 2e-3;

struct engine {
  struct arena *arena;
  const struct part *part;
  const struct placement *placement;
  const struct trace_event *last_event;
  struct {
    int count, axis;
    int64_t *starts; /* count + 1 of them */
  } blocks;
  struct task_context context;
  /* Two handles for each block. A launch writes its block's one, and reads its neighbours' other. */
  starpu_data_handle_t (*turns)[2];
  int turn;
  int64_t last_reach;
  struct text batch;
  LIST(struct starpu_data_descr) handles; /* of the vectors that the batch packs or unpacks */
  size_t room;                            /* for records, in a batch that is full */
  struct task_header **spares;            /* by block: memory for a task, in case no other is to be had */
  double batch_seconds;
  int64_t scratch_bytes, common_bytes;
  size_t tally_words, workspace_words;
  st_word **workspaces; /* by block */
  st_word *fetched;
};

static int64_t block_step(const struct placement *placement) { return cpu_cut_axis(placement) ? 1 : X_BLOCK_STEP; }

static int64_t block_steps(const struct placement *placement, struct box box) {
  box = box_overlap(box, grid_box(placement->grid, 0));
  return GREATER(ceil_divide(box_size(&box, cpu_cut_axis(placement)), block_step(placement)), 1);
}

int count_blocks(const struct placement *placement, struct box box, int wanted) {
  return (int)GREATER(LESSER(wanted, block_steps(placement, box)), 1);
}

static void cut_blocks(struct engine *engine, int wanted) {
  const struct box *own = &engine->part->own;
  int count = count_blocks(engine->placement, *own, wanted), axis = cpu_cut_axis(engine->placement);
  engine->blocks.count = count;
  engine->blocks.axis = axis;
  engine->blocks.starts = NEW(engine->arena, int64_t, count + 1);
  for (int b = 0; b <= count; b++)
    engine->blocks.starts[b] = LESSER(GREATER(own->lo[axis], 0) + block_steps(engine->placement, *own) * b / count *
                                                                      block_step(engine->placement),
                                      engine->placement->grid->cells[axis]);
}

static void finish(void *context) {
  struct engine *engine = context;
  for (int i = 0; i < 2 * engine->blocks.count; i++) starpu_data_unregister(engine->turns[i / 2][i % 2]);
}

static void make_room(struct engine *engine, size_t bytes) {
  if (bytes <= engine->room) return;
  size_t room = GREATER(bytes, 2 * engine->room), most = room + (engine->blocks.count == 1 ? BATCH_BYTES : 0);
  struct task_header **spares = NEW(engine->arena, struct task_header *, engine->blocks.count);
  for (int block = 0; block < engine->blocks.count; block++)
    spares[block] = arena_allocate(engine->arena, 1, sizeof(struct task_header) + most);
  text_reserve(&engine->batch, most);
  engine->spares = spares;
  engine->room = room;
}

/* A batch may unpack one exchange and pack the next. Its task also has handles for the blocks. */
void engine_admit_packets(struct engine *engine, int packets, int copies) {
  int handles = 2 * packets + engine->blocks.count + 1;
  make_room(engine, copies * (sizeof(struct record) + sizeof(struct copy)));
  if (handles <= engine->handles.capacity) return;
  struct starpu_data_descr *larger = NEW(engine->arena, struct starpu_data_descr, handles);
  for (int i = 0; i < engine->handles.count; i++) larger[i] = engine->handles.at[i];
  engine->handles.at = larger;
  engine->handles.capacity = handles;
}

struct engine *engine_new(struct arena *arena, const struct part *part, const struct toolchain *toolchain,
                          const struct placement *placement, int blocks, struct flight *flight) {
  struct engine *engine = NEW(arena, struct engine, 1);
  *engine = (struct engine){arena, part, placement, .batch = text_new(arena)};
  cut_blocks(engine, blocks);
  engine->context = (struct task_context){toolchain, part->workers->processor.slot, flight,
                                          .scratch = NEW(arena, char *, starpu_worker_get_count())};
  make_room(engine, LEAST_ROOM);
  engine_admit_packets(engine, 0, 1);
  engine->workspaces = NEW(arena, st_word *, engine->blocks.count);
  engine->turns = arena_allocate(arena, engine->blocks.count, sizeof *engine->turns);
  for (int i = 0; i < 2 * engine->blocks.count; i++) starpu_void_data_register(&engine->turns[i / 2][i % 2]);
  arena_defer(arena, finish, engine);
  return engine;
}

static char *zeroed_memory(struct engine *engine, int64_t bytes) {
  return memset(workers_allocate(engine->part->workers, engine->arena, bytes), 0, bytes);
}

static void admit_scratch(struct engine *engine, const struct kernel *kernel) {
  int64_t *bytes = kernel->needs.divisible ? &engine->scratch_bytes : &engine->common_bytes;
  if (kernel->needs.local_bytes <= *bytes) return;
  int64_t larger = GREATER(kernel->needs.local_bytes, 2 * *bytes);
  if (!kernel->needs.divisible) engine->context.common = zeroed_memory(engine, larger);
  for (int i = 0; i < engine->part->workers->count && kernel->needs.divisible; i++)
    engine->context.scratch[engine->part->workers->ids[i]] = zeroed_memory(engine, larger);
  *bytes = larger;
}

static size_t launch_bytes(const struct kernel *kernel) {
  return sizeof(struct record) + kernel_arrays(kernel) * sizeof(void *) + kernel_call_bytes(kernel);
}

void engine_admit(struct engine *engine, const struct kernel *kernel) {
  make_room(engine, launch_bytes(kernel));
  if (!kernel->group->machine->gpu) admit_scratch(engine, kernel);
  if (kernel->needs.workspace_words > engine->workspace_words) {
    size_t words = GREATER(kernel->needs.workspace_words, 2 * engine->workspace_words);
    for (int block = 0; block < engine->blocks.count; block++)
      engine->workspaces[block] = workers_allocate(engine->part->workers, engine->arena, words * sizeof(st_word));
    engine->workspace_words = words;
  }
  if (kernel->needs.tally_words > engine->tally_words) {
    engine->fetched = NEW(engine->arena, st_word, kernel->needs.tally_words);
    engine->tally_words = kernel->needs.tally_words;
  }
}

/* The outermost blocks also take whatever lies beyond the walls. Cores that share tiles all work on the whole. */
static struct box block_part(const struct engine *engine, const struct kernel *kernel, struct box box, int block) {
  if (kernel && !kernel->needs.divisible) return box;
  return box_clip(box, engine->blocks.axis, block ? engine->blocks.starts[block] : -UNBOUNDED,
                  block + 1 < engine->blocks.count ? engine->blocks.starts[block + 1] - 1 : UNBOUNDED);
}

static bool are_near(const struct engine *engine, int a, int b, int64_t reach) {
  const int64_t *starts = engine->blocks.starts;
  int low = LESSER(a, b), high = GREATER(a, b);
  if (starts[high] - starts[low + 1] < reach || a == b) return true;
  return engine->placement->grid->periodic[engine->blocks.axis] && !engine->placement->cuts[engine->blocks.axis] &&
         starts[engine->blocks.count] - starts[high + 1] + starts[low] < reach;
}

static void add_handle(struct engine *engine, starpu_data_handle_t handle, enum starpu_data_access_mode mode) {
  engine->handles.at[engine->handles.count++] = (struct starpu_data_descr){handle, mode};
}

/* Copies the batch. If memory has run out, the block's tasks take turns in its spare. */
static struct task_header *copy_batch(struct engine *engine, int block, const char *name) {
  enum { NAP_MICROSECONDS = 100 };
  size_t size = sizeof(struct task_header) + engine->batch.length;
  struct task_header *header = calloc(1, size);
  if (!header) header = engine->spares[block];
  while (header->in_flight) usleep(NAP_MICROSECONDS);
  *header = (struct task_header){
      &engine->context, trace_add(engine->context.flight->trace, name, engine->part->number, NULL), size, true};
  memcpy(header + 1, engine->batch.chars, engine->batch.length);
  return header;
}

static struct starpu_task *new_task(struct engine *engine, struct task_header *header, int block, int64_t reach) {
  const struct workers *workers = engine->part->workers;
  int priority = engine->handles.count ? starpu_sched_get_max_priority() : 0;
  add_handle(engine, engine->turns[block][engine->turn], STARPU_W);
  for (int other = 0; other < engine->blocks.count; other++)
    if (are_near(engine, block, other, reach)) add_handle(engine, engine->turns[other][!engine->turn], STARPU_R);
  struct starpu_task *task =
      starpu_task_build(launch_codelet(), STARPU_DATA_MODE_ARRAY, engine->handles.at, engine->handles.count, 0);
  task->cl_arg = task->callback_arg = header;
  task->cl_arg_free = header != engine->spares[block];
  task->callback_func = end_task;
  task->priority = priority;
  /* A block that stays with one core finds its data in that core's cache. */
  task->execute_on_a_specific_worker = true;
  task->workerid = workers->ids[block % workers->count];
  return task;
}

/* Submits the batch as a block's task. */
static void submit(struct engine *engine, int block, int64_t reach, const char *name) {
  struct task_header *header = copy_batch(engine, block, name);
  struct starpu_task *task = new_task(engine, header, block, reach);
  engine->last_event = header->event;
  engine->batch.length = engine->handles.count = 0;
  engine->batch_seconds = 0;
  flight_count(engine->context.flight, 1);
  if (!starpu_task_submit(task)) return;
  engine->context.failure = "StarPU did not accept a task";
  end_task(header);
  task->destroy = 0;
  starpu_task_destroy(task);
}

const struct trace_event *engine_flush(struct engine *engine, const char *name) {
  if (engine->batch.length || engine->handles.count) {
    submit(engine, 0, 0, name);
    engine->turn = !engine->turn;
  }
  return engine->last_event;
}

/* Ends a block's share of some work. It waits for the blocks that it reads, and for those that may still be reading
 * what it overwrites. A single block goes on gathering. */
static void end_share(struct engine *engine, int block, int64_t reach, const char *name) {
  if (engine->blocks.count == 1) return;
  submit(engine, block, GREATER(reach, engine->last_reach), name);
  if (block + 1 < engine->blocks.count) return;
  engine->last_reach = reach;
  engine->turn = !engine->turn;
}

static void add_bytes(struct engine *engine, const void *bytes, size_t size) {
  text_append(&engine->batch, bytes, size);
}

/* Whatever has been admitted fits in the batch after this. */
static void flush_if_full(struct engine *engine) {
  if (engine->batch.length > BATCH_BYTES) engine_flush(engine, "work");
}

static void add_launch(struct engine *engine, const struct launch *launch, struct box box, int block) {
  const struct kernel *kernel = launch->kernel;
  size_t pointers = kernel_arrays(kernel) * sizeof(void *);
  struct record record = {RECORD_LAUNCH, 0, launch_bytes(kernel), kernel, engine->workspaces[block]};
  st_launch call = {.groups = kernel->group->machine->gpu ? kernel_workgroups(kernel, &box) : engine->blocks.count,
                    .repeats = launch->repeats,
                    .host = (long)&kernel->group->graph->host};
  memcpy(call.lo, box.lo, sizeof call.lo);
  memcpy(call.hi, box.hi, sizeof call.hi);
  memcpy(call.origin, engine->part->layout.box.lo, sizeof call.origin);
  add_bytes(engine, &record, sizeof record);
  add_bytes(engine, (const void *)launch->arrays, pointers);
  add_bytes(engine, &call, sizeof call);
  add_bytes(engine, launch->numbers, kernel_call_bytes(kernel) - sizeof call);
}

void engine_launch(struct engine *engine, const struct launch *launch, struct box box) {
  const struct group *group = launch->kernel->group;
  const struct box *reach = &launch->kernel->needs.reach;
  int axis = engine->blocks.axis;
  if (engine->batch_seconds > BATCH_SECONDS) engine_flush(engine, "work");
  flush_if_full(engine);
  for (int block = 0; block < engine->blocks.count && !box_is_empty(&box); block++) {
    struct box share = block_part(engine, launch->kernel, box, block);
    if (!box_is_empty(&share)) add_launch(engine, launch, share, block);
    end_share(engine, block, GREATER(-reach->lo[axis], reach->hi[axis]), "work");
  }
  engine->batch_seconds +=
      launch->repeats * group->estimate.seconds * (double)box_volume(&box) / (double)box_volume(&group->box);
}

static void add_copy(struct engine *engine, int kind, const struct copy *copy) {
  struct record record = {kind, engine->handles.count - 1, .size = sizeof record + sizeof *copy};
  add_bytes(engine, &record, sizeof record);
  add_bytes(engine, copy, sizeof *copy);
}

void engine_move(struct engine *engine, const struct packet *packets, int count, bool packs) {
  flush_if_full(engine);
  for (int block = 0; block < engine->blocks.count && count; block++) {
    for (int i = block; i < count; i += engine->blocks.count) {
      add_handle(engine, packets[i].handle, packs || !packets[i].count ? STARPU_W : STARPU_R);
      for (int c = 0; c < packets[i].count; c++)
        add_copy(engine, packs ? RECORD_PACK : RECORD_UNPACK, &packets[i].copies[c]);
    }
    end_share(engine, block, UNBOUNDED, packs ? "pack" : "unpack");
  }
}

void engine_copy(struct engine *engine, const struct copy *copy) {
  flush_if_full(engine);
  add_copy(engine, RECORD_COPY, copy);
  for (int block = 0; block < engine->blocks.count; block++) end_share(engine, block, UNBOUNDED, "copy");
}

void engine_touch(struct engine *engine, void *array) {
  const struct layout *layout = &engine->part->layout;
  flush_if_full(engine);
  for (int block = 0; block < engine->blocks.count && engine->part->workers->kind == WORKER_CPU; block++) {
    struct copy zeros = copy_of_box(layout, layout, block_part(engine, NULL, layout->box, block),
                                    grid_element_size(engine->placement->grid));
    zeros.to.memory = array;
    add_copy(engine, RECORD_COPY, &zeros);
    end_share(engine, block, 0, "touch");
  }
}

void engine_check(const struct engine *engine) {
  if (engine->context.failure)
    fail(engine->arena->error, FAULT_MACHINE, "a kernel could not be launched: %s",
         (const char *)engine->context.failure);
}

void engine_add_tallies(struct engine *engine, const struct kernel *kernel, st_word *merged) {
  size_t words = kernel->needs.tally_words, own = (size_t)kernel->group->tallies * ST_TALLY_WORDS;
  for (int block = 0; block < engine->blocks.count; block++) {
    struct box box = block_part(engine, kernel, box_overlap(kernel->group->whole, engine->part->own), block);
    if (box_is_empty(&box)) continue;
    const st_word *tallies =
        workers_fetch(engine->part->workers, engine->workspaces[block], 0, words * sizeof(st_word), engine->fetched);
    for (size_t at = 0; at < words; at += ST_TALLY_WORDS) tally_merge(merged + at % own, tallies + at);
  }
}
