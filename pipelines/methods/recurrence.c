/* The steps of a stabilised method. A fixed count of stages is written out, and fuses like any other step. Otherwise
 * each step picks a count from a ladder, and a loop takes the stages two at a time, with weights from tables. */
#include "pipelines/lower/data.h"
#include "pipelines/lower/placeholders.h"
#include "pipelines/methods/stepper.h"
#include "pipelines/solves/loop.h"

#include <math.h>

static int *fixed_stages(const struct stepper *stepper) {
  const struct method *method = stepper->method;
  const int *earlier = stepper->start, *previous = stepper->start, *rates = stepper->first_rates;
  for (int j = 1;; j++) {
    struct recurrence weights = method->recurrence[j];
    int *stage = copy_nodes(stepper, NULL);
    for (int slot = 0; slot < stepper->slots; slot++)
      stage[slot] = stepper->first_rates[slot] ? 0 : stepper->start[slot];
    add_terms(stepper, stage, 1 - weights.previous - weights.earlier, false, stepper->start);
    add_terms(stepper, stage, weights.first_rate, true, stepper->first_rates);
    add_terms(stepper, stage, weights.earlier, false, earlier);
    add_terms(stepper, stage, weights.previous, false, previous);
    add_terms(stepper, stage, weights.rate, true, rates);
    if (j == method->stages) return stage;
    project_fields(stepper, stage, stage_time(stepper, j), weights.rate + weights.first_rate, NULL);
    struct state *state = at_stage(stepper, stage, j);
    rates = held_rates(stepper->lowering, state);
    earlier = previous;
    previous = state_nodes(stepper->lowering, state);
  }
}

/* The first three have a row for each rung of the ladder, and the others for each stage of each rung. */
enum {
  COLUMN_LIMIT,
  COLUMN_TURNS,
  COLUMN_FIRST_ROW,
  COLUMN_PREVIOUS,
  COLUMN_EARLIER,
  COLUMN_RATE,
  COLUMN_FIRST_RATE,
  COLUMN_TIME,
  COLUMNS
};

typedef LIST(double) column;

static void add_rung(struct arena *arena, const struct method *method, int stages, column columns[COLUMNS]) {
  struct method rung = stabilised_method(arena, method->name, method->form, stages);
  APPEND(arena, columns[COLUMN_LIMIT], stability_limit(method->form, stages));
  APPEND(arena, columns[COLUMN_TURNS], (stages - 1) / 2.0);
  APPEND(arena, columns[COLUMN_FIRST_ROW], columns[COLUMN_TIME].count);
  for (int j = 1; j <= stages; j++) {
    struct recurrence weights = rung.recurrence[j];
    const double row[] = {weights.previous, weights.earlier, weights.rate, weights.first_rate, rung.c[j - 1]};
    for (int i = 0; i < COUNT_OF(row); i++) APPEND(arena, columns[COLUMN_PREVIOUS + i], row[i]);
  }
}

/* Beyond the last rung the loop fails, unless error control will find the step too long. */
static void make_ladder(const struct stepper *stepper, int data[COLUMNS]) {
  struct graph *graph = stepper->graph;
  column columns[COLUMNS] = {0};
  for (int stages = 3; stages <= MOST_STAGES; stages += 2 + stages / 32 * 2)
    add_rung(graph->arena, stepper->method, stages, columns);
  if (!stepper->tolerance.relative) APPEND(graph->arena, columns[COLUMN_TURNS], INFINITY);
  for (int i = 0; i < COLUMNS; i++) {
    data[i] = graph_add_data(graph, columns[i].at, columns[i].count, 1);
    graph->data.at[data[i] - 1].is_settled = true;
  }
}

/* The stage whose weights lie in a row of the tables. `rates` are those of the previous one. */
static int *tabled_stage(const struct stepper *stepper, const int data[COLUMNS], int row, const int *earlier,
                         const int *previous, const int *rates) {
  struct graph *graph = stepper->graph;
  int weights[COLUMNS], *stage = copy_nodes(stepper, stepper->start);
  for (int i = COLUMN_PREVIOUS; i < COLUMN_TIME; i++) weights[i] = build_on_data(graph, OP_ROW, data[i], row);
  for (int slot = 0; slot < stepper->slots; slot++) {
    if (!stepper->first_rates[slot]) continue;
    /* As differences from the start, the weights cannot fail to sum to 1 when they are rounded. */
    int start = stepper->start[slot],
        sum = build_multiply(graph, build_multiply(graph, weights[COLUMN_RATE], stepper->dt), rates[slot]);
    if (earlier) {
      sum = build_fma(graph, build_multiply(graph, weights[COLUMN_FIRST_RATE], stepper->dt), stepper->first_rates[slot],
                      sum);
      sum = build_fma(graph, weights[COLUMN_EARLIER], build_subtract(graph, earlier[slot], start), sum);
      sum = build_fma(graph, weights[COLUMN_PREVIOUS], build_subtract(graph, previous[slot], start), sum);
    }
    stage[slot] = build_add(graph, start, sum);
  }
  return stage;
}

