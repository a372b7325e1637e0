/* Where the points of a bent grid, or of one in curved coordinates, truly lie. */
#ifndef IO_ARRAYS_SHAPE_H
#define IO_ARRAYS_SHAPE_H

#include "io/arrays/variable.h"
#include "support/coordinates.h"
#include "support/vector3.h"

struct output_shape {
  enum coordinates coordinates;
  double radius;
  int dimensions;
  int bent; /* a bit for each axis */
  /* Along the bent axes. The points go on beyond each side. */
  struct layout point_layout, vertex_layout;
  const double *points[AXES], *vertices[AXES];
};

static inline bool is_bent_axis(const struct output_variable *variable, int axis) {
  return variable->shape && variable->shape->bent >> axis & 1;
}

/* The pipeline's x, y or z at an index of a variable's `space`, which may be a point's or lie between points. */
double coordinate_at(const struct output_variable *variable, const double index[AXES], int axis);

/* A variable's cells have one more corner than points along each axis that it spans, and those are given as bits. */
int spanned_axes(const struct output_variable *variable);
static inline bool has_corners(const struct output_variable *variable) {
  return variable->shape && __builtin_popcount(spanned_axes(variable)) > 1;
}
struct box corner_box(const struct output_variable *variable);
struct vector3 corner_in_space(const struct output_variable *variable, const int64_t corner[AXES]);

/* Whether a variable of two axes is drawn in its true shape; the names of that picture's axes; and a corner in it. */
bool has_plan_view(const struct output_variable *variable);
const char *const *plan_labels(const struct output_variable *variable);
struct vector2 corner_in_plan(const struct output_variable *variable, int64_t across, int64_t up);

#endif
