/* Builds graph nodes. Precision, folding and the merging of uniform factors are decided here, once. */
#ifndef PIPELINES_GRAPH_BUILD_H
#define PIPELINES_GRAPH_BUILD_H

#include "pipelines/graph/graph.h"

int build_constant(struct graph *graph, double value);
int build_parameter(struct graph *graph, double value);
int build_clock(struct graph *graph, enum clock_entry entry);
int build_index(struct graph *graph, int axis);
int build_field(struct graph *graph, int slot);

/* Numbers and indices are doubles, and are rounded to the fields' precision where they meet a field. */
int build_convert(struct graph *graph, int id, bool single);
int build_op(struct graph *graph, enum op op, int a, int b, int c);

int build_with_number(struct graph *graph, enum op op, int a, double b);
int build_add(struct graph *graph, int a, int b);
int build_subtract(struct graph *graph, int a, int b);
int build_multiply(struct graph *graph, int a, int b);
int build_divide(struct graph *graph, int a, int b);
int build_negate(struct graph *graph, int a);
int build_times(struct graph *graph, double weight, int a);
int build_inverse(struct graph *graph, int a);
int build_power(struct graph *graph, int base, int exponent);

/* a b + c, with one rounding where a field is involved. */
int build_fma(struct graph *graph, int a, int b, int c);

/* sum + weight a. A sum of 0 is the empty sum, and a weight of zero adds nothing. */
int build_accumulate(struct graph *graph, int sum, double weight, int a);

/* An operator's factor, such as 1/dx^2. Later uniform factors join it on the host, at no cost per cell. */
int build_scale(struct graph *graph, int factor, int a);

int build_map(struct graph *graph, int a, int axis, int scale, int64_t offset);
int build_shift(struct graph *graph, int a, int axis, int64_t offset);

/* A node that is an array in the fields' precision, whatever it depends on. */
int build_array(struct graph *graph, int a);
/* The same with a certain packing. The node must be 0 outside its slabs, and constant along the axes that it lacks. */
int build_packed(struct graph *graph, int a, int packing);
int build_reduction(struct graph *graph, enum op op, int a, int location);

/* A field or task inside its walls. */
int without_ghosts(const struct graph *graph, int id);

void name_node(struct graph *graph, int id, const char *name, bool is_state);

#endif
