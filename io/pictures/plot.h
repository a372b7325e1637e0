/* Makes charts of a variable: what pictures of one frame and those against time share. */
#ifndef IO_PICTURES_PLOT_H
#define IO_PICTURES_PLOT_H

#include "io/arrays/variable.h"
#include "io/pictures/chart.h"

struct picture_style {
  double range[2]; /* of the values; if it is empty, the data's own */
  bool points_down;
};

enum { LONGER_SIDE = 512 };

/* An axis's name, or a variable's, with its units. */
const char *label_of(struct arena *arena, const char *name, const char *units);
/* A variable's description or name. */
const char *heading_of(struct arena *arena, const struct output_variable *variable);

/* A raster for a region in its own proportions, or as near to them as leaves it readable. */
struct raster *raster_in_proportion(struct arena *arena, const char *path, const struct span extent[2]);
struct raster *raster_of_size(struct arena *arena, const char *path, const struct span extent[2], const int size[2]);
struct chart map_chart(struct arena *arena, const char *path, struct raster *raster, const char *const labels[2],
                       const struct output_variable *variable, const struct picture_style *style);

/* Keeps the lowest and the highest of each `stride` points, which is all that a long curve shows of them. */
struct tracer {
  struct arena *arena;
  struct curve *curve;
  int64_t stride, seen;
  struct vector2 lowest, highest;
};
struct tracer tracer_new(struct arena *arena, struct curve *curve, int64_t points);
void trace_point(struct tracer *tracer, double x, double y);
struct chart curve_chart(struct arena *arena, const struct curve *curves, int count, struct scale across,
                         const struct output_variable *variable, const struct picture_style *style);

/* Where an axis's cells meet, and how far it reaches: to the wall, or to a vertex on it. */
double *axis_edges(struct arena *arena, const struct output_axis *axis);
double axis_end(const struct output_axis *axis, int side);
struct span axis_span(const struct output_axis *axis);

#endif
