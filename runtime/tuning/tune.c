/* Tuning: time the model's candidates, then vary the details of the best, until the budget is spent. */
#include "runtime/tuning/candidates.h"
#include "runtime/tuning/tuning.h"
#include "support/clock.h"

#include <stdlib.h>
#include <string.h>

enum { FINALISTS = 3, MOST_FINAL_ROUNDS = 6, DEFAULT_BUDGET = 60 };

struct trial {
  struct plan plan;
  struct executable *executable;
  struct measurement measured;
  double score; /* seconds or joules for a step */
};

struct tuner {
  struct stepper *stepper;
  struct arena *arena;
  struct request request;
  const struct meter *meter;
  double start, budget, duration;
  struct table tried; /* by plan_key */
  LIST(struct trial) trials;
};

static double speed(const struct trial *trial) { return (double)plan_cells(&trial->plan) / trial->measured.seconds; }

static void measure(struct tuner *tuner, struct trial *trial, double duration) {
  trial->measured = measure_steps(tuner->stepper, trial->executable, helper_of_each_step(tuner->stepper->pipeline),
                                  duration, tuner->meter);
  trial->score = !tuner->meter                   ? trial->measured.seconds
                 : isnan(trial->measured.joules) ? INFINITY
                                                 : trial->measured.joules;
}

struct attempted {
  struct tuner *tuner;
  struct trial trial;
};

static void measure_attempted(void *context) {
  struct attempted *attempted = context;
  measure(attempted->tuner, &attempted->trial, attempted->tuner->duration);
}

static double elapsed(const struct tuner *tuner) {
  return ranks_largest(&tuner->stepper->context->ranks, wall_seconds() - tuner->start);
}

static void run_trial(struct tuner *tuner, struct module *module) {
  struct stepper *stepper = tuner->stepper;
  struct attempted attempted = {
      tuner, {*module->plan, .executable = load_module(stepper->executor, &stepper->context->arena, module)}};
  const char *summary = plan_summary(tuner->arena, module->plan);
  if (!attempted.trial.executable || !ranks_attempt(&stepper->context->ranks, measure_attempted, &attempted)) {
    note(stepper->context, STPIPE_WARNING,
         format(tuner->arena, "the candidate '%s' is left out: %s", summary,
                module->failure ? module->failure : stepper->context->error.message));
    return;
  }
  APPEND(tuner->arena, tuner->trials, attempted.trial);
  note(stepper->context, TOOL_PROGRESS,
       format(tuner->arena, "[%3.0f of %.0f s] %8.4g Gcell-steps/s  %s", elapsed(tuner), tuner->budget,
              speed(&attempted.trial) / 1e9, summary));
}

static bool is_new(struct tuner *tuner, const struct plan *plan) {
  return is_first_sight(&tuner->tried, plan_key(tuner->arena, plan));
}

/* Tries plans in order until a share of the budget is gone. The first of all is timed whatever the budget. */
static void try_plans(struct tuner *tuner, const plan_list *plans, double share) {
  int batch = (int)ranks_largest(&tuner->stepper->context->ranks, available_cores());
  struct module **modules = NEW(tuner->arena, struct module *, batch);
  for (int next = 0; next < plans->count && (!tuner->trials.count || elapsed(tuner) < share * tuner->budget);) {
    int count = 0;
    for (; count < batch && next < plans->count; next++)
      if (is_new(tuner, &plans->at[next]))
        modules[count++] = generate(tuner->stepper->executor, &tuner->stepper->context->arena, &plans->at[next]);
    compile_all(tuner->stepper->executor, modules, count);
    for (int i = 0; i < count && (!tuner->trials.count || elapsed(tuner) < tuner->budget); i++)
      run_trial(tuner, modules[i]);
  }
}

static plan_list given_plans(const struct tuner *tuner) {
  struct context *context = tuner->stepper->context;
  const char *path = context->options.plan_file;
  return read_candidates(tuner->arena, &tuner->request, path, read_shared_source(context, tuner->arena, path));
}

static int compare_scores(const void *a, const void *b) {
  const struct trial *first = a, *second = b;
  return (first->score > second->score) - (first->score < second->score);
}

static void rank_trials(struct tuner *tuner) {
  qsort(tuner->trials.at, tuner->trials.count, sizeof(struct trial), compare_scores);
}

static void refine(struct tuner *tuner) {
  for (int before = 0; before < tuner->trials.count && elapsed(tuner) < 0.75 * tuner->budget;) {
    before = tuner->trials.count;
    rank_trials(tuner);
    plan_list nearby = {0};
    for (int i = 0; i < LESSER(tuner->trials.count, FINALISTS); i++)
      plan_add_neighbours(tuner->arena, &tuner->request, &tuner->trials.at[i].plan, &nearby);
    try_plans(tuner, &nearby, 0.75);
  }
}

