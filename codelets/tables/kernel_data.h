/* The data that a module's kernels read: tables of functions, profiles, and indexes of the cells around sources and
 * probes. They are not in the kernels' text, so other numbers and other positions compile nothing. */
#ifndef CODELETS_TABLES_KERNEL_DATA_H
#define CODELETS_TABLES_KERNEL_DATA_H

#include "codelets/tables/lookups.h"
#include "codelets/text/call.h"
#include "pipelines/graph/points.h"
#include "scheduler/search/plan.h"

/* The items that a module needs, each by a node that uses it. */
struct data_items {
  int_list nodes;
  LIST(int64_t) starts; /* in words */
  int64_t words;
  struct table numbers;
};

enum { PROFILE_MARGIN = 32 }; /* zeros at each end */

/* What one group has of them. */
struct data_uses {
  bool any, points[ST_POINT_KINDS];
};

struct data_uses note_data_items(struct data_items *items, const struct group *group);
int data_item(const struct data_items *items, const struct stages *stages, int node);

/* The items' contents, for the parameters' present values. */
struct kernel_data {
  struct lookup words;
  struct footprint *footprints;       /* by item */
  struct box (*near)[ST_POINT_KINDS]; /* by group: the hull of the points that feel a source, and of those probed */
};

/* `readers` are by node. `samples` tells by item where a probe's samples go among the traces. */
struct kernel_data kernel_data_new(struct arena *arena, const struct plan *plan, const struct data_items *items,
                                   const int_list *readers, const int64_t *samples);

#endif
