/* Linear equations as nodes of the graph. Make a placeholder for each unknown, give it its walls as if it were a field,
 * lower the equations on that, and ask for the solutions. A program may hold any number of solves; those with one name
 * and one form share their kernels. */
#ifndef PIPELINES_SOLVES_SOLVE_H
#define PIPELINES_SOLVES_SOLVE_H

#include "pipelines/lower/lowering.h"

/* One real unknown, and the equation that holds at its points. The nodes have their location settled. */
struct equation {
  int unknown;  /* from new_unknown */
  int pinned;   /* the same with its Dirichlet vertices set, where the equation need not hold; or 0 */
  int residual; /* which is to vanish. It is linear in the unknowns, plus anything that is free of them */
  int guess;    /* to start from, or 0. The tolerance is still relative to the residual of unknowns that are 0 */
  int location;
  int solution; /* the answer, with the vertices of `pinned` and without ghosts */
};

struct problem {
  const char *name;            /* for messages and reports */
  const struct expression *at; /* where a complaint points */
  struct equation *equations;  /* that are solved together */
  int count;
  bool is_complex; /* they come in pairs: a real part, and then its imaginary one */
  int rtol;        /* a uniform node, or 0 for the default */
  bool is_quiet;   /* no warning is due if a constant must be taken from the right side */
};

/* An array in the fields' precision, unlike any other. */
int new_unknown(struct lowering *lowering);

/* Sets each `solution`, or refuses equations that are not linear. Where a constant may be added to a solution, its
 * integral is 0. A point whose equation is free of the unknowns gets 0. */
void solve_problem(struct lowering *lowering, const struct problem *problem);

/* Whether one kernel would solve it, with no tolerance, and compute its right side on the way. */
bool is_tridiagonal_problem(struct lowering *lowering, const struct problem *problem);

#endif
