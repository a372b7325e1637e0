/* From a checked pipeline to loaded kernels. */
#include "runtime/device/executor.h"

void allow_for(struct executor *executor, const struct plan *plans, int count) {
  for (int i = 0; i < count; i++) store_allow_for(&executor->store, &plans[i]);
}

void allow_for_candidates(struct executor *executor, const plan_list *plans) {
  const double worth_trying = 1.5;
  int count = LESSER(plans->count, STARTING_CANDIDATES);
  double least = plans->count ? plans->at[LESSER(1, plans->count - 1)].seconds : 0;
  while (may_tune(executor) && count < plans->count && plans->at[count].seconds <= worth_trying * least) count++;
  allow_for(executor, plans->at, count);
}

struct module *generate(struct executor *executor, struct arena *arena, const struct plan *plan) {
  return store_generate(&executor->store, arena, executor->device.backend->toolchain, &executor->device.machine,
                        arena_copy(arena, plan, sizeof *plan));
}

struct loading {
  struct executor *executor;
  struct arena *arena;
  struct module *module;
};

static void load_lookups(struct executor *executor, const struct kernel *kernel, int slot) {
  for (int i = 0; i < LOOKUPS && kernel->lookups[i]; i++) {
    struct lookup *lookup = kernel->lookups[i];
    if (!lookup->copies[slot])
      lookup->copies[slot] =
          workers_constant(&executor->workers[slot], &executor->context->arena, lookup->data, lookup->bytes);
  }
}

static void load_first_stage(void *executor) {
  find_helper(executor, ((struct executor *)executor)->pipeline->first_stage);
}

static void load_kernels(void *context) {
  const struct loading *loading = context;
  struct executor *executor = loading->executor;
  struct module *module = loading->module;
  if (module->failure) fail(&executor->context->error, FAULT_MACHINE, "%s", module->failure);
  store_wait(&executor->store);
  for (int slot = 0; slot < executor->device.count && module->plan->groups.count; slot++)
    module_load(loading->arena, module, &executor->workers[slot].processor);
  for (int slot = 0; slot < executor->device.count; slot++)
    for (int g = 0; g < module->plan->groups.count; g++) load_lookups(executor, &module->kernels[g], slot);
  for (int p = 0; p < executor->store.engines.count; p++)
    for (int g = 0; g < module->plan->groups.count; g++)
      engine_admit(executor->store.engines.at[p], &module->kernels[g]);
}

/* A step may write over the fields only if it cannot be taken back. A host program may repeat a call that has failed,
 * so there nothing that can fail may follow the launch. */
static bool may_spend_state(const struct executor *executor, const struct plan *plan) {
  const struct pipeline *pipeline = executor->pipeline;
  bool is_one_launch =
      plan->groups.count == 1 && !plan->groups.at->tallies && part_count(executor->store.placements) == 1;
  if (has_solves(plan->stages->program)) return false;
  return has_constant_step(&pipeline->timing) && !pipeline->stop && !executor->has_bound_arrays &&
         (executor->context->options.is_alone || is_one_launch);
}

struct executable *load_module(struct executor *executor, struct arena *arena, struct module *module) {
  struct ranks *ranks = &executor->context->ranks;
  if (!ranks_attempt(ranks, load_kernels, &(struct loading){executor, arena, module}) ||
      (module->plan->reuses && !ranks_attempt(ranks, load_first_stage, executor)))
    module->failure = format(arena, "%s", executor->context->error.message);
  if (module->failure) return NULL;
  struct executable *executable = executable_new(arena, &executor->store, module->plan->stages->program, module);
  executable->executor = executor;
  executable->spends_state = may_spend_state(executor, module->plan);
  return executable;
}

static int candidate_count(const struct executor *executor, const plan_list *plans) {
  return is_plan_forced(&executor->context->options) ? 1 : LESSER(plans->count, STARTING_CANDIDATES);
}

/* The last candidate has no time limit. */
static struct module *generate_candidate(struct executor *executor, const plan_list *plans, int index) {
  struct module *module = generate(executor, &executor->context->arena, &plans->at[index]);
  if (index + 1 < candidate_count(executor, plans)) module->limit_seconds = compile_limit(executor, module->plan);
  return module;
}

static struct executable *load_or_fail(struct executor *executor, struct module *module) {
  struct executable *executable = load_module(executor, &executor->context->arena, module);
  if (!executable) fail(&executor->context->error, FAULT_MACHINE, "%s", module->failure);
  return executable;
}

