#include "runtime/device/solving.h"

#include "runtime/arrays/whole.h"

#include <inttypes.h>
#include <string.h>

struct buffer **vector_buffer(const struct solve *solve, int vector, int unknown) {
  const struct linear_system *system = solve->system;
  return &solve->slots[(vector < VECTORS ? 0 : system->slots - VECTORS * system->count) + vector * system->count +
                       unknown];
}

void hand_over(struct buffer **place, struct buffer *buffer) {
  store_release(*place);
  *place = buffer;
}

void copy_vector(const struct solve *solve, int to, int from) {
  for (int u = 0; u < solve->system->count; u++)
    hand_over(vector_buffer(solve, to, u), buffer_use(*vector_buffer(solve, from, u)));
}

void move_vector(const struct solve *solve, int to, int from) {
  copy_vector(solve, to, from);
  if (to != from) drop_vector(solve, from);
}

void drop_vector(const struct solve *solve, int vector) {
  for (int u = 0; u < solve->system->count; u++) hand_over(vector_buffer(solve, vector, u), NULL);
}

struct buffer *own_buffer(const struct solve *solve, struct buffer **place) {
  pool_reserve_idle(solve->store->pools, 1);
  hand_over(place, pool_acquire(solve->store->pools));
  store_wait(solve->store);
  return *place;
}

static const struct executable *run_on_slots(struct solve *solve, const struct program *program, bool ignores_sums) {
  struct executable *executable = find_helper(solve->executor, program);
  executable->ignores_sums = ignores_sums;
  executable->slots = solve->slots;
  executable->slot_count = solve->system->slots;
  executable->spends_state = true;
  executable_advance(executable, solve->store, solve->numbers, 1);
  return executable;
}

const struct executable *run_routine(struct solve *solve, const struct program *program) {
  return run_on_slots(solve, program, false);
}

void queue_routine(struct solve *solve, const struct program *program) { run_on_slots(solve, program, true); }

static struct solve *solve_of(struct executor *executor, int number) {
  struct arena *arena = &executor->context->arena;
  const struct graph *graph = executor->pipeline->graph;
  const struct linear_system *system = graph->systems.at[number];
  if (!executor->solves) executor->solves = NEW(arena, struct solve *, graph->systems.count);
  if (executor->solves[number]) return executor->solves[number];
  struct solve solve = {executor,
                        &executor->store,
                        system,
                        arena_child(arena),
                        NEW(arena, struct buffer *, system->slots + SPARE_VECTORS * system->count),
                        NEW(arena, double, system->numbers),
                        .regions = NEW(arena, struct regions, system->count),
                        .revision = -1};
  for (int u = 0; u < system->count; u++) solve.regions[u].arena = arena_child(arena);
  return executor->solves[number] = arena_copy(arena, &solve, sizeof solve);
}

/* The last setup stays good if it read no array, and its numbers are the same. */
static void take_operands(struct solve *solve, const double *values, struct buffer *const *buffers) {
  const struct linear_system *system = solve->system;
  solve->is_set_up &= solve->revision == solve->store->graph->revision;
  for (int i = 0; i < system->operands.count; i++) {
    const struct operand *operand = &system->operands.at[i];
    if (is_coefficient(system, operand) && (operand->is_array || solve->numbers[operand->place] != values[i]))
      solve->is_set_up = false;
    if (operand->is_array) hand_over(&solve->slots[operand->place], buffer_use(buffers[i]));
    else solve->numbers[operand->place] = values[i];
  }
}

static void set_up(struct solve *solve) {
  const struct linear_system *system = solve->system;
  if (system->formulas && solve->revision != solve->store->graph->revision) run_routine(solve, system->formulas);
  for (int u = 0; u < system->count; u++) {
    const struct program *setup = system->unknowns[u].setup;
    for (int i = 0; i < setup->results.count; i++) hand_over(&solve->slots[setup->results.at[i].slot], NULL);
    const struct executable *executable = run_routine(solve, setup);
    for (int i = 0; i < setup->scalars.count; i++)
      solve->numbers[system->unknowns[u].first_number + i] = executable_scalar(executable, i);
    if (system->axis < 0) find_regions(solve, u);
  }
  solve->revision = solve->store->graph->revision;
  solve->is_set_up = true;
}

static void let_go(void *context) {
  struct solve *solve = context;
  const struct linear_system *system = solve->system;
  for (int vector = 0; vector < VECTORS + SPARE_VECTORS; vector++)
    if (vector != VECTOR_MEMBERS) drop_vector(solve, vector);
  for (const struct operand *operand = system->operands.at; operand < system->operands.at + system->operands.count;
       operand++)
    if (operand->is_array) hand_over(&solve->slots[operand->place], NULL);
  arena_clear(solve->scratch);
}

