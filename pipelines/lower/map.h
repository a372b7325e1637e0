/* Reading `grid.map`. The host works out the positions, and the graph holds them as data. */
#ifndef PIPELINES_LOWER_MAP_H
#define PIPELINES_LOWER_MAP_H

#include "pipelines/lower/metric.h"

/* One coordinate, as a formula or as the vertices from a file. With neither, it is the evenly spaced one. */
struct map_entry {
  struct lowering *lowering;
  struct setting *setting;
  int axis;
  int uses; /* a bit for each axis along which it varies */
  int formula;
  int_list terms; /* the formula's nodes, in order */
  double *values; /* by node */
  const double *vertices;
  struct layout layout; /* of those */
};

struct map {
  struct lowering *lowering;
  struct arena *scratch;
  struct setting *setting;
  struct map_entry entries[AXES];
};

/* map_entries.c */
struct map_entry read_map_entry(struct map *map, int axis);
/* At a point of the grid, counted in half steps from the lower corner. */
double map_value(const struct map_entry *entry, const int64_t half_steps[AXES]);

/* map.c */
void read_map(struct lowering *lowering, struct setting *setting);
_Noreturn void refuse_fold(const struct map *map, int axes, const int64_t cell[AXES]);

/* bent_points.c */
void read_bent_points(struct map *map);

#endif
