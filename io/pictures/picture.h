/* A picture of one frame of a variable. A large array is reduced to the picture's size as it is read. */
#ifndef IO_PICTURES_PICTURE_H
#define IO_PICTURES_PICTURE_H

#include "io/pictures/canvas.h"
#include "io/pictures/plot.h"
#include "io/series/series.h"

/* A curve of one dimension, or a coloured map of two or of a mesh's level. */
void write_picture(struct arena *scratch, const char *path, const struct series_header *header, int variable,
                   double time, const struct picture_style *style, const struct array_source *source);

#endif
