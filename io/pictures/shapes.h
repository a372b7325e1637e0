/* Paints cells that are no rectangles. */
#ifndef IO_PICTURES_SHAPES_H
#define IO_PICTURES_SHAPES_H

#include "io/pictures/plot.h"
#include "support/mesh.h"

/* A variable that has a plan view. */
struct raster *paint_plan(struct arena *arena, const char *path, const struct output_variable *variable,
                          const struct array_source *source);
/* A mesh on a sphere, by longitude and latitude. */
struct raster *paint_globe(struct arena *arena, const char *path, const struct mesh *mesh,
                           const struct array_source *source);

#endif
