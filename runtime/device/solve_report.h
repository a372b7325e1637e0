/* What the command says of solves. */
#ifndef RUNTIME_DEVICE_SOLVE_REPORT_H
#define RUNTIME_DEVICE_SOLVE_REPORT_H

#include "runtime/device/executor.h"

/* For each system that the pipeline solves: its method, its levels and its groups. */
void explain_solves(struct text *text, struct executor *executor);
/* How often each name has been solved for, and in how many iterations. */
void print_iterations(struct text *text, const struct executor *executor);
/* Adds "solves" to an object, if there were any. */
void add_iterations(struct arena *arena, json_t *object, const struct executor *executor);

#endif
