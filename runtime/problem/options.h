/* The options that say how a pipeline runs. */
#ifndef RUNTIME_PROBLEM_OPTIONS_H
#define RUNTIME_PROBLEM_OPTIONS_H

#include "include/stpipe.h"
#include "runtime/starpu/backend.h"

struct options {
  const struct backend *backend; /* NULL takes the best one present */
  enum schedule schedule;
  int fuse_stages, fuse_steps, blocks, threads;
  int ranks; /* to plan for, in place of those that are running */
  int_list devices;
  const char *plan_file, *target, *trace, *restart, *save;
  bool force, tuning_is_off;
  bool writes_no_files, reads_tasks;
  bool keeps_receivers; /* in memory, even those that go to a file */
  double budget;        /* seconds of tuning */
  bool least_energy;
  /* What a caller may promise or ask for, as the command does. */
  bool is_alone; /* no other solver or host code will need StarPU's workers or HDF5 */
  bool needs_end, needs_no_rates, writes_between_calls, notes_pauses;
  bool passes_receivers; /* their frames are no occasion to report the monitors */
};

struct context;
void set_option(struct context *context, const char *name, const char *value, bool for_tools);

#endif
