/* The domain cut into parts that have memories of their own, and the halos that pass between them. */
#ifndef SCHEDULER_TILING_PARTITION_H
#define SCHEDULER_TILING_PARTITION_H

#include "pipelines/graph.h"

enum { X_CUT_STEP = 16 }; /* cuts along x fall between whole vectors */

/* Sets the domain's cuts, for `wanted` parts or as many as the grid allows. */
void cut_domain(struct grid *domain, int wanted, bool gpu);

static inline int part_count(const struct grid *domain) {
  return (domain->cuts[0] + 1) * (domain->cuts[1] + 1) * (domain->cuts[2] + 1);
}

/* The points of `whole` that belong to a part. The outermost parts take whatever lies beyond the walls. */
struct box part_box(const struct grid *domain, int part, struct box whole);

/* A box as large as any part of `whole`, for sizes and estimates. */
struct box largest_part(const struct grid *domain, struct box whole);

/* Offsets as they matter to halos: along the cut axes alone, and with the point itself. */
struct box halo_depth(const struct grid *domain, struct box offsets);

/* Points of one part's halo. Less `shift`, a whole number of periods, they belong to another part or to itself. */
struct halo_piece {
  int owner;
  struct box box;
  int64_t shift[AXES];
};
typedef LIST(struct halo_piece) halo_piece_list;

halo_piece_list halo_pieces(struct arena *arena, const struct grid *domain, int part, struct box whole,
                            struct box depth);

#endif
