/* Runs kernels as StarPU tasks. The domain is cut into blocks along one axis, and a task is one group on one block;
 * with a single block, many launches share a task. Blocks read their neighbours' parts of the arrays directly. */
#ifndef RUNTIME_ENGINE_H
#define RUNTIME_ENGINE_H

#include "runtime/workers.h"

struct blocks {
  int count, axis;
  int64_t *starts; /* count + 1 of them */
};

/* `wanted` may be 0. There may be fewer blocks than wanted, if the grid is thin. */
struct blocks cut_blocks(struct arena *arena, const struct device *device, const struct domain *domain, int wanted);

struct engine *engine_new(struct arena *arena, const struct workers *workers, const struct domain *domain,
                          const struct layout *layout, struct blocks blocks);

/* Makes room for a kernel's scratch memory and tallies. */
void engine_admit(struct engine *engine, const struct kernel *kernel);

/* `numbers` has a row of the kernel's uniform values for each repeat. */
void engine_launch(struct engine *engine, const struct kernel *kernel, void *const *arrays, const st_number *numbers,
                   int repeats);

/* Has each block's worker zero its part of a new array, so that the pages are mapped, and near that worker. */
void engine_touch(struct engine *engine, void *array);

void engine_wait(struct engine *engine);

/* Waits, and merges each of the last launch's tallies over all blocks. */
const st_word *engine_tallies(struct engine *engine, const struct kernel *kernel);

#endif
