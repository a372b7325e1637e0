/* Turns the integrals that the steps add up into means, and carries them through a checkpoint. */
#include "runtime/output/outputs.h"
#include "runtime/stepping/inputs.h"

struct quotient {
  struct array_source integral;
  double span;
  void *room;
};

static const void *read_mean(const struct array_source *source, struct box piece) {
  const struct quotient *quotient = source->context;
  const void *integrals = quotient->integral.read(&quotient->integral, piece);
  for (int64_t i = 0; i < box_volume(&piece); i++) {
    double mean = array_element(integrals, source->single, i) / quotient->span;
    if (source->single) ((float *)quotient->room)[i] = (float)mean;
    else ((double *)quotient->room)[i] = mean;
  }
  return quotient->room;
}

struct array_source mean_source(struct arena *arena, struct array_source integral, double span) {
  struct quotient quotient = {integral, span, NEW(arena, double, LESSER(box_volume(&integral.box), PIECE_ELEMENTS))};
  integral.read = read_mean;
  integral.context = arena_copy(arena, &quotient, sizeof quotient);
  return integral;
}

void begin_average(struct outputs *outputs, struct writer *writer) {
  if (writer->output->clearing) run_helper(outputs->stepper, writer->output->clearing);
  writer->averaged_since = outputs->stepper->progress.now.t;
}

/* No variable's name has a hyphen. */
static const char *stored_name(struct arena *arena, int output, const struct variable *integral) {
  return format(arena, "integral-%d-%s", output, integral->name);
}

variable_list with_integrals(struct arena *arena, const struct pipeline *pipeline, variable_list state) {
  state.capacity = state.count; /* so that appending copies the list */
  for (int i = 0; i < pipeline->outputs.count; i++)
    for (int v = 0; v < pipeline->outputs.at[i].integrals.count; v++) {
      struct variable integral = pipeline->outputs.at[i].integrals.at[v];
      integral.name = stored_name(arena, i, &integral);
      APPEND(arena, state, integral);
    }
  return state;
}

void resume_average(struct outputs *outputs, struct writer *writer) {
  struct stored_average *stored = &writer->stored_average;
  if (!writer->output->clearing) return;
  ranks_share(&outputs->context->ranks, stored, sizeof *stored);
  begin_average(outputs, writer);
  for (int i = 0; i < writer->output->integrals.count && stored->exists; i++) {
    const struct variable *integral = &writer->output->integrals.at[i];
    load_input(outputs->stepper,
               &(struct input){.file = {outputs->context->options.restart, "--restart: "},
                               .dataset = stored_name(&outputs->context->arena, stored->output, integral),
                               .slot = integral->slot,
                               .location = integral->location});
  }
  if (stored->exists) writer->averaged_since = stored->since;
}
