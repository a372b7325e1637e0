/* What the time loop needs to know of the `time` settings. */
#ifndef PIPELINES_PRODUCT_TIMING_H
#define PIPELINES_PRODUCT_TIMING_H

#include "pipelines/graph/graph.h"

/* Where a step could pass over something, a run takes at least this many. */
enum { STEPS_TO_A_SPAN = 100 };

struct timing {
  double start, end; /* `end` is infinite if only `steps` is given */
  int64_t steps;     /* INT64_MAX if only `end` is given */
  double dt;         /* 0 if the step_size program gives it */
  double max_dt;     /* perhaps infinite; it does not bound a constant step */
  double rtol;
  bool has_rate, adaptive;
  bool dt_reads_state; /* the step_size program then has a second scalar: the state's largest magnitude */
  bool only_rates;     /* no field changes but by its rate, so shorter steps solve the same problem */
  const char *method;
  int stages, order;
  int error_order; /* the error estimate is of size dt^(error_order + 1) */
  /* Under error control: the step's switches, and all the nodes that they are made of, in order. */
  int_list switches, switch_terms;
};

static inline bool has_constant_step(const struct timing *timing) { return !timing->adaptive && timing->dt > 0; }

/* The values that a node takes over a stretch of time. */
struct interval {
  double lo, hi;
};

/* The first time in (from, to] at which a switch has another value than at `from`, or infinity. `room` has an entry for
 * each node up to the last switch. */
double next_switch(const struct graph *graph, const struct timing *timing, struct interval *room, double from,
                   double to);

#endif
