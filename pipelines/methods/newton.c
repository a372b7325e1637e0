#include "pipelines/methods/coupling.h"

#include "pipelines/lower/placeholders.h"
#include "pipelines/lower/tangent.h"
#include "pipelines/methods/elimination.h"
#include "pipelines/methods/projection.h"
#include "pipelines/solves/loop.h"

#include <float.h>

enum { CONTROLLED_ITERATIONS = 4, ITERATIONS_IN_A_TURN = 2, MOST_ITERATIONS = 100 };

/* One block's equations, in terms of placeholders. Arrays are by slot, but for the Jacobian. */
struct newton {
  const struct implicit_stage *stage;
  struct graph *graph;
  struct arena *scratch;
  const struct block *block;
  const int *unknowns, *terms;
  int first;      /* of the placeholders */
  int **jacobian; /* of the terms, by place in the block */
  int *values;
  bool is_linear; /* no later iteration would then make up for a poor pivot */
};

static struct tangents new_tangents(const struct newton *newton) {
  return (struct tangents){newton->graph, {.arena = newton->scratch}, .first = newton->first};
}

/* Returns whether the terms are linear in the block's unknowns. */
static bool differentiate(struct newton *newton) {
  const int_list *slots = &newton->block->slots;
  int one = build_constant(newton->graph, 1);
  bool is_linear = true;
  struct tangents second = new_tangents(newton);
  newton->jacobian = NEW(newton->scratch, int *, slots->count);
  for (int i = 0; i < slots->count; i++) {
    newton->jacobian[i] = NEW(newton->scratch, int, slots->count);
    seed_tangent(&second, newton->unknowns[slots->at[i]], one);
  }
  for (int j = 0; j < slots->count; j++) {
    struct tangents first = new_tangents(newton);
    seed_tangent(&first, newton->unknowns[slots->at[j]], one);
    for (int i = 0; i < slots->count; i++) {
      newton->jacobian[i][j] = tangent_of(&first, newton->terms[slots->at[i]]);
      is_linear = is_linear && !first.met_jump && !tangent_of(&second, newton->jacobian[i][j]) && !second.met_jump;
    }
  }
  return is_linear;
}

static struct table at_present_values(const struct newton *newton) {
  struct table present = {.arena = newton->scratch};
  const int_list *lists[] = {&newton->block->slots, &newton->block->earlier};
  for (int k = 0; k < COUNT_OF(lists); k++)
    for (const int *slot = lists[k]->at; slot < lists[k]->at + lists[k]->count; slot++)
      if (newton->unknowns[*slot]) graph_replace(&present, newton->unknowns[*slot], newton->values[*slot]);
  return present;
}

/* A row of 1 - length Jacobian, and then what its equation lacks. */
static int *newton_row(const struct newton *newton, struct table *present, int i) {
  struct graph *graph = newton->graph;
  int count = newton->block->slots.count, slot = newton->block->slots.at[i], length = newton->stage->length;
  int *row = NEW(newton->scratch, int, count + 1);
  row[i] = build_constant(graph, 1);
  for (int j = 0; j < count; j++) {
    int entry = substitute(graph, newton->jacobian[i][j], present, newton->first), back = build_negate(graph, length);
    if (entry) row[j] = i == j ? build_fma(graph, back, entry, row[j]) : build_multiply(graph, back, entry);
  }
  int gap = build_subtract(graph, newton->stage->known[slot], newton->values[slot]);
  row[count] = build_fma(graph, length, substitute(graph, newton->terms[slot], present, newton->first), gap);
  return row;
}

/* Moves the values on by one iteration, and returns the corrections, by place in the block. */
static const int *iterate(const struct newton *newton) {
  struct graph *graph = newton->graph;
  const int_list *slots = &newton->block->slots;
  struct table present = at_present_values(newton);
  int **rows = NEW(newton->scratch, int *, slots->count);
  for (int i = 0; i < slots->count; i++) rows[i] = newton_row(newton, &present, i);
  const int *corrections = eliminate(newton->scratch, graph, rows, slots->count, newton->is_linear);
  for (int i = 0; i < slots->count; i++) {
    int *value = &newton->values[slots->at[i]];
    *value = build_convert(graph, build_add(graph, *value, corrections[i]), graph_is_single(graph));
  }
  return corrections;
}

static int magnitude(struct graph *graph, int a) { return build_op(graph, OP_ABS, a, 0, 0); }

static int larger(struct graph *graph, int a, int b) { return a ? build_op(graph, OP_MAX, a, b, 0) : b; }

/* The largest of the last corrections, each over its tolerance. None can be smaller than the rounding of the block's
 * largest value. */
