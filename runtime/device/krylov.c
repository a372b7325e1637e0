/* Multigrid cycles alone; where they do not serve, conjugate gradients around a cycle; and where those do not, Sleijpen
 * and Fokkema's BiCGstab(2). A round of either ends on its own estimate of the residual; only the true one can end the
 * solve. */
#include "runtime/device/solving.h"

enum { SHADOW = VECTORS, PROGRESS, R0, R1, R2, U0, U1, U2 };

struct iteration {
  struct solve *solve;
  struct outcome outcome;
  double target;          /* of this round */
  double best;            /* the estimate when it last halved, */
  int64_t best_iteration; /* and when that was */
};

static double run_with(struct solve *solve, enum routine routine, double a, double b, double c) {
  const struct program *program = solve->system->routines[routine];
  solve->numbers[NUMBER_A] = a;
  solve->numbers[NUMBER_B] = b;
  solve->numbers[NUMBER_C] = c;
  const struct executable *executable = run_routine(solve, program);
  return program->scalars.count ? executable_scalar(executable, 0) : 0;
}

static bool has_vector(const struct solve *solve, int vector) { return *vector_buffer(solve, vector, 0); }

static void drop_arguments(const struct solve *solve) {
  drop_vector(solve, VECTOR_DIRECTION);
  drop_vector(solve, VECTOR_CORRECTION);
}

static double dot(struct solve *solve, int a, int b) {
  copy_vector(solve, VECTOR_DIRECTION, a);
  copy_vector(solve, VECTOR_CORRECTION, b);
  double sum = run_with(solve, ROUTINE_DOT, 0, 0, 0);
  drop_arguments(solve);
  return sum;
}

/* sum = c sum + a first + b second, where a sum that is not held is 0. */
static void combine(struct solve *solve, int sum, double c, double a, int first, double b, int second) {
  bool is_new = !has_vector(solve, sum);
  copy_vector(solve, VECTOR_DIRECTION, first);
  copy_vector(solve, VECTOR_CORRECTION, second);
  (is_new ? copy_vector : move_vector)(solve, VECTOR_IMAGE, is_new ? first : sum);
  run_with(solve, ROUTINE_COMBINE, a, b, is_new ? 0 : c);
  move_vector(solve, sum, VECTOR_IMAGE);
  drop_arguments(solve);
}

static double precondition(struct solve *solve) {
  double product = 0;
  for (int u = 0; u < solve->system->count; u++) {
    const struct executable *cycle = run_routine(solve, solve->system->unknowns[u].cycle);
    if (cycle->program->scalars.count) product += executable_scalar(cycle, 0);
  }
  return product;
}

/* Without levels, news crosses the grid a point at a time, and a residual may rest for about that long. */
static int64_t patience(const struct solve *solve) {
  const struct grid *domain = solve->store->domain;
  int64_t across = domain->mesh ? 2 * (int64_t)sqrt((double)domain->cells[0]) : domain->cells[0];
  return 200 + 2 * (across + domain->cells[1] + domain->cells[2]);
}

static bool round_is_over(struct iteration *iteration, double estimate) {
  if (estimate <= iteration->best / 4) {
    iteration->best = estimate;
    iteration->best_iteration = iteration->outcome.iterations;
  }
  return !(estimate > iteration->target) || isinf(estimate) ||
         iteration->outcome.iterations - iteration->best_iteration > patience(iteration->solve);
}

static void conjugate_gradients(struct iteration *iteration) {
  struct solve *solve = iteration->solve;
  for (double last = 0;;) {
    double product = precondition(solve);
    if (last == 0) copy_vector(solve, VECTOR_DIRECTION, VECTOR_CORRECTION);
    drop_vector(solve, VECTOR_IMAGE);
    double step = product / run_with(solve, ROUTINE_DIRECTION, 0, last == 0 ? 0 : product / last, 0);
    drop_vector(solve, VECTOR_CORRECTION);
    iteration->outcome.iterations++;
    if (!(step > 0) || isinf(step)) return;
    bool is_new = !has_vector(solve, VECTOR_SOLUTION);
    if (is_new) copy_vector(solve, VECTOR_SOLUTION, VECTOR_DIRECTION);
    if (round_is_over(iteration, run_with(solve, ROUTINE_UPDATE, step, 0, !is_new))) return;
    last = product;
  }
}

