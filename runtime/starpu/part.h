/* A part of a grid, which has arrays of its own. Several CPU workers cut it into blocks along one axis, and read their
 * neighbours' cells directly. */
#ifndef RUNTIME_STARPU_PART_H
#define RUNTIME_STARPU_PART_H

#include "runtime/starpu/workers.h"

enum { FEWEST_BLOCK_POINTS = 1 << 14 };

struct blocks {
  int count, axis;
  int64_t *starts; /* count + 1 of them */
};

struct part {
  const struct placement *placement;
  int number; /* among the parts of all ranks */
  struct box own;
  struct layout layout; /* of its own points and its halo */
  struct blocks blocks;
  const struct workers *workers;
  struct engine *engine; /* which the parts of all grids with this number share; NULL for the interpreter */
};

/* The blocks that a box can be cut into, `wanted` at most. */
int count_blocks(const struct placement *placement, struct box box, int wanted);
struct blocks cut_into_blocks(struct arena *arena, const struct placement *placement, struct box own, int wanted);

/* The outermost blocks also take whatever lies beyond the walls. */
struct box block_share(const struct part *part, struct box box, int block);
/* Whether one block's points lie within `reach` of the other's. */
bool blocks_are_near(const struct part *part, int a, int b, int64_t reach);

#endif
