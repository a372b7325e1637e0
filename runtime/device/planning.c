/* Asks the scheduler for plans, and prefers one that was given or tuned. */
#include "runtime/device/executor.h"
#include "support/clock.h"

/* The interpreter is the judge of tables, and so does without them. */
static void settle_storage(struct executor *executor, struct placement *placement) {
  if (executor->context->options.backend && !executor->context->options.backend->toolchain)
    placement->storage = STORAGE_DEFAULT;
  if (!placement->storage) return;
  require(executor->context, !executor->pipeline->graph->host.rates,
          "a C function needs its points in order, so the grid can have no `storage`");
  require(executor->context, box_size(&placement->stored, 0) * box_size(&placement->stored, 1) <= 1 << 27,
          "with `grid.storage`, a level has at most 2^27 points");
}

void choose_device(struct executor *executor) {
  const struct options *options = &executor->context->options;
  struct arena *arena = &executor->context->arena;
  if (options->plan_file && (options->schedule || options->fuse_stages || options->fuse_steps))
    fail(&executor->context->error, FAULT_INPUT,
         "--plan fixes the schedule, so --schedule, --fuse-stages and --fuse-steps cannot stand beside it");
  executor->store = store_new(arena, &executor->context->ranks, executor->pipeline);
  for (int grid = 0; grid < grid_count(executor->pipeline->graph); grid++)
    settle_storage(executor, &executor->store.placements[grid]);
  place_run(executor);
  if (!executor->device.backend->toolchain) return;
  executor->cache = cache_open(arena);
  if (executor->cache.warning) note(executor->context, STPIPE_WARNING, executor->cache.warning);
}

/* A given plan may fuse steps in spite of stop_when; its steps are then taken singly. */
static const char *why_single_steps(const struct pipeline *pipeline, bool is_given) {
  if (pipeline->timing.adaptive) return "error control decides on each step before the next";
  if (pipeline->step_size) return "dt is evaluated before each step";
  if (pipeline->stop && !is_given) return "stop_when is tested after each step";
  if (has_solves(pipeline->step)) return "a solve lies between the stages";
  return NULL;
}

int64_t steps_between_outputs(const struct pipeline *pipeline) {
  double steps = 0x1p40;
  for (int i = 0; i < pipeline->outputs.count && has_constant_step(&pipeline->timing); i++) {
    const struct output *output = &pipeline->outputs.at[i];
    if (output->samples && pipeline->step->probes.count) continue;
    if (output->every > 0) steps = fmin(steps, output->every / pipeline->timing.dt);
    if (output->every_steps) steps = fmin(steps, (double)output->every_steps);
  }
  return (int64_t)fmax(ceil(steps - 1e-9), 1);
}

static int64_t longest_stretch(const struct pipeline *pipeline) {
  const struct timing *timing = &pipeline->timing;
  double steps = fmin((double)timing->steps, (timing->end - timing->start) / timing->dt);
  return (int64_t)fmin(ceil(steps - 1e-9), (double)steps_between_outputs(pipeline));
}

struct request step_request(const struct executor *executor) {
  const struct options *options = &executor->context->options;
  const struct pipeline *pipeline = executor->pipeline;
  struct request request = {pipeline->step,
                            pipeline->reusing_step,
                            &executor->device.machine,
                            options->schedule,
                            options->fuse_stages,
                            options->fuse_steps,
                            why_single_steps(pipeline, options->plan_file),

                            .variants = 1,
                            .placements = executor->store.placements};
  if (executor->has_bound_arrays) {
    request.single_step_because = "the host program takes one step at a time";
    request.reusing = NULL;
  }
  request.stretch = request.single_step_because ? 1 : longest_stretch(pipeline);
  return request;
}

bool is_plan_forced(const struct options *options) {
  return options->plan_file || options->fuse_stages || options->fuse_steps;
}

bool may_tune(const struct executor *executor) {
  const struct options *options = &executor->context->options;
  return executor->device.backend->toolchain && !options->tuning_is_off && !is_plan_forced(options) &&
         !executor->has_bound_arrays;
}

struct given_plan {
  struct executor *executor;
  const char *json;
  struct plan plan;
};

static void read_given(void *context) {
  struct given_plan *given = context;
  struct request request = step_request(given->executor);
  struct context *own = given->executor->context;
  given->plan = read_plan(&own->arena, &request, own->options.plan_file, given->json);
}

/* Recording receivers can take another stage. A plan that lacks it stops for their frames. */
static struct plan given_plan(struct executor *executor) {
  struct context *context = executor->context;
  struct given_plan given = {.executor = executor,
                             read_shared_source(context, &context->arena, context->options.plan_file)};
  if (attempt(&context->error, read_given, &given)) return given.plan;
  if (context->error.fault != FAULT_INPUT || !executor->pipeline->step->probes.count) fail_again(&context->error);
  executor->pipeline->step->probes.count = 0;
  read_given(&given);
  return given.plan;
}

plan_list choose_plans(struct executor *executor) {
  struct context *context = executor->context;
  const char *given = context->options.plan_file;
  plan_list plans = {0};
  struct request request = step_request(executor);
  executor->plan_origin = given ? "given" : "model";
  if (given) {
    APPEND(&context->arena, plans, given_plan(executor));
    return plans;
  }
  double start = wall_seconds();
  plan_list found = plan_search(&context->arena, &request);
  executor->search_seconds = wall_seconds() - start;
  if (!context->options.target && !context->options.tuning_is_off) add_tuned(executor, found.at, &plans);
  for (int i = 0; i < found.count; i++) APPEND(&context->arena, plans, found.at[i]);
  return plans;
}

static bool runs_in_each_iteration(const struct program *program) {
  const struct linear_system *system = system_running(program->graph, program);
  if (!system) return false;
  bool is_so = program == system->routines[ROUTINE_DIRECTION] || program == system->routines[ROUTINE_IMPROVE] ||
               program == system->turn;
  for (int u = 0; u < system->count; u++) is_so |= program == system->unknowns[u].cycle;
  return is_so;
}

/* What each iteration of a solve runs is fused, as far as the options let a step be. */
struct request helper_request(const struct executor *executor, const struct program *program) {
  bool fuses = runs_in_each_iteration(program) && executor->context->options.schedule != SCHEDULE_UNFUSED;
  return (struct request){program,
                          .machine = &executor->device.machine,
                          .schedule = fuses ? SCHEDULE_AUTO : SCHEDULE_UNFUSED,
                          .single_step_because = "the host decides on each run",
                          .variants = 1,
                          .placements = executor->store.placements};
}

struct plan helper_plan(struct executor *executor, const struct program *program) {
  struct request request = helper_request(executor, program);
  struct plan plan;
  if (program->eliminates && plan_elimination(&executor->context->arena, &request, &plan)) return plan;
  return plan_search(&executor->context->arena, &request).at[0];
}
