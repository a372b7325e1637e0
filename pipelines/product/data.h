/* Numbers that a pipeline takes from files as it is lowered. Its host reads them. */
#ifndef PIPELINES_PRODUCT_DATA_H
#define PIPELINES_PRODUCT_DATA_H

#include "pipelines/product/input.h"

enum { MOST_TABLE_POINTS = 1 << 22, MOST_POINTS = 1 << 19, MOST_RECORDS = 1 << 22 };

struct rows {
  double *at; /* a row after another */
  int count;
  const int *lines; /* of a text file, by row; or NULL */
};

/* Records in a file. Their positions count them in the order of time, and go on to 0 after the last. */
struct time_series {
  struct input input;
  int points; /* a source's node, or 0 */
  int count;
  int times;       /* the graph's data, by position. Records that recur may have the first one's again at the end */
  double rounding; /* of those, as a share of their size */
  bool is_backward, repeats;
};

/* An array of up to three axes, the slowest first. */
struct whole_array {
  double *at; /* NULL if it has more axes, or is larger than was asked for */
  int rank;
  int64_t shape[AXES];
};

struct data_readers {
  struct rows (*table)(struct arena *arena, struct named_file file);
  struct rows (*points)(struct arena *arena, struct named_file file, int dimensions);
  /* Sets the count and the rounding. Returns the file's times, if they are wanted and it has any. */
  double *(*times)(struct arena *arena, const struct graph *graph, struct time_series *series, bool wanted);
  struct whole_array (*array)(struct arena *arena, struct named_file file, const char *dataset, int64_t most);
};

#endif
