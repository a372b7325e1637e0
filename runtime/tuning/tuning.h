/* Timing plans. */
#ifndef RUNTIME_TUNING_TUNING_H
#define RUNTIME_TUNING_TUNING_H

#include "runtime/stepping/stepping.h"

/* measure.c */
struct measurement {
  double seconds; /* for one step */
  double joules;  /* for one step; NaN if there is no meter */
};
struct meter;
/* The program for a dt that a run computes anew for each step, or NULL. */
const struct program *helper_of_each_step(const struct pipeline *pipeline);
/* Runs steps for about `duration`, from the initial state. The helper, which follows each step, and the meter may be
 * NULL. */
struct measurement measure_steps(struct stepper *stepper, struct executable *step, const struct program *helper,
                                 double duration, const struct meter *meter);

/* energy.c. NULL if the device has no readable meter. */
struct meter *meter_open(struct arena *arena, const struct device *device);
const char *meter_name(const struct meter *meter);
double meter_joules(const struct meter *meter);

/* tune.c and bench.c */
void tune(struct stepper *stepper, struct text *report, bool json);
void bench(struct stepper *stepper, struct text *report, bool json);

#endif
