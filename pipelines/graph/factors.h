/* Finds the factors that a single-precision pipeline must apply in double. Nothing here makes a node. */
#ifndef PIPELINES_GRAPH_FACTORS_H
#define PIPELINES_GRAPH_FACTORS_H

#include "pipelines/graph/graph.h"

/* Whether a double is, or is proportional to, a fixed number that a float cannot hold along with its inverse. */
bool exceeds_float(const struct graph *graph, int id);

/* The product in double that a node is the rounding of, or else the node. */
int unrounded_product(const struct graph *graph, int id);

/* Of a product or quotient with a float. Once taken in double, it goes on so: C*u*u*u is rounded once. */
bool product_needs_double(const struct graph *graph, int a, int b);

/* Of two uniform factors, one of which may be a float already. */
bool merger_needs_double(const struct graph *graph, int a, int b);

#endif
