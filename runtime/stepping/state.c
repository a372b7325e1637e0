/* The first state, and the programs that run on the present one. */
#include "runtime/stepping/derived.h"
#include "runtime/stepping/inputs.h"
#include "runtime/stepping/stepping.h"

struct executable *run_helper(struct stepper *stepper, const struct program *program) {
  struct executable *helper = find_helper(stepper->executor, program);
  const struct progress *progress = &stepper->progress;
  executable_run(helper, stepper->store, ONE_STEP(progress->now.t, progress->dt, progress->now.steps), 1);
  executable_commit(helper, stepper->store);
  return helper;
}

void refresh_first_stage(struct stepper *stepper) {
  if (!stepper->first_stage_is_stale) return;
  refresh_derived(stepper);
  if (stepper->executor->step->program == stepper->pipeline->reusing_step)
    run_helper(stepper, stepper->pipeline->first_stage);
  stepper->progress.advice.is_known = false;
  forget_history(stepper);
  stepper->first_stage_is_stale = false;
}

void drop_inputs(void *context) {
  struct stepper *stepper = context;
  for (int i = 0; i < stepper->pipeline->inputs.count; i++)
    store_assign(stepper->store, stepper->pipeline->inputs.at[i].slot, NULL);
}

void set_initial_state(struct stepper *stepper) {
  const struct timing *timing = &stepper->pipeline->timing;
  stepper->progress = (struct progress){
      .now = {.t = timing->start, .base = timing->start}, .dt = timing->dt, .checked_at = timing->start};
  for (int slot = 0; slot < stepper->store->slot_count; slot++) store_assign(stepper->store, slot, NULL);
  stepper->progress.first = stepper->progress.now;

  for (int i = 0; i < stepper->pipeline->inputs.count; i++) load_input(stepper, &stepper->pipeline->inputs.at[i]);
  run_helper(stepper, stepper->pipeline->initial);
  drop_inputs(stepper);
  for (int i = 0; i < stepper->pipeline->outputs.count; i++)
    if (stepper->pipeline->outputs.at[i].clearing) run_helper(stepper, stepper->pipeline->outputs.at[i].clearing);
  check_finite(stepper);
  choose_first_step(stepper);
}

void set_first_state(struct stepper *stepper) { (stepper->restored ? restore_state : set_initial_state)(stepper); }

void update_monitors(struct stepper *stepper) {
  const struct executable *monitors = run_helper(stepper, stepper->pipeline->monitors);
  for (int i = 0; i < stepper->pipeline->monitor_names.count; i++)
    stepper->monitors[i] = executable_scalar(monitors, i);
}
