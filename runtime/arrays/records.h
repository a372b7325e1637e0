/* The records of time series that a run has in use. A position counts them in the order of time. All ranks call these.
 */
#ifndef RUNTIME_ARRAYS_RECORDS_H
#define RUNTIME_ARRAYS_RECORDS_H

#include "runtime/arrays/store.h"

/* records.c, for fields. The first is NULL for one that is not held. The second reads it, and lets go of those that
 * are neither in use nor its neighbours. */
struct buffer *held_record(struct store *store, int series, int position);
struct buffer *load_record(struct store *store, int series, int position);
/* Reads a piece of each series' next record, while the tasks run. It cannot fail. */
void read_ahead(struct store *store);

/* amounts.c, for sources. Sets the value of each OP_AMOUNTS among some nodes, once the traces hold what it means. */
void place_amounts(struct store *store, const int_list *nodes, double *values);
/* A number for each of the source's points, until the next call. */
const double *read_amounts(struct store *store, int series, int position);

#endif
