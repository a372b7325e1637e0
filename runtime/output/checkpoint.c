/* A checkpoint is a sealed series of one frame, with the rest of the run's state as text in libconfig's syntax. */
#include "config.h"
#include "io/safety.h"
#include "runtime/api/solver.h"
#include "support/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CHECKPOINT_VERSION = 1 };

static const char *grid_phrase(struct arena *arena, const struct pipeline *pipeline) {
  const struct grid *domain = &pipeline->graph->domain;
  struct text text = text_new(arena);
  if (pipeline->graph->domain.mesh)
    text_print(&text, "the mesh %016" PRIx64 " of %d cells, ", mesh_hash(pipeline->graph->domain.mesh),
               pipeline->graph->domain.mesh->cells.count);
  for (int axis = pipeline->graph->domain.mesh ? 2 : 0; axis < domain->dimensions; axis++)
    text_print(&text, "%" PRId64 " %scells from %.12g to %.12g, ", domain->cells[axis],
               domain->periodic[axis] ? "periodic " : "", pipeline->lower[axis], grid_upper(pipeline, axis));
  text_print(&text, "%s precision", domain->single ? "single" : "double");
  return text.chars;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const struct variable *)a)->name, ((const struct variable *)b)->name);
}

/* In the order of their names, since the order in a file does not matter. */
static const char *fields_phrase(struct arena *arena, const struct pipeline *pipeline) {
  struct variable *fields = arena_copy(arena, pipeline->fields.at, pipeline->fields.count * sizeof *fields);
  struct text text = text_new(arena);
  qsort(fields, pipeline->fields.count, sizeof *fields, compare_names);
  for (int i = 0; i < pipeline->fields.count; i++) {
    text_print(&text, "%s%s%s", i ? ", " : "", fields[i].name, fields[i].location ? " on vertices along " : "");
    for (int axis = 0; axis < AXES; axis++)
      if (fields[i].location >> axis & 1) text_print(&text, "%c", axis_letter(axis));
  }
  return text.chars;
}

static const char *equations_key(struct arena *arena, const struct pipeline *pipeline) {
  return format(arena, "%016" PRIx64, program_hash(arena, pipeline->step, true));
}

static const char *state_text(struct arena *arena, const stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  const struct progress *progress = &solver->progress;
  struct text text = text_new(arena);
  text_print(&text, "version = %d;\ngrid = \"%s\";\nfields = \"%s\";\nequations = \"%s\";\n", CHECKPOINT_VERSION,
             grid_phrase(arena, pipeline), fields_phrase(arena, pipeline), equations_key(arena, pipeline));
  text_print(&text, "time = \"%.17g\";\nbase = \"%.17g\";\ndt = \"%.17g\";\n", progress->now.t, progress->now.base,
             progress->dt);
  text_print(&text, "since_base = %" PRId64 ";\nsteps = %" PRId64 ";\nrejected = %" PRId64 ";\n",
             progress->now.since_base, progress->now.steps, progress->rejected);
  print_output_marks(&text, solver);
  print_derivation(&text, solver);
  return text.chars;
}

/* The writer thread has brought the outputs to the disk, so that a checkpoint never counts a frame that is lost. */
static void write_file_of_state(struct arena *files, struct arena *scratch, void *context) {
  stpipe_solver *solver = context;
  const struct pipeline *pipeline = solver->pipeline;
  (void)files;
  struct series_header header = describe_output(scratch, pipeline, &(struct output){.variables = pipeline->fields});
  struct array_source *sources = NEW(scratch, struct array_source, header.count);
  header.pipeline = solver->text;
  header.version = PACKAGE_VERSION;
  header.is_altered = solver->outputs.restored || solver->outputs.host_wrote;
  header.checkpoint = state_text(scratch, solver);
  for (int i = 0; i < header.count; i++)
    sources[i] = file_source(scratch, pipeline, &solver->store, &pipeline->fields.at[i]);
  struct draft *draft = draft_open(scratch, solver->outputs.checkpoint_path);
  struct arena *open = arena_child(scratch);
  struct series *series = series_create(open, scratch, draft->path, &header);
  series_append(series, scratch, solver->progress.now.t, sources);
  series_commit(series);
  arena_clear(open);
  draft_seal(draft);
  draft_commit(draft, true);
}

static void gather_state(void *context) {
  stpipe_solver *solver = context;
  writer_thread_finish(solver->outputs.thread);
  writer_thread_do(solver->outputs.thread, write_file_of_state, solver);
}

