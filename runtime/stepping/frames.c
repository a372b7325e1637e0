/* When frames fall due, and which steps record receivers for them. */
#include "runtime/stepping/stepping.h"

/* The stride grows only if the multiples lie closer together than t can tell apart. */
double next_multiple(const struct stepper *stepper, double t, double interval) {
  double start = stepper->pipeline->timing.start, multiple = floor((t - start) / interval);
  for (int tries = 0; reaches(stepper, t, start + multiple * interval); tries++)
    multiple += ldexp(1, GREATER(tries - 2, 0));
  return start + multiple * interval;
}

struct due next_frame(const struct stepper *stepper, const struct output *output, struct moment now) {
  struct due due = {output->every > 0 ? next_multiple(stepper, now.t, output->every) : INFINITY,
                    output->every_steps ? (now.steps / output->every_steps + 1) * output->every_steps : INT64_MAX};
  for (int i = output->times.count - 1; i >= 0 && !reaches(stepper, now.t, output->times.at[i]); i--)
    due.time = output->times.at[i];
  return due;
}

bool has_fallen_due(const struct stepper *stepper, struct due due, struct moment now) {
  return reaches(stepper, now.t, due.time) || now.steps >= due.step;
}

bool is_recorded(const struct stepper *stepper, const struct output *output) {
  return stepper->progress.is_recording && output->samples;
}

struct due next_recording(const struct stepper *stepper, struct moment now) {
  const struct pipeline *pipeline = stepper->pipeline;
  struct due first = {INFINITY, INT64_MAX};
  for (int i = 0; i < pipeline->outputs.count && stepper->progress.is_recording; i++) {
    if (!pipeline->outputs.at[i].samples) continue;
    struct due due = next_frame(stepper, &pipeline->outputs.at[i], now);
    first = (struct due){fmin(first.time, due.time), LESSER(first.step, due.step)};
  }
  if (isfinite(first.time) && is_at(first.time, stepper->progress.dt, pipeline->timing.end))
    first.time = pipeline->timing.end;
  return first;
}

bool needs_rows(const struct stepper *stepper) {
  return stepper->progress.rows && stepper->progress.rows + MOST_FUSED_STEPS >= stepper->pipeline->rows;
}
