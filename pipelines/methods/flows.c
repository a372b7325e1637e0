/* Keeps the solenoidal fields so through a step. */
#include "pipelines/methods/projection.h"
#include "pipelines/methods/stepper.h"

#include <string.h>

/* A field's latest projection. */
struct projection {
  int time, before[AXES], after[AXES];
  int potential;
  double share;
};

void project_field(const struct stepper *stepper, const struct symbol *field, int *nodes, int time, double share) {
  struct projection **latest = &stepper->projections[field->slot];
  int *own = &nodes[field->slot];
  size_t size = field->value.count * sizeof(int);
  if (!*latest) *latest = NEW(stepper->graph->arena, struct projection, 1);
  struct projection *last = *latest;
  if (time == last->time && (!memcmp(own, last->before, size) || !memcmp(own, last->after, size))) {
    memcpy(own, last->after, size);
    return;
  }
  int guess = share != 0 && last->share != 0 ? build_times(stepper->graph, share / last->share, last->potential) : 0;
  *last = (struct projection){time, .share = share};
  memcpy(last->before, own, size);
  last->potential = project(stepper->lowering, field, nodes, time, guess);
  memcpy(last->after, own, size);
}

void project_fields(const struct stepper *stepper, int *nodes, int time, double share, const char *setting) {
  const struct lowering *lowering = stepper->lowering;
  for (const struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count;
       field++)
    if (is_solenoidal(field) && (setting ? setting_find(field->setting, setting) != NULL : is_integrated(field)))
      project_field(stepper, field, nodes, time, share);
}

void project_changes(struct lowering *lowering, struct state *state, int *changes, bool are_rates) {
  for (const struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count;
       field++)
    if (is_solenoidal(field) && changes[field->slot]) project_change(lowering, field, state, changes, are_rates);
}

static int lagged_slot(const struct lowering *lowering, const struct symbol *field) {
  return lowering->symbols.at[field->lagged_pressure].slot;
}

void subtract_pressures(const struct stepper *stepper, int *sums, int factor, const int *values) {
  struct lowering *lowering = stepper->lowering;
  for (const struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count;
       field++)
    if (field->lagged_pressure) subtract_gradient(lowering, field, sums, factor, values[lagged_slot(lowering, field)]);
}

/* A step of no length leaves the pressure as it is. */
void correct_pressure(const struct stepper *stepper, const struct symbol *field, int *values, int time, int length) {
  struct graph *graph = stepper->graph;
  project_field(stepper, field, values, time, 0);
  int *pressure = &values[lagged_slot(stepper->lowering, field)],
      inverse = build_op(graph, OP_SELECT, length, build_inverse(graph, length), build_constant(graph, 0));
  *pressure = build_fma(graph, inverse, stepper->projections[field->slot]->potential, *pressure);
}

void project_initial_state(struct lowering *lowering, struct state *initial, int *nodes) {
  const struct symbol *first = lowering->symbols.at, *end = first + lowering->symbols.count;
  bool has_flows = false;
  check_flows(lowering);
  place_solids(lowering, initial);
  for (const struct symbol *field = first; field < end; field++) {
    if (is_solenoidal(field)) project(lowering, field, nodes, initial->time, 0);
    has_flows |= is_solenoidal(field);
  }
  if (!has_flows) return;
  struct state *state = stage_state(lowering, nodes, initial->time, "");
  memcpy(nodes, state_nodes(lowering, state), lowering->pipeline->fields.count * sizeof(int));
  for (const struct symbol *field = first; field < end; field++)
    if (field->lagged_pressure) nodes[lagged_slot(lowering, field)] = pressure_of(lowering, field, state);
  place_solids(lowering, stored_state(lowering));
}
