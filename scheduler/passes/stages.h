/* A program as a sequence of passes. A pass computes a few values at every point, from values of earlier passes.
 * Every strategy runs passes; they differ in the order of points and in where the values live. */
#ifndef SCHEDULER_PASSES_STAGES_H
#define SCHEDULER_PASSES_STAGES_H

#include "pipelines/graph/packing.h"

/* The point scale * i + offset, for the point i being computed. A scale other than 1 mirrors, or fixes an edge. */
struct view {
  int64_t scale[AXES], offset[AXES];
};

/* Besides arithmetic, `op` is one of:
 *   OP_CONSTANT, OP_PARAMETER  `node`, which is uniform
 *   OP_INDEX                   the index along `axis`, through `view`
 *   OP_GEOMETRY                column `table` of the mesh
 *   OP_FIELD                   the value `node` at `view`; on another grid, at that point's parent, or its child
 * `table` OP_CORRELATE               weight table `table` along `axis`, about that OP_CALL                    the
 * host's function of that, at the time that argument 0 gives OP_GATHER                  that, beyond edge `table` of
 * the mesh OP_SPREAD                  the source `node` at `view`; argument 0 is its record, if it has any OP_PROFILE
 * the profile `node`, along `axis` and through `view` OP_TABLE                   arithmetic, on the data of `node`
 *   OP_WALL                    argument 1 where the index along `axis` lies in `range`, and elsewhere argument 0;
 *                              or if `table` is 1, argument 1 outside `range` */
struct instruction {
  enum op op;
  int args[3]; /* 0 is absent */
  int node, axis, table;
  int single;
  int is_still; /* far from all sources, it is the same at every point */
  int cost;     /* there, in multiply-adds */
  struct view view;
  struct box range; /* of a read whose scale is not 1: the only indices at which it happens */
};

struct body {
  LIST(struct instruction) code;
  int_list named;      /* by instruction: a node with a name whose value it is, at some offset; or 0 */
  int *results;        /* one for each product */
  int *order, ordered; /* in a heavy pass, the instructions outside of ghosts as they are best run */
};

/* A value's node, or a reduction's. */
struct product {
  int node;
  struct box box;
};

/* Some of a pass's products, as a bit for each. Those beyond the last bit share it. */
typedef uint64_t product_set;
enum { SET_PRODUCTS = 64 };
static inline product_set only_product(int product) { return (product_set)1 << LESSER(product, SET_PRODUCTS - 1); }

/* A read, as the offsets that it may have. */
struct tap {
  int node;
  struct box reach;
  bool plain; /* it happens away from walls too */
  product_set users;
};

/* The cost of the arithmetic that just these products use. */
struct shared_cost {
  product_set users;
  double cost;
};

struct pass {
  int level, grid;
  int waits_for;  /* the last level whose reductions, folds or solves it uses, or 0 */
  bool restricts; /* it reads the finer grid */
  LIST(struct product) products;
  struct box box;      /* the products' hull */
  struct box interior; /* where no wall is felt, and `plain` may stand in for `guarded` */
  struct body guarded, plain;
  LIST(struct tap) taps;
  LIST(struct shared_cost) costs;
  int_list uniforms;
  double cost;      /* multiply-adds for a point, roughly */
  int calls;        /* of the host's function */
  int spreads;      /* of sources */
  int gathers;      /* reads beyond a mesh's edges */
  int_list columns; /* of its geometry */
  int live, loop;   /* the most intermediate results at once, and the terms in its loops */
};

/* Which shifted nodes become values. The others are recomputed at each offset. */
enum sharing {
  SHARE_STATES,
  SHARE_STENCILS,     /* also those that hold shifts themselves, such as fluxes */
  SHARE_COSTLY,       /* also divisions and functions of one point */
  SHARE_LATE,         /* the same, but a level after their state, so that a group can start from the state alone */
  SHARE_COEFFICIENTS, /* states, and the costly expressions of fixed fields that several stages use */
  SHARINGS
};

enum { COSTLY = 10 }; /* multiply-adds, for one operation */

static inline bool shares_stencils(enum sharing sharing) { return sharing >= SHARE_STENCILS && sharing <= SHARE_LATE; }

struct stages {
  const struct program *program;
  enum sharing sharing;
  int splits; /* passes that each level's products are split among */
  int nodes;  /* the graph's size then */
  bool *kept;
  int *level;       /* at which each node is computed at its own point; 0 if it is recomputed wherever it is needed */
  int *last_reader; /* the last pass that reads a value, or INT_MAX for a result */
  const struct box **profiles; /* by node: the line along which it is one, or NULL */
  LIST(struct pass) passes;
};

/* NULL if so little sharing would make a pass enormous. */
struct stages *stages_build(struct arena *arena, const struct program *program, enum sharing sharing, int splits);

/* levels.c. Sets `kept` and `level`, and returns the earliest level of every node. */
int *assign_levels(struct arena *arena, struct stages *stages, const struct box *demand);

/* profiles.c */
const struct box **find_profiles(struct arena *arena, const struct graph *graph, const struct box *demand);

/* flatten.c. Fills in a pass from its level and products; false if it needs more than `limit` instructions. */
bool flatten_pass(struct arena *arena, const struct stages *stages, struct pass *pass, int limit);

/* ordering.c. Sets the order, and returns the most results that wait at once in it. */
int order_body(struct arena *arena, struct body *body, int products);

static inline int compare_ints(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

/* The offsets that a read may have. */
struct box instruction_reach(const struct graph *graph, const struct instruction *read);

#endif
