/* A named array of an output, and where its points lie. */
#ifndef IO_ARRAYS_VARIABLE_H
#define IO_ARRAYS_VARIABLE_H

#include "io/arrays/array.h"

/* An axis of an output, whose points lie at lower + (i + offset) spacing, unless it is stretched. */
struct output_axis {
  const char *name;
  int64_t count;
  double lower, offset, spacing;
  const double *line; /* of a stretched one: the position at every half step from the lower end, and just beyond both */
  const char *units;  /* or NULL */
  bool is_periodic;
};

static inline double axis_position(const struct output_axis *axis, double index) {
  if (axis->line) return axis->line[(int64_t)(2 * (index + axis->offset))];
  return axis->lower + (index + axis->offset) * axis->spacing;
}

struct output_variable {
  const char *name;
  struct output_axis axes[AXES];    /* of its array, the fastest first */
  struct output_axis space[AXES];   /* x, y and z, where a slice has one point */
  int fewer;                        /* than its output's: the axes that its array lacks */
  const char *units, *description;  /* or NULL */
  const struct output_shape *shape; /* or NULL, if its axes alone tell where its points lie */
  bool is_mean;                     /* over the time since the frame before */
};

#endif
