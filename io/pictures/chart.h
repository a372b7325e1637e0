/* Charts with axes: a coloured map with its bar, or curves with their names. */
#ifndef IO_PICTURES_CHART_H
#define IO_PICTURES_CHART_H

#include "io/pictures/scale.h"

struct curve {
  const char *name; /* or NULL */
  LIST(struct vector2) points;
};

struct chart {
  const char *title;
  int size[2];           /* inside the axes */
  struct scale axes[2];  /* across, and up */
  struct raster *raster; /* which fills the axes; or NULL */
  struct scale colours;
  const struct curve *curves;
  int curve_count;
};

/* Writes them one below another. */
void write_charts(struct arena *scratch, const char *path, const char *title, const struct chart *charts, int count);

#endif
