/* Where the points of a pipeline's arrays lie. */
#ifndef RUNTIME_ARRAYS_LAYOUT_H
#define RUNTIME_ARRAYS_LAYOUT_H

#include "pipelines/pipeline.h"
#include "scheduler/tiling/partition.h"

/* A box that holds every value that any plan of the pipeline may store on a grid. */
struct box pipeline_box(struct arena *arena, const struct pipeline *pipeline, int grid);

/* What kernels are written for: the strides that all parts share, and a box of all that they hold together. */
struct layout common_layout(const struct placement *placement, struct box halo, bool for_cpu);

/* What one part's arrays hold. */
struct box part_extent(const struct placement *placement, struct box halo, int part);

#endif