static int misfit_after(const struct newton *newton, int iterations, struct tolerance tolerance) {
  for (int k = 1; k < iterations; k++) iterate(newton);
  const int *corrections = iterate(newton);
  struct graph *graph = newton->graph;
  const int_list *slots = &newton->block->slots;
  int *sizes = NEW(newton->scratch, int, slots->count), largest = 0, worst = 0;
  for (int i = 0; i < slots->count; i++) {
    int before = magnitude(graph, newton->stage->known[slots->at[i]]);
    sizes[i] = larger(graph, before, magnitude(graph, newton->values[slots->at[i]]));
    largest = larger(graph, largest, sizes[i]);
  }
  int floor =
      build_accumulate(graph, tolerance.absolute, 4 * (graph_is_single(graph) ? FLT_EPSILON : DBL_EPSILON), largest);
  for (int i = 0; i < slots->count; i++) {
    int allowed = build_fma(graph, tolerance.relative, sizes[i], floor);
    worst = larger(graph, worst, build_divide(graph, magnitude(graph, corrections[i]), allowed));
  }
  return build_reduction(graph, OP_LARGEST, worst,
                         newton->stage->stepper->lowering->pipeline->fields.at[slots->at[0]].location);
}

/* The least of the block's fields' own. */
static struct tolerance own_tolerance(const struct newton *newton) {
  struct graph *graph = newton->graph;
  const int_list *slots = &newton->block->slots;
  int least = 0;
  for (int i = 0; i < slots->count; i++) {
    int rtol = field_rtol(newton->stage->stepper->lowering, newton->stage->coupling->fields[slots->at[i]]);
    if (rtol) least = least ? build_op(graph, OP_MIN, least, rtol, 0) : rtol;
  }
  bool single = graph_is_single(graph);
  return (struct tolerance){least ? least : build_constant(graph, single ? 1e-4 : 1e-8),
                            build_constant(graph, single ? FLT_MIN : DBL_MIN)};
}

static void iterate_until_converged(const struct newton *newton) {
  struct graph *graph = newton->graph;
  const int_list *slots = &newton->block->slots;
  const char *name = newton->stage->coupling->fields[slots->at[0]]->name;
  struct loop loop = {
      format(graph->arena, "Newton's method for %s", name),
      format(graph->arena,
             "Newton's method does not converge for the implicit part of '%s'; take a smaller dt, or give time.rtol",
             name),
      graph->nodes.count,
      NEW(newton->scratch, struct carried, slots->count),
      slots->count,
      .turns = build_constant(graph, (double)MOST_ITERATIONS / ITERATIONS_IN_A_TURN)};
  for (int i = 0; i < slots->count; i++) {
    loop.arrays[i] =
        (struct carried){slots->at[i], newton->values[slots->at[i]], .placeholder = placeholder(graph, slots->at[i])};
    newton->values[slots->at[i]] = loop.arrays[i].placeholder;
  }
  loop.misfit = misfit_after(newton, ITERATIONS_IN_A_TURN, own_tolerance(newton));
  for (int i = 0; i < slots->count; i++) loop.arrays[i].next = newton->values[slots->at[i]];
  build_loop(newton->stage->stepper->lowering, &loop);
  for (int i = 0; i < slots->count; i++) newton->values[slots->at[i]] = loop.arrays[i].last;
}

/* A linear block takes one iteration, which from 0 gives known/(1 - length Jacobian) with no cancellation. Under error
 * control a few are written out, so that the step stays one kernel: one that needs more is cheaper to shorten. */
static void solve_block(struct newton *newton) {
  struct stepper *stepper = newton->stage->stepper;
  struct graph *graph = newton->graph;
  const int_list *slots = &newton->block->slots;
  bool is_linear = newton->is_linear = differentiate(newton);
  int zero = build_convert(graph, build_constant(graph, 0), graph_is_single(graph));
  for (int i = 0; i < slots->count; i++)
    newton->values[slots->at[i]] = is_linear ? zero : newton->stage->guess[slots->at[i]];
  if (is_linear) iterate(newton);
  else if (!stepper->tolerance.relative) iterate_until_converged(newton);
  else
    stepper->misfit = larger(graph, stepper->misfit, misfit_after(newton, CONTROLLED_ITERATIONS, stepper->tolerance));
}

void solve_at_points(const struct implicit_stage *stage, int *values) {
  const struct stepper *stepper = stage->stepper;
  struct graph *graph = stepper->graph;
  const struct block *blocks = stage->coupling->blocks.at, *end = blocks + stage->coupling->blocks.count;
  int first = graph->nodes.count, *unknowns = copy_nodes(stepper, NULL);
  for (const struct block *block = blocks; block < end; block++)
    for (int i = 0; i < block->slots.count && !block->has_shifts; i++)
      values[block->slots.at[i]] = unknowns[block->slots.at[i]] = placeholder(graph, block->slots.at[i]);
  if (graph->nodes.count == first) return;
  const int *terms = held_terms(stepper->lowering, at_stage(stepper, values, stage->number), "implicit");
  struct arena *scratch = arena_child(graph->arena);
  for (const struct block *block = blocks; block < end; block++, arena_clear(scratch))
    if (!block->has_shifts)
      solve_block(&(struct newton){stage, graph, scratch, block, unknowns, terms, first, .values = values});
}
