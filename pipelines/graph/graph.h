/* The stage graph: what to compute, with all arithmetic fixed. It is all that later folders see of a pipeline.
 * Nodes are unique, are named by their position, and follow their arguments. */
#ifndef PIPELINES_GRAPH_GRAPH_H
#define PIPELINES_GRAPH_GRAPH_H

#include "support/box.h"
#include "support/hash.h"
#include "support/mesh.h"

enum op {
  OP_NONE, /* node 0, which stands for an absent argument */
  OP_CONSTANT,
  OP_PARAMETER, /* a number that kernels receive rather than contain */
  OP_CLOCK,     /* `entry` is a clock_entry plus CLOCK_ENTRIES times the step */
  OP_HALF,      /* half a cell or none along `axis`, until an expression's location is known */
  OP_INDEX,     /* along `axis`; it wraps on a periodic one */
  OP_GEOMETRY,  /* a `column` of the mesh's geometry */
  OP_FIELD,     /* array `slot` of the state */
  OP_RECORD,    /* of time series number `slot`: the one whose position its argument gives */
  OP_MAP,       /* the argument at index scale * i + lo along `axis`: a shift, a mirror or an edge */
  OP_WALL,      /* argument 0 from lo to hi along `axis`, and ghosts 1 below and 2 above */
  OP_PIN,       /* the same choice among values at one point, such as Dirichlet vertices */
  OP_HOLD,      /* its argument, as an array */
  OP_TERMS,     /* the same, for one OP_FOLD alone */
  OP_FOLD,      /* a `fold` of its terms along `axis`, made between kernels */
  OP_UNKNOWN,   /* stands for a solution while its equation is lowered */
  OP_OPERAND,   /* its argument, as an array for solves alone */
  OP_OPERANDS,  /* operand number `slot` of a `system`, and the list of those after it */
  OP_SOLUTION,  /* unknown number `slot` of a `system`, with a list of operands; it is made between kernels */
  OP_RESTRICT,  /* its argument, an array of the finer grid, at one `child` of each point */
  OP_PROLONG,   /* its argument, an array of a coarser grid, at each point's parent */
  OP_CORRELATE, /* a `table` of weights, applied along `axis` to a held argument */
  OP_CALL,      /* the host's function of argument 0, up to `hi` points away, at the time that argument 1 gives */
  OP_GATHER,    /* its argument, an array, in the cell beyond an `edge` of the mesh */
  OP_PLACE,     /* a position, in cells from the lower corner along each axis */
  OP_POINTS,    /* a place, or those of its `data`, with the weight of argument 1; and then the points of argument 2 */
  OP_SPREAD,    /* points, shared among the cells at the location that argument 1 gives; perhaps times some amounts */
  OP_AMOUNTS,   /* where in the traces a source's record lies, spread at the location that argument 1 gives */
  OP_PROFILE,   /* only in kernels: a formula that the host has computed along an axis */
  OP_AT,        /* what a probe finds at a place */
  OP_SUM,       /* reductions */
  OP_LARGEST,
  OP_PROBE,   /* its argument around some places; for receivers, where in the traces it goes, and their points */
  OP_CONVERT, /* from here on, arithmetic at one point */
  OP_NEGATE,
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_SCALE, /* a product whose uniform first factor may be merged with others while the graph is built */
  OP_DIVIDE,
  OP_FMA,
  OP_QUOTIENT, /* argument 0 over the uniform argument 1, whose inverse is argument 2 */
  OP_SELECT,
  OP_LESS,
  OP_AT_MOST,
  OP_EQUAL,
  OP_UNEQUAL,
  OP_AND,
  OP_OR,
  OP_RANDOM,
  OP_TABLE, /* the function that its `data` tabulates */
  OP_RANK,  /* how many of its `data`'s first column are at most the argument; only on the host */
  OP_ROW,   /* that entry of the first column */
  OP_MIN,   /* from here on, functions that users call by name */
  OP_MAX,
  OP_ABS,
  OP_SIGN,
  OP_FLOOR,
  OP_CEIL,
  OP_MOD,
  OP_SQRT,
  OP_CBRT, /* from here on, the last bit depends on the maths library */
  OP_EXP,
  OP_LOG,
  OP_LOG10,
  OP_SIN,
  OP_COS,
  OP_TAN,
  OP_ASIN,
  OP_ACOS,
  OP_ATAN,
  OP_ATAN2,
  OP_SINH,
  OP_COSH,
  OP_TANH,
  OP_ERF,
  OP_ERFC,
  OP_POW,
  OP_HYPOT,
  OP_COUNT
};

