/* What an OP_SOLUTION stands for: linear equations, and the programs that solve them. These are programs like any
 * other, but their slots and their clock are the system's own. The clock then holds numbers. */
#ifndef PIPELINES_GRAPH_SYSTEM_H
#define PIPELINES_GRAPH_SYSTEM_H

#include "pipelines/graph/graph.h"

/* The first slots. Each vector has an array for each unknown. */
enum vector {
  VECTOR_SOLUTION,
  VECTOR_RIGHT_SIDE,
  VECTOR_RESIDUAL,
  VECTOR_CORRECTION,
  VECTOR_DIRECTION,
  VECTOR_IMAGE,
  VECTOR_MEMBERS, /* 1 in a region where a constant may be added, -1 where no equation holds, and elsewhere 0 */
  VECTORS
};

/* The first numbers. */
enum { NUMBER_RTOL, NUMBER_A, NUMBER_B, NUMBER_C, FIXED_NUMBERS };
/* In a loop, those of the turns that it may take, and has taken. */
enum { NUMBER_TURNS, NUMBER_TURN };

/* With A for the operator, (u, v) for the product that weighs each point by its volume, and a, b, c for the numbers: */
enum routine {
  ROUTINE_RESIDUAL,  /* residual = right side - A solution; gives |residual|^2 */
  ROUTINE_DIRECTION, /* direction = correction + b direction; gives (direction, A direction) */
  ROUTINE_UPDATE,    /* solution = c solution + a direction, residual -= a A direction; gives |residual|^2 */
  ROUTINE_IMPROVE,   /* solution = c solution, after a cycle from the residual; then as the first. It may be NULL */
  ROUTINE_APPLY,     /* image = A correction */
  ROUTINE_COMBINE,   /* image = a direction + b correction + c image */
  ROUTINE_DOT,       /* gives the sum of direction times correction */
  ROUTINE_ROUNDING,  /* gives the sum of the squares of what is rounded in a residual */
  ROUTINES
};

/* An unknown at an offset, or beyond an edge of the mesh, and the node that multiplies it in an equation. */
struct term {
  int unknown;
  int edge; /* 1 more than its number, or 0 */
  int64_t offset[AXES];
  int coefficient;
};
typedef LIST(struct term) term_list;

/* The results of an elimination, as written, are a tridiagonal system, and its scalar is 0. A kernel that `eliminates`
 * leaves the solution in place of the right side instead, and gives 1 if it doubts that. */
enum diagonal { DIAGONAL_LOWER, DIAGONAL_MAIN, DIAGONAL_UPPER, DIAGONAL_RIGHT, DIAGONALS };
enum { MOST_PIVOT_GROWTH = 16 };
/* Less is dropped, since subnormal numbers are slow. */
#define FAINTEST_COUPLING 1e-30
/* As a share of the diagonal. Rounding could leave that much of a pivot that should be 0. */
static inline double least_pivot(bool single, int64_t points) { return (single ? 0x1p-22 : 0x1p-48) * (double)points; }

/* The first scalars of a setup, each 0 or 1. */
enum {
  SETUP_ANY_ANCHORED, /* at some point the equation would notice a constant added to the unknown */
  SETUP_ANY_LOOSE,    /* at some point it would not */
  SETUP_BROKEN,       /* some neighbours may not be linked */
  SETUP_FACTS
};

/* A pattern has these bits at each point, and then one for each link that is not 0 there. */
enum { PATTERN_ANCHORED = 1, PATTERN_HAS_EQUATION = 2, FIRST_LINK_BIT = 2, MOST_LINKS = 22 };

struct unknown {
  struct box box;        /* without its Dirichlet vertices */
  struct program *setup; /* makes the coefficients of the levels. Its scalars become numbers, */
  int first_number;      /* from this one on */
  struct program *cycle; /* correction = roughly residual / A; gives (residual, correction) */
  int_list levels;       /* their grids */
  /* image = the pattern, and correction = the volumes; gives a checksum of the pattern */
  struct program *pattern;
  term_list links;
  /* Each without and with the members. The first gives (1, image) and (1, 1) over them, and |image|^2. The second takes
   * the number a from the image there, and gives |image|^2 and the square of what has gone. */
  struct program *mean[2], *lower[2];
  /* For a direct solve. Each coefficient, like the volume, is then an OP_FIELD or an OP_CLOCK that the setup fills. */
  term_list terms;
  int volume;
};

/* A value that the equations take from the program around them, into a slot or a number. */
struct operand {
  bool is_array;
  int place;
  struct box box;
};

struct linear_system {
  const char *name;
  int count;
  struct unknown *unknowns;
  LIST(struct operand) operands;
  int slots, numbers;
  uint64_t key; /* solves with the same one share the system */
  int axis;     /* along which it is solved directly, or -1 */
  bool is_symmetric, has_guess, is_quiet;
  struct program *formulas; /* makes the coefficients that depend on position alone, before the setups; or NULL */
  struct program *routines[ROUTINES];
  /* A loop has no equations, and just one program. That moves the solution on, and may give a misfit. */
  struct program *turn;
  const char *failure;
  struct program *elimination; /* or NULL. With one, the setup makes the right side, and is needed only after a doubt */
  LIST(struct program *) programs; /* all of the above, */
  LIST(struct program *) usual;    /* and those that most solves run */
};

static inline int vector_slot(const struct linear_system *system, enum vector vector, int unknown) {
  return (int)vector * system->count + unknown;
}

/* Rather than a tolerance, a right side or a guess. */
static inline bool is_coefficient(const struct linear_system *system, const struct operand *operand) {
  return operand->place >= (operand->is_array ? VECTORS * system->count : FIXED_NUMBERS);
}

/* Of an OP_OPERANDS or an OP_SOLUTION. */
static inline const struct linear_system *system_of(const struct graph *graph, const struct node *node) {
  return graph->systems.at[node->system];
}

/* The operand that a link of a list of operands holds. */
static inline const struct operand *operand_of(const struct graph *graph, const struct node *link) {
  return &system_of(graph, link)->operands.at[link->slot];
}

/* Adds those systems to a list that a program solves. */
void list_systems(struct arena *arena, const struct program *program, int_list *systems);
bool has_solves(const struct program *program);
/* The system that a program belongs to, or NULL. */
const struct linear_system *system_running(const struct graph *graph, const struct program *program);

#endif
