/* Fields from files. */
#ifndef RUNTIME_STEPPING_INPUTS_H
#define RUNTIME_STEPPING_INPUTS_H

#include "runtime/input/reading.h"
#include "runtime/stepping/stepping.h"

/* inputs.c. Opens the files and checks their shapes. */
void check_inputs(struct stepper *stepper);
/* Reads all the initial values and records without keeping them, and so finds those that are missing. */
void check_input_values(struct stepper *stepper);
void load_input(struct stepper *stepper, const struct input *input);

/* spans.c. Refuses a run from this moment on, if it is known to leave the records of a time series. */
void check_span(const struct stepper *stepper, struct moment first);
/* The same for steps that are about to be taken. */
void expect_records(const struct stepper *stepper, double from, double to);

#endif
