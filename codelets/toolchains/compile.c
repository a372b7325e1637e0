/* Compiles modules through the cache. This happens while StarPU's workers are not running, since they would spin. */
#include "codelets/module.h"
#include "support/clock.h"

#include <pthread.h>
#include <stdatomic.h>

struct job {
  struct module *module;
  struct error error;
  struct arena arena;
};

struct queue {
  struct job *jobs;
  int count;
  atomic_int next;
};

static void compile_one(void *context) {
  struct job *job = context;
  struct module *module = job->module;
  if (!module->plan->groups.count || module->failure) return;
  cache_mark_used(module->path);
  if (!module->recompiles && cache_read_sealed(&job->arena, module->path, &(size_t){0})) return;
  double start = wall_seconds();
  const char *output = cache_temporary(&job->arena, module->path);
  module->log = module->toolchain->compile(&job->arena, module, output);
  cache_seal(&job->arena, output);
  cache_move(&job->arena, output, module->path);
  module->compile_seconds = wall_seconds() - start;
}

static void *work(void *context) {
  struct queue *queue = context;
  for (int i; (i = queue->next++) < queue->count;) {
    struct job *job = &queue->jobs[i];
    if (!attempt(&job->error, compile_one, job)) job->module->failure = job->error.message;
  }
  return NULL;
}

static void clear_arena(void *arena) { arena_clear(arena); }

void modules_compile(struct arena *arena, const struct cache *cache, struct module **modules, int count, int threads) {
  if (!count) return;
  if (modules[0]->toolchain->absent) fail(arena->error, FAULT_MACHINE, "%s", modules[0]->toolchain->absent);
  struct arena *scratch = arena_child(arena);
  struct queue queue = {NEW(scratch, struct job, count), count, 0};
  const char *identity = modules[0]->toolchain->identity(scratch, modules[0]->machine);
  for (int i = 0; i < count; i++) {
    struct module *module = modules[i];
    module->path = cache_path(arena, cache, module->toolchain->name, "bin",
                              (const char *[]){identity, module->machine->target, module->source, NULL});
    queue.jobs[i].module = module;
    queue.jobs[i].arena.error = &queue.jobs[i].error;
    arena_defer(scratch, clear_arena, &queue.jobs[i].arena);
  }
  pthread_t *helpers = NEW(scratch, pthread_t, count);
  int started = 0;
  while (started + 1 < LESSER(threads, count) && !pthread_create(&helpers[started], NULL, work, &queue)) started++;
  work(&queue);
  while (started) pthread_join(helpers[--started], NULL);
  bool grown = false;
  for (int i = 0; i < count; i++) {
    grown |= modules[i]->log != NULL;
    if (modules[i]->log) modules[i]->log = format(arena, "%s", modules[i]->log);
    if (modules[i]->failure) modules[i]->failure = format(arena, "%s", modules[i]->failure);
  }
  if (grown) cache_trim(scratch, cache);
  arena_clear(scratch);
}

const char *module_binary(struct arena *arena, const struct module *module, size_t *size) {
  const char *binary = cache_read_sealed(arena, module->path, size);
  if (!binary) fail(arena->error, FAULT_MACHINE, "cannot read %s", module->path);
  return binary;
}
