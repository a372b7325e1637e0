/* Compiles modules through the cache. */
#include "codelets/module.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>

#define LONGEST_LOG ((size_t)1 << 26)

/* Its failures become the module's, and are never the caller's. */
struct compilation {
  struct error error;
  struct arena work; /* cleared when it ends */
  struct arena *arena;
  const struct cache *cache;
  struct module *module;
  bool at_low_priority, has_ended;
  double limit_seconds;
  const char *output, *log;
  struct process *process;
};

static void name_module(struct arena *arena, const struct cache *cache, struct module *module) {
  const struct toolchain *toolchain = module->toolchain;
  if (toolchain->absent) fail(arena->error, FAULT_MACHINE, "%s", toolchain->absent);
  if (module->path) return;
  struct arena *scratch = arena_child(arena);
  const char *key[] = {toolchain->identity(scratch, module->machine), module->machine->target, module->source, NULL};
  module->path = cache_path(arena, cache, toolchain->name, "bin", key);
  arena_clear(scratch);
}

static bool read_entry(struct arena *arena, struct module *module) {
  struct arena *scratch = arena_child(arena);
  size_t size = 0;
  const char *binary = cache_read_sealed(scratch, module->path, &size);
  for (int g = 0; binary && module->toolchain->read_usage && g < module->plan->groups.count; g++)
    module->toolchain->read_usage(&module->kernels[g], binary, size);
  arena_clear(scratch);
  return binary;
}

bool module_is_cached(struct arena *arena, const struct cache *cache, struct module *module) {
  name_module(arena, cache, module);
  if (!module->plan->groups.count) return true;
  cache_mark_used(module->path);
  return !module->recompiles && read_entry(arena, module);
}

static void store_output(struct compilation *compilation) {
  cache_seal(&compilation->work, compilation->output);
  cache_move(&compilation->work, compilation->output, compilation->module->path);
  read_entry(&compilation->work, compilation->module);
  compilation->has_ended = true;
}

static void begin(void *context) {
  struct compilation *compilation = context;
  struct arena *work = &compilation->work;
  struct module *module = compilation->module;
  const char *folder = cache_workshop(work, module->path), *source = format(work, "%s/source", folder);
  compilation->output = format(work, "%s/output", folder);
  compilation->log = format(work, "%s/log", folder);
  write_file(work, source, module->source, strlen(module->source));
  word_list job = module->toolchain->job(work, module, source, compilation->output);
  compilation->process =
      process_start(work, &job, folder, compilation->log, compilation->at_low_priority, compilation->limit_seconds);
}

static void judge(struct compilation *compilation, const char *log) {
  struct error *error = &compilation->error;
  const struct verdict *verdict = &compilation->process->verdict;
  const struct toolchain *toolchain = compilation->module->toolchain;
  const char *compiler = toolchain->compiler(&compilation->work);
  if (verdict->is_late)
    fail(error, FAULT_MACHINE, "%s needs more than %.3g s for the kernels", compiler, compilation->limit_seconds);
  if (WIFSIGNALED(verdict->status))
    fail(error, FAULT_MACHINE, "%s was ended by a signal (%s)\n%s", compiler, strsignal(WTERMSIG(verdict->status)),
         log);
  if (WEXITSTATUS(verdict->status) == CANNOT_START)
    fail(error, FAULT_MACHINE, "cannot run %s: %s%s", compiler, log, toolchain->remedy ? toolchain->remedy : "");
  if (verdict->status) fail(error, FAULT_MACHINE, "%s could not compile the kernels:\n%s", compiler, log);
}

static void conclude(void *context) {
  struct compilation *compilation = context;
  struct module *module = compilation->module;
  const char *log = read_file(&compilation->work, compilation->log, LONGEST_LOG, &(size_t){0});
  module->compile_seconds = compilation->process->verdict.seconds;
  module->is_late = compilation->process->verdict.is_late;
  if (WEXITSTATUS(compilation->process->verdict.status) == CANNOT_START && module->toolchain->compile &&
      !compilation->at_low_priority)
    log = module->toolchain->compile(&compilation->work, module, module->source, compilation->output);
  else judge(compilation, log ? log : "");
  store_output(compilation);
  struct text text = text_new(compilation->arena);
  text_print(&text, "%s", log ? log : "");
  size_t size = 0;
  const char *binary = module_binary(&compilation->work, module, &size);
  if (module->toolchain->describe) module->toolchain->describe(&text, binary, size);
  module->log = text.chars;
}

static void advance(struct compilation *compilation, void (*stage)(void *)) {
  if (!attempt(&compilation->error, stage, compilation)) {
    compilation->module->failure = compilation->error.message;
    compilation->has_ended = true;
  }
  if (!compilation->has_ended) return;
  arena_clear(&compilation->work);
  struct arena *scratch = arena_child(compilation->arena);
  cache_trim(scratch, compilation->cache);
  arena_clear(scratch);
}

static void clear_arena(void *arena) { arena_clear(arena); }

struct compilation *compilation_start(struct arena *arena, const struct cache *cache, struct module *module,
                                      bool at_low_priority, double limit_seconds) {
  struct compilation *compilation = NEW(arena, struct compilation, 1);
  *compilation = (struct compilation){.work.error = &compilation->error,
                                      .arena = arena,
                                      .cache = cache,
                                      .module = module,
                                      .at_low_priority = at_low_priority,
                                      .limit_seconds = limit_seconds};
  arena_defer(arena, clear_arena, &compilation->work);
  compilation->has_ended = module_is_cached(arena, cache, module) || module->failure;
  if (!compilation->has_ended) advance(compilation, begin);
  return compilation;
}

bool compilation_has_ended(struct compilation *compilation) {
  if (!compilation->has_ended && process_has_ended(compilation->process)) advance(compilation, conclude);
  return compilation->has_ended;
}

void modules_compile(struct arena *arena, const struct cache *cache, struct module **modules, int count, int threads) {
  struct compilation **compilations = NEW(arena, struct compilation *, count);
  struct pollfd *sockets = NEW(arena, struct pollfd, count);
  for (int started = 0;;) {
    int running = 0;
    for (int i = 0; i < count && (i < started || running < threads); i++) {
      if (i == started) compilations[started++] = compilation_start(arena, cache, modules[i], false, INFINITY);
      if (!compilation_has_ended(compilations[i]))
        sockets[running++] = (struct pollfd){compilations[i]->process->socket, POLLIN, 0};
    }
    if (!running) return;
    poll(sockets, running, -1);
  }
}

const char *module_binary(struct arena *arena, const struct module *module, size_t *size) {
  const char *binary = cache_read_sealed(arena, module->path, size);
  if (!binary) fail(arena->error, FAULT_MACHINE, "cannot read %s", module->path);
  return binary;
}
