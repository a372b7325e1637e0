/* Numbers that a pipeline takes from files as it is lowered. Its host reads them. */
#ifndef PIPELINES_PRODUCT_DATA_H
#define PIPELINES_PRODUCT_DATA_H

#include "pipelines/product/input.h"

enum { MOST_TABLE_POINTS = 1 << 22, MOST_POINTS = 1 << 19 };

struct rows {
  double *at; /* a row after another */
  int count;
  const int *lines; /* of a text file, by row; or NULL */
};

struct data_readers {
  struct rows (*table)(struct arena *arena, struct named_file file);
  struct rows (*points)(struct arena *arena, struct named_file file, int dimensions);
};

#endif