static struct executable *load_plan(struct executor *executor, const struct plan *plan) {
  struct module *module = generate(executor, &executor->context->arena, plan);
  compile_all(executor, &module, 1);
  return load_or_fail(executor, module);
}

/* Only news is worth a warning. */
static void note_fallback(struct executor *executor, const struct module *module) {
  struct arena *arena = &executor->context->arena;
  note(executor->context, module->is_late && !module->compile_seconds ? STPIPE_DETAIL : STPIPE_WARNING,
       format(arena, "the plan '%s' failed, so the next candidate is tried: %s", plan_summary(arena, module->plan),
              module->failure));
}

static double heaviest_group(const struct plan *plan) {
  double cost = 0;
  for (int g = 0; g < plan->groups.count; g++) cost = fmax(cost, plan->groups.at[g].cost);
  return cost;
}

/* A near twin of a late plan would be late too, so a much lighter one takes the place `next`. */
static void advance_lighter(const struct executor *executor, const plan_list *plans, int next,
                            const struct plan *late) {
  for (int i = next; i < plans->count; i++) {
    struct plan plan = plans->at[i];
    if (2 * heaviest_group(&plan) > heaviest_group(late) || plan_steps(&plan) > plan_steps(late) ||
        !store_has_room_for(&executor->store, &plan))
      continue;
    plans->at[i] = plans->at[next];
    plans->at[next] = plan;
    return;
  }
}

/* Picks the plan to start on: the first that compiles in time and loads. If none does, one that was only late is waited
 * for. `module` is the first one's, compiled already. */
static struct executable *load_first_working(struct executor *executor, const plan_list *plans, struct module *module) {
  const struct plan *late = NULL;
  for (int next = 1;; next++) {
    struct executable *executable = load_module(executor, &executor->context->arena, module);
    if (executable) return executable;
    bool is_late = ranks_largest(&executor->context->ranks, module->is_late) > 0;
    if (is_late && !late) late = module->plan;
    if (next == candidate_count(executor, plans)) break;
    if (is_late) advance_lighter(executor, plans, next, module->plan);
    note_fallback(executor, module);
    executor->plan_origin = "model";
    executor->record = (struct search_record){0};
    module = generate_candidate(executor, plans, next);
    compile_all(executor, &module, 1);
  }
  if (!late) fail(&executor->context->error, FAULT_MACHINE, "%s", module->failure);
  return load_plan(executor, late);
}

/* For the steps that do not fill a fused group. */
static plan_list single_step_plans(struct executor *executor) {
  struct request request = step_request(executor);
  request.fuse_steps = 0;
  request.stretch = 1;
  return plan_search(&executor->context->arena, &request);
}

static int state_arrays(const struct pipeline *pipeline, const struct program *program) {
  int count = program == pipeline->reusing_step ? pipeline->first_stage->results.count : 0;
  for (int slot = 0; slot < pipeline->fields.count; slot++) count += !slot_packing(pipeline->graph, slot);
  return count;
}

static bool is_step(const struct pipeline *pipeline, const struct program *program) {
  return program == pipeline->step || program == pipeline->reusing_step;
}

static struct executable *interpreted(struct executor *executor, const struct program *program) {
  struct executable *executable = executable_new(&executor->context->arena, &executor->store, program, NULL);
  executable->executor = executor;
  return executable;
}

static void start_interpreter(struct executor *executor) {
  const struct pipeline *pipeline = executor->pipeline;
  open_store(executor);
  for (int i = 0; i < pipeline->programs.count; i++)
    APPEND(&executor->context->arena, executor->helpers, interpreted(executor, pipeline->programs.at[i]));
  executor->step = executor->single_step = interpreted(executor, pipeline->step);
}

/* The others are compiled when they are first needed, but arrays must have room for their halos. */
void plan_routines(struct executor *executor, plan_list *plans) {
  const struct pipeline *pipeline = executor->pipeline;
  struct arena *arena = &executor->context->arena;
  int_list used = {0};
  for (int i = 0; i < pipeline->programs.count; i++) list_systems(arena, pipeline->programs.at[i], &used);
  for (int s = 0; s < pipeline->graph->systems.count; s++) {
    const struct linear_system *system = pipeline->graph->systems.at[s];
    for (int i = 0, next = 0; i < system->programs.count; i++) {
      bool is_usual = next < system->usual.count && system->usual.at[next] == system->programs.at[i];
      next += is_usual;
      is_usual &= int_list_find(&used, s) >= 0;
      if (!is_usual && part_count(executor->store.placements) == 1) continue;
      struct plan plan = helper_plan(executor, system->programs.at[i]);
      allow_for(executor, &plan, 1);
      if (is_usual) APPEND(arena, *plans, plan);
    }
  }
}

