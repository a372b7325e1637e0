/* Loops in the graph. Make a placeholder for each array that one turn hands to the next, lower a turn on those, and ask
 * for their last values. To the rest of the program a loop is a solve. */
#ifndef PIPELINES_SOLVES_LOOP_H
#define PIPELINES_SOLVES_LOOP_H

#include "pipelines/lower/lowering.h"

/* It is shaped like a slot of the state. */
struct carried {
  int slot;
  int first, placeholder, next;
  int last; /* the answer */
};

struct loop {
  const char *name;
  const char *failure; /* the message if it does not end */
  int oldest;          /* no placeholder comes before this node */
  struct carried *arrays;
  int count;
  int turn;   /* a placeholder for the turns taken so far, or 0 */
  int turns;  /* a uniform node: how many there are, or at most. If it is infinite, the loop fails at once */
  int misfit; /* a uniform node of a turn that ends the loop by being at most 1; or 0 */
};

/* Sets each `last`. */
void build_loop(struct lowering *lowering, const struct loop *loop);

#endif
