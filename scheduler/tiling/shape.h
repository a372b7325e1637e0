/* A tiling's free parameters, and the knobs by which plan files and the tuner reach them. */
#ifndef SCHEDULER_TILING_SHAPE_H
#define SCHEDULER_TILING_SHAPE_H

#include "support/arena.h"
#include "support/box.h"

enum { OWN_KNOBS = 4 };

/* The named members are those that code shared by several strategies reads. One that a strategy has no knob for is 0.
 */
struct shape {
  int threads[AXES]; /* of a workgroup */
  int cells[AXES];   /* of a thread; on the CPU, of a tile */
  int length;        /* rows or planes that a tile marches through */
  int prefetch;      /* rows that loads run ahead */
  int staged;        /* 1 if they are copied asynchronously to shared memory, and so take no registers meanwhile */
  int unroll;
  int occupancy;      /* workgroups that the compiler must fit on a multiprocessor */
  int resident;       /* 1 if a launch runs many steps */
  int team;           /* workgroups or cores that share a tile; 0 where each has its own */
  int cluster;        /* 1 if they are a cluster, and 0 if they meet in the last cache */
  int direct;         /* 1 if a tile reads its inputs from their arrays, and keeps only what it makes */
  int own[OWN_KNOBS]; /* whatever else the strategy likes */
};
typedef LIST(struct shape) shape_list;

static inline int shape_threads(const struct shape *shape) {
  return shape->threads[0] * shape->threads[1] * shape->threads[2];
}
static inline int shape_cells(const struct shape *shape) { return shape->cells[0] * shape->cells[1] * shape->cells[2]; }

/* A step of the tuner, up or down. `numbers` are the knob's, within the shape. It may go out of range. */
typedef void knob_move(struct shape *shape, int *numbers, bool up);

enum { MOST_MOVES = 2 };

struct knob {
  const char *name; /* in plan files */
  size_t offset;    /* in a shape */
  int count;        /* of numbers: 1, or AXES */
  int least, most;
  bool detail; /* of shapes that differ only in details, the search keeps the best */
  knob_move *moves[MOST_MOVES];
};

/* Begins a knob's initialiser. */
#define KNOB(key, member, from, to)                                                                                    \
  .name = (key), .offset = offsetof(struct shape, member), .count = 1, .least = (from), .most = (to)
#define KNOB_BY_AXIS(key, member, from, to)                                                                            \
  .name = (key), .offset = offsetof(struct shape, member), .count = AXES, .least = (from), .most = (to)

static inline int *knob_numbers(const struct knob *knob, struct shape *shape) {
  return (int *)((char *)shape + knob->offset);
}
static inline const int *knob_values(const struct knob *knob, const struct shape *shape) {
  return (const int *)((const char *)shape + knob->offset);
}

/* `knobs` ends with a NULL name. NULL if it has none of this name. */
const struct knob *knob_find(const struct knob *knobs, const char *name);

/* Says which knob is out of its range, or returns NULL. */
const char *knobs_refusal(struct arena *arena, const struct knob *knobs, const struct shape *shape);

/* Such as "32 x 8", for the first `count` axes. */
const char *extents_phrase(struct arena *arena, const int64_t *sizes, int count);

/* Up or down: by one; by a factor of two; and by that, but never to 0. */
knob_move move_by_one, move_by_factor, move_length;

#endif
