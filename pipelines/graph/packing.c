#include "pipelines/graph/packing.h"

#include <string.h>

static const struct packing WHOLE = {
    .count = 1,
    .slabs = {{{-UNBOUNDED, -UNBOUNDED, -UNBOUNDED}, {UNBOUNDED, UNBOUNDED, UNBOUNDED}}},
    .hole = {{0, 0, 0}, {-1, -1, -1}}};

const struct packing *packing_at(const struct graph *graph, int number) {
  return number ? graph->packings.at[number - 1] : &WHOLE;
}

int graph_add_packing(struct graph *graph, const struct packing *packing) {
  for (int number = 0; number < packing_count(graph); number++)
    if (!memcmp(packing_at(graph, number), packing, sizeof *packing)) return number;
  APPEND(graph->arena, graph->packings, arena_copy(graph->arena, packing, sizeof *packing));
  return graph->packings.count;
}

int packing_without(struct graph *graph, int lacks) {
  struct packing packing = WHOLE;
  packing.lacks = lacks;
  return graph_add_packing(graph, &packing);
}

bool lies_within(struct box inner, struct box outer) {
  for (int axis = 0; axis < AXES; axis++)
    if (inner.lo[axis] < outer.lo[axis] || inner.hi[axis] > outer.hi[axis]) return false;
  return true;
}

void pack_slot(struct graph *graph, int slot, int packing) {
  graph->slot_packings.arena = graph->arena;
  if (packing) table_put(&graph->slot_packings, &slot, sizeof slot, packing);
}

int slot_packing(const struct graph *graph, int slot) {
  return GREATER(table_get(&graph->slot_packings, &slot, sizeof slot), 0);
}

struct box box_without(struct box box, int axes) {
  for (int axis = 0; axis < AXES && !box_is_empty(&box); axis++)
    if (axes >> axis & 1) box.lo[axis] = box.hi[axis] = 0;
  return box;
}

static struct slab_layout lay_out_slab(struct box slab, int lacks, const struct layout *whole) {
  int follows = 0;
  for (int axis = 0; axis < AXES; axis++) {
    int64_t extent = (axis + 1 < AXES ? whole->stride[axis + 1] : whole->elements) / whole->stride[axis];
    if (lacks >> axis & 1 || box_size(&slab, axis) < extent) continue;
    follows |= 1 << axis;
    slab.lo[axis] = whole->box.lo[axis];
    slab.hi[axis] = slab.lo[axis] + extent - 1;
  }
  return (struct slab_layout){layout_dense(box_without(slab, lacks)), .follows = follows};
}

struct packed_layout lay_out_slabs(const struct packing *packing, const struct layout *whole) {
  struct packed_layout packed = {0};
  for (int s = 0; s < packing->count; s++) {
    packed.slabs[s] = lay_out_slab(packing->slabs[s], packing->lacks, whole);
    packed.slabs[s].start = packed.elements;
    packed.elements += packed.slabs[s].layout.elements;
  }
  return packed;
}

int64_t packed_offset(const struct packing *packing, const struct packed_layout *layout, const int64_t point[AXES]) {
  struct box own =
      box_without((struct box){{point[0], point[1], point[2]}, {point[0], point[1], point[2]}}, packing->lacks);
  for (int s = 0; s < packing->count; s++)
    if (lies_within(own, packing->slabs[s]))
      return layout->slabs[s].start + layout_offset(&layout->slabs[s].layout, own.lo);
  return -1;
}