static plan_list plan_helpers(struct executor *executor) {
  const struct pipeline *pipeline = executor->pipeline;
  plan_list plans = {0};
  for (int i = 0; i < pipeline->programs.count; i++)
    if (!is_step(pipeline, pipeline->programs.at[i]))
      APPEND(&executor->context->arena, plans, helper_plan(executor, pipeline->programs.at[i]));
  plan_routines(executor, &plans);
  return plans;
}

/* A helper that failed to compile in the midst of a run would lose it, so few can wait. The first stage is loaded with
 * a plan that reuses it, and fails only that. Only a host or a checkpoint can make the vertices stale. */
static bool can_wait(const struct executor *executor, const struct program *program, const struct module *step) {
  const struct options *options = &executor->context->options;
  if (program == executor->pipeline->first_stage) return !step || !step->plan->reuses;
  return program == executor->pipeline->vertices && options->is_alone && !options->restart;
}

/* A setup is kept for as long as its numbers stay. Its kernels are many, and so slow to optimise. */
static bool runs_once(const struct linear_system *system, const struct program *program, bool is_steady) {
  bool is_setup = false;
  for (int u = 0; u < system->count; u++) is_setup |= program == system->unknowns[u].setup;
  for (int i = 0; i < system->operands.count && !is_steady; i++)
    is_setup &= !is_coefficient(system, &system->operands.at[i]);
  return is_setup || program == system->formulas;
}

/* Unoptimised, it takes some tens of milliseconds at most, and it seldom runs twice. */
static bool is_cheap(const struct pipeline *pipeline, const struct plan *plan) {
  const double most_operations = 4e6, usual_runs = 20;
  const struct program *program = plan->stages->program;
  double operations = 0;
  for (const struct pass *pass = plan->stages->passes.at; pass < plan->stages->passes.at + plan->stages->passes.count;
       pass++)
    operations += (double)box_volume(&pass->box) * (pass->plain.code.count + pass->loop);
  bool is_steady = !pipeline->timing.steps && program != pipeline->rates;
  const struct linear_system *system = system_running(pipeline->graph, program);
  if (system) operations *= runs_once(system, program, is_steady) ? 0.2 : is_steady ? usual_runs : INFINITY;
  return (program == pipeline->initial || program == pipeline->vertices || system) && operations <= most_operations;
}

static struct module *generate_helper(struct executor *executor, const struct plan *plan) {
  struct module *module = generate(executor, &executor->context->arena, plan);
  module->is_cheap = is_cheap(executor->pipeline, plan);
  return module;
}

/* Spills matter only in what runs again and again. */
static struct executable *load_helper(struct executor *executor, struct module *module) {
  const struct program *program = module->plan->stages->program;
  const struct linear_system *system = system_running(program->graph, program);
  bool is_repeated = system ? !runs_once(system, program, false) : program != executor->pipeline->initial;
  return load_or_fail(executor, is_repeated ? vet_helper(executor, module) : module);
}

static bool may_fuse_steps(const plan_list *plans) {
  for (int i = 0; i < LESSER(plans->count, STARTING_CANDIDATES); i++)
    if (plan_steps(&plans->at[i]) > 1) return true;
  return false;
}

/* `module` is that of the first plan for single steps, or NULL if the first choice did not need one. */
static void load_single_step(struct executor *executor, const plan_list *plans, struct module *module) {
  if (!module) {
    module = generate_candidate(executor, plans, 0);
    compile_all(executor, &module, 1);
  }
  executor->single_step = load_first_working(executor, plans, module);
}

static bool fits_in_memory(struct executor *executor, struct arena *scratch, const struct plan *plan) {
  const struct placement *placement = executor->store.placements;
  action_list actions = plan_actions(scratch, plan, false);
  struct box part = largest_part(placement, placement->stored);
  double arrays = state_arrays(executor->pipeline, plan->stages->program) +
                  actions_arrays(plan, &actions, NULL, may_spend_state(executor, plan));
  arena_clear(scratch);
  return arrays * (double)box_volume(&part) * grid_element_size(placement->grid) * executor->device.machine.parts <=
         executor->device.machine.memory_bytes;
}

