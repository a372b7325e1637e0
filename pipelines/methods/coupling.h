/* Which implicit parts use which fields, and so must be solved together or in turn. */
#ifndef PIPELINES_METHODS_COUPLING_H
#define PIPELINES_METHODS_COUPLING_H

#include "pipelines/methods/stepper.h"

/* Slots whose implicit parts all depend on each other. */
struct block {
  int_list slots;   /* ascending */
  int_list earlier; /* the slots of other blocks that they use */
  bool has_shifts;  /* it belongs to a field with a linear equation over the grid; otherwise its points are apart */
};

struct coupling {
  const struct symbol **fields; /* by slot: the owner, if it has an implicit part */
  LIST(struct block) blocks;    /* each uses only those before it */
};

/* Refuses a part with shifts that uses another field that has one. */
struct coupling find_coupling(const struct stepper *stepper);

#endif
