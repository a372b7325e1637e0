/* A bound on the rates' spectral radius, from Gershgorin's circles. It follows from the present state alone, so it
 * costs one reduction and leaves nothing to store. For diffusion it is sharp. */
#include "pipelines/lower/placeholders.h"
#include "pipelines/lower/tangent.h"
#include "pipelines/methods/stepper.h"

/* The rates on placeholders. */
struct model {
  const struct stepper *stepper;
  int first, time;
  const int *arrays, *rates;
};

static int larger(struct graph *graph, int a, int b) { return a && b ? build_op(graph, OP_MAX, a, b, 0) : a ? a : b; }

/* By slot: the largest sum over a row of the Jacobian's magnitudes, each times its column's weight. */
static int *row_sums(const struct model *model, const int *weights, int time) {
  const struct stepper *stepper = model->stepper;
  struct graph *graph = stepper->graph;
  struct tangents bounds = {graph, {.arena = graph->arena}, model->first, .are_bounds = true};
  struct table actual = {.arena = graph->arena};
  int *sums = copy_nodes(stepper, NULL);
  graph_replace(&actual, model->time, time);
  for (int slot = 0; slot < stepper->slots; slot++) {
    graph_replace(&actual, model->arrays[slot], stepper->start[slot]);
    if (model->rates[slot])
      seed_tangent(&bounds, model->arrays[slot], weights ? weights[slot] : build_constant(graph, 1));
  }
  for (int slot = 0; slot < stepper->slots; slot++) {
    int sum = substitute(graph, tangent_of(&bounds, model->rates[slot]), &actual, model->first);
    sums[slot] = !sum ? build_constant(graph, 0)
                 : node_is_uniform(graph, sum)
                     ? build_convert(graph, sum, false)
                     : build_reduction(graph, OP_LARGEST, sum, stepper->lowering->pipeline->fields.at[slot].location);
  }
  if (bounds.met_opaque)
    setting_fail(setting_require(stepper->lowering->root, "time"),
                 "the spectral radius of a rate cannot be found through a solve or a C function; give "
                 "`spectral_radius` or `stages`");
  return sums;
}

/* Fields in unlike units would spoil the plain sums. Any positive weights give a bound too, as does the Jacobian's
 * square, and the plain sums are good weights. */
static int bound_at(const struct model *model, int time) {
  const struct stepper *stepper = model->stepper;
  struct graph *graph = stepper->graph;
  int *weights = row_sums(model, NULL, time), plain = 0, weighted = 0, squared = 0, count = 0;
  for (int slot = 0; slot < stepper->slots; slot++) {
    if (!model->rates[slot]) continue;
    plain = larger(graph, plain, weights[slot]);
    weights[slot] = build_with_number(graph, OP_MAX, weights[slot], 1e-30);
    count++;
  }
  if (count == 1) return plain;
  const int *sums = row_sums(model, weights, time);
  for (int slot = 0; slot < stepper->slots; slot++) {
    if (!model->rates[slot]) continue;
    weighted = larger(graph, weighted, build_divide(graph, sums[slot], weights[slot]));
    squared = larger(graph, squared, sums[slot]);
  }
  return build_op(graph, OP_MIN, plain, build_op(graph, OP_MIN, weighted, build_op(graph, OP_SQRT, squared, 0, 0), 0),
                  0);
}

/* The margin is for what the state and the walls do within the step. Rates that use t count at both its ends. */
int spectral_bound(const struct stepper *stepper) {
  const double margin = 1.2;
  struct graph *graph = stepper->graph;
  int first = graph->nodes.count, *arrays = copy_nodes(stepper, NULL);
  struct state *state = state_of_placeholders(stepper->lowering, arrays);
  state_fill(stepper->lowering, state, arrays, true);
  for (int i = 0; i < stepper->lowering->symbols.count; i++) state->wall_times[i] = stepper->stored->time;
  struct model model = {stepper, first, state->time, arrays, state_rates(stepper->lowering, state)};
  int at_start = bound_at(&model, build_clock(graph, CLOCK_T));
  return build_times(graph, margin, larger(graph, at_start, bound_at(&model, build_clock(graph, CLOCK_T_NEXT))));
}
