/* Arrays that hold less than the whole grid. Their values still have a meaning at every point: the same along the axes
 * that they lack, and 0 outside their slabs. So packing changes no arithmetic, and only the readers and writers of
 * memory need to know of it. */
#ifndef PIPELINES_GRAPH_PACKING_H
#define PIPELINES_GRAPH_PACKING_H

#include "pipelines/graph/graph.h"

enum { MOST_SLABS = 2 * AXES };

struct packing {
  int lacks; /* a bit for each axis */
  int count;
  struct box slabs[MOST_SLABS]; /* they do not overlap, and are unbounded along any axis that they span */
  struct box hole;              /* one large box that meets no slab; it may be empty */
};

/* Returns its number, which is 0 for the whole grid. */
int graph_add_packing(struct graph *graph, const struct packing *packing);
/* With one slab, which is everywhere. */
int packing_without(struct graph *graph, int lacks);
const struct packing *packing_at(const struct graph *graph, int number);
static inline int packing_count(const struct graph *graph) { return 1 + graph->packings.count; }
static inline const struct packing *packing_of(const struct graph *graph, int id) {
  return packing_at(graph, node_at(graph, id)->packing);
}
static inline bool slab_spans(const struct box *slab, int axis) {
  return slab->lo[axis] <= -UNBOUNDED && slab->hi[axis] >= UNBOUNDED;
}
static inline bool has_slabs(const struct packing *packing) {
  return !slab_spans(packing->slabs, 0) || !slab_spans(packing->slabs, 1) || !slab_spans(packing->slabs, 2);
}
/* Whether a box lies within another, either of which may be unbounded. */
bool lies_within(struct box inner, struct box outer);

/* A slot's packing is set before its first node is built. */
void pack_slot(struct graph *graph, int slot, int packing);
int slot_packing(const struct graph *graph, int slot);
static inline int slot_lacks(const struct graph *graph, int slot) {
  return packing_at(graph, slot_packing(graph, slot))->lacks;
}
/* With the index 0 alone along each of some axes. */
struct box box_without(struct box box, int axes);
/* The points that files and host programs see. */
static inline struct box slot_box(const struct graph *graph, int slot, int location) {
  return box_without(grid_box(&graph->domain, location), slot_lacks(graph, slot));
}

/* The slabs follow each other in one array. Along an axis where a slab is no thinner than the whole grid's arrays, it
 * has their indices, halos included. Along any other, every part has room for all of it. */
struct slab_layout {
  struct layout layout;
  int64_t start;
  int follows; /* a bit for each axis of the first kind */
};
struct packed_layout {
  struct slab_layout slabs[MOST_SLABS];
  int64_t elements;
};
struct packed_layout lay_out_slabs(const struct packing *packing, const struct layout *whole);
/* A point's place in such an array, or -1 if no slab has it. */
int64_t packed_offset(const struct packing *packing, const struct packed_layout *layout, const int64_t point[AXES]);

/* cover.c. Slabs that hold each point of `box` at which a condition on position may be true. */
struct packing cover_condition(const struct graph *graph, int condition, struct box box, int lacks);

#endif
