/* Compiles modules through the cache, each piece in a process of its own. */
#include "codelets/module.h"
#include "support/clock.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>

#define LONGEST_LOG ((size_t)1 << 26)

enum { SHORT_SOURCE = 1 << 16 };

/* The compiling of one piece. Its failures become the module's, and are never the caller's. */
struct job {
  struct error error;
  struct arena work; /* cleared when it ends */
  struct compilation *compilation;
  struct module *module;
  struct piece *piece;
  double *began; /* when the module's first job did */
  const char *output, *log;
  struct process *process; /* while it runs */
};

struct compilation {
  struct arena *arena;
  const struct cache *cache;
  bool at_low_priority, has_ended;
  int width, started; /* how many jobs may run at once, and how many have begun */
  LIST(struct job *) jobs, running;
};

static void name_pieces(struct arena *arena, const struct cache *cache, struct module *module, const char **identity) {
  const struct toolchain *toolchain = module->toolchain;
  if (toolchain->absent) fail(arena->error, FAULT_MACHINE, "%s", toolchain->absent);
  if (module->path) return;
  if (!*identity) *identity = toolchain->identity(arena, module->machine);
  for (struct piece *piece = module->pieces.at; piece < module->pieces.at + module->pieces.count; piece++) {
    const char *key[] = {*identity, module->machine->target, piece->source, module->is_cheap ? "cheap" : NULL, NULL};
    piece->path = cache_path(arena, cache, toolchain->name, "bin", key);
  }
  module->path = module->pieces.at[0].path;
}

static bool find_piece(struct arena *arena, struct module *module, const struct piece *piece) {
  if (!piece->count) return true;
  struct arena *scratch = arena_child(arena);
  size_t size = 0;
  cache_mark_used(piece->path);
  const char *binary = cache_read_sealed(scratch, piece->path, &size);
  for (int g = piece->first; binary && module->toolchain->read_usage && g < piece->first + piece->count; g++)
    module->toolchain->read_usage(&module->kernels[g], binary, size);
  arena_clear(scratch);
  return binary;
}

bool module_is_cached(struct arena *arena, const struct cache *cache, struct module *module) {
  name_pieces(arena, cache, module, &(const char *){NULL});
  for (int i = 0; i < module->pieces.count; i++)
    if (!find_piece(arena, module, &module->pieces.at[i])) return false;
  return true;
}

const char *piece_binary(struct arena *arena, const struct piece *piece, size_t *size) {
  const char *binary = cache_read_sealed(arena, piece->path, size);
  if (!binary) fail(arena->error, FAULT_MACHINE, "cannot read %s", piece->path);
  return binary;
}

static void store_output(struct job *job, const char *log) {
  struct module *module = job->module;
  cache_seal(&job->work, job->output);
  cache_move(&job->work, job->output, job->piece->path);
  find_piece(&job->work, module, job->piece);
  struct text text = text_new(job->compilation->arena);
  text_print(&text, "%s%s", module->log ? module->log : "", log);
  size_t size = 0;
  const char *binary = piece_binary(&job->work, job->piece, &size);
  if (module->toolchain->describe) module->toolchain->describe(&text, binary, size);
  module->log = text.chars;
}

static bool may_compile_here(const struct job *job) {
  return job->module->toolchain->compile && !job->compilation->at_low_priority;
}

static void compile_here(struct job *job) {
  double start = wall_seconds();
  store_output(job, job->module->toolchain->compile(&job->work, job->module, job->piece->source, job->output));
  job->module->compile_seconds += wall_seconds() - start;
}

static void begin(void *context) {
  struct job *job = context;
  struct arena *work = &job->work;
  const struct module *module = job->module;
  const char *folder = cache_workshop(work, job->piece->path), *source = format(work, "%s/source", folder);
  size_t length = strlen(job->piece->source);
  job->output = format(work, "%s/output", folder);
  job->log = format(work, "%s/log", folder);
  /* A driver takes longer to start than to compile a little. */
  if (may_compile_here(job) && isinf(module->limit_seconds) && length < SHORT_SOURCE) {
    compile_here(job);
    return;
  }
  write_file(work, source, job->piece->source, length);
  word_list words = module->toolchain->job(work, module, source, job->output);
  if (!*job->began) *job->began = wall_seconds();
  job->process = process_start(work, &words, folder, job->log, job->compilation->at_low_priority,
                               module->limit_seconds - (wall_seconds() - *job->began));
}

