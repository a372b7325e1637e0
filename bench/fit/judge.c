/* Lets the scripts beside it question the real scheduler about one pipeline.
 *
 * It takes the arguments of `stpipe plan`. Each line of its input is a command, and gets one line of JSON in answer:
 * null if the command failed. */
#include "cli/arguments.h"
#include "runtime/api/solver.h"
#include "runtime/tuning/candidates.h"
#include "scheduler/model/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct judge {
  stpipe_solver *solver;
  struct executor *executor;
  plan_list samples;
  struct arena *arena; /* for one command */
  char *words;         /* what is left of it */
};

static double next_number(struct judge *judge) { return strtod(judge->words, &judge->words); }

static struct plan read_rest(const struct judge *judge, struct arena *arena) {
  struct request request = step_request(judge->executor);
  return read_plan(arena, &request, "the plan", judge->words);
}

static json_t *plans_json(struct judge *judge, const plan_list *plans) {
  json_t *list = pack_json(judge->arena, "[]");
  for (int i = 0; i < plans->count; i++) append_json(judge->arena, list, plan_json(judge->arena, &plans->at[i]));
  return list;
}

/* search VARIANTS UNFUSED */
static json_t *search(struct judge *judge) {
  struct request request = step_request(judge->executor);
  request.variants = (int)next_number(judge);
  if (next_number(judge) != 0) request.schedule = SCHEDULE_UNFUSED;
  plan_list plans = plan_search(judge->arena, &request);
  return plans_json(judge, &plans);
}

/* choose: gives the plan that a run would start on. */
static json_t *choose(struct judge *judge) { return plan_json(judge->arena, starting_plans(judge->executor).at); }

/* neighbours PLAN */
static json_t *neighbours(struct judge *judge) {
  struct request request = step_request(judge->executor);
  struct plan plan = read_rest(judge, judge->arena);
  plan_list plans = promising_neighbours(judge->arena, &request, &plan);
  return plans_json(judge, &plans);
}

static struct module *compile_rest(struct judge *judge) {
  struct arena *lasting = &judge->solver->context.arena;
  struct plan plan = read_rest(judge, lasting);
  struct module *module = generate(judge->executor, lasting, &plan);
  compile_all(judge->executor, &module, 1);
  if (module->failure) fail(lasting->error, FAULT_MACHINE, "%s", module->failure);
  return module;
}

/* compile PLAN: gives each kernel's registers and spilled bytes. */
static json_t *compile(struct judge *judge) {
  const struct module *module = compile_rest(judge);
  json_t *usages = pack_json(judge->arena, "[]");
  for (const struct kernel *kernel = module->kernels; kernel < module->kernels + module->plan->groups.count; kernel++)
    append_json(judge->arena, usages, pack_json(judge->arena, "[ii]", kernel->registers, kernel->spilled_bytes));
  return usages;
}

/* prepare: compiles the pipeline's other programs, and takes the device. Gives the figures that `cpu` takes. */
static json_t *prepare(struct judge *judge) {
  const struct machine *machine = &judge->executor->device.machine;
  start_device(judge->executor, false);
  return pack_json(judge->arena, "[iiII]", machine->units, (int)(4 * machine->double_rate),
                   (json_int_t)machine->local_bytes, (json_int_t)machine->cache_bytes);
}

/* start: makes the initial state. */
static json_t *start(struct judge *judge) {
  stepper_open(&judge->solver->stepper);
  set_initial_state(&judge->solver->stepper);
  store_wait(&judge->executor->store);
  return json_true();
}

/* time SECONDS PLAN: gives the seconds for the kernels of one step. */
static json_t *time_plan(struct judge *judge) {
  double duration = next_number(judge);
  struct module *module = compile_rest(judge);
  struct executable *step = load_module(judge->executor, &judge->solver->context.arena, module);
  if (!step) fail(judge->arena->error, FAULT_MACHINE, "%s", module->failure);
  return rounded_json(judge->arena, "%.4g", measure_steps(&judge->solver->stepper, step, NULL, duration, NULL).seconds);
}

/* cpu CORES VECTOR_BYTES OWN_CACHE LAST_CACHE: plans for that processor from now on. */
static json_t *assume_cpu(struct judge *judge) {
  int cores = (int)next_number(judge), vector_bytes = (int)next_number(judge);
  int64_t own_cache = (int64_t)next_number(judge), last_cache = (int64_t)next_number(judge);
  judge->executor->device.machine = describe_cpu("a processor", cores, vector_bytes, own_cache, last_cache);
  return json_true();
}

