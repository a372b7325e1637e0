#include "io/arrays/shape.h"

static double interpolate(const struct layout *layout, const double *array, const double index[AXES]) {
  struct box around;
  for (int axis = 0; axis < AXES; axis++)
    around.lo[axis] = (int64_t)floor(index[axis]), around.hi[axis] = (int64_t)ceil(index[axis]);
  double sum = 0;
  FOR_POINTS(point, around) {
    double weight = 1;
    for (int axis = 0; axis < AXES; axis++) weight *= 1 - fabs(index[axis] - (double)point[axis]);
    sum += weight * array[layout_offset(layout, point)];
  }
  return sum;
}

double coordinate_at(const struct output_variable *variable, const double index[AXES], int axis) {
  const struct output_shape *shape = variable->shape;
  if (!is_bent_axis(variable, axis)) return axis_position(&variable->space[axis], index[axis]);
  double steps[AXES] = {0}, among_points[AXES] = {0};
  bool is_vertex = true;
  for (int other = 0; other < AXES; other++) {
    if (!is_bent_axis(variable, other)) continue;
    steps[other] = index[other] + variable->space[other].offset;
    among_points[other] = index[other] + floor(variable->space[other].offset);
    is_vertex &= steps[other] == floor(steps[other]);
  }
  return is_vertex ? interpolate(&shape->vertex_layout, shape->vertices[axis], steps)
                   : interpolate(&shape->point_layout, shape->points[axis], among_points);
}

int spanned_axes(const struct output_variable *variable) {
  int axes = 0;
  for (int axis = 0; axis < AXES; axis++)
    for (int own = 0; own < AXES; own++)
      axes |= (variable->axes[own].name && variable->axes[own].name == variable->space[axis].name) << axis;
  return axes;
}

struct box corner_box(const struct output_variable *variable) {
  struct box box = {{0}, {0}};
  for (int axis = 0; axis < AXES; axis++)
    box.hi[axis] = spanned_axes(variable) >> axis & 1 ? variable->space[axis].count : 0;
  return box;
}

/* The cell of a vertex on a wall ends there. */
static struct vector3 corner_coordinates(const struct output_variable *variable, const int64_t corner[AXES]) {
  double index[AXES] = {0};
  int spanned = spanned_axes(variable);
  for (int axis = 0; axis < AXES; axis++) {
    const struct output_axis *own = &variable->space[axis];
    if (spanned >> axis & 1) index[axis] = (double)corner[axis] - 0.5;
    if (own->offset == 0 && !own->is_periodic) index[axis] = fmin(fmax(index[axis], 0), (double)own->count - 1);
  }
  return (struct vector3){coordinate_at(variable, index, 0), coordinate_at(variable, index, 1),
                          coordinate_at(variable, index, 2)};
}

/* With no longitude, a sphere's axis points along y. */
struct vector3 corner_in_space(const struct output_variable *variable, const int64_t corner[AXES]) {
  struct vector3 q = corner_coordinates(variable, corner);
  switch (variable->shape->coordinates) {
  case POLAR: return (struct vector3){q.x * cos(q.y), q.x * sin(q.y), q.z};
  case SPHERICAL:
    if (variable->shape->dimensions < AXES) return (struct vector3){q.x * sin(q.y), q.x * cos(q.y), 0};
    return space_times(q.x, (struct vector3){sin(q.y) * cos(q.z), sin(q.y) * sin(q.z), cos(q.y)});
  case GEOGRAPHIC: return space_times(variable->shape->radius + q.z, direction_of((struct vector2){q.x, q.y}));
  default: return q;
  }
}

/* A surface at one radius is drawn as a map of its angles. */
bool has_plan_view(const struct output_variable *variable) {
  int axes = spanned_axes(variable);
  if (!variable->shape || __builtin_popcount(axes) != 2) return false;
  enum coordinates coordinates = variable->shape->coordinates;
  return axes & variable->shape->bent || (coordinates == POLAR && axes == 3) || (coordinates == SPHERICAL && axes & 1);
}

const char *const *plan_labels(const struct output_variable *variable) {
  static const char *const labels[][2] = {{"x", "y"},
                                          {"x", "z"},
                                          {"y", "z"},
                                          {"x cos y", "x sin y"},
                                          {"x sin y", "x cos y"},
                                          {"x sin y cos z", "x sin y sin z"}};
  enum coordinates coordinates = variable->shape->coordinates;
  int lacking = __builtin_ctz(~spanned_axes(variable));
  return labels[coordinates == POLAR ? 3 : 2 - lacking + (coordinates == SPHERICAL ? 4 : 0)];
}

struct vector2 corner_in_plan(const struct output_variable *variable, int64_t across, int64_t up) {
  int lacking = __builtin_ctz(~spanned_axes(variable));
  int64_t corner[AXES] = {0};
  corner[lacking == 0] = across;
  corner[2 - (lacking == 2)] = up;
  if (variable->shape->coordinates == SPHERICAL && lacking == 2) {
    struct vector3 q = corner_coordinates(variable, corner);
    return (struct vector2){q.x * sin(q.y), q.x * cos(q.y)};
  }
  struct vector3 at = corner_in_space(variable, corner);
  if (variable->shape->coordinates) return (struct vector2){at.x, at.y};
  return (struct vector2){lacking == 0 ? at.y : at.x, lacking == 2 ? at.y : at.z};
}
