/* From a checked pipeline to loaded kernels and an initial state. */
#include "runtime/api/solver.h"

enum { MOST_FALLBACKS = 3 };

void allow_for(stpipe_solver *solver, const struct plan *plans, int count) {
  for (int i = 0; i < count; i++) solver->halo = box_hull(solver->halo, plan_halo(&plans[i], &solver->store.placement));
}

struct layout solver_layout(const stpipe_solver *solver) {
  return solver->adopted.elements
             ? solver->adopted
             : common_layout(&solver->store.placement, solver->store.whole, solver->halo, !solver->device.machine.gpu);
}

struct module *generate(stpipe_solver *solver, const struct plan *plan) {
  const struct plan *kept = arena_copy(&solver->arena, plan, sizeof *plan);
  struct layout layout = solver_layout(solver);
  if (!box_holds(solver->halo, plan_halo(plan, &solver->store.placement)))
    fail(&solver->error, FAULT_MACHINE, "the arrays have no room for this plan's halos");
  if (!solver->store.lookups)
    solver->store.lookups = lookups_new(&solver->arena, solver->pipeline->graph, &solver->store.placement);
  return module_generate(&solver->arena, solver->device.backend->toolchain, &solver->device.machine, kept, &layout,
                         &solver->store.lookups);
}

/* One rank of each machine compiles, and the others then find its work in the cache. */
void compile_all(stpipe_solver *solver, struct module **modules, int count) {
  for (int leads = 1; leads >= 0; leads--) {
    keep_awake(solver, solver->queued);
    if (leads == !solver->ranks.local_rank)
      modules_compile(&solver->arena, &solver->cache, modules, count, available_cores());
    keep_awake(solver, true);
    ranks_call_roll(&solver->ranks);
  }
  for (int i = 0; i < count; i++) {
    const char *name = modules[i]->plan->stages->program->name;
    if (modules[i]->log)
      note(solver, STPIPE_DETAIL,
           format(&solver->arena, "compiled the %s in %.2f s", name, modules[i]->compile_seconds));
  }
}

struct loading {
  stpipe_solver *solver;
  struct module *module;
};

static void load_lookups(stpipe_solver *solver, const struct kernel *kernel, int slot) {
  for (int i = 0; i < LOOKUPS && kernel->lookups[i]; i++) {
    struct lookup *lookup = kernel->lookups[i];
    if (!lookup->copies[slot])
      lookup->copies[slot] = workers_constant(&solver->workers[slot], &solver->arena, lookup->data, lookup->bytes);
  }
}

static void load_kernels(void *context) {
  const struct loading *loading = context;
  stpipe_solver *solver = loading->solver;
  struct module *module = loading->module;
  if (module->failure) fail(&solver->error, FAULT_MACHINE, "%s", module->failure);
  store_wait(&solver->store);
  for (int slot = 0; slot < solver->device.count && module->plan->groups.count; slot++)
    module->toolchain->load(&solver->arena, module, &solver->workers[slot].processor);
  for (int slot = 0; slot < solver->device.count; slot++)
    for (int g = 0; g < module->plan->groups.count; g++) load_lookups(solver, &module->kernels[g], slot);
  for (int p = 0; p < solver->store.parts.count; p++)
    for (int g = 0; g < module->plan->groups.count; g++)
      engine_admit(solver->store.parts.at[p].engine, &module->kernels[g]);
}

struct executable *load_module(stpipe_solver *solver, struct module *module) {
  if (!ranks_attempt(&solver->ranks, load_kernels, &(struct loading){solver, module}))
    module->failure = format(&solver->arena, "%s", solver->error.message);
  return module->failure ? NULL : executable_new(&solver->arena, module->plan->stages->program, module);
}

static bool is_forced(const struct options *options) {
  return options->plan_file || options->fuse_stages || options->fuse_steps;
}

/* Loads the first of the plans that works. `module` is the first one's, compiled already. */
static struct executable *load_first_working(stpipe_solver *solver, const plan_list *plans, struct module *module) {
  for (int tried = 1;; tried++) {
    struct executable *executable = load_module(solver, module);
    if (executable) return executable;
    if (tried == plans->count || tried > MOST_FALLBACKS || is_forced(&solver->options))
      fail(&solver->error, FAULT_MACHINE, "%s", module->failure);
    note(solver, STPIPE_WARNING,
         format(&solver->arena, "the plan '%s' failed, so the next candidate is tried: %s",
                plan_summary(&solver->arena, module->plan), module->failure));
    solver->plan_origin = "model";
    module = generate(solver, &plans->at[tried]);
    compile_all(solver, &module, 1);
  }
}

/* For the steps that do not fill a fused group. */
static plan_list single_step_plans(stpipe_solver *solver) {
  struct request request = step_request(solver);
  request.fuse_steps = 0;
  request.stretch = 1;
  return plan_search(&solver->arena, &request);
}

static bool is_step(const struct pipeline *pipeline, const struct program *program) {
  return program == pipeline->step || program == pipeline->reusing_step;
}

static void start_interpreter(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  open_store(solver);
  for (int i = 0; i < pipeline->programs.count; i++)
    APPEND(&solver->arena, solver->helpers, executable_new(&solver->arena, pipeline->programs.at[i], NULL));
  solver->step = solver->single_step = executable_new(&solver->arena, pipeline->step, NULL);
}

