/* Reductions and running integrals along one axis. A line's terms are taken in order from its lower end, in double
 * precision, so the result does not depend on how the grid is cut. */
#ifndef PIPELINES_GRAPH_FOLDS_H
#define PIPELINES_GRAPH_FOLDS_H

#include "pipelines/graph/graph.h"

enum fold { FOLD_SUM, FOLD_LARGEST, FOLD_RUNNING };

/* Takes the term at `index` into a line's carry, and returns the result there. A reduction's is that of the last. */
static inline double fold_term(const struct node *fold, int64_t index, double *carry, double term) {
  if (fold->fold == FOLD_LARGEST) return *carry = !index || term > *carry || term != term ? term : *carry;
  if (fold->fold == FOLD_SUM) return *carry = index ? *carry + term : term;
  double below = index ? *carry : fold->location ? -term / 2 : 0;
  *carry = below + term;
  return below + term / 2;
}

/* The fold that some OP_TERMS belong to. */
static inline int fold_of_terms(const struct graph *graph, int terms) {
  int id = terms + 1;
  while (node_at(graph, id)->op != OP_FOLD || node_at(graph, id)->args[0] != terms) id++;
  return id;
}

#endif
