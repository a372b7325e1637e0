/* Values painted into pixels. Where several cells fall into one pixel, it has their mean. */
#ifndef IO_PICTURES_RASTER_H
#define IO_PICTURES_RASTER_H

#include "io/arrays/array.h"
#include "support/vector2.h"

struct span {
  double lo, hi;
};
#define EMPTY_SPAN ((struct span){INFINITY, -INFINITY})

/* Numbers that are not finite are left out. */
static inline struct span span_with(struct span span, double number) {
  return isfinite(number) ? (struct span){fmin(span.lo, number), fmax(span.hi, number)} : span;
}

struct pixel {
  double sum, count;
};

struct raster {
  struct span extent[2];
  int size[2];
  struct pixel *pixels; /* from the lower left */
  struct span values;   /* of all that has been painted */
};

struct raster *raster_new(struct arena *arena, const struct span extent[2], const int size[2]);

/* Rectangular cells. Each axis has one more edge than the source has points, which ascend or descend. */
void raster_paint_cells(struct arena *scratch, struct raster *raster, const double *const edges[2],
                        const struct array_source *source);
/* A cell of any shape. Neighbours that share an edge leave no gap. */
void raster_paint_polygon(struct raster *raster, const struct vector2 *corners, int count, double value);

#endif
