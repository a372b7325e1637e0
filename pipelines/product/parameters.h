/* The parameters of a pipeline, and their values. */
#ifndef PIPELINES_PRODUCT_PARAMETERS_H
#define PIPELINES_PRODUCT_PARAMETERS_H

#include "pipelines/graph/graph.h"
#include "pipelines/syntax/settings.h"

/* A list, or one of its entries: a row or a number. */
struct entry {
  bool is_list, is_complex;
  int count;
  const struct entry *entries;
  int table; /* of weights, if the list holds real numbers alone; or -1 */
  double real, imaginary;
};

struct named_parameter {
  const struct setting *setting;
  int node, imaginary;      /* of one number; 0 where there is none */
  const struct entry *list; /* or NULL */
  bool is_used;
};

/* Its value as a file would give it, to the last bit. */
const char *parameter_text(struct arena *arena, const struct graph *graph, const struct named_parameter *parameter);

#endif
