/* Running a system's programs until its equations hold. All ranks take the same turns, since sums are exact. */
#ifndef RUNTIME_DEVICE_SOLVING_H
#define RUNTIME_DEVICE_SOLVING_H

#include "pipelines/graph/system.h"
#include "runtime/device/executor.h"

#include <float.h>

/* Where a constant may be added to an unknown. */
struct regions {
  enum { FREE_NOWHERE, FREE_EVERYWHERE, FREE_IN_MEMBERS, FREE_IN_SEVERAL } freedom;
  /* What the pattern with this checksum gave. The rest is for several regions alone. */
  bool is_known;
  double checksum;
  int labelled_freedom;
  struct arena *arena;
  int64_t count, *labels; /* by point: 1 more than its region's number, -1 without an equation, or else 0 */
  const double *volumes;
};

/* Vectors after the programs' own, for the method that needs more. */
enum { SPARE_VECTORS = 8 };

/* A system's state. Between solves it holds the coefficients, and no solution. */
struct solve {
  struct executor *executor;
  struct store *store;
  const struct linear_system *system;
  struct arena *scratch;
  struct buffer **slots; /* the system's, and then the spare vectors' */
  double *numbers;
  struct regions *regions; /* by unknown */
  bool is_set_up, has_warned;
  int64_t revision; /* of the graph's numbers at the setup */
  int64_t count, iterations, most_iterations;
};

/* How a solve has ended. These are sums of squares. */
struct outcome {
  bool has_converged;
  double first, last; /* of the residual */
  double gone;        /* from the right side, beyond rounding */
  int64_t iterations;
};

static inline double rounding_unit(const struct solve *solve) {
  return solve->store->domain->single ? FLT_EPSILON : DBL_EPSILON;
}
/* The share of a right side that rounding may leave where a constant would be. */
static inline double rounded_share(const struct solve *solve) { return solve->store->domain->single ? 1e-5 : 1e-11; }

/* solving.c. A vector is an `enum vector`, or a spare one after those. */
struct buffer **vector_buffer(const struct solve *solve, int vector, int unknown);
/* Hands one use of a buffer, which may be NULL, to a place. */
void hand_over(struct buffer **place, struct buffer *buffer);
void copy_vector(const struct solve *solve, int to, int from);
void move_vector(const struct solve *solve, int to, int from);
void drop_vector(const struct solve *solve, int vector);
/* The new array of a slot, for the host to fill. */
struct buffer *own_buffer(const struct solve *solve, struct buffer **place);
/* Keeps its results. */
const struct executable *run_routine(struct solve *solve, const struct program *program);
/* The same without its scalars, so that the host need not wait. */
void queue_routine(struct solve *solve, const struct program *program);

/* The numbers and the arrays of a list of operands are in `values` and `buffers`, in its order. Each solution gets a
 * use of a buffer. */
void solve_system(struct executor *executor, int system, const double *values, struct buffer *const *buffers,
                  struct buffer **solutions);
/* For the interpreter. */
void solve_for_interpreter(void *executor, int system, const struct host_array *operands,
                           const struct host_array *solutions);

/* turns.c. Returns how many a loop took. */
int64_t take_turns(struct solve *solve);

/* regions.c */
void find_regions(struct solve *solve, int unknown);
bool has_free_constants(const struct solve *solve);
struct levelling {
  double rest, gone; /* sums of squares; the first is NaN unless every unknown gave it */
};
/* Takes from a vector its mean in each region where a constant is free, and all of it where no equation holds. */
struct levelling level_vector(struct solve *solve, int vector);
/* The same without the sums. */
void queue_levelling(struct solve *solve, int vector);

/* tridiagonal.c. False if the solution is in doubt. */
bool solve_tridiagonal(struct solve *solve);

/* krylov.c and lines.c */
struct outcome solve_by_iteration(struct solve *solve);
struct outcome solve_along_lines(struct solve *solve);

#endif
