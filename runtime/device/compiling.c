/* Compiling that a run waits for: how long it may take, and what is said meanwhile. */
#include "runtime/device/executor.h"
#include "support/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_LIMIT_SECONDS = 10, SILENT_SECONDS = 2 };

/* Every plan of a large pipeline takes long, so giving up on one would gain nothing. */
double compile_limit(struct executor *executor, const struct plan *plan) {
  const double usual_instructions = 4000, seconds_per_instruction = 5e-3;
  const char *text = getenv("STPIPE_COMPILE_SECONDS"), *end = text;
  if (text && *text) {
    double seconds = parse_number(text, &end);
    if (*end || !(seconds > 0))
      fail(&executor->context->error, FAULT_INPUT,
           "STPIPE_COMPILE_SECONDS is '%s', where a positive number of seconds belongs", text);
    return seconds;
  }
  double instructions = 0;
  for (const struct pass *pass = plan->stages->passes.at; pass < plan->stages->passes.at + plan->stages->passes.count;
       pass++)
    instructions += GREATER(pass->plain.code.count, pass->guarded.code.count);
  return USUAL_LIMIT_SECONDS +
         floor(seconds_per_instruction * fmax(instructions / plan_steps(plan) - usual_instructions, 0));
}

/* An empty entry of the cache says that a module passed this limit. */
static const char *late_path(struct executor *executor, const struct module *module) {
  struct arena *arena = &executor->context->arena;
  const char *key[] = {strrchr(module->path, '/'), module->source, format(arena, "%a", module->limit_seconds), NULL};
  return cache_path(arena, &executor->cache, "late", "bin", key);
}

static void recall_lateness(struct executor *executor, struct module *module) {
  struct arena *arena = &executor->context->arena;
  if (isinf(module->limit_seconds) || module->failure || module_is_cached(arena, &executor->cache, module)) return;
  module->is_late = !access(late_path(executor, module), F_OK);
  if (module->is_late) module->failure = "its kernels have taken too long to compile before";
}

static void remember_lateness(struct executor *executor, const struct module *module) {
  int file = module->is_late ? open(late_path(executor, module), O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
  if (file >= 0) close(file);
}

static void compile_here(struct executor *executor, struct module **modules, int count) {
  struct context *context = executor->context;
  for (int i = 0; i < count; i++) recall_lateness(executor, modules[i]);
  struct compilation *compilation =
      compilations_start(&context->arena, &executor->cache, modules, count, available_cores(), false);
  if (context->options.notes_pauses && !executor->has_shown_wait &&
      !compilation_wait(compilation, SILENT_SECONDS - executor->compile_wait)) {
    note(context, TOOL_PROGRESS, "compiling kernels, which later runs will find in the cache");
    executor->has_shown_wait = true;
  }
  compilation_wait(compilation, INFINITY);
  for (int i = 0; i < count; i++) remember_lateness(executor, modules[i]);
}

/* One rank of each machine compiles, and the others then find its work in the cache. */
void compile_all(struct executor *executor, struct module **modules, int count) {
  double start = wall_seconds();
  for (int leads = 1; leads >= 0; leads--) {
    keep_awake(executor, executor->queued);
    if (leads == !executor->context->ranks.local_rank) compile_here(executor, modules, count);
    keep_awake(executor, true);
    ranks_call_roll(&executor->context->ranks);
  }
  executor->compile_wait += wall_seconds() - start;
  for (int i = 0; i < count; i++) {
    const char *name = modules[i]->plan ? modules[i]->plan->stages->program->name : modules[i]->kernels->name;
    if (modules[i]->log && !modules[i]->failure)
      note(executor->context, STPIPE_DETAIL,
           format(&executor->context->arena, "compiled the %s in %.2f s", name, modules[i]->compile_seconds));
  }
}
