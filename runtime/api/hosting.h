/* A host program's arrays, bound to fields. */
#ifndef RUNTIME_API_HOSTING_H
#define RUNTIME_API_HOSTING_H

#include "include/stpipe.h"
#include "runtime/device/executable.h"

/* A host program's array for one role of a field. */
struct bound {
  stpipe_array array;
  struct buffer *buffer; /* that stands for it, if kernels can use it where it lies */
};

struct hosted_step {
  struct executable *rates;
  struct executable *tried; /* a step that awaits acceptance, */
  double tried_until;       /* and its end */
};

struct binding {
  const char *field;
  struct bound roles[STPIPE_RATE + 1];
};

/* Gives all arrays the strides of a bound one, if that can be done. */
void adopt_host_layout(stpipe_solver *solver);
/* Makes the bound STATE arrays the state. */
void attach_state(stpipe_solver *solver);
void expect_own_state(stpipe_solver *solver);
void drop_tried_step(stpipe_solver *solver);
void release_bindings(stpipe_solver *solver);

#endif
