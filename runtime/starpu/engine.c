#include "runtime/starpu/engine.h"

#include "runtime/starpu/batch.h"

#include <string.h>

enum { LEAST_ROOM = 1 << 12 };

struct engine {
  struct arena *arena;
  const struct workers *workers;
  struct task_context context;
  struct batch batch;
  struct handle *outside; /* stands for a host program's memory, and for the scratch memory that blocks share */
  int64_t scratch_bytes, common_bytes;
  size_t tally_words, workspace_words;
  st_word **workspaces; /* by block */
  struct handle *workspace_handles;
  st_word *fetched;
};

static int most_handles(const struct engine *engine, int arrays) { return arrays * engine->batch.blocks + 2; }

struct engine *engine_new(struct arena *arena, const struct workers *workers, const struct toolchain *toolchain,
                          int number, int blocks, struct flight *flight) {
  struct engine *engine = NEW(arena, struct engine, 1);
  *engine =
      (struct engine){arena, workers, .outside = handles_new(arena, 1), .workspaces = NEW(arena, st_word *, blocks),
                      .workspace_handles = handles_new(arena, blocks)};
  engine->context = (struct task_context){toolchain, workers->processor.slot, flight,
                                          .scratch = NEW(arena, char *, starpu_worker_get_count())};
  engine->batch = (struct batch){arena, &engine->context, workers, number, blocks, .records = text_new(arena)};
  batch_make_room(&engine->batch, LEAST_ROOM, most_handles(engine, 2));
  return engine;
}

/* The handles go first, which waits for the tasks that use the memory. */
struct array array_new(struct arena *arena, const struct part *part, size_t bytes) {
  void *memory = workers_allocate(part->workers, arena, bytes);
  return (struct array){memory, part->engine ? handles_new(arena, part->blocks.count) : NULL};
}

/* On a GPU, queued copies may reach the same memory. */
struct array array_borrowed(struct arena *arena, const struct part *part) {
  return (struct array){NULL, part->blocks.count == 1 ? part->engine->outside : handles_new(arena, part->blocks.count)};
}

static char *zeroed_memory(struct engine *engine, int64_t bytes) {
  return memset(workers_allocate(engine->workers, engine->arena, bytes), 0, bytes);
}

static void admit_scratch(struct engine *engine, const struct kernel *kernel) {
  int64_t *bytes = kernel->needs.divisible ? &engine->scratch_bytes : &engine->common_bytes;
  if (kernel->needs.local_bytes <= *bytes) return;
  int64_t larger = GREATER(kernel->needs.local_bytes, 2 * *bytes);
  if (!kernel->needs.divisible) engine->context.common = zeroed_memory(engine, larger);
  for (int i = 0; i < engine->workers->count && kernel->needs.divisible; i++)
    engine->context.scratch[engine->workers->ids[i]] = zeroed_memory(engine, larger);
  *bytes = larger;
}

static size_t launch_bytes(const struct kernel *kernel) {
  return sizeof(struct record) + kernel_arrays(kernel) * sizeof(void *) + kernel_call_bytes(kernel);
}

void engine_admit(struct engine *engine, const struct kernel *kernel) {
  batch_make_room(&engine->batch, launch_bytes(kernel), most_handles(engine, kernel_buffers(kernel)));
  if (!kernel->group->machine->gpu) admit_scratch(engine, kernel);
  if (kernel->needs.workspace_words > engine->workspace_words) {
    size_t words = GREATER(kernel->needs.workspace_words, 2 * engine->workspace_words);
    for (int block = 0; block < engine->batch.blocks; block++)
      engine->workspaces[block] = workers_allocate(engine->workers, engine->arena, words * sizeof(st_word));
    engine->workspace_words = words;
  }
  if (kernel->needs.tally_words > engine->tally_words) {
    engine->fetched = NEW(engine->arena, st_word, kernel->needs.tally_words);
    engine->tally_words = kernel->needs.tally_words;
  }
}