/* sample GROUPS {REGISTERS SPILLED_BYTES}... PLAN: adds to the plans that `predict` estimates. */
static json_t *add_sample(struct judge *judge) {
  int count = (int)next_number(judge);
  struct usage *usages = NEW(judge->arena, struct usage, count);
  for (struct usage *usage = usages; usage < usages + count; usage++) {
    usage->registers = (int)next_number(judge);
    usage->spilled_bytes = (int)next_number(judge);
  }
  struct plan plan = read_rest(judge, &judge->solver->context.arena);
  for (int g = 0; g < LESSER(count, plan.groups.count); g++) plan.groups.at[g].compiled = usages[g];
  APPEND(&judge->solver->context.arena, judge->samples, plan);
  return json_true();
}

#define WEIGHT_NAME(name, value) #name,
static const char *const cpu_names[] = {CPU_WEIGHTS(WEIGHT_NAME) NULL}, *const gpu_names[] = {GPU_WEIGHTS(WEIGHT_NAME)
                                                                                                  NULL};

/* weights [NUMBER...]: sets them all, in order, if there are numbers. Gives them by name. */
static json_t *weights(struct judge *judge) {
  struct machine *machine = &judge->executor->device.machine;
  double *weight = machine->gpu ? (double *)&machine->gpu_weights : (double *)&machine->cpu_weights;
  json_t *named = pack_json(judge->arena, "{}");
  for (const char *const *name = machine->gpu ? gpu_names : cpu_names; *name; name++, weight++) {
    double given = next_number(judge);
    if (given > 0) *weight = given;
    set_json(judge->arena, named, *name, number_json(judge->arena, *weight));
  }
  return named;
}

/* Adds a step's seconds as compiled and as guessed, and on a GPU each group's guessed registers and spilled bytes. */
static void predict_plan(struct arena *arena, const struct plan *plan, json_t *numbers) {
  double compiled = 0, guessed = 0;
  for (int g = 0; g < plan->groups.count; g++) {
    struct group group = plan->groups.at[g];
    struct estimate estimate = estimate_with_halos(arena, &group);
    compiled += estimate.seconds / plan_steps(plan);
    group.compiled = (struct usage){0};
    if (group.machine->gpu) estimate = estimate_with_halos(arena, &group);
    guessed += estimate.seconds / plan_steps(plan);
    if (!group.machine->gpu) continue;
    append_json(arena, numbers, number_json(arena, estimate.registers));
    append_json(arena, numbers, number_json(arena, estimate.spilled_bytes));
  }
  append_json(arena, numbers, number_json(arena, compiled));
  append_json(arena, numbers, number_json(arena, guessed));
}

/* predict: gives one list of numbers for all the samples. */
static json_t *predict(struct judge *judge) {
  json_t *numbers = pack_json(judge->arena, "[]");
  for (int i = 0; i < judge->samples.count; i++) predict_plan(judge->arena, &judge->samples.at[i], numbers);
  return numbers;
}

static const struct {
  const char *name;
  json_t *(*obey)(struct judge *judge);
} commands[] = {{"search", search},     {"choose", choose},   {"neighbours", neighbours}, {"compile", compile},
                {"prepare", prepare},   {"start", start},     {"time", time_plan},        {"cpu", assume_cpu},
                {"sample", add_sample}, {"weights", weights}, {"predict", predict}};

static void obey(void *context) {
  struct judge *judge = context;
  const char *name = strsep(&judge->words, " \n");
  int i = 0;
  while (i < COUNT_OF(commands) && strcmp(commands[i].name, name) != 0) i++;
  require(&judge->solver->context, i < COUNT_OF(commands) && judge->words, "there is no such command");
  struct text answer = text_new(judge->arena);
  print_json(&answer, commands[i].obey(judge), JSON_EXACT_LINE | JSON_ENCODE_ANY);
  fputs(answer.chars, stdout);
}

static void serve(stpipe_solver *solver, const void *nothing) {
  (void)nothing;
  struct judge judge = {solver, &solver->executor, .arena = arena_child(&solver->context.arena)};
  choose_device(judge.executor);
  char *line = NULL;
  for (size_t size = 0; getline(&line, &size, stdin) > 0; fflush(stdout)) {
    judge.words = line;
    if (!attempt(&solver->context.error, obey, &judge)) {
      fprintf(stderr, "%s\n", solver->context.error.message);
      puts("null");
    }
    arena_clear(judge.arena);
  }
  free(line);
}

int main(int count, char **words) {
  stpipe_solver *solver = stpipe_create();
  if (!solver) return STPIPE_MACHINE_FAILED;
  struct arguments arguments = {0};
  int status = complain(solver, join_launched_ranks(solver, &(int){0}));
  if (!status) status = parse_arguments(count, words, solver, &arguments);
  if (!status) status = complain(solver, stpipe_load_file(solver, arguments.file));
  if (!status) status = complain(solver, guarded(solver, serve, NULL));
  stpipe_destroy(solver);
  return status;
}
