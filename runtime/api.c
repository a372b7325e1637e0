/* The public functions. Each turns a failure inside the library into a status. */
#include "config.h"
#include "runtime/solver.h"

#include <stdlib.h>

struct errand {
  stpipe_solver *solver;
  void (*work)(stpipe_solver *, const void *);
  const void *argument;
};

static void run_errand(void *context) {
  const struct errand *errand = context;
  errand->work(errand->solver, errand->argument);
}

stpipe_status guarded(stpipe_solver *solver, void (*work)(stpipe_solver *, const void *), const void *argument) {
  if (!solver) return STPIPE_BAD_INPUT;
  return ranks_attempt(&solver->ranks, run_errand, &(struct errand){solver, work, argument})
             ? STPIPE_OK
             : (stpipe_status)solver->error.fault;
}

void note(const stpipe_solver *solver, stpipe_note_kind kind, const char *text) {
  if (solver->listener) solver->listener(solver->listener_context, kind, text);
}

static void require(stpipe_solver *solver, bool condition, const char *complaint) {
  if (!condition) fail(&solver->error, FAULT_INPUT, "%s", complaint);
}

const char *stpipe_version(void) { return PACKAGE_VERSION; }

stpipe_solver *stpipe_create(void) {
  stpipe_solver *solver = calloc(1, sizeof *solver);
  if (!solver) return NULL;
  solver->arena.error = &solver->error;
  solver->ranks = (struct ranks){&solver->error, .count = 1, .local_count = 1};
  return solver;
}

static void let_tasks_end(stpipe_solver *solver, const void *unused) {
  (void)unused;
  if (solver->store.ranks) store_wait(&solver->store);
}

void stpipe_destroy(stpipe_solver *solver) {
  if (!solver) return;
  guarded(solver, let_tasks_end, NULL);
  arena_clear(&solver->arena);
  free(solver);
}

const char *stpipe_message(const stpipe_solver *solver) {
  return solver ? solver->error.message : "the solver is NULL";
}

void stpipe_listen(stpipe_solver *solver, stpipe_listener *listener, void *context) {
  if (!solver) return;
  solver->listener = listener;
  solver->listener_context = context;
}

struct option_request {
  const char *name, *value;
  bool for_tools;
};

static void apply_option(stpipe_solver *solver, const void *argument) {
  const struct option_request *option = argument;
  require(solver, option->name && option->value, "an option needs a name and a value");
  require(solver, !solver->device.backend, "options are set before the solver starts");
  set_option(solver, option->name, option->value, option->for_tools);
}

stpipe_status stpipe_set_option(stpipe_solver *solver, const char *name, const char *value) {
  return guarded(solver, apply_option, &(struct option_request){name, value, false});
}

stpipe_status set_tool_option(stpipe_solver *solver, const char *name, const char *value) {
  return guarded(solver, apply_option, &(struct option_request){name, value, true});
}

static void add_override(stpipe_solver *solver, const void *assignment) {
  require(solver, assignment && !solver->pipeline,
          "an override is PATH=VALUE, and comes before the pipeline is loaded");
  APPEND(&solver->arena, solver->options.overrides, format(&solver->arena, "%s", (const char *)assignment));
}

stpipe_status stpipe_override(stpipe_solver *solver, const char *assignment) {
  return guarded(solver, add_override, assignment);
}

static void load_file(stpipe_solver *solver, const void *path) {
  struct arena *arena = &solver->arena;
  require(solver, path && !solver->pipeline, "a solver loads one pipeline, from a path");
  struct text text = text_new(arena);
  text_print(&text, "%s", read_source(arena, path, NULL));
  struct setting *root = settings_parse(arena, path, text.chars);
  for (int i = 0; i < solver->options.overrides.count; i++) {
    settings_override(root, solver->options.overrides.at[i]);
    text_print(&text, "\n# --set %s", solver->options.overrides.at[i]);
  }
  solver->path = format(arena, "%s", (const char *)path);
  solver->text = text.chars;
  solver->pipeline = pipeline_lower(arena, root);
  for (int i = 0; i < solver->pipeline->warnings.count; i++)
    note(solver, STPIPE_WARNING, solver->pipeline->warnings.at[i]);
}

stpipe_status stpipe_load_file(stpipe_solver *solver, const char *path) { return guarded(solver, load_file, path); }

static void start(stpipe_solver *solver, const void *unused) {
  (void)unused;
  require(solver, solver->pipeline && !solver->device.backend, "a solver starts once, after its pipeline is loaded");
  start_run(solver);
  solver->started = true;
}

stpipe_status stpipe_start(stpipe_solver *solver) { return guarded(solver, start, NULL); }

static void advance(stpipe_solver *solver, const void *unused) {
  (void)unused;
  require(solver, solver->started, "the solver has not started");
  require(solver, !solver->broken, "the run failed earlier, and cannot go on");
  solver->broken = true;
  if (!solver->progress.finished) advance_run(solver);
  solver->broken = false;
}

stpipe_status stpipe_advance(stpipe_solver *solver) { return guarded(solver, advance, NULL); }

int stpipe_finished(const stpipe_solver *solver) { return !solver || solver->progress.finished || solver->broken; }

double stpipe_time(const stpipe_solver *solver) { return solver ? solver->progress.now.t : NAN; }

int64_t stpipe_steps(const stpipe_solver *solver) { return solver ? solver->progress.now.steps : 0; }

int64_t stpipe_rejected_steps(const stpipe_solver *solver) { return solver ? solver->progress.rejected : 0; }

double stpipe_seconds(const stpipe_solver *solver) { return solver ? solver->progress.seconds : 0; }

int64_t stpipe_cells(const stpipe_solver *solver) {
  return solver && solver->pipeline ? solver->pipeline->graph->domain.points : 0;
}

const char *stpipe_backend(const stpipe_solver *solver) {
  return solver && solver->device.backend ? solver->device.backend->name : NULL;
}

int stpipe_monitor_count(const stpipe_solver *solver) {
  return solver && solver->pipeline ? solver->pipeline->monitor_names.count : 0;
}

const char *stpipe_monitor_name(const stpipe_solver *solver, int index) {
  return index >= 0 && index < stpipe_monitor_count(solver) ? solver->pipeline->monitor_names.at[index] : NULL;
}

double stpipe_monitor_value(const stpipe_solver *solver, int index) {
  return stpipe_monitor_name(solver, index) && solver->started ? solver->monitors[index] : NAN;
}

static void save(stpipe_solver *solver, const void *folder) {
  require(solver, folder && solver->started, "saving needs a folder, and a solver that has started");
  save_state(solver, folder);
}

stpipe_status stpipe_save(stpipe_solver *solver, const char *folder) { return guarded(solver, save, folder); }

static void make_folder(stpipe_solver *solver, const void *folder) { make_save_folder(solver, folder); }

stpipe_status prepare_save_folder(stpipe_solver *solver, const char *folder) {
  return guarded(solver, make_folder, folder);
}
