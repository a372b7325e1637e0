/* Sweeps that find their neighbours in tables. Each of the ways that Rösti's thesis compares is a strategy, and the
 * form of the table belongs to its shape. */
#ifndef SCHEDULER_STRATEGIES_TABLE_SWEEPS_H
#define SCHEDULER_STRATEGIES_TABLE_SWEEPS_H

#include "scheduler/tiling/links.h"
#include "scheduler/tiling/strategy.h"

/* Their own knobs. */
enum {
  CHASE,   /* 1 if a table holds only the nearest neighbours, and others are found through them */
  COMPRESS /* 1 if it holds each distinct set of offsets once */
};

/* A strategy's `form`. */
struct table_form {
  enum { INDICES_AT_EACH_READ, INDICES_IN_VARIABLES, INDICES_SHARED } indices; /* where neighbours' indices are kept */
  enum { LOOP_NONE, LOOP_WHOLE, LOOP_SLICES } loop;                            /* over z, within a thread */
};

static inline const struct table_form *table_form(const struct group *group) { return group->strategy->form; }

/* The levels that a thread takes one column through. */
static inline int64_t table_levels(const struct group *group) {
  int64_t levels = box_size(&group->box, 2);
  return table_form(group)->loop == LOOP_WHOLE ? levels : LESSER(GREATER(group->shape.length, 1), levels);
}

/* A core's scratch memory has so many terms for each reduction, which it gathers before it adds them up, and then
 * the shared indices. */
enum { GATHERED_TERMS = 512 };
static inline size_t gathered_bytes(const struct group *group) {
  return sizeof(double) * GATHERED_TERMS * group->tallies;
}

/* The links that a sweep's table holds. If it chases pointers, they are single steps. */
link_list links_stored(struct arena *arena, const struct group *group);

/* Takes the first single step off a grid's link, and returns it. */
struct link take_step(struct link *rest);

#endif