void engine_admit_move(struct engine *engine, int packets, int copies, int arrays) {
  batch_make_room(&engine->batch, copies * (sizeof(struct record) + sizeof(struct copy)),
                  packets + most_handles(engine, arrays));
}

const struct trace_event *engine_flush(struct engine *engine, const char *name) {
  batch_submit(&engine->batch, 0, name);
  return engine->batch.last_event;
}

/* Whatever has been admitted fits in the batch after this. */
static struct batch *begin_work(const struct part *part, int handles) {
  struct engine *engine = part->engine;
  if (engine->batch.blocks > 1 || batch_is_full(&engine->batch, handles)) engine_flush(engine, "work");
  return &engine->batch;
}

/* A single block goes on gathering. */
static void end_share(const struct part *part, int block, const char *name) {
  if (part->blocks.count > 1) batch_submit(&part->engine->batch, block, name);
}

/* Uses the blocks of some arrays that lie within `reach` of one. */
static void use_near(const struct part *part, const struct array *arrays, int count, int block, int64_t reach,
                     enum starpu_data_access_mode mode) {
  int first = reach ? 0 : block, end = reach ? part->blocks.count : block + 1;
  for (int other = first; other < end; other++)
    for (int a = 0; a < count && blocks_are_near(part, block, other, reach); a++)
      batch_use(&part->engine->batch, &arrays[a].handles[other], mode);
}

/* Tasks that may each write anywhere in an array would run one after another if they said so. Instead they name it as
 * read, between two empty tasks that write all of it. */
static void fence(const struct part *part, const struct array *written, int count) {
  use_near(part, written, count, 0, UNBOUNDED, STARPU_W);
  if (part->blocks.count > 1) batch_use(&part->engine->batch, part->engine->outside, STARPU_W);
  end_share(part, 0, NULL);
}

static void use_between_fences(const struct part *part, const struct array *arrays, int count) {
  use_near(part, arrays, count, 0, UNBOUNDED, STARPU_R);
  if (part->blocks.count > 1) batch_use(&part->engine->batch, part->engine->outside, STARPU_R);
}

/* Cores that share tiles all work on the whole. */
static struct box kernel_share(const struct part *part, const struct kernel *kernel, struct box box, int block) {
  return kernel->needs.divisible ? block_share(part, box, block) : box;
}

static void add_lookup(struct batch *batch, const struct lookup *lookup) {
  batch_add(batch, (const void *)&lookup->copies[batch->workers->processor.slot], sizeof(void *));
}

static void add_data(struct batch *batch, const struct launch_data *data, st_launch *call) {
  add_lookup(batch, data->words);
  add_lookup(batch, data->traces);
  for (int kind = 0; kind < ST_POINT_KINDS; kind++) {
    memcpy(call->near[kind][0], data->near[kind].lo, sizeof call->lo);
    memcpy(call->near[kind][1], data->near[kind].hi, sizeof call->hi);
  }
}

static void add_launch(const struct part *part, const struct launch *launch, struct box box, int block) {
  const struct kernel *kernel = launch->kernel;
  struct batch *batch = &part->engine->batch;
  struct record record = {RECORD_LAUNCH, 0, launch_bytes(kernel), kernel, part->engine->workspaces[block]};
  st_launch call = {.groups = kernel->group->machine->gpu ? kernel_workgroups(kernel, &box) : part->blocks.count,
                    .repeats = launch->repeats,
                    .host = (long)&kernel->group->graph->host};
  memcpy(call.lo, box.lo, sizeof call.lo);
  memcpy(call.hi, box.hi, sizeof call.hi);
  memcpy(call.origin, part->layout.box.lo, sizeof call.origin);
  if (launch->other) memcpy(call.other_origin, launch->other->layout.box.lo, sizeof call.other_origin);
  batch_add(batch, &record, sizeof record);
  for (int a = 0; a < kernel_buffers(kernel); a++) batch_add(batch, &launch->arrays[a].memory, sizeof(void *));
  for (int i = 0; i < LOOKUPS && kernel->lookups[0]; i++) add_lookup(batch, kernel->lookups[i]);
  if (kernel->data.any) add_data(batch, &launch->data, &call);
  batch_add(batch, &call, sizeof call);
  batch_add(batch, launch->numbers, kernel_call_bytes(kernel) - sizeof call);
  if (kernel->needs.workspace_words) batch_use(batch, &part->engine->workspace_handles[block], STARPU_W);
  batch->has_several_kernels |= batch->codelet && batch->codelet != launch->codelet;
  batch->codelet = launch->codelet;
  batch->seconds += launch->repeats * kernel->group->estimate.seconds * (double)box_volume(&box) /
                    (double)box_volume(&kernel->group->box);
}

