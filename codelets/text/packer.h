/* The kernel that packs or unpacks a whole halo message, and what a launch tells it. */
#ifndef CODELETS_TEXT_PACKER_H
#define CODELETS_TEXT_PACKER_H

#ifndef ST_KERNEL
#include "codelets/text/call.h"
#endif

enum { ST_PACKER_THREADS = 256, ST_PACKER_ROUNDS = 8, ST_MOST_BOXES = 56 };

typedef struct {
  char *to;
  const char *from;
  long to_row, to_plane, from_row, from_plane; /* pitches, in bytes */
  unsigned unit;                               /* the bytes that a thread moves at once: 4, 8 or 16 */
  unsigned row_units, plane_units, units;
} st_box;

/* Each box has the same number of workgroups, which take its units in turns. */
typedef struct {
  st_launch launch;
  int count;
  st_box boxes[ST_MOST_BOXES];
} st_boxes;

#ifdef ST_KERNEL
typedef struct __attribute__((aligned(16))) {
  long words[2];
} st_sixteen;

#define ST_MOVE(type)                                                                                                  \
  for (unsigned at = first; at < box.units; at += stride) {                                                            \
    const unsigned plane = at / box.plane_units, row = at % box.plane_units / box.row_units;                           \
    const unsigned column = at - plane * box.plane_units - row * box.row_units;                                        \
    ((type *)(box.to + plane * box.to_plane + row * box.to_row))[column] =                                             \
        ((const type *)(box.from + plane * box.from_plane + row * box.from_row))[column];                              \
  }

ST_KERNEL(ST_PACKER_THREADS, 1) packer(unsigned long *unused, ST_CALL st_boxes call) {
  const st_box box = call.boxes[ST_GROUP % call.count];
  const unsigned first = ST_GROUP / call.count * ST_PACKER_THREADS + ST_THREAD;
  const unsigned stride = call.launch.groups / call.count * ST_PACKER_THREADS;
  if (box.unit == 16) ST_MOVE(st_sixteen) else if (box.unit == 8) ST_MOVE(long) else ST_MOVE(int)
}
#endif

#endif
