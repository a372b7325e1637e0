/* The options that say how a pipeline runs. None of them changes its result. */
#include "pipelines/pipeline.h"
#include "runtime/problem/context.h"

#include <string.h>

static double read_number(struct context *context, const char *name, const char *value, double least, double most,
                          bool whole) {
  const char *end = value;
  double number = parse_number(value, &end);
  if (end == value || *end || !(number >= least && number <= most) || (whole && number != floor(number)))
    fail(&context->error, FAULT_INPUT, "--%s: expected a %snumber from %g to %g, not '%s'", name, whole ? "whole " : "",
         least, most, value);
  return number;
}

static int read_word(struct context *context, const char *name, const char *value, const char *words) {
  struct setting word = {&context->lasting, SETTING_STRING, .place = {format(&context->lasting, "--%s", name), 0},
                         .text = value};
  return setting_keyword(&word, words);
}

static bool set_count(struct context *context, const char *name, const char *value) {
  struct options *options = &context->options;
  const struct {
    const char *name;
    int *count, most;
  } counts[] = {{"fuse-stages", &options->fuse_stages, 1024},
                {"fuse-steps", &options->fuse_steps, MOST_FUSED_STEPS},
                {"blocks", &options->blocks, 4096},
                {"threads", &options->threads, MOST_THREADS}};
  for (int i = 0; i < COUNT_OF(counts); i++) {
    if (strcmp(name, counts[i].name) != 0) continue;
    *counts[i].count = (int)read_number(context, name, value, 1, counts[i].most, true);
    return true;
  }
  return false;
}

/* The command has its own ways for these. */
static bool set_hosts_choice(struct context *context, const char *name, const char *value) {
  struct options *options = &context->options;
  if (!strcmp(name, "write")) options->writes_no_files = read_word(context, name, value, "yes no");
  else if (!strcmp(name, "read-tasks")) options->reads_tasks = read_word(context, name, value, "no yes");
  else if (!strcmp(name, "keep-receivers")) options->keeps_receivers = read_word(context, name, value, "no yes");
  else if (!strcmp(name, "progress")) options->notes_pauses = read_word(context, name, value, "no yes");
  else return false;
  return true;
}

static void read_devices(struct context *context, const char *list) {
  context->options.devices.count = 0;
  for (const char *item = list;; item += strcspn(item, ",") + 1) {
    int number =
        (int)read_number(context, "devices", arena_string(&context->lasting, item, strcspn(item, ",")), 0, 1023, true);
    if (int_list_find(&context->options.devices, number) >= 0)
      fail(&context->error, FAULT_INPUT, "--devices: %d is named twice", number);
    APPEND(&context->lasting, context->options.devices, number);
    if (!strchr(item, ',')) return;
  }
}

void set_option(struct context *context, const char *name, const char *value, bool for_tools) {
  struct options *options = &context->options;
  if (set_count(context, name, value) || (!for_tools && set_hosts_choice(context, name, value))) return;
  if (!strcmp(name, "backend")) options->backend = find_backend(&context->lasting, value);
  else if (!strcmp(name, "schedule")) options->schedule = read_word(context, name, value, "auto unfused tile multi");
  else if (!strcmp(name, "devices")) read_devices(context, value);
  else if (!for_tools && !strcmp(name, "starpu-mpi"))
    context->ranks.host_started_transfers = read_word(context, name, value, "own host");
  else if (!strcmp(name, "restart")) options->restart = format(&context->lasting, "%s", value);
  else if (!strcmp(name, "force")) options->force = read_word(context, name, value, "no yes");
  else if (!strcmp(name, "tune")) options->tuning_is_off = read_word(context, name, value, "on off");
  else if (for_tools && !strcmp(name, "save")) options->save = format(&context->lasting, "%s", value);
  else if (!strcmp(name, "trace")) options->trace = format(&context->lasting, "%s", value);
  else if (for_tools && !strcmp(name, "ranks")) options->ranks = (int)read_number(context, name, value, 1, 65536, true);
  else if (!strcmp(name, "plan")) options->plan_file = format(&context->lasting, "%s", value);
  else if (for_tools && !strcmp(name, "target")) options->target = format(&context->lasting, "%s", value);
  else if (for_tools && !strcmp(name, "budget")) options->budget = read_number(context, name, value, 0.1, 86400, false);
  else if (for_tools && !strcmp(name, "objective"))
    options->least_energy = read_word(context, name, value, "time energy");
  else fail(&context->error, FAULT_INPUT, "unknown option '%s'", name);
}
