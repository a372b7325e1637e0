/* Arrays in the host's memory, for work that no kernel does. */
#ifndef RUNTIME_ARRAYS_WHOLE_H
#define RUNTIME_ARRAYS_WHOLE_H

#include "runtime/arrays/store.h"

/* The points of a box that this process holds, or with `from_all` those of all ranks, which must then all call it. All
 * tasks must have ended, for these two. */
double *fetch_box(struct arena *arena, struct store *store, struct buffer *buffer, struct box box, bool from_all);
/* Into the parts that hold them. */
void put_box(struct arena *scratch, struct store *store, struct buffer *buffer, struct box box, const double *numbers);

/* Completes each copy of a coarser grid's array, whose points have been made where their first children lie. */
void share_copies(struct arena *scratch, struct store *store, struct buffer *buffer);

#endif
