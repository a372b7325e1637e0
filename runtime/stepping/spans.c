/* Keeps a run within the records of its time series. */
#include "runtime/stepping/inputs.h"

static void expect_covered(const struct stepper *stepper, double from, double to, enum fault fault) {
  const struct pipeline *pipeline = stepper->pipeline;
  for (int i = 0; i < pipeline->series.count; i++) {
    const struct time_series *series = &pipeline->series.at[i];
    const struct data *times = &pipeline->graph->data.at[series->times - 1];
    double first = times->at[0], last = times->at[times->rows - 1];
    double slack = fmax(1e-9 * (last - first) / times->rows, series->rounding * fmax(fabs(first), fabs(last)));
    if (series->repeats || (from >= first - slack && to <= last + slack)) continue;
    fail(&stepper->context->error, fault,
         "%sthe records of %s run from t = %.12g to %.12g, but the run %s t = %.12g; if they recur, give `repeat`",
         series->input.file.place, series->input.file.path, first, last,
         from < first - slack ? "begins at" : "goes on to", from < first - slack ? from : to);
  }
}

/* The present time, where the end cannot be told. Steps with no rate are never shortened. */
static double certain_end(const struct pipeline *pipeline, struct moment first) {
  const struct timing *timing = &pipeline->timing;
  bool is_counted = timing->steps < INT64_MAX;
  double end = timing->end;
  if (pipeline->stop || (is_counted && !has_constant_step(timing))) return first.t;
  if (!timing->has_rate && timing->dt > 0) end = first.t + ceil((end - first.t) / timing->dt - 1e-9) * timing->dt;
  if (is_counted) end = fmin(end, first.t + (double)(timing->steps - first.steps) * timing->dt);
  return isinf(end) ? first.t : fmax(end, first.t);
}

void check_span(const struct stepper *stepper, struct moment first) {
  expect_covered(stepper, first.t, certain_end(stepper->pipeline, first), FAULT_INPUT);
}

void expect_records(const struct stepper *stepper, double from, double to) {
  expect_covered(stepper, fmin(from, to), fmax(from, to), FAULT_SOLUTION);
}
