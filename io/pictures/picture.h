/* Pictures of one frame, as PNG. */
#ifndef IO_PICTURES_PICTURE_H
#define IO_PICTURES_PICTURE_H

#include "io/arrays/variable.h"
#include "support/mesh.h"

/* picture.c: a curve of one dimension, or a coloured map of two. `range` is that of the values unless it is empty. */
const char *pictures_unavailable(void);
void write_picture(struct arena *scratch, const char *path, const struct output_variable *variable, double time,
                   const double range[2], const struct array_source *source);

/* mesh_picture.c: a coloured map of one level. */
void write_mesh_picture(struct arena *scratch, const char *path, const struct mesh *mesh, const char *name, double time,
                        const double range[2], const struct array_source *source);

#endif
