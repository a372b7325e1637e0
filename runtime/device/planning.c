/* Asks the scheduler for plans, and prefers one that was given or tuned. */
#include "runtime/api/solver.h"

#include <inttypes.h>
#include <unistd.h>

/* The interpreter is the judge of tables, and so does without them. */
static void settle_storage(stpipe_solver *solver) {
  struct placement *placement = &solver->store.placement;
  *placement = placement_new(solver->store.domain, solver->store.whole);
  if (solver->options.backend && !solver->options.backend->toolchain) placement->storage = STORAGE_DEFAULT;
  if (!placement->storage) return;
  require(solver, !solver->source.hosting.function.rates,
          "a C function needs its points in order, so the grid can have no `storage`");
  require(solver, box_size(&placement->stored, 0) * box_size(&placement->stored, 1) <= 1 << 27,
          "with `grid.storage`, a level has at most 2^27 points");
}

void choose_device(stpipe_solver *solver) {
  const struct options *options = &solver->options;
  struct arena *arena = &solver->arena;
  if (options->plan_file && (options->schedule || options->fuse_stages || options->fuse_steps))
    fail(&solver->error, FAULT_INPUT,
         "--plan fixes the schedule, so --schedule, --fuse-stages and --fuse-steps cannot stand beside it");
  solver->store = (struct store){arena, &solver->ranks, &solver->pipeline->graph->domain,
                                 .whole = pipeline_box(arena, solver->pipeline)};
  settle_storage(solver);
  place_run(solver);
  adopt_host_layout(solver);
  if (!solver->device.backend->toolchain) return;
  solver->cache = cache_open(arena);
  if (solver->cache.warning) note(solver, STPIPE_WARNING, solver->cache.warning);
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

struct request step_request(const stpipe_solver *solver) {
  const struct options *options = &solver->options;
  const struct pipeline *pipeline = solver->pipeline;
  struct request request = {pipeline->step,
                            pipeline->reusing_step,
                            &solver->device.machine,
                            options->schedule,
                            options->fuse_stages,
                            options->fuse_steps,
                            why_single_steps(pipeline, options->plan_file),

                            .variants = 1,
                            .placements = &solver->store.placement};
  if (solver->bindings.count) {
    request.single_step_because = "the host program takes one step at a time";
    request.reusing = NULL;
  }
  request.stretch = request.single_step_because ? 1 : longest_stretch(pipeline);
  return request;
}

const char *tuning_path(stpipe_solver *solver) {
  struct arena *arena = &solver->arena;
  struct request request = step_request(solver);
  const struct machine *machine = request.machine;
  const char *problem =
      format(arena, "%" PRIx64 " %d %d %d %d %d %d %d %d %d %d", program_hash(arena, request.program, false),
             solver->pipeline->graph->domain.mesh ? solver->pipeline->graph->domain.mesh->distance
                                                  : (int)solver->store.placement.storage,
             machine->warp, solver->ranks.count, part_count(&solver->store.placement), machine->units, solver->blocks,
             request.schedule, request.fuse_stages, request.fuse_steps, request.single_step_because != NULL);
  const char *key[] = {problem,
                       solver->device.backend->name,
                       machine->name,
                       machine->target,
                       solver->device.backend->toolchain->identity(arena, machine),
                       NULL};
  return cache_path(arena, &solver->cache, "tuned", "json", key);
}

struct recollection {
  stpipe_solver *solver;
  const char *path;
  plan_list *plans;
};

static void recall_plan(void *context) {
  struct recollection *recollection = context;
  struct request request = step_request(recollection->solver);
  struct arena *arena = &recollection->solver->arena;
  struct ranks *ranks = &recollection->solver->ranks;
  const char *json =
      ranks_share_string(ranks, arena, ranks->rank ? NULL : read_source(arena, recollection->path, NULL));
  struct plan plan = read_plan(arena, &request, recollection->path, json);
  APPEND(arena, *recollection->plans, plan);
}

static void add_tuned(stpipe_solver *solver, plan_list *plans) {
  struct recollection recollection = {solver, tuning_path(solver), plans};
  bool absent = access(recollection.path, F_OK);
  ranks_share(&solver->ranks, &absent, sizeof absent);
  if (absent) return;
  if (ranks_attempt(&solver->ranks, recall_plan, &recollection)) solver->plan_origin = "tuned";
  else
    note(solver, STPIPE_WARNING,
         format(&solver->arena, "the tuning file is damaged, and is ignored: %s", solver->error.message));
}

plan_list choose_plans(stpipe_solver *solver) {
  plan_list plans = {0};
  struct request request = step_request(solver);
  solver->plan_origin = solver->options.plan_file ? "given" : "model";
  if (solver->options.plan_file) {
    recall_plan(&(struct recollection){solver, solver->options.plan_file, &plans});
    return plans;
  }
  if (!solver->options.target) add_tuned(solver, &plans);
  plan_list found = plan_search(&solver->arena, &request);
  for (int i = 0; i < found.count; i++) APPEND(&solver->arena, plans, found.at[i]);
  return plans;
}

struct plan helper_plan(stpipe_solver *solver, const struct program *program) {
  struct request request = {program, .machine = &solver->device.machine, .schedule = SCHEDULE_UNFUSED, .variants = 1,
                            .placements = &solver->store.placement};
  return plan_search(&solver->arena, &request).at[0];
}
