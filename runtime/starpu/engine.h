/* Runs one part's work as StarPU tasks, in order. Several CPU workers cut the part into blocks along one axis and read
 * their neighbours' cells directly; a task is then one group on one block. Otherwise many launches share a task.
 *
 * Only making an engine and admitting work to it can fail. Launching, moving and flushing cannot, since other blocks
 * and other ranks count on that work. */
#ifndef RUNTIME_STARPU_ENGINE_H
#define RUNTIME_STARPU_ENGINE_H

#include "runtime/starpu/flight.h"
#include "runtime/starpu/workers.h"

/* A part of the domain, with arrays of its own. */
struct part {
  int number; /* among the parts of all ranks */
  struct box own;
  struct layout layout; /* of its own points and its halo */
  const struct workers *workers;
  struct engine *engine; /* NULL for the interpreter */
};

/* The blocks that a box can be cut into, `wanted` at most. */
int count_blocks(const struct placement *placement, struct box box, int wanted);

struct engine *engine_new(struct arena *arena, const struct part *part, const struct toolchain *toolchain,
                          const struct placement *placement, int blocks, struct flight *flight);

/* Makes room for a kernel's scratch memory and workspace. No task may be running. */
void engine_admit(struct engine *engine, const struct kernel *kernel);

struct launch {
  const struct kernel *kernel;
  void *const *arrays;
  const st_number *numbers; /* a row of the kernel's uniform values for each repeat */
  int repeats;
};
void engine_launch(struct engine *engine, const struct launch *launch, struct box box);

/* Copies between arrays and one StarPU vector. Without copies, the vector is only claimed, which orders its transfers.
 */
struct packet {
  void *handle;
  const struct copy *copies;
  int count;
};
/* Makes room for a move of this many packets, with this many copies in all. */
void engine_admit_packets(struct engine *engine, int packets, int copies);
void engine_move(struct engine *engine, const struct packet *packets, int count, bool packs);

void engine_copy(struct engine *engine, const struct copy *copy);

/* Has each block's worker zero its part of a new array, so that the pages are mapped, and near that worker. */
void engine_touch(struct engine *engine, void *array);

/* Submits what has been gathered, under a name for the trace. Returns the event of the engine's last task, or NULL. */
const struct trace_event *engine_flush(struct engine *engine, const char *name);

/* These two are for when all tasks have ended. */
void engine_check(const struct engine *engine);
void engine_add_tallies(struct engine *engine, const struct kernel *kernel, st_word *merged);

#endif
