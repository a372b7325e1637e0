#include "scheduler/tiling/partition.h"

#include <math.h>
#include <string.h>

/* What a face costs, beside one across the slowest axis; and how many times that on a GPU. */
static const double X_FACE = 4, Y_FACE = 1.25, GPU_FACE = 2;

/* And if it cuts the lines of a direct solve, which must then be gathered. */
static const double SOLVED_FACE = 1000;

static int64_t cut_step(int axis) { return axis ? 1 : X_CUT_STEP; }

static int64_t most_parts(const struct placement *placement, int axis) {
  return placement->storage && axis < 2 ? 1 : ceil_divide(placement->grid->cells[axis], cut_step(axis));
}

/* Faces across the faster axes are slower to copy, and waste more of a tile. Behind a slow link only bytes count. */
static double face_weight(const struct machine *machine, int axis) {
  const double passes = 4; /* through memory, to pack and unpack */
  double weight = axis ? Y_FACE : X_FACE, copying = passes * machine->link_bandwidth;
  return !machine->gpu ? weight : 1 + (GPU_FACE * weight - 1) * copying / (copying + machine->bandwidth);
}

/* The share of a part that is halo. */
static double cut_cost(const struct placement *placement, const int counts[AXES], const struct machine *machine) {
  double cost = 0;
  for (int axis = 0; axis < AXES; axis++) {
    if (counts[axis] > most_parts(placement, axis)) return INFINITY;
    double weight = axis == placement->grid->dimensions - 1 ? 1 : face_weight(machine, axis);
    if (placement->solved_axes >> axis & 1) weight *= SOLVED_FACE;
    if (counts[axis] > 1) cost += weight * counts[axis] / (double)placement->grid->cells[axis];
  }
  return cost;
}

/* Tries each way to factor the number of parts, and a smaller number only if the grid is too small for all of them. */
void cut_into_parts(struct placement *placement, int wanted, const struct machine *machine) {
  double least = INFINITY;
  for (int total = wanted; isinf(least); total--)
    for (int x = 1; x <= total; x++)
      for (int y = 1; y <= total / x && total % x == 0; y++) {
        int counts[AXES] = {x, y, total / x / y};
        double cost = total / x % y ? INFINITY : cut_cost(placement, counts, machine);
        for (int axis = 0; axis < AXES && cost < least; axis++) placement->cuts[axis] = counts[axis] - 1;
        least = fmin(least, cost);
      }
}

/* Parts are as equal as whole steps allow. The first and the last reach beyond every wall. */
static int64_t part_start(const struct placement *placement, int axis, int index) {
  if (index == 0 || index > placement->cuts[axis]) return index ? UNBOUNDED : -UNBOUNDED;
  if (placement->finer) return parent_index(placement->grid, axis, part_start(placement->finer, axis, index) - 1) + 1;
  int64_t steps = most_parts(placement, axis), count = placement->cuts[axis] + 1;
  return (steps / count * index + steps % count * index / count) * cut_step(axis);
}

/* Small parts would spend longer on their halos than a copy takes to compute. */
void cut_like_finer(struct placement *placement, const struct placement *finer) {
  enum { THINNEST_PART = 4, FEWEST_POINTS = 2048 };
  placement->finer = finer;
  memcpy(placement->cuts, finer->cuts, sizeof placement->cuts);
  bool is_cut = placement->grid->points / part_count(placement) >= FEWEST_POINTS;
  for (int part = 0; part < part_count(placement); part++) {
    struct box box = part_box(placement, part, grid_box(placement->grid, 0));
    is_cut &= box.lo[0] % X_CUT_STEP == 0;
    for (int axis = 0; axis < AXES; axis++) is_cut &= !placement->cuts[axis] || box_size(&box, axis) >= THINNEST_PART;
  }
  placement->is_copied = finer->is_copied || (part_count(finer) > 1 && !is_cut);
  if (placement->is_copied) memset(placement->cuts, 0, sizeof placement->cuts);
}

struct box coarser_share(const struct placement *placement, int part) {
  struct placement cut = *placement;
  memcpy(cut.cuts, placement->finer->cuts, sizeof cut.cuts);
  return part_box(&cut, part, grid_box(placement->grid, 0));
}

static struct box clip_to_part(const struct placement *placement, struct box box, int axis, int index) {
  return box_clip(box, axis, part_start(placement, axis, index), part_start(placement, axis, index + 1) - 1);
}

struct box part_box(const struct placement *placement, int part, struct box whole) {
  for (int axis = 0; axis < AXES; part /= placement->cuts[axis++] + 1)
    whole = clip_to_part(placement, whole, axis, part % (placement->cuts[axis] + 1));
  return whole;
}

struct box largest_part(const struct placement *placement, struct box whole) {
  struct box largest = whole;
  for (int axis = 0; axis < AXES; axis++) {
    int64_t size = 0;
    for (int index = 0; index <= placement->cuts[axis]; index++) {
      struct box part = clip_to_part(placement, whole, axis, index);
      size = GREATER(size, box_size(&part, axis));
    }
    largest.hi[axis] = largest.lo[axis] + size - 1;
  }
  return largest;
}

struct box halo_depth(const struct placement *placement, struct box offsets) {
  offsets = box_hull(offsets, (struct box){{0}, {0}});
  for (int axis = 0; axis < AXES; axis++)
    if (!placement->cuts[axis]) offsets = box_clip(offsets, axis, 0, 0);
  return offsets;
}

/* Splits each piece along one axis, among the parts and the periods that it meets. */
static halo_piece_list split_pieces(struct arena *arena, const struct placement *placement, halo_piece_list pieces,
                                    struct box whole, int axis, int parts_before) {
  halo_piece_list split = {0};
  int64_t period = placement->grid->cells[axis];
  for (const struct halo_piece *piece = pieces.at; piece < pieces.at + pieces.count; piece++) {
    int64_t first = placement->grid->periodic[axis] ? floor_divide(piece->box.lo[axis], period) : 0;
    int64_t last = placement->grid->periodic[axis] ? floor_divide(piece->box.hi[axis], period) : 0;
    for (int64_t shift = first * period; shift <= last * period; shift += period)
      for (int index = 0; index <= placement->cuts[axis]; index++) {
        struct box owned = clip_to_part(placement, whole, axis, index);
        struct halo_piece next = *piece;
        next.owner += index * parts_before;
        next.box = box_clip(next.box, axis, owned.lo[axis] + shift, owned.hi[axis] + shift);
        next.shift[axis] = shift;
        if (!box_is_empty(&next.box)) APPEND(arena, split, next);
      }
  }
  return split;
}

halo_piece_list halo_pieces(struct arena *arena, const struct placement *placement, int part, struct box whole,
                            struct box depth) {
  struct box own = part_box(placement, part, whole);
  halo_piece_list pieces = {0}, outside = {0};
  APPEND(arena, pieces, (struct halo_piece){.box = box_sum(own, depth)});
  for (int axis = 0, parts_before = 1; axis < AXES; parts_before *= placement->cuts[axis++] + 1)
    if (placement->cuts[axis]) pieces = split_pieces(arena, placement, pieces, whole, axis, parts_before);
  for (int i = 0; i < pieces.count; i++)
    if (!box_holds(own, pieces.at[i].box)) APPEND(arena, outside, pieces.at[i]);
  return outside;
}
