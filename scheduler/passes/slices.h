/* A long body cut into slices that run one after another, since a compiler's time grows faster than a function's
 * length. A result that a later slice needs is carried there in a numbered place. */
#ifndef SCHEDULER_PASSES_SLICES_H
#define SCHEDULER_PASSES_SLICES_H

#include "scheduler/passes/stages.h"

struct slice {
  struct body body; /* it finds a carried result by an OP_FIELD that has no node, and the place as its `table` */
  int_list targets; /* of its results: the number of a product, or -1 minus a place */
};

struct slicing {
  LIST(struct slice) slices;
  int places;
};

/* Each slice has about `length` instructions. */
struct slicing slice_body(struct arena *arena, const struct body *body, int products, int length);

static inline bool is_carried(const struct instruction *instruction) {
  return instruction->op == OP_FIELD && !instruction->node;
}

#endif
