/* The next task of an engine, while it is being put together: its records, and the handles that it reads and writes.
 * Only making room can fail. */
#ifndef RUNTIME_STARPU_BATCH_H
#define RUNTIME_STARPU_BATCH_H

#include "runtime/starpu/task.h"
#include "runtime/starpu/workers.h"

#include <starpu.h>

/* A StarPU handle with no data, which orders the tasks that use one block of one array. */
struct handle {
  starpu_data_handle_t data;
  int position; /* in the last batch that had it */
};
struct handle *handles_new(struct arena *arena, int count);

struct batch {
  struct arena *arena;
  struct task_context *context;
  const struct workers *workers;
  int part, blocks;

  struct text records;
  LIST(struct starpu_data_descr) handles;
  struct starpu_codelet *codelet; /* of its one kernel; NULL if it has none */
  bool has_several_kernels, has_messages;
  double seconds; /* that it is predicted to take */

  size_t room;                 /* for records, in a batch that is full */
  struct task_header **spares; /* by block: memory for a task, in case no other is to be had */
  const struct trace_event *last_event;
};

/* For one more piece of work. */
void batch_make_room(struct batch *batch, size_t bytes, int handles);
/* Whether work that needs this many handles must begin a new batch. */
bool batch_is_full(const struct batch *batch, int handles);

void batch_use(struct batch *batch, struct handle *handle, enum starpu_data_access_mode mode);
/* Returns the vector's place among the task's handles. */
int batch_use_vector(struct batch *batch, void *vector, enum starpu_data_access_mode mode);
void batch_add(struct batch *batch, const void *bytes, size_t size);

/* As a task of the block's worker, under a name for the trace, which leaves it out if that is NULL. */
void batch_submit(struct batch *batch, int block, const char *name);

#endif