/* Moves two stages on by one. */
static void recur(const struct stepper *stepper, const int data[COLUMNS], int row, int *stages[2]) {
  struct graph *graph = stepper->graph;
  int time =
      build_fma(graph, build_on_data(graph, OP_ROW, data[COLUMN_TIME], row), stepper->dt, build_clock(graph, CLOCK_T));
  int *previous = copy_nodes(stepper, stages[1]);
  project_fields(stepper, previous, time, 0, NULL);
  const int *rates = held_rates(stepper->lowering, stage_state(stepper->lowering, previous, time, " at a stage"));
  stages[1] = tabled_stage(stepper, data, row, stages[0], previous, rates);
  stages[0] = previous;
}

static int *looped_stages(const struct stepper *stepper) {
  struct graph *graph = stepper->graph;
  const struct method *method = stepper->method;
  int data[COLUMNS];
  make_ladder(stepper, data);
  int radius = method->radius ? method->radius : spectral_bound(stepper),
      rung = build_on_data(graph, OP_RANK, data[COLUMN_LIMIT], build_multiply(graph, radius, stepper->dt)),
      first_row = build_on_data(graph, OP_ROW, data[COLUMN_FIRST_ROW], rung);
  const int *firsts[] = {stepper->start, tabled_stage(stepper, data, first_row, NULL, NULL, stepper->first_rates)};
  struct loop loop = {
      method->name,
      format(graph->arena, "a step of %s would need more than %d stages; take a smaller dt", method->name, MOST_STAGES),
      .turns = build_on_data(graph, OP_ROW, data[COLUMN_TURNS], rung),
      .arrays = NEW(graph->arena, struct carried, 2 * (size_t)stepper->slots)};
  loop.oldest = loop.turn = number_placeholder(graph);
  int *stages[] = {copy_nodes(stepper, stepper->start), copy_nodes(stepper, stepper->start)};
  for (int i = 0; i < 2 * stepper->slots; i++)
    if (stepper->first_rates[i / 2])
      loop.arrays[loop.count++] = (struct carried){i / 2, firsts[i % 2][i / 2],
                                                   .placeholder = stages[i % 2][i / 2] = placeholder(graph, i / 2)};
  for (int j = 1; j <= 2; j++)
    recur(stepper, data, build_accumulate(graph, build_with_number(graph, OP_ADD, first_row, j), 2, loop.turn), stages);
  for (int i = 0; i < loop.count; i++) loop.arrays[i].next = stages[i % 2][loop.arrays[i].slot];
  build_loop(stepper->lowering, &loop);
  for (int i = 1; i < loop.count; i += 2) stages[1][loop.arrays[i].slot] = loop.arrays[i].last;
  return stages[1];
}

/* Sommeijer, Shampine and Verwer's estimate. The rates at the end serve the next step too, where that is legal. */
static void estimate_errors(const struct stepper *stepper, int *result) {
  int end = build_clock(stepper->graph, CLOCK_T_NEXT), *changes = copy_nodes(stepper, NULL);
  project_fields(stepper, result, end, 0, NULL);
  struct state *state = stage_state(stepper->lowering, result, end, " after the step");
  for (int slot = 0; slot < stepper->slots; slot++)
    if (stepper->first_rates[slot]) changes[slot] = build_subtract(stepper->graph, stepper->start[slot], result[slot]);
  add_terms(stepper, stepper->errors, 0.8, false, changes);
  add_terms(stepper, stepper->errors, 0.4, true, stepper->first_rates);
  add_terms(stepper, stepper->errors, 0.4, true, held_rates(stepper->lowering, state));
  project_changes(stepper->lowering, stepper->stored, stepper->errors, false);
}

int *integrate_stabilised(const struct stepper *stepper) {
  int *result = stepper->method->stages ? fixed_stages(stepper) : looped_stages(stepper);
  if (stepper->tolerance.relative) estimate_errors(stepper, result);
  return result;
}
