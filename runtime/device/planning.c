/* Asks the scheduler for plans, and prefers one that was given or tuned. */
#include "runtime/device/executor.h"

#include <inttypes.h>
#include <unistd.h>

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
  return NULL;
}

/* The most steps that pass between two outputs. */
static int64_t longest_stretch(const struct pipeline *pipeline) {
  const struct timing *timing = &pipeline->timing;
  double steps = fmin((double)timing->steps, (timing->end - timing->start) / timing->dt);
  for (int i = 0; i < pipeline->outputs.count; i++) {
    const struct output *output = &pipeline->outputs.at[i];
    if (output->every > 0) steps = fmin(steps, output->every / timing->dt);
    if (output->every_steps) steps = fmin(steps, (double)output->every_steps);
  }
  return (int64_t)fmin(ceil(steps - 1e-9), 0x1p40);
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

const char *tuning_path(struct executor *executor) {
  struct arena *arena = &executor->context->arena;
  struct request request = step_request(executor);
  const struct machine *machine = request.machine;
  const char *problem = format(
      arena, "%" PRIx64 " %d %d %d %d %d %d %d %d %d %d", program_hash(arena, request.program, false),
      executor->pipeline->graph->domain.mesh ? executor->pipeline->graph->domain.mesh->distance
                                             : (int)executor->store.placements->storage,
      machine->warp, executor->context->ranks.count, part_count(executor->store.placements), machine->units,
      executor->blocks, request.schedule, request.fuse_stages, request.fuse_steps, request.single_step_because != NULL);
  const char *key[] = {problem,
                       executor->device.backend->name,
                       machine->name,
                       machine->target,
                       executor->device.backend->toolchain->identity(arena, machine),
                       NULL};
  return cache_path(arena, &executor->cache, "tuned", "json", key);
}

struct recollection {
  struct executor *executor;
  const char *path;
  plan_list *plans;
};

static void recall_plan(void *context) {
  struct recollection *recollection = context;
  struct request request = step_request(recollection->executor);
  struct arena *arena = &recollection->executor->context->arena;
  struct ranks *ranks = &recollection->executor->context->ranks;
  const char *json =
      ranks_share_string(ranks, arena, ranks->rank ? NULL : read_source(arena, recollection->path, NULL));
  struct plan plan = read_plan(arena, &request, recollection->path, json);
  APPEND(arena, *recollection->plans, plan);
}

static void add_tuned(struct executor *executor, plan_list *plans) {
  struct recollection recollection = {executor, tuning_path(executor), plans};
  bool absent = access(recollection.path, F_OK);
  ranks_share(&executor->context->ranks, &absent, sizeof absent);
  if (absent) return;
  if (ranks_attempt(&executor->context->ranks, recall_plan, &recollection)) executor->plan_origin = "tuned";
  else
    note(executor->context, STPIPE_WARNING,
         format(&executor->context->arena, "the tuning file is damaged, and is ignored: %s",
                executor->context->error.message));
}

plan_list choose_plans(struct executor *executor) {
  plan_list plans = {0};
  struct request request = step_request(executor);
  executor->plan_origin = executor->context->options.plan_file ? "given" : "model";
  if (executor->context->options.plan_file) {
    recall_plan(&(struct recollection){executor, executor->context->options.plan_file, &plans});
    return plans;
  }
  if (!executor->context->options.target) add_tuned(executor, &plans);
  plan_list found = plan_search(&executor->context->arena, &request);
  for (int i = 0; i < found.count; i++) APPEND(&executor->context->arena, plans, found.at[i]);
  return plans;
}

struct plan helper_plan(struct executor *executor, const struct program *program) {
  struct request request = {program, .machine = &executor->device.machine, .schedule = SCHEDULE_UNFUSED, .variants = 1,
                            .placements = executor->store.placements};
  return plan_search(&executor->context->arena, &request).at[0];
}
