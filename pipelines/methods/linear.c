/* The implicit parts that have shifts. The unknown is what a stage adds to its known part, so that the tolerance is
 * relative to that part's residual. */
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/placeholders.h"
#include "pipelines/methods/coupling.h"
#include "pipelines/methods/projection.h"
#include "pipelines/solves/solve.h"

/* Arrays are by slot. */
struct linear_stage {
  const struct implicit_stage *stage;
  int first; /* of the unknowns */
  int *unknowns, *solutions;
  int *values; /* the known parts, and then the stage's own */
  const int *pinned, *terms;
};

/* With all real parts before all imaginary ones, as slots have them. */
static bool is_in_pairs(const struct coupling *coupling, const int_list *slots) {
  int half = slots->count / 2;
  bool is_paired = slots->count % 2 == 0;
  for (int i = 0; i < half && is_paired; i++) {
    const struct symbol *field = coupling->fields[slots->at[i]];
    is_paired = field->part == PART_REAL && slots->at[half + i] == slots->at[i] + field->value.count;
  }
  return is_paired;
}

static struct equation equation_of(const struct linear_stage *linear, int slot, struct table *solved) {
  const struct stepper *stepper = linear->stage->stepper;
  struct graph *graph = stepper->graph;
  int unknown = linear->unknowns[slot], term = substitute(graph, linear->terms[slot], solved, linear->first);
  return (struct equation){unknown, zero_at_pins(graph, linear->pinned[slot], unknown),
                           build_fma(graph, build_negate(graph, linear->stage->length), term, unknown),
                           .location = stepper->lowering->pipeline->fields.at[slot].location};
}

/* A direct solve needs no increment, and the one kernel that it takes can then do the whole stage. In single precision
 * an increment keeps sums better. */
static void solve_for_value(const struct linear_stage *linear, const struct problem *problem, int slot) {
  struct lowering *lowering = linear->stage->stepper->lowering;
  struct graph *graph = lowering->graph;
  struct equation *equation = problem->equations;
  struct table whole = {.arena = lowering->arena};
  int known = linear->values[slot], value = new_unknown(lowering);
  graph_replace(&whole, build_add(graph, known, equation->unknown), value);
  graph_replace(&whole, equation->unknown, build_subtract(graph, value, known));
  *equation =
      (struct equation){value, substitute(graph, linear->pinned[slot], &whole, linear->first),
                        substitute(graph, equation->residual, &whole, linear->first), .location = equation->location};
  solve_problem(lowering, problem);
  linear->values[slot] = equation->solution;
  linear->solutions[slot] = build_subtract(graph, equation->solution, known);
}

static void solve_block(const struct linear_stage *linear, const struct block *block) {
  struct lowering *lowering = linear->stage->stepper->lowering;
  const struct symbol *field = linear->stage->coupling->fields[block->slots.at[0]];
  int count = block->slots.count, *slots = NEW(lowering->arena, int, count);
  struct problem problem = {count > 1 ? field->setting->name : lowering->pipeline->fields.at[block->slots.at[0]].name,
                            first_expression(setting_require(field->setting, "implicit")),
                            NEW(lowering->arena, struct equation, count),
                            count,
                            is_in_pairs(linear->stage->coupling, &block->slots),
                            .rtol = field_rtol(lowering, field)};
  struct table solved = {.arena = lowering->arena};
  for (int i = 0; i < block->earlier.count; i++)
    graph_replace(&solved, linear->unknowns[block->earlier.at[i]], linear->solutions[block->earlier.at[i]]);
  for (int i = 0; i < count; i++) {
    slots[i] = block->slots.at[problem.is_complex ? i / 2 + i % 2 * (count / 2) : i];
    problem.equations[i] = equation_of(linear, slots[i], &solved);
  }
  if (!graph_is_single(lowering->graph) && !field->packings[0] && !block->earlier.count && !field->conditions[0] &&
      is_tridiagonal_problem(lowering, &problem)) {
    solve_for_value(linear, &problem, slots[0]);
    return;
  }
  solve_problem(lowering, &problem);
  for (int i = 0; i < count; i++) {
    linear->solutions[slots[i]] = problem.equations[i].solution;
    linear->values[slots[i]] = build_add(lowering->graph, linear->values[slots[i]], problem.equations[i].solution);
  }
}

static void add_increments(const struct stepper *stepper, int *values, const int *increments) {
  for (int slot = 0; slot < stepper->slots; slot++)
    if (increments[slot]) values[slot] = build_add(stepper->graph, values[slot], increments[slot]);
}

void solve_over_grid(const struct implicit_stage *stage, int *values) {
  const struct stepper *stepper = stage->stepper;
  const struct block *blocks = stage->coupling->blocks.at, *end = blocks + stage->coupling->blocks.count;
  struct linear_stage linear = {stage, stepper->graph->nodes.count, copy_nodes(stepper, NULL),
                                .solutions = copy_nodes(stepper, NULL), .values = values};
  for (const struct block *block = blocks; block < end; block++)
    for (int i = 0; i < block->slots.count && block->has_shifts; i++)
      linear.unknowns[block->slots.at[i]] = new_unknown(stepper->lowering);
  if (stepper->graph->nodes.count == linear.first) return;
  int *trial = copy_nodes(stepper, values);
  add_increments(stepper, trial, linear.unknowns);
  struct state *state = at_stage(stepper, trial, stage->number);
  linear.pinned = state_nodes(stepper->lowering, state);
  linear.terms = held_terms(stepper->lowering, state, "implicit");
  for (const struct block *block = blocks; block < end; block++)
    if (block->has_shifts) solve_block(&linear, block);
}
