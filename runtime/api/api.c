/* The public functions. Each turns a failure inside the library into a status. */
#include "config.h"
#include "runtime/api/agreement.h"
#include "runtime/api/solver.h"
#include "runtime/starpu/forks.h"
#include "support/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct call {
  stpipe_solver *solver;
  void (*work)(stpipe_solver *, const void *);
  const void *argument;
};

static void run_call(void *context) {
  const struct call *call = context;
  call->work(call->solver, call->argument);
}

static bool is_inherited(const stpipe_solver *solver) {
  return solver->caller.process && solver->caller.process != getpid();
}

static void refuse_child(void *context) {
  stpipe_solver *solver = context;
  fail_for_fork(&solver->context.error,
                solver->started ? "this solver had started" : "this solver had joined its ranks");
}

/* Idle workers spin, so they run only during a call, or while a queued step does. */
static bool make_call(struct call *call) {
  stpipe_solver *solver = call->solver;
  if (is_inherited(solver)) return attempt(&solver->context.error, refuse_child, solver);
  leave_environment(&solver->context.environment);
  keep_awake(&solver->executor, true);
  note_hosts_gpu(&solver->executor);
  bool done = ranks_attempt(&solver->context.ranks, run_call, call);
  return_to_gpu(solver->executor.hosts_gpu);
  keep_awake(&solver->executor, solver->executor.queued);
  fesetenv(&solver->context.environment);
  return done;
}

stpipe_status guarded(stpipe_solver *solver, void (*work)(stpipe_solver *, const void *), const void *argument) {
  if (!solver) return STPIPE_BAD_INPUT;
  return make_call(&(struct call){solver, work, argument}) ? STPIPE_OK : (stpipe_status)solver->context.error.fault;
}

const char *stpipe_version(void) { return PACKAGE_VERSION; }

void connect_owners(stpipe_solver *solver, struct pipeline *pipeline) {
  struct context *context = &solver->context;
  struct store *store = &solver->executor.store;
  solver->source.pipeline = pipeline;
  solver->executor = (struct executor){.context = context, pipeline, .hosts_gpu = -1};
  solver->stepper = (struct stepper){.context = context, &solver->source, pipeline, &solver->executor, store};
  solver->outputs = (struct outputs){.context = context, &solver->source, pipeline, &solver->stepper, store};
  solver->race = (struct race){.stepper = &solver->stepper};
  solver->hosted = (struct hosted_step){0};
  solver->started = solver->diverged = false;
}

stpipe_solver *stpipe_create(void) {
  stpipe_solver *solver = calloc(1, sizeof *solver);
  if (!solver) return NULL;
  solver->context.arena.error = solver->context.lasting.error = solver->answers.error = solver->text.error =
      solver->context.scratch.error = &solver->context.error;
  leave_environment(&solver->context.environment);
  solver->context.created_at = wall_seconds();
  fesetenv(&solver->context.environment);
  connect_owners(solver, NULL);
  solver->context.ranks = (struct ranks){&solver->context.error, .count = 1, .local_count = 1};
  return solver;
}

void forget_run(stpipe_solver *solver) {
  fenv_t environment;
  leave_environment(&environment);
  keep_awake(&solver->executor, true);
  store_abandon(&solver->executor.store);
  bool awake = solver->executor.awake;
  int hosts_gpu = solver->executor.hosts_gpu;
  arena_clear(&solver->context.scratch);
  arena_clear(&solver->context.arena);
  return_to_gpu(hosts_gpu);
  if (awake) workers_wake(false);
  connect_owners(solver, NULL);
  for (int i = 0; i < solver->bindings.count; i++)
    for (int role = STPIPE_STATE; role <= STPIPE_RATE; role++) solver->bindings.at[i].roles[role].buffer = NULL;
  fesetenv(&environment);
}

static void let_tasks_end(stpipe_solver *solver, const void *unused) {
  (void)unused;
  if (!solver->started) return;
  store_wait(&solver->executor.store);
  arena_clear(solver->executor.store.inboxes);
}

/* A forked child leaves the parent's files, locks and threads alone. */
void stpipe_destroy(stpipe_solver *solver) {
  if (!solver || is_inherited(solver)) return;
  guarded(solver, let_tasks_end, NULL);
  forget_run(solver);
  leave_environment(&solver->context.environment);
  release_bindings(solver);
  arena_clear(&solver->answers);
  arena_clear(&solver->text);
  arena_clear(&solver->context.scratch);
  arena_clear(&solver->context.lasting);
  fesetenv(&solver->context.environment);
  free(solver);
}

const char *stpipe_message(const stpipe_solver *solver) {
  return solver ? solver->context.error.message : "the solver is NULL";
}

void stpipe_listen(stpipe_solver *solver, stpipe_listener *listener, void *context) {
  if (!solver) return;
  solver->context.listener = listener;
  solver->context.listener_context = context;
}

struct option_request {
  const char *name, *value;
  bool for_tools;
};

