#include "codelets/emit/transfers.h"

#include "codelets/emit/packed.h"

static const char *child_of(const struct emitter *emitter, const char *index, int axis, int child) {
  const struct grid *coarse = emitter->grid;
  int64_t first = coarse->covers.lo[axis];
  if (!(coarse->halved >> axis & 1)) return plus(emitter->arena, index, first);
  const char *twice = folded(emitter->arena, "(%s) * 2 + %" PRId64, index, first + child);
  if (!child || box_size(&coarse->covers, axis) % 2 == 0) return twice;
  return format(emitter->arena, "st_least(%s, %" PRId64 ")", twice, coarse->covers.hi[axis]);
}

/* Where a periodic axis is cut, halos hold the points of other periods. */
static const char *parent_of(const struct emitter *emitter, const struct placement *coarse, const char *index,
                             int axis) {
  struct arena *arena = emitter->arena;
  int64_t cells = emitter->grid->cells[axis];
  const char *halving = coarse->grid->halved >> axis & 1 ? " >> 1" : "";
  if (!emitter->grid->periodic[axis] || (coarse->cuts[axis] && (!*halving || cells % 2 == 0)))
    return format(arena, "((%s)%s)", plus(arena, index, -coarse->grid->covers.lo[axis]), halving);
  const struct box *reach = &emitter->group->reach;
  const char *wrapped = format(arena, "st_wrap%s(%s, %" PRId64 ")",
                               GREATER(-reach->lo[axis], reach->hi[axis]) < cells ? "_near" : "", index, cells);
  if (!coarse->cuts[axis]) return format(arena, "(%s%s)", wrapped, halving);
  return format(arena, "((%s >> 1) + (%s - %s) / %" PRId64 " * %" PRId64 ")", wrapped, index, wrapped, cells,
                coarse->grid->cells[axis]);
}

const char *read_other_grid(const struct emitter *emitter, const struct instruction *read, const char *const at[AXES]) {
  struct arena *arena = emitter->arena;
  const struct placement *other = group_placement_of(emitter->group, read->node);
  const struct layout *layout = emitter->layout + (other - emitter->group->placement);
  struct text place = text_new(arena);
  for (int axis = emitter->grid->dimensions - 1; axis >= 0; axis--) {
    int64_t extent = (axis + 1 < AXES ? layout->stride[axis + 1] : layout->elements) / layout->stride[axis];
    const char *index = other == emitter->group->placement->finer
                            ? child_of(emitter, at[axis], axis, read->table >> axis & 1)
                            : parent_of(emitter, other, at[axis], axis);
    index = other->cuts[axis]      ? format(arena, "%s - other_origin_%c", index, axis_letter(axis))
            : layout->box.lo[axis] ? format(arena, "%s + %" PRId64, index, -layout->box.lo[axis])
                                   : index;
    /* A core's vectors stray no further than an array's slack, and a clamp would keep their loop scalar. */
    if (!axis && other == emitter->group->placement->finer && !emitter->group->machine->gpu)
      text_print(&place, "%s", index);
    else text_print(&place, "st_clamp(%s, 0, %" PRId64 ")", index, extent - 1);
    if (axis) text_print(&place, " * %" PRId64 " + ", layout->stride[axis]);
  }
  return format(arena, "%s[%s]", packed_array_name(emitter, read->node), place.chars);
}
