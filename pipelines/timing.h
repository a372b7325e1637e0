/* What the time loop needs to know of the `time` settings. */
#ifndef PIPELINES_TIMING_H
#define PIPELINES_TIMING_H

#include "pipelines/graph.h"

struct timing {
  double start, end; /* `end` is infinite if only `steps` is given */
  int64_t steps;     /* INT64_MAX if only `end` is given */
  double dt;         /* 0 if the step_size program gives it */
  bool has_rate, adaptive;
  const char *method;
  int stages, order;
  int error_order; /* the error estimate is of size dt^(error_order + 1) */
};

#endif