/* The cycle, and then the operator. What a free constant could balance is left out, so no left null vector is needed.
 */
static void apply(struct iteration *iteration, int to, int from) {
  struct solve *solve = iteration->solve;
  drop_vector(solve, to);
  copy_vector(solve, VECTOR_RESIDUAL, from);
  precondition(solve);
  drop_vector(solve, VECTOR_RESIDUAL);
  run_with(solve, ROUTINE_APPLY, 0, 0, 0);
  move_vector(solve, to, VECTOR_IMAGE);
  queue_levelling(solve, to);
  iteration->outcome.iterations++;
}

struct recurrence {
  double rho, alpha, omega;
};

/* Step j of the two of BiCG. Returns whether the round goes on. */
static bool bicg_step(struct iteration *iteration, struct recurrence *state, int j) {
  struct solve *solve = iteration->solve;
  double rho = dot(solve, R0 + j, SHADOW), beta = state->alpha * rho / state->rho;
  if (!isfinite(beta)) return false;
  for (int i = 0; i <= j; i++) combine(solve, U0 + i, -beta, 1, R0 + i, 0, R0 + i);
  apply(iteration, U0 + j + 1, U0 + j);
  state->rho = rho;
  state->alpha = rho / dot(solve, U0 + j + 1, SHADOW);
  if (!isfinite(state->alpha)) return false;
  for (int i = 0; i <= j; i++) combine(solve, R0 + i, 1, -state->alpha, U0 + i + 1, 0, U0 + i + 1);
  combine(solve, PROGRESS, 1, state->alpha, U0, 0, U0);
  if (round_is_over(iteration, dot(solve, R0, R0))) return false;
  apply(iteration, R0 + j + 1, R0 + j);
  return true;
}

/* Takes from the residual the best sum of its two images. */
static bool minimise(struct iteration *iteration, struct recurrence *state) {
  struct solve *solve = iteration->solve;
  double square = dot(solve, R1, R1), cross = dot(solve, R1, R2), first = dot(solve, R0, R1), share = cross / square;
  double omega = (dot(solve, R0, R2) - share * first) / (dot(solve, R2, R2) - share * cross);
  double gamma = first / square - share * omega;
  if (!isfinite(gamma) || !isfinite(omega)) return false;
  combine(solve, U0, 1, -gamma, U1, -omega, U2);
  combine(solve, PROGRESS, 1, gamma, R0, omega, R1);
  combine(solve, R0, 1, -gamma, R1, -omega, R2);
  state->rho *= -omega;
  return !round_is_over(iteration, dot(solve, R0, R0));
}

/* After a round in vain, another shadow gets past a breakdown. */
static void stabilised_bicg(struct iteration *iteration, int rounds_in_vain) {
  struct solve *solve = iteration->solve;
  struct recurrence state = {.rho = 1};
  move_vector(solve, R0, VECTOR_RESIDUAL);
  copy_vector(solve, SHADOW, R0);
  for (int i = 0; i < rounds_in_vain; i++) {
    apply(iteration, U0, SHADOW);
    move_vector(solve, SHADOW, U0);
  }
  while (bicg_step(iteration, &state, 0) && bicg_step(iteration, &state, 1) && minimise(iteration, &state)) continue;
  if (has_vector(solve, PROGRESS)) {
    move_vector(solve, VECTOR_RESIDUAL, PROGRESS);
    precondition(solve);
    move_vector(solve, PROGRESS, VECTOR_CORRECTION);
    combine(solve, VECTOR_SOLUTION, 1, 1, PROGRESS, 0, PROGRESS);
  }
  for (int vector = VECTORS; vector < VECTORS + SPARE_VECTORS; vector++) drop_vector(solve, vector);
}