/* What a node's value changes with. The first three are the same at every point, and are computed on the host. */
enum variation { LITERAL, FIXED, UNIFORM, POSITIONAL, VARYING };

enum { VARIES_IN_TIME = 1 << AXES };

enum clock_entry {
  CLOCK_T,
  CLOCK_DT,
  CLOCK_T_NEXT,
  CLOCK_HOLDS_SWITCHES, /* 1 in a step within which no switch changes, and otherwise 0 */
  CLOCK_STEP,           /* counts the steps before */
  CLOCK_ROW,            /* of the traces, for receivers' samples; nobody reads row 0 */
  CLOCK_ENTRIES
};
#define ONE_STEP(t, dt, step) ((double[CLOCK_ENTRIES]){t, dt, (t) + (dt), 0, (double)(step)})

struct node {
  enum op op;
  int args[3];
  int axis;
  /* Each op has at most one member of each union. Code that compares or hashes any node reads the first. */
  union {
    int scale;  /* OP_MAP */
    int fold;   /* OP_TERMS and OP_FOLD: an `enum fold` */
    int mark;   /* OP_WALL on a mesh: 1 more than the index of lowering's mark */
    int system; /* OP_OPERANDS and OP_SOLUTION */
  };
  union {
    int slot;     /* OP_FIELD, OP_RECORD and OP_AMOUNTS */
    int serial;   /* OP_PARAMETER and OP_UNKNOWN: it keeps equal ones apart */
    int child;    /* OP_RESTRICT: a bit for each axis along which it is the upper one */
    int entry;    /* OP_CLOCK */
    int column;   /* OP_GEOMETRY */
    int wall;     /* OP_WALL: the index of lowering's record of its rules, or -1 */
    int table;    /* OP_CORRELATE; and OP_PARAMETER, if that is the table's weight number `lo` - 1 */
    int edge;     /* OP_GATHER */
    int location; /* of a reduction's or a fold's terms */
  };
  int grid;    /* on which its values lie, or a reduction's terms; 0 for any other uniform node */
  int packing; /* of a node that is an array; 0 if that holds the whole grid */
  int data;    /* 1 more than the index of the graph's data that it reads, or 0 */
  int64_t lo, hi;
  double value; /* of a LITERAL or FIXED node */
  bool single;
  /* The rest does not count in a node's identity. */
  enum variation variation;
  int varies;       /* a bit for each axis along which it may, and VARIES_IN_TIME */
  bool is_state;    /* a whole field at some stage, which is never worth recomputing */
  const char *name; /* made of identifier characters and spaces, or NULL */
};

/* A location is a set of bits, one for each axis along which values lie on vertices. */
struct grid {
  int dimensions;
  int64_t cells[AXES];
  int64_t points; /* as the grid counts them */
  bool periodic[AXES];
  bool single;
  const struct mesh *mesh; /* or NULL */
  enum storage storage;    /* that is asked for, to reach the levels through tables */
  /* A coarser grid joins the points that it `covers` of a `finer` one in pairs, along the axes that are `halved`. */
  int finer, halved;
  struct box covers;
};

struct weights {
  const double *at;
  int count;
};

/* Numbers that kernels read rather than contain, a column after another. */
struct data {
  double *at;
  int rows, columns;
  uint64_t hash;
  bool is_settled; /* it stays as it is when a parameter changes */
};

/* A program's own right-hand side. codelets/text/cpu_rows.h reads the first two members. */
struct host_function {
  void (*rates)(void *context, double t, const double *y, double *dydt, int64_t first, int64_t end);
  void *context;
  int64_t distance;
};

struct graph {
  struct arena *arena;
  struct host_function host;
  struct grid domain; /* the main grid, whose number is 0 */
  LIST(const struct grid *) other_grids;
  LIST(const struct packing *) packings; /* from number 1 on */
  struct table slot_packings;

  int lines[AXES];  /* the data of the main grid's stretched axes, as lines.h describes them; or 0 */
  int_list columns; /* of a mesh's geometry that the nodes use */
  LIST(struct node) nodes;
  LIST(struct weights) tables;
  LIST(struct data) data;
  LIST(const struct linear_system *) systems;
  int64_t revision; /* how often parameters have changed */
  struct table known;
};

/* An array that a program computes. It becomes array `slot` of the state. */
struct result {
  int node, slot;
  struct box box;
};

