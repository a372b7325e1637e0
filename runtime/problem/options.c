/* The options that say how a pipeline runs. None of them changes its result. */
#include "runtime/api/solver.h"

#include <string.h>

static double read_number(stpipe_solver *solver, const char *name, const char *value, double least, double most,
                          bool whole) {
  const char *end = value;
  double number = parse_number(value, &end);
  if (end == value || *end || !(number >= least && number <= most) || (whole && number != floor(number)))
    fail(&solver->error, FAULT_INPUT, "--%s: expected a %snumber from %g to %g, not '%s'", name, whole ? "whole " : "",
         least, most, value);
  return number;
}

static int read_word(stpipe_solver *solver, const char *name, const char *value, const char *words) {
  struct setting word = {&solver->lasting, SETTING_STRING, .place = {format(&solver->lasting, "--%s", name), 0},
                         .text = value};
  return setting_keyword(&word, words);
}

static bool set_count(stpipe_solver *solver, const char *name, const char *value) {
  struct options *options = &solver->options;
  const struct {
    const char *name;
    int *count, most;
  } counts[] = {{"fuse-stages", &options->fuse_stages, 1024},
                {"fuse-steps", &options->fuse_steps, MOST_FUSED_STEPS},
                {"blocks", &options->blocks, 4096},
                {"threads", &options->threads, MOST_THREADS}};
  for (int i = 0; i < COUNT_OF(counts); i++) {
    if (strcmp(name, counts[i].name) != 0) continue;
    *counts[i].count = (int)read_number(solver, name, value, 1, counts[i].most, true);
    return true;
  }
  return false;
}

static void read_devices(stpipe_solver *solver, const char *list) {
  solver->options.devices.count = 0;
  for (const char *item = list;; item += strcspn(item, ",") + 1) {
    int number =
        (int)read_number(solver, "devices", arena_string(&solver->lasting, item, strcspn(item, ",")), 0, 1023, true);
    if (int_list_find(&solver->options.devices, number) >= 0)
      fail(&solver->error, FAULT_INPUT, "--devices: %d is named twice", number);
    APPEND(&solver->lasting, solver->options.devices, number);
    if (!strchr(item, ',')) return;
  }
}

void set_option(stpipe_solver *solver, const char *name, const char *value, bool for_tools) {
  struct options *options = &solver->options;
  if (set_count(solver, name, value)) return;
  if (!strcmp(name, "backend")) options->backend = find_backend(&solver->lasting, value);
  else if (!strcmp(name, "schedule")) options->schedule = read_word(solver, name, value, "auto unfused tile multi");
  else if (!strcmp(name, "devices")) read_devices(solver, value);
  else if (!for_tools && !strcmp(name, "starpu-mpi"))
    solver->ranks.host_started_transfers = read_word(solver, name, value, "own host");
  else if (!strcmp(name, "restart")) options->restart = format(&solver->lasting, "%s", value);
  else if (!strcmp(name, "force")) options->force = read_word(solver, name, value, "no yes");
  else if (for_tools && !strcmp(name, "save")) options->save = format(&solver->lasting, "%s", value);
  else if (!strcmp(name, "trace")) options->trace = format(&solver->lasting, "%s", value);
  else if (for_tools && !strcmp(name, "ranks")) options->ranks = (int)read_number(solver, name, value, 1, 65536, true);
  else if (!strcmp(name, "plan")) options->plan_file = format(&solver->lasting, "%s", value);
  else if (for_tools && !strcmp(name, "target")) options->target = format(&solver->lasting, "%s", value);
  else if (for_tools && !strcmp(name, "budget")) options->budget = read_number(solver, name, value, 0.1, 86400, false);
  else if (for_tools && !strcmp(name, "objective"))
    options->least_energy = read_word(solver, name, value, "time energy");
  else fail(&solver->error, FAULT_INPUT, "unknown option '%s'", name);
}