static void apply_option(stpipe_solver *solver, const void *argument) {
  const struct option_request *option = argument;
  require(&solver->context, option->name && option->value, "an option needs a name and a value");
  require(&solver->context, !solver->executor.device.backend, "options are set before the solver starts");
  set_option(&solver->context, option->name, option->value, option->for_tools);
  const struct options *options = &solver->context.options;
  struct hosting *hosting = &solver->source.hosting;
  solver->is_stale |=
      hosting->reads_tasks != options->reads_tasks || hosting->writes_no_files != options->writes_no_files;
  hosting->reads_tasks = options->reads_tasks;
  hosting->writes_no_files = options->writes_no_files;
}

stpipe_status stpipe_set_option(stpipe_solver *solver, const char *name, const char *value) {
  stpipe_status status = guarded(solver, apply_option, &(struct option_request){name, value, false});
  return status ? status : reload(solver);
}

stpipe_status set_tool_option(stpipe_solver *solver, const char *name, const char *value) {
  return guarded(solver, apply_option, &(struct option_request){name, value, true});
}

static void join(stpipe_solver *solver, const void *communicator) {
  require(&solver->context, !solver->started && !solver->context.ranks.communicators,
          "a solver takes one communicator, before it starts");
  forks_check_mpi(&solver->context.error);
  ranks_join(&solver->context.ranks, &solver->context.lasting, *(const int *)communicator);
  solver->caller.process = getpid();
}

stpipe_status stpipe_use_communicator(stpipe_solver *solver, int communicator) {
  return guarded(solver, join, &communicator);
}

static void start(stpipe_solver *solver, const void *unused) {
  (void)unused;
  require(&solver->context, !solver->started, "the solver has started already");
  expect_one_problem(solver);
  start_run(solver);
  if (!solver->context.options.writes_between_calls) finish_outputs(&solver->outputs);
}

stpipe_status stpipe_start(stpipe_solver *solver) {
  stpipe_status status = reload(solver);
  if (!status) status = guarded(solver, start, NULL);
  if (solver && status && !solver->started) forget_run(solver);
  if (status) return status;
  solver->started = true;
  solver->caller.process = getpid();
  return STPIPE_OK;
}

struct goal {
  double time;
  int64_t steps; /* from now */
  bool only_to_output;
};

/* The same call again goes to where the failed one would have. Returns whether that one had taken steps. */
static bool record_goal(stpipe_solver *solver, const struct goal *goal) {
  struct unfinished_call *call = &solver->caller.unfinished;
  int64_t steps = solver->stepper.progress.now.steps;
  if (!call->exists) *call = (struct unfinished_call){.first_step = steps};
  if (!call->exists || call->count != goal->steps) call->last_step = steps + LESSER(goal->steps, INT64_MAX - steps);
  call->count = goal->steps;
  call->exists = true;
  return steps > call->first_step;
}

/* A rank that fails over its files must be heard of before the others step on. */
static bool advance_together(stpipe_solver *solver, const struct goal *goal, double time, int64_t steps) {
  bool reported = advance_run(solver, time, steps, goal->only_to_output && !solver->context.options.passes_receivers);
  ranks_call_roll(&solver->context.ranks);
  return reported;
}

static void step_to_goal(stpipe_solver *solver, const struct goal *goal) {
  struct unfinished_call *call = &solver->caller.unfinished;
  struct progress *progress = &solver->stepper.progress;
  bool resumes = record_goal(solver, goal);
  allow_for_views(solver);
  refresh_first_stage(&solver->stepper);
  if (!resumes) progress->interrupted = false;
  /* What fell due where the failed call stopped comes first. */
  bool reported = resumes && (call->arrived || advance_together(solver, goal, progress->now.t, progress->now.steps));
  call->arrived = false;
  while (!(reported && goal->only_to_output) && !progress->finished && !progress->interrupted &&
         progress->now.steps < call->last_step && !has_reached(&solver->stepper, goal->time))
    reported = advance_together(solver, goal, goal->time, call->last_step);
  call->arrived = reported;
}

struct stepping {
  stpipe_solver *solver;
  const struct goal *goal;
};

static void take_steps_to_goal(void *context) {
  const struct stepping *stepping = context;
  step_to_goal(stepping->solver, stepping->goal);
}

static bool has_run_out_of_time(stpipe_solver *solver) {
  double minutes = solver->source.pipeline->checkpoint.stop_after_minutes;
  return ranks_largest(&solver->context.ranks,
                       minutes > 0 && wall_seconds() >= solver->context.created_at + 60 * minutes) > 0;
}

static bool has_output_times(const struct pipeline *pipeline) {
  for (int i = 0; i < pipeline->outputs.count; i++) {
    const struct output *output = &pipeline->outputs.at[i];
    if (output->every > 0 || output->every_steps || output->times.count) return true;
  }
  return false;
}