/* A function of the state and the clock: one step or several, the monitors, the initial state. */
struct program {
  struct graph *graph;
  const char *name;
  LIST(struct result) results;
  int_list scalars;
  int_list probes; /* for receivers */
  int steps;
  int eliminates; /* 1 more than the axis, if it is a system's elimination; otherwise 0 */
};

/* ops.c */
struct op_facts {
  const char *name;
  int arity;
  int cost; /* in multiply-adds, roughly */
};
const struct op_facts *op_facts(enum op op);
double op_apply(enum op op, bool single, double a, double b, double c);

static inline bool op_is_reduction(enum op op) { return op == OP_SUM || op == OP_LARGEST || op == OP_PROBE; }
static inline bool op_reads_around(enum op op) { return op == OP_CORRELATE || op == OP_CALL || op == OP_GATHER; }
static inline bool op_is_made_between(enum op op) { return op == OP_FOLD || op == OP_OPERANDS || op == OP_SOLUTION; }
/* Whether no pass computes it, and kernels find it in an array. */
static inline bool op_is_given(enum op op) { return op == OP_FIELD || op == OP_RECORD || op_is_made_between(op); }
static inline bool op_holds(enum op op) { return op == OP_HOLD || op == OP_TERMS || op == OP_OPERAND; }
static inline bool op_transfers(enum op op) { return op == OP_RESTRICT || op == OP_PROLONG; }
static inline bool op_moves(enum op op) { return op == OP_MAP || op == OP_WALL; }

/* data.c. The first returns what a node's `data` would be. */
int graph_add_data(struct graph *graph, double *numbers, int rows, int columns);
double node_apply(const struct graph *graph, const struct node *node, double a, double b, double c);
static inline const struct data *data_of(const struct graph *graph, const struct node *node) {
  return &graph->data.at[node->data - 1];
}

/* Sets values[id] for a uniform node other than a reduction, from its arguments' entries. */
void evaluate_uniform(const struct graph *graph, int id, const double *clock, double *values);

/* graph.c. Creating a node may move the others. */
struct graph *graph_new(struct arena *arena);
/* A node takes the grid of its arguments, which must agree. Its own `grid` counts only if they are all uniform. */
int graph_intern(struct graph *graph, struct node node);
/* Returns its number. It gets the main grid's precision. */
int graph_add_grid(struct graph *graph, struct grid grid);
struct box grid_box(const struct grid *domain, int location);
/* Along an axis: a coarser grid's point's child, the lower or the upper one; and the way back. */
int64_t child_index(const struct grid *coarse, int axis, int64_t index, bool upper);
int64_t parent_index(const struct grid *coarse, int axis, int64_t index);

static inline const struct node *node_at(const struct graph *graph, int id) { return &graph->nodes.at[id]; }
static inline int grid_count(const struct graph *graph) { return 1 + graph->other_grids.count; }
static inline const struct grid *grid_at(const struct graph *graph, int number) {
  return number ? graph->other_grids.at[number - 1] : &graph->domain;
}
static inline const struct grid *grid_of(const struct graph *graph, int id) {
  return grid_at(graph, node_at(graph, id)->grid);
}
/* All its grids have one precision. */
static inline bool graph_is_single(const struct graph *graph) { return graph->domain.single; }
static inline bool node_is_uniform(const struct graph *graph, int id) {
  return node_at(graph, id)->variation <= UNIFORM;
}
static inline int grid_element_size(const struct grid *domain) { return domain->single ? 4 : 8; }

/* program.c */
/* The box of points at which each node is needed; it is empty for unused nodes, and whole along periodic axes. */
struct box *program_demand(struct arena *arena, const struct program *program);

/* The slots of the state that one result reads. */
int_list result_sources(struct arena *arena, const struct program *program, int result);

/* Node `id` with replacements made beneath it, and no other change to its arithmetic. */
int graph_rewrite(struct graph *graph, int id, struct table *replacements);
void graph_replace(struct table *replacements, int id, int replacement);

/* `steps` steps as one program. */
struct program *program_repeat(struct arena *arena, const struct program *step, int steps);

/* Identifies the computation, whatever its names, and without `numbers` whatever the values of its parameters. */
uint64_t program_hash(struct arena *arena, const struct program *program, bool numbers);
/* By node: identifies its values, for a given state and time, if steps are of size dt. */
const uint64_t *value_hashes(struct arena *arena, const struct graph *graph, double dt);

#endif