/* Returns what is left of the residual. Rounding leaves a little of a constant that dwarfs that, so it is taken twice.
 */
static double level_residual(struct solve *solve, double *gone) {
  const double dwarfed = 1e-4;
  struct levelling levelling = level_vector(solve, VECTOR_RESIDUAL);
  *gone = levelling.gone;
  if (levelling.rest < dwarfed * *gone) levelling = level_vector(solve, VECTOR_RESIDUAL);
  double rest = isnan(levelling.rest) ? dot(solve, VECTOR_RESIDUAL, VECTOR_RESIDUAL) : levelling.rest;
  return rest <= pow(2 * rounding_unit(solve), 2) * *gone ? 0 : rest;
}

static double true_residual(struct iteration *iteration, double goal, double *gone) {
  struct solve *solve = iteration->solve;
  drop_arguments(solve);
  drop_vector(solve, VECTOR_IMAGE);
  drop_vector(solve, VECTOR_RESIDUAL);
  if (has_vector(solve, VECTOR_SOLUTION)) {
    double square = run_with(solve, ROUTINE_RESIDUAL, 0, 0, 0);
    *gone = 0;
    if (square <= goal || !has_free_constants(solve)) return square;
  } else {
    copy_vector(solve, VECTOR_RESIDUAL, VECTOR_RIGHT_SIDE);
  }
  return level_residual(solve, gone);
}

static bool is_rounding(struct iteration *iteration) {
  const double units = 4, share = 0.01;
  struct solve *solve = iteration->solve;
  return iteration->outcome.last < share * share * iteration->outcome.first &&
         iteration->outcome.last <= pow(units * rounding_unit(solve), 2) * run_with(solve, ROUTINE_ROUNDING, 0, 0, 0);
}

/* Only the last one's residual is waited for. Returns the mean factor by which a cycle has changed its square. */
static double take_cycles(struct iteration *iteration, int cycles) {
  struct solve *solve = iteration->solve;
  double before = iteration->outcome.last;
  bool is_new = !has_vector(solve, VECTOR_SOLUTION);
  if (is_new) copy_vector(solve, VECTOR_SOLUTION, VECTOR_RIGHT_SIDE);
  solve->numbers[NUMBER_C] = 1; /* a new solution takes one cycle alone */
  for (int i = 1; i < cycles; i++) queue_routine(solve, solve->system->routines[ROUTINE_IMPROVE]);
  iteration->outcome.last = run_with(solve, ROUTINE_IMPROVE, 0, 0, !is_new);
  iteration->outcome.iterations += cycles;
  return pow(iteration->outcome.last / before, 1.0 / cycles);
}

/* Cycles seldom speed up, so those that the pace so far needs are sure to be needed. */
static int sure_cycles(double pace, double last, double goal) {
  enum { MOST_CYCLES = 6 };
  const double good = 0.1 * 0.1;
  int cycles = 1;
  while (cycles < MOST_CYCLES && (last *= fmin(pace, good)) > goal) cycles++;
  return cycles;
}

/* Cycles alone, for as long as they do about as well as they do on Poisson's equation. Returns whether they stall. */
static bool improve(struct iteration *iteration, double goal) {
  const double usual = 0.33 * 0.33, stalled = 0.5 * 0.5, slack = 100;
  struct outcome *outcome = &iteration->outcome;
  for (double bound = slack * outcome->last, pace = 1; outcome->last > goal && outcome->last <= bound;) {
    int cycles = pace <= usual ? sure_cycles(pace, outcome->last, goal) : 1;
    pace = take_cycles(iteration, cycles);
    if (outcome->iterations > 1 && pace > stalled) return outcome->last > goal;
    bound *= pow(usual, cycles);
  }
  return false;
}

/* A start that is worse than none is dropped. */
static void keep_if_better(struct iteration *iteration, double goal, double *gone) {
  if (iteration->outcome.last <= iteration->outcome.first) return;
  drop_vector(iteration->solve, VECTOR_SOLUTION);
  iteration->outcome.last = true_residual(iteration, goal, gone);
}