/* Every block writes all of an array that lacks the axis between them. */
static bool writes_across_blocks(const struct part *part, const struct group *group) {
  for (int i = 0; i < group->packed_outputs && part->blocks.count > 1; i++)
    if (packing_of(group->graph, group->packed.at[i].node)->lacks >> part->blocks.axis & 1) return true;
  return false;
}

/* An array that is updated in place is read only where it is written, so blocks need not wait for each other. */
static bool is_among(const struct array *array, const struct array *others, int count) {
  while (count && others[count - 1].memory != array->memory) count--;
  return count;
}

/* The blocks of another grid are not this one's. */
static void use_packed_reads(const struct part *part, const struct launch *launch, int block, int64_t reach) {
  const struct group *group = launch->kernel->group;
  const struct array *packed = launch->arrays + kernel_buffers(launch->kernel) - group->packed.count;
  for (int i = group->packed_outputs; i < group->packed.count; i++) {
    if (group_placement_of(group, group->packed.at[i].node) == group->other)
      use_near(launch->other, &packed[i], 1, 0, UNBOUNDED, STARPU_R);
    else use_near(part, &packed[i], 1, block, reach, STARPU_R);
  }
}

/* With a `storage`, a block's points are not the rows that its handle stands for. */
void engine_launch(const struct part *part, const struct launch *launch, struct box box) {
  const struct launch_needs *needs = &launch->kernel->needs;
  const struct array *written = launch->arrays + launch->reads;
  const struct group *group = launch->kernel->group;
  int arrays = kernel_buffers(launch->kernel), packed_reads = group->packed.count - group->packed_outputs;
  int writes = arrays - launch->reads - packed_reads, axis = part->blocks.axis;
  int64_t reach = GREATER(-needs->reach.lo[axis], needs->reach.hi[axis]);
  bool writes_anywhere = !needs->divisible || part->placement->storage || writes_across_blocks(part, group);
  if (box_is_empty(&box)) return;
  begin_work(part, most_handles(part->engine, arrays));
  if (writes_anywhere) fence(part, written, writes);
  for (int block = 0; block < part->blocks.count; block++) {
    struct box share = kernel_share(part, launch->kernel, box, block);
    if (box_is_empty(&share)) continue;
    add_launch(part, launch, share, block);
    if (writes_anywhere) {
      use_between_fences(part, launch->arrays, arrays - packed_reads);
    } else {
      for (int a = 0; a < launch->reads; a++)
        if (!is_among(&launch->arrays[a], written, writes))
          use_near(part, &launch->arrays[a], 1, block, reach, STARPU_R);
      use_near(part, written, writes, block, 0, STARPU_W);
    }
    use_packed_reads(part, launch, block, writes_anywhere ? UNBOUNDED : reach);
    end_share(part, block, "work");
  }
  if (writes_anywhere) fence(part, written, writes);
}

static void add_copies(struct batch *batch, int kind, int vector, const struct copy *copies, int count) {
  struct record record = {kind, vector, .size = sizeof record + count * sizeof *copies};
  batch_add(batch, &record, sizeof record);
  batch_add(batch, copies, count * sizeof *copies);
}

