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
    solver->writers[i] =
        (struct writer){output, output->file && !solver->ranks.rank ? create_series(solver, output) : NULL, first,
                        INT64_MAX, NEW(&solver->arena, struct array_source, output->variables.count)};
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

struct frame {
  const struct writer *writer;
  double time;
};

static void append_frame(void *context) {
  const struct frame *frame = context;
  series_append(frame->writer->series, frame->time, frame->writer->sources);
}

static void write_frame(stpipe_solver *solver, const struct writer *writer) {
  const struct output *output = writer->output;
  if (output->tasks) run_helper(solver, output->tasks);
  for (int i = 0; i < output->variables.count; i++)
    writer->sources[i] = store_source(&solver->store, &output->variables.at[i]);
  store_gather(&solver->store, append_frame, &(struct frame){writer, solver->progress.now.t});
  for (int i = 0; output->tasks && i < output->tasks->results.count; i++)
    store_assign(&solver->store, output->tasks->results.at[i].slot, NULL);
}

static bool is_due(const stpipe_solver *solver, const struct writer *writer) {
  return has_reached(solver, writer->next_time) || solver->progress.now.steps >= writer->next_step;
}

bool output_is_due(const stpipe_solver *solver) {
  for (int i = 0; i < solver->pipeline->outputs.count; i++)
    if (is_due(solver, &solver->writers[i])) return true;
  return false;
}

void write_outputs(stpipe_solver *solver) {
  const struct progress *progress = &solver->progress;
  for (int i = 0; i < solver->pipeline->outputs.count; i++) {
    struct writer *writer = &solver->writers[i];
    bool due = is_due(solver, writer) || (progress->finished && !writer->output->only_at_times);
    if (due && writer->output->file) write_frame(solver, writer);
    if (due) schedule_next(solver, writer);
  }
}

void make_save_folder(stpipe_solver *solver, const char *folder) {
  if (!solver->ranks.rank && !make_folders(&solver->arena, folder, 0777))
    fail(&solver->error, FAULT_MACHINE, "cannot save in %s: %s", folder, strerror(errno));
}

struct saving {
  stpipe_solver *solver;
  const char *folder;
};

static void save_fields(void *context) {
  const struct saving *saving = context;
  stpipe_solver *solver = saving->solver;
  make_save_folder(solver, saving->folder);
  for (int i = 0; i < solver->pipeline->fields.count; i++) {
    const struct variable *field = &solver->pipeline->fields.at[i];
    struct array_source source = store_source(&solver->store, field);
    write_npy(&solver->arena, format(&solver->arena, "%s/%s.npy", saving->folder, field->name), &source);
  }
}

void save_state(stpipe_solver *solver, const char *folder) {
  store_gather(&solver->store, save_fields, &(struct saving){solver, folder});
}

void write_trace(stpipe_solver *solver) {
  if (!solver->store.trace) return;
  struct text text = text_new(&solver->arena);
  int rank = solver->ranks.rank;
  store_wait(&solver->store);
  trace_print(solver->store.trace, &text, rank);
  write_file(&solver->arena,
             rank ? format(&solver->arena, "%s.%d", solver->options.trace, rank) : solver->options.trace, text.chars,
             text.length);
}
