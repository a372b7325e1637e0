/* A grid cut into parts that have memories of their own, and the halos that pass between them. */
#ifndef SCHEDULER_TILING_PARTITION_H
#define SCHEDULER_TILING_PARTITION_H

#include "pipelines/graph/graph.h"
#include "scheduler/machines/machine.h"

enum { X_CUT_STEP = 16 }; /* cuts along x fall between whole vectors */

/* How a grid's arrays lie in memory. */
struct placement {
  const struct grid *grid;
  struct box stored;    /* the points that arrays hold, in all parts together */
  enum storage storage; /* the order of a level, if tables give the neighbours */
  int cuts[AXES];       /* between parts that each have a memory of their own */
  /* A coarser grid is cut where its finer one is, or else each part of the main grid has a copy of it. */
  const struct placement *finer;
  bool is_copied;
  int solved_axes; /* a bit for each along which equations are solved directly, and which had better stay whole */
};

/* In one part, with the storage that the grid asks for. */
static inline struct placement placement_new(const struct grid *grid, struct box stored) {
  return (struct placement){grid, stored, .storage = grid->storage};
}

static inline bool uses_tables(const struct placement *placement) {
  return placement->grid->mesh || placement->storage;
}

/* Sets the cuts, for `wanted` parts or as many as the grid allows. */
void cut_into_parts(struct placement *placement, int wanted, const struct machine *machine);

void cut_like_finer(struct placement *placement, const struct placement *finer);
/* The points of a coarser grid whose lower children lie in one part of the finer. */
struct box coarser_share(const struct placement *placement, int part);

static inline int part_count(const struct placement *placement) {
  return (placement->cuts[0] + 1) * (placement->cuts[1] + 1) * (placement->cuts[2] + 1);
}

/* The points of `whole` that belong to a part. The outermost parts take whatever lies beyond the walls. */
struct box part_box(const struct placement *placement, int part, struct box whole);

/* A box as large as any part of `whole`, for sizes and estimates. */
struct box largest_part(const struct placement *placement, struct box whole);

/* Offsets as they matter to halos: along the cut axes alone, and with the point itself. */
struct box halo_depth(const struct placement *placement, struct box offsets);

/* Points of one part's halo. Less `shift`, a whole number of periods, they belong to another part or to itself. */
struct halo_piece {
  int owner;
  struct box box;
  int64_t shift[AXES];
};
typedef LIST(struct halo_piece) halo_piece_list;

halo_piece_list halo_pieces(struct arena *arena, const struct placement *placement, int part, struct box whole,
                            struct box depth);

#endif