static plan_list plan_helpers(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  plan_list plans = {0};
  for (int i = 0; i < pipeline->programs.count; i++)
    if (!is_step(pipeline, pipeline->programs.at[i]))
      APPEND(&solver->arena, plans, helper_plan(solver, pipeline->programs.at[i]));
  return plans;
}

static bool may_fuse_steps(const plan_list *plans) {
  for (int i = 0; i < LESSER(plans->count, MOST_FALLBACKS + 1); i++)
    if (plan_steps(&plans->at[i]) > 1) return true;
  return false;
}

/* `module` is that of the first plan for single steps, or NULL if the first choice did not need one. */
static void load_single_step(stpipe_solver *solver, const plan_list *plans, struct module *module) {
  if (!module) {
    module = generate(solver, plans->at);
    compile_all(solver, &module, 1);
  }
  solver->single_step = load_first_working(solver, plans, module);
}

/* All is compiled at once, and before the workers start. */
static void start_kernels(stpipe_solver *solver, bool steps) {
  struct arena *arena = &solver->arena;
  LIST(struct module *) modules = {0};
  plan_list plans = steps ? choose_plans(solver) : (plan_list){0}, helpers = plan_helpers(solver);
  plan_list singles = may_fuse_steps(&plans) ? single_step_plans(solver) : (plan_list){0};
  allow_for(solver, plans.at, LESSER(plans.count, MOST_FALLBACKS + 1));
  allow_for(solver, singles.at, LESSER(singles.count, MOST_FALLBACKS + 1));
  allow_for(solver, helpers.at, helpers.count);
  if (!solver->is_command && part_count(&solver->store.placement) > 1) {
    struct plan rates = helper_plan(solver, solver->pipeline->rates);
    allow_for(solver, &rates, 1);
  }
  struct module *step = steps ? generate(solver, plans.at) : NULL,
                *single = steps && plan_steps(plans.at) > 1 ? generate(solver, singles.at) : NULL;
  if (step) APPEND(arena, modules, step);
  if (single) APPEND(arena, modules, single);
  for (int i = 0; i < helpers.count; i++) APPEND(arena, modules, generate(solver, &helpers.at[i]));
  compile_all(solver, modules.at, modules.count);
  open_store(solver);
  for (int i = !!step + !!single; i < modules.count; i++)
    APPEND(arena, solver->helpers, load_first_working(solver, &(plan_list){.count = 1}, modules.at[i]));
  if (!step) return;
  solver->step = solver->single_step = load_first_working(solver, &plans, step);
  solver->plan = solver->step->module->plan;
  solver->candidates = plans;
  if (solver->step->program->steps > 1) load_single_step(solver, &singles, single);
}

void start_device(stpipe_solver *solver, bool steps) {
  if (solver->device.backend->toolchain) start_kernels(solver, steps);
  else start_interpreter(solver);
  stepper_open(solver);
}

struct executable *load_late(stpipe_solver *solver, const struct program *program) {
  if (!solver->device.backend->toolchain) return executable_new(&solver->arena, program, NULL);
  struct plan plan = helper_plan(solver, program);
  struct module *module = generate(solver, &plan);
  compile_all(solver, &module, 1);
  return load_first_working(solver, &(plan_list){.count = 1}, module);
}

void refresh_first_stage(stpipe_solver *solver) {
  if (!solver->first_stage_is_stale) return;
  refresh_derived(solver);
  if (solver->step->program == solver->pipeline->reusing_step) run_helper(solver, solver->pipeline->first_stage);
  solver->progress.advice.is_known = false;
  forget_history(solver);
  solver->first_stage_is_stale = false;
}

struct executable *find_helper(const stpipe_solver *solver, const struct program *program) {
  struct executable **helper = solver->helpers.at;
  while ((*helper)->program != program) helper++;
  return *helper;
}

struct executable *run_helper(stpipe_solver *solver, const struct program *program) {
  struct executable *helper = find_helper(solver, program);
  const struct progress *progress = &solver->progress;
  executable_run(helper, &solver->store, ONE_STEP(progress->now.t, progress->dt), 1);
  executable_commit(helper, &solver->store);
  return helper;
}

void reserve_arrays(stpipe_solver *solver, const struct executable *executable) {
  const struct pipeline *pipeline = solver->pipeline;
  int carried = executable->program == pipeline->reusing_step ? pipeline->first_stage->results.count : 0;
  store_reserve(&solver->store, pipeline->fields.count + carried + executable_arrays(executable));
}

void drop_inputs(void *context) {
  stpipe_solver *solver = context;
  for (int i = 0; i < solver->pipeline->inputs.count; i++)
    store_assign(&solver->store, solver->pipeline->inputs.at[i].slot, NULL);
}

void set_initial_state(stpipe_solver *solver) {
  const struct timing *timing = &solver->pipeline->timing;
  solver->progress = (struct progress){
      .now = {.t = timing->start, .base = timing->start}, .dt = timing->dt, .checked_at = timing->start};
  for (int slot = 0; slot < solver->store.slot_count; slot++) store_assign(&solver->store, slot, NULL);
  solver->progress.first = solver->progress.now;

  for (int i = 0; i < solver->pipeline->inputs.count; i++) load_input(solver, &solver->pipeline->inputs.at[i]);
  run_helper(solver, solver->pipeline->initial);
  drop_inputs(solver);
  check_finite(solver);
  choose_first_step(solver);
}

void set_first_state(stpipe_solver *solver) { (solver->outputs.restored ? restore_state : set_initial_state)(solver); }