static void advance(stpipe_solver *solver, const void *argument) {
  const struct goal *goal = argument;
  struct progress *progress = &solver->stepper.progress;
  expect_own_state(solver);
  require(&solver->context, goal->steps >= 0 && is_at(goal->time, 0, progress->now.t), "time runs only forward");
  require(&solver->context,
          isfinite(fmin(goal->time, solver->source.pipeline->timing.end)) || goal->steps < INT64_MAX ||
              solver->source.pipeline->timing.steps < INT64_MAX || has_output_times(solver->source.pipeline) ||
              solver->source.pipeline->stop,
          "the pipeline has no end; give a time or a count of steps");
  solver->caller.stepping_since = wall_seconds() - progress->seconds;
  if (!ranks_attempt(&solver->context.ranks, take_steps_to_goal, &(struct stepping){solver, goal}))
    fail_with_place(solver);
  solver->caller.out_of_time = progress->interrupted && has_run_out_of_time(solver);
  if (!solver->context.options.writes_between_calls || progress->interrupted) finish_outputs(&solver->outputs);
}

static stpipe_status advance_toward(stpipe_solver *solver, struct goal goal) {
  stpipe_status status = guarded(solver, advance, &goal);
  if (solver) solver->diverged = status == STPIPE_DIVERGED;
  if (!status || status == STPIPE_DIVERGED) solver->caller.unfinished.exists = false;
  if (status || !solver->stepper.progress.interrupted || solver->stepper.progress.finished) return status;
  snprintf(solver->context.error.message, sizeof solver->context.error.message, "interrupted at step %lld%s%s%s",
           (long long)stpipe_steps(solver),
           solver->caller.out_of_time ? ", since checkpoint.stop_after_minutes have passed" : "",
           solver->source.pipeline->checkpoint.file ? "; go on with --restart " : "",
           solver->source.pipeline->checkpoint.file ? solver->source.pipeline->checkpoint.file : "");
  return STPIPE_INTERRUPTED;
}

void stpipe_interrupt(stpipe_solver *solver) {
  if (solver) solver->context.interrupt = true;
}

stpipe_status stpipe_advance(stpipe_solver *solver) {
  return advance_toward(solver, (struct goal){INFINITY, INT64_MAX, true});
}
stpipe_status stpipe_advance_to(stpipe_solver *solver, double time) {
  return advance_toward(solver, (struct goal){time, INT64_MAX, false});
}
stpipe_status stpipe_step(stpipe_solver *solver, int64_t count) {
  return advance_toward(solver, (struct goal){INFINITY, count, false});
}

int stpipe_finished(const stpipe_solver *solver) {
  return !solver || (solver->stepper.progress.finished && !solver->caller.unfinished.exists) || solver->diverged;
}

double stpipe_time(const stpipe_solver *solver) { return solver ? solver->stepper.progress.now.t : NAN; }

double stpipe_share_done(const stpipe_solver *solver) {
  return solver && solver->started ? run_headway(solver).share : 0;
}

int64_t stpipe_steps(const stpipe_solver *solver) { return solver ? solver->stepper.progress.now.steps : 0; }

int64_t stpipe_rejected_steps(const stpipe_solver *solver) { return solver ? solver->stepper.progress.rejected : 0; }

double stpipe_seconds(const stpipe_solver *solver) { return solver ? solver->stepper.progress.seconds : 0; }

int64_t stpipe_cells(const stpipe_solver *solver) {
  return solver && solver->source.pipeline ? solver->source.pipeline->graph->domain.points : 0;
}

const char *stpipe_backend(const stpipe_solver *solver) {
  return solver && solver->executor.device.backend ? solver->executor.device.backend->name : NULL;
}

int stpipe_monitor_count(const stpipe_solver *solver) {
  return solver && solver->source.pipeline ? solver->source.pipeline->monitor_names.count : 0;
}

const char *stpipe_monitor_name(const stpipe_solver *solver, int index) {
  return index >= 0 && index < stpipe_monitor_count(solver) ? solver->source.pipeline->monitor_names.at[index] : NULL;
}

double stpipe_monitor_value(const stpipe_solver *solver, int index) {
  return stpipe_monitor_name(solver, index) && solver->started ? solver->stepper.monitors[index] : NAN;
}

struct reading {
  const char *name;
  double *value;
};

static void read_monitor(stpipe_solver *solver, const void *argument) {
  const struct reading *reading = argument;
  require(&solver->context, solver->started && reading->name && reading->value,
          "reading a monitor needs its name, a place for it, and a solver that has started");
  int index = stpipe_monitor_count(solver) - 1;
  while (index >= 0 && strcmp(solver->source.pipeline->monitor_names.at[index], reading->name) != 0) index--;
  if (index < 0) fail(&solver->context.error, FAULT_INPUT, "there is no monitor '%s'", reading->name);
  attach_state(solver);
  update_monitors(&solver->stepper);
  *reading->value = solver->stepper.monitors[index];
}

stpipe_status stpipe_read_monitor(stpipe_solver *solver, const char *name, double *value) {
  return guarded(solver, read_monitor, &(struct reading){name, value});
}

static void save(stpipe_solver *solver, const void *folder) {
  require(&solver->context, folder && solver->started, "saving needs a folder, and a solver that has started");
  attach_state(solver);
  save_state(&solver->outputs, folder);
}

stpipe_status stpipe_save(stpipe_solver *solver, const char *folder) { return guarded(solver, save, folder); }
