/* Workgroups that share a tile. */
/* For: ST_TEAM_BARRIER st_arrivals */
#define ST_TEAM_BARRIER(arrivals, goal)                                                                                \
  do {                                                                                                                 \
    const st_arrivals awaited = (goal);                                                                                \
    st_barrier();                                                                                                      \
    if (ST_THREAD == 0) st_arrive_and_wait(arrivals, awaited);                                                         \
    st_barrier();                                                                                                      \
  } while (0)
typedef unsigned long st_arrivals;

/* For: st_holder st_held_at */
/* Which workgroup holds a cell of a line that is distributed block-cyclically, and where among its cells. */
ST_FUNCTION unsigned st_holder(unsigned cell, unsigned stride, unsigned team) { return cell / stride % team; }
ST_FUNCTION unsigned st_held_at(unsigned cell, unsigned stride, unsigned team) {
  return cell / (stride * team) * stride + cell % stride;
}

/* For: st_in_ring */
/* What to add to `within`, which is below `span`, to get base + within in a ring. In an unrolled loop `base` is a
 * constant, and most reads are then known not to wrap. */
ST_FUNCTION int st_in_ring(int base, int within, int span, int size) {
  base &= size - 1;
  return base + span > size && base + within >= size ? base - size : base;
}