/* Each round must halve the residual, but for a few, so they come to an end. */
static void take_rounds(struct iteration *iteration, double goal, double *gone) {
  enum { MOST_IN_VAIN = 3 };
  struct solve *solve = iteration->solve;
  struct outcome *outcome = &iteration->outcome;
  bool is_symmetric = solve->system->is_symmetric;
  double least = outcome->last;
  for (int in_vain = 0; in_vain < MOST_IN_VAIN && !(outcome->has_converged = outcome->last <= goal);) {
    iteration->best = outcome->last;
    iteration->best_iteration = outcome->iterations;
    iteration->target = fmax(goal, pow(rounding_unit(solve), 2) * outcome->last);
    if (is_symmetric) conjugate_gradients(iteration);
    else stabilised_bicg(iteration, in_vain);
    outcome->last = true_residual(iteration, goal, gone);
    bool has_halved = outcome->last <= least / 4;
    least = has_halved ? outcome->last : least;
    if (has_halved || outcome->last <= goal) continue;
    if ((outcome->has_converged = is_rounding(iteration))) return;
    in_vain += !is_symmetric;
    is_symmetric = false;
    keep_if_better(iteration, goal, gone);
  }
}

static struct outcome iterate(struct solve *solve) {
  struct iteration iteration = {.solve = solve};
  struct outcome *outcome = &iteration.outcome;
  double rtol = solve->numbers[NUMBER_RTOL], first_gone = 0;
  copy_vector(solve, VECTOR_RESIDUAL, VECTOR_RIGHT_SIDE);
  outcome->first = outcome->last = level_residual(solve, &first_gone);
  if (!isfinite(outcome->first)) return *outcome;
  double goal = rtol * rtol * outcome->first, gone = first_gone;
  if (outcome->first == 0) drop_vector(solve, VECTOR_SOLUTION);
  if (solve->system->is_symmetric) copy_vector(solve, VECTOR_RIGHT_SIDE, VECTOR_RESIDUAL);
  if (has_vector(solve, VECTOR_SOLUTION)) outcome->last = true_residual(&iteration, goal, &gone);
  keep_if_better(&iteration, goal, &gone);
  outcome->has_converged =
      solve->system->routines[ROUTINE_IMPROVE] && improve(&iteration, goal) && is_rounding(&iteration);
  keep_if_better(&iteration, goal, &gone);
  if (!outcome->has_converged) take_rounds(&iteration, goal, &gone);
  if (!has_vector(solve, VECTOR_SOLUTION))
    combine(solve, VECTOR_SOLUTION, 0, 0, VECTOR_RIGHT_SIDE, 0, VECTOR_RIGHT_SIDE);
  queue_levelling(solve, VECTOR_SOLUTION);
  /* Without symmetry the constant is found along with the solution, and no more exactly. */
  double share = solve->system->is_symmetric ? rounded_share(solve) : fmax(rounded_share(solve), 10 * rtol);
  if (solve->system->is_symmetric) gone = first_gone;
  outcome->gone = gone > share * share * (outcome->first + first_gone) ? gone : 0;
  return *outcome;
}

static void rescale(struct solve *solve, int vector, double factor) {
  combine(solve, vector, factor, 0, vector, 0, vector);
}

/* A right side whose squares underflow would pass for 0, so it is magnified. A float's squares are doubles. */
struct outcome solve_by_iteration(struct solve *solve) {
  const double faint = 1e-200, magnification = 0x1p600;
  struct outcome outcome = iterate(solve);
  if (solve->store->domain->single || !(outcome.first + outcome.gone < faint)) return outcome;
  drop_vector(solve, VECTOR_SOLUTION);
  rescale(solve, VECTOR_RIGHT_SIDE, magnification);
  outcome = iterate(solve);
  rescale(solve, VECTOR_SOLUTION, 1 / magnification);
  return outcome;
}
