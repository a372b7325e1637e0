/* Sweeps that find their neighbours in tables. Each of the ways that Rösti's thesis compares is a strategy, and the
 * form of the table belongs to its shape. */
#ifndef SCHEDULER_STRATEGIES_TABLE_SWEEPS_H
#define SCHEDULER_STRATEGIES_TABLE_SWEEPS_H

#include "scheduler/tiling/links.h"

/* Their own knobs. */
enum {
  CHASE,   /* 1 if a table holds only the nearest neighbours, and others are found through them */
  COMPRESS /* 1 if it holds each distinct set of offsets once */
};

#endif
