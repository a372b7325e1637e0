#include "runtime/starpu/batch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_BYTES = 1 << 16, BATCH_HANDLES = 256, FEW_HANDLES = 16 };

/* A task with a few handles costs about 15 microseconds. */
static const double BATCH_SECONDS = 2e-3;

static void unregister(void *data) { starpu_data_unregister_no_coherency(data); }

struct handle *handles_new(struct arena *arena, int count) {
  struct handle *handles = NEW(arena, struct handle, count);
  for (int i = 0; i < count; i++) {
    starpu_void_data_register(&handles[i].data);
    arena_defer(arena, unregister, handles[i].data);
  }
  return handles;
}

static void make_room_for_records(struct batch *batch, size_t bytes) {
  size_t room = GREATER(bytes, 2 * batch->room), most = room + (batch->blocks == 1 ? BATCH_BYTES : 0);
  struct task_header **spares = NEW(batch->arena, struct task_header *, batch->blocks);
  for (int block = 0; block < batch->blocks; block++)
    spares[block] = arena_allocate(batch->arena, 1, sizeof(struct task_header) + most);
  text_reserve(&batch->records, most);
  batch->spares = spares;
  batch->room = room;
}

void batch_make_room(struct batch *batch, size_t bytes, int handles) {
  if (bytes > batch->room) make_room_for_records(batch, bytes);
  if (BATCH_HANDLES + 2 * handles <= batch->handles.capacity) return;
  struct starpu_data_descr *larger = NEW(batch->arena, struct starpu_data_descr, BATCH_HANDLES + 4 * handles);
  for (int i = 0; i < batch->handles.count; i++) larger[i] = batch->handles.at[i];
  batch->handles.at = larger;
  batch->handles.capacity = BATCH_HANDLES + 4 * handles;
}

/* While StarPU is profiling, its tools should see each launch as a task. */
bool batch_is_full(const struct batch *batch, int handles) {
  return batch->records.length > BATCH_BYTES || batch->handles.count + handles > batch->handles.capacity ||
         batch->seconds > BATCH_SECONDS * GREATER(batch->handles.count, FEW_HANDLES) / FEW_HANDLES ||
         (batch->codelet && starpu_profiling_status_get() > 0);
}

void batch_use(struct batch *batch, struct handle *handle, enum starpu_data_access_mode mode) {
  struct starpu_data_descr *all = batch->handles.at;
  if (handle->position >= batch->handles.count || all[handle->position].handle != handle->data) {
    handle->position = batch->handles.count++;
    all[handle->position] = (struct starpu_data_descr){handle->data, STARPU_NONE};
  }
  all[handle->position].mode |= mode;
}

int batch_use_vector(struct batch *batch, void *vector, enum starpu_data_access_mode mode) {
  batch->has_messages = true;
  batch->handles.at[batch->handles.count] = (struct starpu_data_descr){vector, mode};
  return batch->handles.count++;
}

void batch_add(struct batch *batch, const void *bytes, size_t size) { text_append(&batch->records, bytes, size); }

/* If memory has run out, the block's tasks use its spare one after another. */
static struct task_header *copy_records(struct batch *batch, int block, const char *name) {
  enum { NAP_MICROSECONDS = 100 };
  size_t size = sizeof(struct task_header) + batch->records.length;
  struct task_header *header = calloc(1, size);
  if (!header) header = batch->spares[block];
  while (header->in_flight) usleep(NAP_MICROSECONDS);
  *header = (struct task_header){
      batch->context, name ? trace_add(batch->context->flight->trace, name, batch->part, NULL) : NULL, size, true};
  memcpy(header + 1, batch->records.chars, batch->records.length);
  return header;
}

static struct starpu_task *new_task(struct batch *batch, struct task_header *header, int block) {
  struct starpu_codelet *codelet = batch->has_several_kernels ? codelet_of_batches()
                                   : batch->codelet           ? batch->codelet
                                                              : codelet_of_copies();
  struct starpu_task *task =
      starpu_task_build(codelet, STARPU_DATA_MODE_ARRAY, batch->handles.at, batch->handles.count, 0);
  task->cl_arg = task->callback_arg = header;
  task->cl_arg_free = header != batch->spares[block];
  task->callback_func = end_task;
  task->priority = batch->has_messages ? starpu_sched_get_max_priority() : 0;
  /* A block that stays with one core finds its data in that core's cache. */
  task->execute_on_a_specific_worker = true;
  task->workerid = batch->workers->ids[block % batch->workers->count];
  return task;
}

void batch_submit(struct batch *batch, int block, const char *name) {
  if (!batch->handles.count && !batch->records.length) return;
  struct task_header *header = copy_records(batch, block, name);
  struct starpu_task *task = new_task(batch, header, block);
  if (name) batch->last_event = header->event;
  batch->records.length = batch->handles.count = 0;
  batch->codelet = NULL;
  batch->has_several_kernels = batch->has_messages = false;
  batch->seconds = 0;
  flight_count(batch->context->flight, 1);
  if (!starpu_task_submit(task)) return;
  batch->context->failure = "StarPU did not accept a task";
  end_task(header);
  task->destroy = 0;
  starpu_task_destroy(task);
}
