/* Boxes of grid indices, or of offsets between them. */
#ifndef SUPPORT_BOX_H
#define SUPPORT_BOX_H

#include <stdbool.h>
#include <stdint.h>

enum { AXES = 3 };

/* Both ends are included. */
struct box {
  int64_t lo[AXES], hi[AXES];
};

#define EMPTY_BOX ((struct box){{0, 0, 0}, {-1, -1, -1}})

/* An index beyond every grid. */
#define UNBOUNDED ((int64_t)1 << 50)

#define EVERYWHERE ((struct box){{-UNBOUNDED, -UNBOUNDED, -UNBOUNDED}, {UNBOUNDED, UNBOUNDED, UNBOUNDED}})

static inline char axis_letter(int axis) { return (char)('x' + axis); }
static inline int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static inline int64_t ceil_divide(int64_t a, int64_t b) { return -floor_divide(-a, b); }
static inline int64_t round_up(int64_t a, int64_t b) { return ceil_divide(a, b) * b; }
static inline int64_t wrap_index(int64_t a, int64_t b) { return a - floor_divide(a, b) * b; }

static inline int64_t box_size(const struct box *box, int axis) { return box->hi[axis] - box->lo[axis] + 1; }

static inline bool box_is_empty(const struct box *box) {
  return box_size(box, 0) <= 0 || box_size(box, 1) <= 0 || box_size(box, 2) <= 0;
}

static inline int64_t box_volume(const struct box *box) {
  return box_is_empty(box) ? 0 : box_size(box, 0) * box_size(box, 1) * box_size(box, 2);
}

static inline struct box box_hull(struct box a, struct box b) {
  if (box_is_empty(&a) || box_is_empty(&b)) return box_is_empty(&a) ? b : a;
  for (int axis = 0; axis < AXES; axis++) {
    a.lo[axis] = a.lo[axis] < b.lo[axis] ? a.lo[axis] : b.lo[axis];
    a.hi[axis] = a.hi[axis] > b.hi[axis] ? a.hi[axis] : b.hi[axis];
  }
  return a;
}

/* The part of a box from lo to hi along one axis. */
static inline struct box box_clip(struct box box, int axis, int64_t lo, int64_t hi) {
  box.lo[axis] = box.lo[axis] > lo ? box.lo[axis] : lo;
  box.hi[axis] = box.hi[axis] < hi ? box.hi[axis] : hi;
  return box;
}

static inline struct box box_overlap(struct box a, struct box b) {
  for (int axis = 0; axis < AXES; axis++) a = box_clip(a, axis, b.lo[axis], b.hi[axis]);
  return a;
}

static inline bool box_holds(struct box outer, struct box inner) {
  struct box overlap = box_overlap(outer, inner);
  return box_volume(&overlap) == box_volume(&inner);
}

/* Every sum of a point of `a` and a point of `b`. */
static inline struct box box_sum(struct box a, struct box b) {
  for (int axis = 0; axis < AXES; axis++) {
    a.lo[axis] += b.lo[axis];
    a.hi[axis] += b.hi[axis];
  }
  return a;
}

/* Visits the points of a box in memory order, as the array `point`. */
#define FOR_POINTS(point, box)                                                                                         \
  for (int64_t point[AXES] = {0, 0, (box).lo[2]}; (point)[2] <= (box).hi[2]; (point)[2]++)                             \
    for ((point)[1] = (box).lo[1]; (point)[1] <= (box).hi[1]; (point)[1]++)                                            \
      for ((point)[0] = (box).lo[0]; (point)[0] <= (box).hi[0]; (point)[0]++)

/* Where the points of an array lie in memory. */
struct layout {
  struct box box;
  int64_t stride[AXES], elements;
};

static inline int64_t layout_offset(const struct layout *layout, const int64_t point[AXES]) {
  int64_t offset = 0;
  for (int axis = 0; axis < AXES; axis++) offset += (point[axis] - layout->box.lo[axis]) * layout->stride[axis];
  return offset;
}

static inline struct layout layout_dense(struct box box) {
  return (struct layout){box, {1, box_size(&box, 0), box_size(&box, 0) * box_size(&box, 1)}, box_volume(&box)};
}

#endif