static void fill_with_nans(struct solve *solve) {
  for (int u = 0; u < solve->system->count; u++) {
    struct box box = solve->system->unknowns[u].box;
    double *numbers = NEW(solve->scratch, double, box_volume(&box));
    for (int64_t i = 0; i < box_volume(&box); i++) numbers[i] = NAN;
    put_box(solve->scratch, solve->store, own_buffer(solve, vector_buffer(solve, VECTOR_SOLUTION, u)), box, numbers);
  }
}

/* A step that can be taken again may have made data that are not finite, and must find that in its result. */
static void judge(struct solve *solve, struct outcome outcome) {
  struct context *context = solve->executor->context;
  const char *name = solve->system->name;
  if (!isfinite(outcome.first) && !has_constant_step(&solve->executor->pipeline->timing)) fill_with_nans(solve);
  else if (!isfinite(outcome.first))
    fail(
        &context->error, FAULT_SOLUTION,
        "the solve for '%s' has a residual that is not finite, since its data are not; in a run, a smaller dt may help",
        name);
  else if (!outcome.has_converged && solve->system->axis >= 0)
    fail(&context->error, FAULT_SOLUTION,
         "the equation for '%s' has no solution: along some line the residual stays at %.3g of the first", name,
         sqrt(outcome.last / outcome.first));
  else if (!outcome.has_converged)
    fail(&context->error, FAULT_SOLUTION,
         "the solve for '%s' does not converge: after %" PRId64 " iterations the residual is %.3g of the first, and "
         "rtol is %.3g. The equation may have no solution",
         name, outcome.iterations, sqrt(outcome.last / outcome.first), solve->numbers[NUMBER_RTOL]);
  if (outcome.gone > 0 && !solve->has_warned && !solve->system->is_quiet)
    note(context, STPIPE_WARNING,
         format(solve->scratch,
                "the equation for '%s' has no solution as it stands, so a constant was taken from its right side "
                "wherever one may be added to the solution",
                name));
  solve->has_warned |= outcome.gone > 0;
}

static struct outcome find_solution(struct solve *solve) {
  const struct linear_system *system = solve->system;
  if (system->turn) return (struct outcome){true, .iterations = take_turns(solve)};
  if (system->elimination && solve_tridiagonal(solve)) return (struct outcome){.has_converged = true};
  if (!solve->is_set_up || system->elimination) set_up(solve);
  return system->axis < 0 ? solve_by_iteration(solve) : solve_along_lines(solve);
}

static void solve_once(void *context) {
  struct solve *solve = context;
  struct outcome outcome = find_solution(solve);
  judge(solve, outcome);
  solve->count++;
  solve->iterations += outcome.iterations;
  solve->most_iterations = GREATER(solve->most_iterations, outcome.iterations);
}

void solve_system(struct executor *executor, int system, const double *values, struct buffer *const *buffers,
                  struct buffer **solutions) {
  struct solve *solve = solve_of(executor, system);
  take_operands(solve, values, buffers);
  attempt_or_undo(&executor->context->error, solve_once, let_go, solve);
  for (int u = 0; u < solve->system->count; u++) solutions[u] = buffer_use(*vector_buffer(solve, VECTOR_SOLUTION, u));
  let_go(solve);
}

static void release_place(void *place) { hand_over(place, NULL); }

void solve_for_interpreter(void *context, int number, const struct host_array *operands,
                           const struct host_array *solutions) {
  struct executor *executor = context;
  struct solve *solve = solve_of(executor, number);
  const struct linear_system *system = solve->system;
  struct arena *arena = solutions->scratch;
  int count = system->operands.count;
  double *values = NEW(arena, double, count);
  struct buffer **buffers = NEW(arena, struct buffer *, count + system->count);
  for (int i = 0; i < count + system->count; i++) arena_defer(arena, release_place, (void *)&buffers[i]);
  for (int i = 0; i < count; i++) {
    values[i] = operands[i].value;
    if (operands[i].numbers)
      put_box(arena, solve->store, own_buffer(solve, &buffers[i]), operands[i].box, operands[i].numbers);
  }
  solve_system(executor, number, values, buffers, buffers + count);
  for (int u = 0; u < system->count; u++)
    if (solutions[u].numbers)
      memcpy(solutions[u].numbers, fetch_box(arena, solve->store, buffers[count + u], solutions[u].box, false),
             box_volume(&solutions[u].box) * sizeof(double));
}