/* Slower plans may need fewer arrays. If none fits, reserving them says by how much. */
static void keep_those_that_fit(struct executor *executor, plan_list *plans) {
  struct arena *scratch = arena_child(&executor->context->arena);
  if (!plans->count || !executor->device.machine.memory_bytes || fits_in_memory(executor, scratch, plans->at)) return;
  int kept = 0;
  for (int i = 1; i < plans->count; i++)
    if (fits_in_memory(executor, scratch, &plans->at[i])) plans->at[kept++] = plans->at[i];
  if (!kept) return;
  plans->count = kept;
  executor->plan_origin = "model";
}

static struct module *new_packer(struct executor *executor) {
  const struct device *device = &executor->device;
  if (part_count(executor->store.placements) == 1 || !has_gpu_runtime(device->backend)) return NULL;
  return packer_module(&executor->context->arena, device->backend->toolchain, &device->machine);
}

static void load_packer(struct executor *executor, struct module *packer) {
  if (packer->failure) fail(&executor->context->error, FAULT_MACHINE, "%s", packer->failure);
  for (int slot = 0; slot < executor->device.count; slot++)
    module_load(&executor->context->arena, packer, &executor->workers[slot].processor);
  for (int e = 0; e < executor->store.engines.count; e++) engine_use_packer(executor->store.engines.at[e], packer);
}

/* All is compiled at once, and before the workers start. */
static void start_kernels(struct executor *executor, bool steps) {
  struct arena *arena = &executor->context->arena;
  LIST(struct module *) modules = {0};
  plan_list plans = steps ? choose_plans(executor) : (plan_list){0}, helpers = plan_helpers(executor);
  keep_those_that_fit(executor, &plans);
  plan_list singles = may_fuse_steps(&plans) ? single_step_plans(executor) : (plan_list){0};
  allow_for_candidates(executor, &plans);
  allow_for(executor, singles.at, LESSER(singles.count, STARTING_CANDIDATES));
  allow_for(executor, helpers.at, helpers.count);
  if (!executor->context->options.needs_no_rates && part_count(executor->store.placements) > 1) {
    struct plan rates = helper_plan(executor, executor->pipeline->rates);
    allow_for(executor, &rates, 1);
  }
  struct module *step = steps ? generate_candidate(executor, &plans, 0) : NULL,
                *single = steps && plan_steps(plans.at) > 1 ? generate_candidate(executor, &singles, 0) : NULL;
  if (step) APPEND(arena, modules, step);
  if (single) APPEND(arena, modules, single);
  for (int i = 0; i < helpers.count; i++)
    if (!can_wait(executor, helpers.at[i].stages->program, step))
      APPEND(arena, modules, generate_helper(executor, &helpers.at[i]));
  struct module *packer = new_packer(executor);
  if (packer) APPEND(arena, modules, packer);
  compile_all(executor, modules.at, modules.count);
  if (step) step = vet_plans(executor, &plans, step);
  open_store(executor);
  if (packer) load_packer(executor, packer);
  for (int i = !!step + !!single; i < modules.count - !!packer; i++)
    APPEND(arena, executor->helpers, load_helper(executor, modules.at[i]));
  if (!step) return;
  executor->step = executor->single_step = load_first_working(executor, &plans, step);
  executor->plan = executor->step->module->plan;
  executor->candidates = plans;
  if (executor->step->program->steps > 1) load_single_step(executor, &singles, single);
}

void start_device(struct executor *executor, bool steps) {
  if (executor->device.backend->toolchain) start_kernels(executor, steps);
  else start_interpreter(executor);
}

struct executable *load_late(struct executor *executor, const struct program *program) {
  if (!executor->device.backend->toolchain) return interpreted(executor, program);
  struct plan plan = helper_plan(executor, program);
  struct module *module = generate(executor, &executor->context->arena, &plan);
  compile_all(executor, &module, 1);
  return load_helper(executor, module);
}

struct executable *find_helper(struct executor *executor, const struct program *program) {
  for (int i = 0; i < executor->helpers.count; i++)
    if (executor->helpers.at[i]->program == program) return executor->helpers.at[i];
  struct executable *helper = load_late(executor, program);
  APPEND(&executor->context->arena, executor->helpers, helper);
  return helper;
}

int arrays_needed(const struct executor *executor, const struct executable *executable) {
  return state_arrays(executor->pipeline, executable->program) + executable_arrays(executable);
}

void reserve_arrays(struct executor *executor, const struct executable *executable) {
  pool_reserve(executor->store.pools, arrays_needed(executor, executable));
}
