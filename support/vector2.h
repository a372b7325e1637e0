/* Points and directions in the plane. */
#ifndef SUPPORT_VECTOR2_H
#define SUPPORT_VECTOR2_H

#include <math.h>

struct vector2 {
  double x, y;
};

static inline struct vector2 vector_sum(struct vector2 a, struct vector2 b) {
  return (struct vector2){a.x + b.x, a.y + b.y};
}
static inline struct vector2 vector_difference(struct vector2 a, struct vector2 b) {
  return (struct vector2){a.x - b.x, a.y - b.y};
}
static inline struct vector2 vector_times(double factor, struct vector2 a) {
  return (struct vector2){factor * a.x, factor * a.y};
}
static inline double vector_dot(struct vector2 a, struct vector2 b) { return a.x * b.x + a.y * b.y; }
static inline double vector_cross(struct vector2 a, struct vector2 b) { return a.x * b.y - a.y * b.x; }
static inline double vector_length(struct vector2 a) { return sqrt(vector_dot(a, a)); }
static inline double vector_component(struct vector2 a, int axis) { return axis ? a.y : a.x; }

#endif
