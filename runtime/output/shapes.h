/* What an output's axes and variables must know of a map and of coordinates. */
#ifndef RUNTIME_OUTPUT_SHAPES_H
#define RUNTIME_OUTPUT_SHAPES_H

#include "io/arrays/shape.h"
#include "pipelines/pipeline.h"

/* From an evenly spaced axis. A bent one counts its points, and is called i, j or k. */
struct output_axis mapped_axis(const struct pipeline *pipeline, int axis, struct output_axis even);
/* Where a slice at a position lies among such an axis's points. */
double slice_index(const struct pipeline *pipeline, int axis, const struct output_axis *points, double position);
/* NULL where the axes alone tell where the points lie. */
const struct output_shape *shape_of(struct arena *arena, const struct pipeline *pipeline);

#endif
