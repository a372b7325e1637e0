/* Points and directions in space. */
#ifndef SUPPORT_VECTOR3_H
#define SUPPORT_VECTOR3_H

#include "support/vector2.h"

#define DEGREE (M_PI / 180)

struct vector3 {
  double x, y, z;
};

/* a + factor b */
static inline struct vector3 space_sum(struct vector3 a, double factor, struct vector3 b) {
  return (struct vector3){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}
static inline struct vector3 space_times(double factor, struct vector3 a) {
  return (struct vector3){factor * a.x, factor * a.y, factor * a.z};
}
static inline double space_dot(struct vector3 a, struct vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline struct vector3 space_cross(struct vector3 a, struct vector3 b) {
  return (struct vector3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline double space_length(struct vector3 a) { return sqrt(space_dot(a, a)); }
static inline struct vector3 space_unit(struct vector3 a) { return space_times(1 / space_length(a), a); }

/* Between a longitude and a latitude in degrees, and their direction from the centre. */
static inline struct vector3 direction_of(struct vector2 angles) {
  double arm = cos(angles.y * DEGREE);
  return (struct vector3){arm * cos(angles.x * DEGREE), arm * sin(angles.x * DEGREE), sin(angles.y * DEGREE)};
}
static inline struct vector2 angles_of(struct vector3 a) {
  return (struct vector2){atan2(a.y, a.x) / DEGREE, atan2(a.z, hypot(a.x, a.y)) / DEGREE};
}

#endif
