#include "runtime/starpu/part.h"

enum { X_BLOCK_STEP = 64 };

static int64_t block_step(const struct placement *placement) { return cpu_cut_axis(placement) ? 1 : X_BLOCK_STEP; }

static int64_t block_steps(const struct placement *placement, struct box box) {
  box = box_overlap(box, grid_box(placement->grid, 0));
  return GREATER(ceil_divide(box_size(&box, cpu_cut_axis(placement)), block_step(placement)), 1);
}

int count_blocks(const struct placement *placement, struct box box, int wanted) {
  return (int)GREATER(LESSER(wanted, block_steps(placement, box)), 1);
}

struct blocks cut_into_blocks(struct arena *arena, const struct placement *placement, struct box own, int wanted) {
  int count = count_blocks(placement, own, wanted), axis = cpu_cut_axis(placement);
  struct blocks blocks = {count, axis, NEW(arena, int64_t, count + 1)};
  for (int b = 0; b <= count; b++)
    blocks.starts[b] =
        LESSER(GREATER(own.lo[axis], 0) + block_steps(placement, own) * b / count * block_step(placement),
               placement->grid->cells[axis]);
  return blocks;
}

struct box block_share(const struct part *part, struct box box, int block) {
  const struct blocks *blocks = &part->blocks;
  return box_clip(box, blocks->axis, block ? blocks->starts[block] : -UNBOUNDED,
                  block + 1 < blocks->count ? blocks->starts[block + 1] - 1 : UNBOUNDED);
}

bool blocks_are_near(const struct part *part, int a, int b, int64_t reach) {
  const int64_t *starts = part->blocks.starts;
  int low = LESSER(a, b), high = GREATER(a, b), axis = part->blocks.axis;
  if (starts[high] - starts[low + 1] < reach || a == b) return true;
  return part->placement->grid->periodic[axis] && !part->placement->cuts[axis] &&
         starts[part->blocks.count] - starts[high + 1] + starts[low] < reach;
}
