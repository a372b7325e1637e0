#include "pipelines/methods/newton.h"

#include "pipelines/lower/placeholders.h"
#include "pipelines/lower/tangent.h"
#include "pipelines/methods/elimination.h"

#include <float.h>

/* Under error control a step that needs more is cheaper to shorten. */
enum { CONTROLLED_ITERATIONS = 4 };

/* One block's equations, in terms of placeholders. Arrays are by slot, but for the Jacobian. */
struct linear_system {
  const struct implicit_stage *stage;
  struct graph *graph;
  struct arena *scratch;
  const struct block *block;
  const int *unknowns, *terms;
  int first;      /* of the placeholders */
  int **jacobian; /* of the terms, by place in the block */
  int *values;
};

static struct tangents new_tangents(const struct linear_system *system) {
  return (struct tangents){system->graph, {.arena = system->scratch}, .first = system->first};
}

/* Returns whether the terms are linear in the block's unknowns. */
static bool differentiate(struct linear_system *system) {
  const int_list *slots = &system->block->slots;
  int one = build_constant(system->graph, 1);
  bool is_linear = true;
  struct tangents second = new_tangents(system);
  system->jacobian = NEW(system->scratch, int *, slots->count);
  for (int i = 0; i < slots->count; i++) {
    system->jacobian[i] = NEW(system->scratch, int, slots->count);
    seed_tangent(&second, system->unknowns[slots->at[i]], one);
  }
  for (int j = 0; j < slots->count; j++) {
    struct tangents first = new_tangents(system);
    seed_tangent(&first, system->unknowns[slots->at[j]], one);
    for (int i = 0; i < slots->count; i++) {
      system->jacobian[i][j] = tangent_of(&first, system->terms[slots->at[i]]);
      is_linear = is_linear && !first.met_jump && !tangent_of(&second, system->jacobian[i][j]) && !second.met_jump;
    }
  }
  return is_linear;
}

static struct table at_present_values(const struct linear_system *system) {
  struct table present = {.arena = system->scratch};
  const int_list *lists[] = {&system->block->slots, &system->block->earlier};
  for (int k = 0; k < COUNT_OF(lists); k++)
    for (const int *slot = lists[k]->at; slot < lists[k]->at + lists[k]->count; slot++)
      if (system->unknowns[*slot]) graph_replace(&present, system->unknowns[*slot], system->values[*slot]);
  return present;
}

/* A row of 1 - length Jacobian, and then what its equation lacks. */
static int *newton_row(const struct linear_system *system, struct table *present, int i) {
  struct graph *graph = system->graph;
  int count = system->block->slots.count, slot = system->block->slots.at[i], length = system->stage->length;
  int *row = NEW(system->scratch, int, count + 1);
  row[i] = build_constant(graph, 1);
  for (int j = 0; j < count; j++) {
    int entry = substitute(graph, system->jacobian[i][j], present, system->first), back = build_negate(graph, length);
    if (entry) row[j] = i == j ? build_fma(graph, back, entry, row[j]) : build_multiply(graph, back, entry);
  }
  int gap = build_subtract(graph, system->stage->known[slot], system->values[slot]);
  row[count] = build_fma(graph, length, substitute(graph, system->terms[slot], present, system->first), gap);
  return row;
}

/* Moves the values on by one iteration, and returns the corrections, by place in the block. */
static const int *iterate(const struct linear_system *system) {
  struct graph *graph = system->graph;
  const int_list *slots = &system->block->slots;
  struct table present = at_present_values(system);
  int **rows = NEW(system->scratch, int *, slots->count);
  for (int i = 0; i < slots->count; i++) rows[i] = newton_row(system, &present, i);
  const int *corrections = eliminate(system->scratch, graph, rows, slots->count);
  for (int i = 0; i < slots->count; i++) {
    int *value = &system->values[slots->at[i]];
    *value = build_convert(graph, build_add(graph, *value, corrections[i]), graph_is_single(graph));
  }
  return corrections;
}

static int magnitude(struct graph *graph, int a) { return build_op(graph, OP_ABS, a, 0, 0); }

static int larger(struct graph *graph, int a, int b) { return a ? build_op(graph, OP_MAX, a, b, 0) : b; }

/* The largest of the last corrections, each over its tolerance. None can be smaller than the rounding of the block's
 * largest value. */
static int misfit(const struct linear_system *system, const int *corrections, struct tolerance tolerance) {
  struct graph *graph = system->graph;
  const int_list *slots = &system->block->slots;
  int *sizes = NEW(system->scratch, int, slots->count), largest = 0, worst = 0;
  for (int i = 0; i < slots->count; i++) {
    int before = magnitude(graph, system->stage->known[slots->at[i]]);
    sizes[i] = larger(graph, before, magnitude(graph, system->values[slots->at[i]]));
    largest = larger(graph, largest, sizes[i]);
  }
  int floor =
      build_accumulate(graph, tolerance.absolute, 4 * (graph_is_single(graph) ? FLT_EPSILON : DBL_EPSILON), largest);
  for (int i = 0; i < slots->count; i++) {
    int allowed = build_fma(graph, tolerance.relative, sizes[i], floor);
    worst = larger(graph, worst, build_divide(graph, magnitude(graph, corrections[i]), allowed));
  }
  return worst;
}

static void solve_block(struct linear_system *system) {
  struct stepper *stepper = system->stage->stepper;
  const int_list *slots = &system->block->slots;
  bool is_linear = differentiate(system);
  /* The one iteration of a linear system then gives known/(1 - length Jacobian), with no cancellation. */
  int zero = build_convert(system->graph, build_constant(system->graph, 0), graph_is_single(system->graph));
  for (int i = 0; i < slots->count; i++)
    system->values[slots->at[i]] = is_linear ? zero : system->stage->guess[slots->at[i]];
  const int *corrections = iterate(system);
  if (is_linear) return;
  if (!stepper->tolerance.relative)
    setting_fail(setting_require(system->stage->coupling->fields[slots->at[0]]->setting, "implicit"),
                 "an implicit part that is not linear needs error control; give time.rtol");
  for (int k = 1; k < CONTROLLED_ITERATIONS; k++) corrections = iterate(system);
  int worst = build_reduction(system->graph, OP_LARGEST, misfit(system, corrections, stepper->tolerance),
                              stepper->lowering->pipeline->fields.at[slots->at[0]].location);
  stepper->misfit = larger(system->graph, stepper->misfit, worst);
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
      solve_block(&(struct linear_system){stage, graph, scratch, block, unknowns, terms, first, .values = values});
}