/* One timing may be lucky, so the best few are timed again, alternately, and only those timings count. The model's
 * choice is among them, and stays unless another is clearly better. */
static void hold_final(struct tuner *tuner, const struct executable *untuned) {
  const double clearly = 1.03;
  struct trial *trials = tuner->trials.at;
  rank_trials(tuner);
  int finalists = LESSER(tuner->trials.count, FINALISTS + 1), place = 0;
  while (trials[place].executable != untuned) place++;
  struct trial moved = trials[place];
  memmove(trials + 1, trials, place * sizeof *trials);
  trials[0] = moved;
  for (int round = 0; round < MOST_FINAL_ROUNDS && (round < 2 || elapsed(tuner) < tuner->budget); round++)
    for (int i = 0; i < finalists; i++) {
      struct trial again = trials[i];
      measure(tuner, &again, tuner->duration);
      again.score *= i ? clearly : 1;
      if (!round || again.score < trials[i].score) trials[i] = again;
    }
  qsort(trials, finalists, sizeof *trials, compare_scores);
}

static json_t *trial_json(struct arena *arena, const struct trial *trial) {
  json_t *measured = pack_json(arena, "{sO}", "cell_steps_per_second", rounded_json(arena, "%.6g", speed(trial)));
  if (!isnan(trial->measured.joules))
    set_json(arena, measured, "joules_per_cell_step",
             rounded_json(arena, "%.4g", trial->measured.joules / (double)plan_cells(&trial->plan)));
  const struct kernel *kernels = trial->executable->module->kernels;
  json_t *needs = pack_json(arena, "[]"), *object = plan_json(arena, &trial->plan);
  for (int g = 0; g < trial->plan.groups.count && kernels->registers; g++)
    append_json(
        arena, needs,
        pack_json(arena, "{si si}", "registers", kernels[g].registers, "spilled_bytes", kernels[g].spilled_bytes));
  if (json_array_size(needs)) set_json(arena, measured, "kernels", needs);
  set_json(arena, object, "measured", measured);
  return object;
}

static void print_report(const struct tuner *tuner, struct text *report, bool json, const struct trial *untuned,
                         const char *path) {
  const struct trial *best = tuner->trials.at;
  if (!json) {
    text_print(report, "timed %d plans in %.0f s\nuntuned  %.4g Gcell-steps/s: %s\n", tuner->trials.count,
               elapsed(tuner), speed(untuned) / 1e9, plan_summary(tuner->arena, &untuned->plan));
    text_print(report, "tuned    %.4g Gcell-steps/s: %s\nkept in  %s\n", speed(best) / 1e9,
               plan_summary(tuner->arena, &best->plan), path);
    return;
  }
  struct arena *arena = tuner->arena;
  json_t *trials = pack_json(arena, "[]");
  for (int i = 0; i < tuner->trials.count; i++) append_json(arena, trials, trial_json(arena, &tuner->trials.at[i]));
  json_t *object = pack_json(arena, "{sO sO sO}", "file", string_json(arena, path), "untuned",
                             trial_json(arena, untuned), "trials", trials);
  print_json(report, object, JSON_FOR_EDITING);
}

void tune(struct stepper *stepper, struct text *report, bool json) {
  struct arena *arena = &stepper->context->arena;
  const struct options *options = &stepper->context->options;
  struct tuner tuner = {stepper, arena, .start = wall_seconds(),
                        .budget = options->budget > 0 ? options->budget : DEFAULT_BUDGET, .tried.arena = arena};
  choose_device(stepper->executor);
  tuner.meter = options->least_energy ? meter_open(arena, &stepper->executor->device) : NULL;
  if (options->least_energy && !tuner.meter)
    fail(&stepper->context->error, FAULT_MACHINE, "--objective energy: %s has no energy counter that can be read",
         stepper->executor->device.machine.name);
  /* An energy counter moves only every tenth of a second or so. */
  tuner.duration = tuner.meter ? 1.5 : stepper->executor->device.machine.gpu ? 0.03 : 0.15;
  tuner.request = step_request(stepper->executor);
  plan_list plans = options->plan_file ? given_plans(&tuner) : promising_plans(arena, tuner.request);
  allow_for(stepper->executor, plans.at, plans.count);
  start_device(stepper->executor, false);
  stepper_open(stepper);
  set_initial_state(stepper);
  try_plans(&tuner, &plans, options->plan_file ? 1 : 0.5);
  if (!tuner.trials.count) fail(&stepper->context->error, FAULT_MACHINE, "no candidate could be run");
  const struct executable *models_choice = tuner.trials.at[0].executable;
  if (!options->plan_file) refine(&tuner);
  hold_final(&tuner, models_choice);
  const struct trial *untuned = tuner.trials.at;
  while (untuned->executable != models_choice) untuned++;
  print_report(&tuner, report, json, untuned,
               remember_plan(stepper->executor, arena, trial_json(arena, tuner.trials.at)));
}