/* The blocks' workers take the packets in rotation. */
void engine_move(const struct part *part, const struct move *move, bool packs) {
  if (!move->packet_count) return;
  struct batch *batch = begin_work(part, move->packet_count + most_handles(part->engine, move->array_count));
  if (!packs) fence(part, move->arrays, move->array_count);
  for (int block = 0; block < LESSER(part->blocks.count, move->packet_count); block++) {
    for (int i = block; i < move->packet_count; i += part->blocks.count) {
      const struct packet *packet = &move->packets[i];
      int vector = batch_use_vector(batch, packet->handle, packet->is_read ? STARPU_R : STARPU_W);
      if (packet->count)
        add_copies(batch, packs ? RECORD_PACK : RECORD_UNPACK, packet->is_signal ? -1 : vector, packet->copies,
                   packet->count);
    }
    use_near(part, move->arrays, move->array_count, 0, UNBOUNDED, STARPU_R);
    end_share(part, block, packs ? "pack" : "unpack");
  }
  if (!packs) fence(part, move->arrays, move->array_count);
}

void engine_copy(const struct part *part, const struct copy *copy, const struct array *to, const struct array *from) {
  struct batch *batch = begin_work(part, most_handles(part->engine, 2));
  add_copies(batch, RECORD_COPY, -1, copy, 1);
  use_near(part, from, !!from, 0, UNBOUNDED, STARPU_R);
  use_near(part, to, !!to, 0, UNBOUNDED, STARPU_W);
  if (!to || !from) batch_use(batch, part->engine->outside, STARPU_RW);
  end_share(part, 0, "copy");
}

void engine_touch(const struct part *part, const struct array *array) {
  const struct layout *layout = &part->layout;
  if (part->workers->kind != WORKER_CPU) return;
  if (part->engine->context.toolchain == &emulator_toolchain) { /* a GPU's new memory may hold anything */
    memset(array->memory, 0xff, layout->elements * grid_element_size(part->placement->grid));
    return;
  }
  struct batch *batch = begin_work(part, 1);
  for (int block = 0; block < part->blocks.count; block++) {
    struct copy zeros =
        copy_of_box(layout, layout, block_share(part, layout->box, block), grid_element_size(part->placement->grid));
    zeros.to.memory = array->memory;
    add_copies(batch, RECORD_COPY, -1, &zeros, 1);
    use_near(part, array, 1, block, 0, STARPU_W);
    end_share(part, block, "touch");
  }
}

void engine_use_packer(struct engine *engine, const struct module *packer) { engine->context.packer = packer; }

void engine_check(const struct engine *engine) {
  if (engine->context.failure)
    fail(engine->arena->error, FAULT_MACHINE, "a kernel could not be launched: %s",
         (const char *)engine->context.failure);
}

void engine_add_tallies(const struct part *part, const struct kernel *kernel, st_word *merged) {
  struct engine *engine = part->engine;
  size_t words = kernel->needs.tally_words, own = (size_t)kernel->group->tallies * ST_TALLY_WORDS;
  for (int block = 0; block < part->blocks.count; block++) {
    struct box box = kernel_share(part, kernel, box_overlap(kernel->group->whole, part->own), block);
    if (box_is_empty(&box)) continue;
    starpu_data_acquire_on_node(engine->workspace_handles[block].data, STARPU_ACQUIRE_NO_NODE, STARPU_R);
    starpu_data_release_on_node(engine->workspace_handles[block].data, STARPU_ACQUIRE_NO_NODE);
    engine_check(engine);
    const st_word *tallies =
        workers_fetch(part->workers, engine->workspaces[block], 0, words * sizeof(st_word), engine->fetched);
    for (size_t at = 0; at < words; at += ST_TALLY_WORDS) tally_merge(merged + at % own, tallies + at);
  }
}