void schedule_checkpoint(stpipe_solver *solver) {
  const struct checkpointing *checkpoint = &solver->pipeline->checkpoint;
  solver->progress.checkpoint_time = checkpoint->every > 0 ? next_multiple(solver, checkpoint->every) : INFINITY;
  solver->progress.checkpoint_deadline = checkpoint->minutes > 0 ? wall_seconds() + 60 * checkpoint->minutes : INFINITY;
  solver->progress.checkpoint_overdue = false;
}

void write_checkpoint(stpipe_solver *solver) {
  if (!solver->pipeline->checkpoint.file) return;
  check_finite(solver);
  store_gather(&solver->store, gather_state, solver);
  solver->outputs.checkpoint_step = solver->progress.now.steps;
  schedule_checkpoint(solver);
}

static double number_of(const struct setting *group, const char *name) {
  struct setting *setting = setting_require(group, name);
  const char *end = "";
  double number = setting->text ? parse_number(setting->text, &end) : NAN;
  if (!isfinite(number) || *end) setting_fail(setting, "expected a number");
  return number;
}

int64_t stored_count(const struct setting *group, const char *name) {
  double number = number_of(group, name);
  if (number < 0 || number > 0x1p53 || number != floor(number))
    setting_fail(setting_require(group, name), "expected a count");
  return (int64_t)number;
}

static void expect_same(stpipe_solver *solver, const char *name, const char *own) {
  const char *stored = setting_string(setting_require(solver->outputs.restored, name));
  if (strcmp(stored, own) != 0)
    fail(&solver->error, FAULT_INPUT, "--restart: %s has %s\n  there: %s\n  here:  %s", solver->options.restart,
         *name == 'g' ? "another grid" : "other fields", stored, own);
}

/* The seal is tested first, since HDF5 trusts what it reads. */
static const char *read_state_text(stpipe_solver *solver, const char *path) {
  const char *cause = broken_seal(&solver->scratch, path),
             *text = cause ? NULL : read_hdf_text(&solver->scratch, "--restart: ", path, "checkpoint");
  if (!text)
    fail(&solver->error, FAULT_INPUT, "--restart: cannot use %s: %s", path, cause ? cause : "it is not a checkpoint");
  return text;
}

void open_checkpoint(stpipe_solver *solver) {
  struct arena *arena = &solver->arena;
  const char *path = solver->options.restart;
  const char *text =
      ranks_share_string(&solver->ranks, arena, solver->ranks.rank ? NULL : read_state_text(solver, path));
  arena_clear(&solver->scratch);
  solver->outputs.restored = settings_parse(arena, path, text);
  if (number_of(solver->outputs.restored, "version") != CHECKPOINT_VERSION)
    fail(&solver->error, FAULT_INPUT, "--restart: %s is from a later stpipe; this one reads checkpoints of version %d",
         path, CHECKPOINT_VERSION);
  expect_same(solver, "grid", grid_phrase(arena, solver->pipeline));
  expect_same(solver, "fields", fields_phrase(arena, solver->pipeline));
  if (strcmp(setting_string(setting_require(solver->outputs.restored, "equations")),
             equations_key(arena, solver->pipeline)) != 0)
    note(solver, STPIPE_WARNING,
         format(arena, "the equations, the parameters or the method differ from those that %s was made with", path));
}

/* With another constant step, the count of steps begins again here. */
void restore_state(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  const struct setting *stored = solver->outputs.restored;
  double t = number_of(stored, "time"), dt = number_of(stored, "dt");
  solver->progress = (struct progress){
      .now = {t, number_of(stored, "base"), stored_count(stored, "since_base"), stored_count(stored, "steps")},
      .dt = dt,
      .rejected = stored_count(stored, "rejected"),
      .checked_at = t};
  solver->progress.first = solver->progress.now;
  if (!pipeline->timing.adaptive && pipeline->timing.dt > 0 && pipeline->timing.dt != dt) {
    solver->progress.dt = pipeline->timing.dt;
    solver->progress.now = (struct moment){t, t, 0, solver->progress.now.steps};
  }

  for (const struct variable *field = pipeline->fields.at; field < pipeline->fields.at + pipeline->fields.count;
       field++)
    load_input(solver, &(struct input){.file = {solver->options.restart, "--restart: "},
                                       .dataset = field->name,
                                       .slot = field->slot,
                                       .location = field->location});
  check_finite(solver);
}
