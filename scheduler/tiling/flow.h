/* The timetable of a marching tile: how far each pass trails, and how long each value lives. A tile marches along
 * `axis`, `unit` points a turn. With two passes that each read one row ahead and one behind, in the turn that loads row
 * 7:
 *
 *   row       3  4  5  6  7
 *   input           2  1  0     lag 0, and the rows' ages
 *   pass 0       2  1  0        lag 1
 *   pass 1          0           lag 2
 */
#ifndef SCHEDULER_TILING_FLOW_H
#define SCHEDULER_TILING_FLOW_H

#include "scheduler/tiling/group.h"

struct value_flow {
  int lag;
  int depth;                          /* the greatest age, in turns, at which it is read */
  int youngest_shared, oldest_shared; /* the same for reads by other threads; 0 if there are none */
};
struct flow {
  int axis;
  int64_t unit;
  int *lag;                  /* by pass */
  struct value_flow *values; /* by value */
  int before, after;         /* turns of filling, and of draining */
};
/* With `barrier`, a value reaches other threads only in the turn after it is made. An axis of -1 is no marching. */
struct flow flow_new(struct arena *arena, const struct group *group, int axis, int64_t unit, bool barrier);

#endif
