/* Turns one part's work into StarPU tasks. Each block of each array has a handle, and a task names those that it reads
 * and writes, from which StarPU finds the order. With several blocks a task is one launch on one block; with one, many
 * launches share a task.
 *
 * Only making things and admitting work can fail. Launching, moving and flushing cannot, since other blocks and other
 * ranks count on that work. */
#ifndef RUNTIME_STARPU_ENGINE_H
#define RUNTIME_STARPU_ENGINE_H

#include "runtime/starpu/flight.h"
#include "runtime/starpu/part.h"

/* `blocks` is the most that any of its parts has. */
struct engine *engine_new(struct arena *arena, const struct workers *workers, const struct toolchain *toolchain,
                          int number, int blocks, struct flight *flight);

/* One part's share of a buffer. */
struct array {
  void *memory;
  struct handle *handles; /* by block; NULL for the interpreter */
};
struct array array_new(struct arena *arena, const struct part *part, size_t bytes);
/* For a host program's memory, which is filled in later. */
struct array array_borrowed(struct arena *arena, const struct part *part);

/* Makes room for a kernel's scratch memory and workspace. No task may be running. */
void engine_admit(struct engine *engine, const struct kernel *kernel);

/* A codelet, by whose name StarPU's tools know a kernel's tasks. */
struct starpu_codelet *codelet_new(struct arena *arena, const char *name);

/* For a kernel that reads data. */
struct launch_data {
  const struct lookup *words, *traces;
  const struct box *near; /* by kind of point */
};

struct launch {
  const struct kernel *kernel;
  struct starpu_codelet *codelet;
  const struct array
      *arrays; /* the kernel's: `reads` that it only reads, those that it writes, and its packed inputs */
  int reads;
  const st_number *numbers; /* a row of the kernel's uniform values for each repeat */
  int repeats;
  struct launch_data data;
  const struct part *other; /* of the other grid that it reads, or NULL */
};
void engine_launch(const struct part *part, const struct launch *launch, struct box box);

/* Copies between arrays and one StarPU vector. Without copies, the vector is only claimed, which orders its transfers.
 */
struct packet {
  void *handle;
  const struct copy *copies;
  int count;
  bool is_read;
  bool is_signal; /* the handle has no data, and the copies know their memory */
};
struct move {
  const struct packet *packets;
  int packet_count;
  const struct array *arrays;
  int array_count;
};
/* Makes room for a move of this many packets, with this many copies in all. */
void engine_admit_move(struct engine *engine, int packets, int copies, int arrays);
void engine_move(const struct part *part, const struct move *move, bool packs);

/* Either array may be NULL, for a host program's memory. */
void engine_copy(const struct part *part, const struct copy *copy, const struct array *to, const struct array *from);

/* Has each block's worker zero its share of a new array, so that the pages are mapped, and near that worker. */
void engine_touch(const struct part *part, const struct array *array);

/* Submits what has been gathered, under a name for the trace. Returns the event of the engine's last task, or NULL. */
const struct trace_event *engine_flush(struct engine *engine, const char *name);

/* For packing and unpacking, from now on. */
void engine_use_packer(struct engine *engine, const struct module *packer);

/* For when its tasks have ended. */
void engine_check(const struct engine *engine);
/* Waits for the kernel's last launch, which must have been flushed. */
void engine_add_tallies(const struct part *part, const struct kernel *kernel, st_word *merged);

#endif
