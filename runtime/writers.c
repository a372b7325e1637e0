/* When each output is due, and handing its arrays to the files. */
#include "config.h"
#include "runtime/solver.h"

#include <errno.h>
#include <string.h>

static struct series *create_series(stpipe_solver *solver, const struct output *output) {
  const struct pipeline *pipeline = solver->pipeline;
  const struct domain *domain = &pipeline->graph->domain;
  struct series_variable *variables = NEW(&solver->arena, struct series_variable, output->variables.count);
  for (int i = 0; i < output->variables.count; i++) {
    const struct variable *variable = &output->variables.at[i];
    variables[i] = (struct series_variable){variable->name, domain_box(domain, variable->location), variable->location};
  }
  struct series_header header = {solver->text,
                                 PACKAGE_VERSION,
                                 domain->dimensions,
                                 pipeline->location,
                                 domain->single,
                                 .variables = variables,
                                 .count = output->variables.count};
  memcpy(header.lower, pipeline->lower, sizeof header.lower);
  memcpy(header.spacing, pipeline->spacing, sizeof header.spacing);
  return series_create(&solver->arena, output->file, &header);
}

void open_writers(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  solver->writers = NEW(&solver->arena, struct writer, pipeline->outputs.count);
  for (int i = 0; i < pipeline->outputs.count; i++) {
    const struct output *output = &pipeline->outputs.at[i];
    double first = !output->only_at_times ? pipeline->timing.start
                   : output->times.count  ? output->times.at[0]
                                          : INFINITY;
    solver->writers[i] = (struct writer){output, output->file ? create_series(solver, output) : NULL, first, INT64_MAX,
                                         NEW(&solver->arena, struct array_source, output->variables.count)};
  }
}

static void schedule_next(const stpipe_solver *solver, struct writer *writer) {
  const struct output *output = writer->output;
  const struct moment *now = &solver->progress.now;
  double start = solver->pipeline->timing.start;
  writer->next_time = INFINITY;
  writer->next_step = output->every_steps ? (now->steps / output->every_steps + 1) * output->every_steps : INT64_MAX;
  for (int i = output->times.count - 1; i >= 0 && !has_reached(solver, output->times.at[i]); i--)
    writer->next_time = output->times.at[i];
  if (output->every == 0) return;
  /* The stride grows only if the frames lie closer together than t can tell apart. */
  double frame = floor((now->t - start) / output->every);
  for (int tries = 0; has_reached(solver, start + frame * output->every); tries++)
    frame += ldexp(1, GREATER(tries - 2, 0));
  writer->next_time = start + frame * output->every;
}

static void write_frame(stpipe_solver *solver, const struct writer *writer) {
  const struct output *output = writer->output;
  struct array_source *sources = writer->sources;
  if (output->tasks) run_helper(solver, output->tasks);
  for (int i = 0; i < output->variables.count; i++) sources[i] = store_source(&solver->store, &output->variables.at[i]);
  series_append(writer->series, solver->progress.now.t, sources);
  for (int i = 0; output->tasks && i < output->tasks->results.count; i++)
    store_assign(&solver->store, output->tasks->results.at[i].slot, NULL);
}

void write_outputs(stpipe_solver *solver) {
  const struct progress *progress = &solver->progress;
  for (int i = 0; i < solver->pipeline->outputs.count; i++) {
    struct writer *writer = &solver->writers[i];
    bool due = has_reached(solver, writer->next_time) || progress->now.steps >= writer->next_step ||
               (progress->finished && !writer->output->only_at_times);
    if (due && writer->series) write_frame(solver, writer);
    if (due) schedule_next(solver, writer);
  }
}

void make_save_folder(stpipe_solver *solver, const char *folder) {
  if (!make_folders(&solver->arena, folder, 0777))
    fail(&solver->error, FAULT_MACHINE, "cannot save in %s: %s", folder, strerror(errno));
}

void save_state(stpipe_solver *solver, const char *folder) {
  make_save_folder(solver, folder);
  for (int i = 0; i < solver->pipeline->fields.count; i++) {
    const struct variable *field = &solver->pipeline->fields.at[i];
    struct array_source source = store_source(&solver->store, field);
    write_npy(&solver->arena, format(&solver->arena, "%s/%s.npy", folder, field->name), &source);
  }
}
