/* What the files that build a system share. Where a node may be absent, 0 stands for a zero. */
#ifndef PIPELINES_SOLVES_BUILDER_H
#define PIPELINES_SOLVES_BUILDER_H

#include "pipelines/graph/system.h"
#include "pipelines/solves/solve.h"

/* How a node depends on the unknowns. */
enum degree { DEGREE_NONE, DEGREE_LINEAR, DEGREE_OTHER, DEGREE_GLOBAL };

/* One equation. Its nodes are the system's own. */
struct row {
  int residual; /* but for this one */
  int right;    /* and this one, until a tridiagonal system imports it */
  int volume;
  term_list terms;
};

struct builder {
  struct lowering *lowering;
  struct graph *graph;
  struct arena *scratch;
  const struct problem *problem;
  struct linear_system *system;
  struct row *rows;
  const unsigned char *degrees; /* by node */
  const struct box *demand;     /* of the residuals */
  int_list operands;            /* their nodes */
  struct table imported;
  bool has_coefficient_arrays, is_tridiagonal;
};

static inline struct box unknown_box(const struct builder *builder, int unknown) {
  return builder->system->unknowns[unknown].box;
}

/* nodes.c */
int sum_of(struct graph *graph, int a, int b);
int product_of(struct graph *graph, int a, int b);
int or_zero(struct graph *graph, int a);
int magnitude(struct graph *graph, int a);
int choice_of(struct graph *graph, int condition, int chosen, int otherwise);
/* `inside` from lo to hi along an axis of a grid, and `outside` elsewhere. The op is OP_PIN or OP_WALL. */
int bounded(struct graph *graph, enum op op, int grid, int axis, int64_t lo, int64_t hi, int inside, int outside);
/* The next point's value along an axis; beyond the box it is 0. */
int neighbour(struct graph *graph, int grid, struct box box, int node, int axis, int step);
/* A node that is computed once at each point, and kept in an array or a tile. */
int kept(struct graph *graph, int grid, int node, const char *name);
int slot_node(struct graph *graph, int grid, int slot, const char *name);
int vector_node(const struct builder *builder, enum vector vector, int unknown);
int number_node(struct graph *graph, int number);
/* A reduction over an unknown's points. */
int reduce_over(const struct builder *builder, enum op op, int unknown, int terms);
/* The sum of a b there, with each point's volume or without. */
int dot_product(const struct builder *builder, int unknown, int a, int b, bool weighs);
struct program *system_program(const struct builder *builder, const char *job, bool is_usual);
void set_vector(const struct builder *builder, struct program *program, enum vector vector, int unknown, int node);
/* Has an unknown's setup make a node, and returns what other programs then read. */
int set_aside(const struct builder *builder, int unknown, int grid, struct box box, int node, const char *name);

/* linear.c. Degrees are by node. */
const unsigned char *find_degrees(struct arena *arena, const struct graph *graph, const struct equation *equations,
                                  int count);
/* A node that is free of the unknowns, as the system's programs see it. */
int import_node(struct builder *builder, int id);
/* Adds a value of the outer program, which goes to a certain slot or number. */
void add_operand(struct builder *builder, int node, struct operand operand);
/* A node of the outer program, with every unknown 0. */
int constant_part(struct builder *builder, int id);
/* The rest of it, with `values` for the unknowns: as the system's programs see it, or else for the outer one. */
int linear_part(struct builder *builder, int id, const int *values, bool imports);
/* An equation's operator, applied to a vector. */
int apply_to(struct builder *builder, int equation, enum vector vector);

/* solve.c. Returns the list of the operands, for a system of that number. */
int link_operands(const struct builder *builder, int system);

/* terms.c. An equation's stencil, with coefficients for the system's programs or else for the outer one. */
term_list read_terms(struct builder *builder, int equation, bool imports);
bool is_own_point(const struct term *term);
/* The sum of the coefficients' magnitudes. */
int row_size(const struct builder *builder, int equation);

/* samples.c. These judge the outer program's terms by their values at a few points. */
bool seems_symmetric(struct builder *builder, const term_list *terms, const int *volumes);
/* Each axis's share of an unknown's links. */
void estimate_strengths(struct builder *builder, int unknown, const term_list *terms, double strengths[AXES]);

/* pieces.c. Whether a node is made of uniform values alone, chosen by the distance from the walls. */
bool is_piecewise_uniform(const struct builder *builder, int id);
/* Such a node's value at a point. */
int value_at_point(const struct builder *builder, int id, const int64_t point[AXES]);
/* As set_aside on the main grid, but such a node becomes a choice among numbers, and needs no array. */
int set_aside_pieces(const struct builder *builder, int unknown, int node, const char *name);

/* regions.c. Starts an unknown's setup with its facts, and adds the programs that deal with a free constant. */
void build_regions(struct builder *builder, int unknown);
/* The size of what an equation makes of unknowns that are 1, where that is more than rounding. */
int row_excess(struct builder *builder, int equation, int unknown);

/* direct.c. The one axis along which all equations' terms are shifted, or -1. */
int only_axis(const struct builder *builder, const term_list *terms);
bool is_tridiagonal(const struct builder *builder, const term_list *terms);
void build_direct(const struct builder *builder, int unknown);

/* multigrid.c and krylov.c */
void build_cycle(struct builder *builder, int unknown, const double strengths[AXES]);
void build_routines(struct builder *builder);

#endif