static void judge(struct job *job, const struct verdict *verdict, const char *log) {
  struct error *error = &job->error;
  const struct toolchain *toolchain = job->module->toolchain;
  const char *compiler = toolchain->compiler(&job->work);
  if (verdict->is_late)
    fail(error, FAULT_MACHINE, "%s needs more than %.3g s for the kernels", compiler, job->module->limit_seconds);
  if (WIFSIGNALED(verdict->status))
    fail(error, FAULT_MACHINE, "%s was ended by a signal (%s)\n%s", compiler, strsignal(WTERMSIG(verdict->status)),
         log);
  if (WEXITSTATUS(verdict->status) == CANNOT_START)
    fail(error, FAULT_MACHINE, "cannot run %s: %s%s", compiler, log, toolchain->remedy ? toolchain->remedy : "");
  if (verdict->status) fail(error, FAULT_MACHINE, "%s could not compile the kernels:\n%s", compiler, log);
}

static void conclude(void *context) {
  struct job *job = context;
  const struct verdict *verdict = &job->process->verdict;
  const char *log = read_file(&job->work, job->log, LONGEST_LOG, &(size_t){0});
  job->module->compile_seconds += verdict->seconds;
  job->module->is_late = verdict->is_late;
  if (WEXITSTATUS(verdict->status) == CANNOT_START && may_compile_here(job)) {
    compile_here(job);
    return;
  }
  judge(job, verdict, log ? log : "");
  store_output(job, log ? log : "");
}

static void take_stage(struct job *job, void (*stage)(void *)) {
  if (!job->module->failure && !attempt(&job->error, stage, job))
    job->module->failure = format(job->compilation->arena, "%s", job->error.message);
}

static void reap_jobs(struct compilation *compilation) {
  for (int i = 0; i < compilation->running.count; i++) {
    struct job *job = compilation->running.at[i];
    if (!job->module->failure && !process_has_ended(job->process)) continue;
    take_stage(job, conclude);
    arena_clear(&job->work);
    compilation->running.at[i] = compilation->running.at[--compilation->running.count];
    i = -1; /* a failure ends the module's other jobs too */
  }
}

static void start_jobs(struct compilation *compilation) {
  while (compilation->started < compilation->jobs.count && compilation->running.count < compilation->width) {
    struct job *job = compilation->jobs.at[compilation->started++];
    take_stage(job, begin);
    if (job->process) APPEND(compilation->arena, compilation->running, job);
    else arena_clear(&job->work);
  }
}

bool compilation_has_ended(struct compilation *compilation) {
  if (compilation->has_ended) return true;
  reap_jobs(compilation);
  start_jobs(compilation);
  compilation->has_ended = !compilation->running.count;
  if (!compilation->has_ended || !compilation->jobs.count) return compilation->has_ended;
  struct arena *scratch = arena_child(compilation->arena);
  cache_trim(scratch, compilation->cache);
  arena_clear(scratch);
  return true;
}

bool compilation_wait(struct compilation *compilation, double seconds) {
  const double longest_sleep = 60, deadline = wall_seconds() + seconds;
  while (!compilation_has_ended(compilation)) {
    double left = fmin(deadline - wall_seconds(), longest_sleep);
    if (left <= 0) return false;
    struct pollfd sockets[GREATER(compilation->running.count, 1)];
    for (int i = 0; i < compilation->running.count; i++)
      sockets[i] = (struct pollfd){compilation->running.at[i]->process->socket, POLLIN, 0};
    poll(sockets, compilation->running.count, (int)ceil(1e3 * left));
  }
  return true;
}

static void clear_arena(void *arena) { arena_clear(arena); }

static void add_jobs(struct compilation *compilation, struct module *module) {
  struct arena *arena = compilation->arena;
  double *began = NEW(arena, double, 1);
  for (struct piece *piece = module->pieces.at; piece < module->pieces.at + module->pieces.count; piece++) {
    if (!piece->count || (!module->recompiles && find_piece(arena, module, piece))) continue;
    struct job *job = NEW(arena, struct job, 1);
    *job = (struct job){
        .work.error = &job->error, .compilation = compilation, .module = module, .piece = piece, .began = began};
    arena_defer(arena, clear_arena, &job->work);
    APPEND(arena, compilation->jobs, job);
  }
}

struct compilation *compilations_start(struct arena *arena, const struct cache *cache, struct module **modules,
                                       int count, int width, bool at_low_priority) {
  struct compilation *compilation = NEW(arena, struct compilation, 1);
  *compilation = (struct compilation){arena, cache, at_low_priority, .width = width};
  const char *identity = NULL;
  for (int i = 0; i < count; i++) {
    name_pieces(arena, cache, modules[i], &identity);
    add_jobs(compilation, modules[i]);
  }
  start_jobs(compilation);
  return compilation;
}

struct compilation *compilation_start(struct arena *arena, const struct cache *cache, struct module *module,
                                      bool at_low_priority, double limit_seconds) {
  module->limit_seconds = limit_seconds;
  return compilations_start(arena, cache, &module, 1, 1, at_low_priority);
}

void modules_compile(struct arena *arena, const struct cache *cache, struct module **modules, int count, int threads) {
  compilation_wait(compilations_start(arena, cache, modules, count, threads, false), INFINITY);
}
