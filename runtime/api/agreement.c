#include "runtime/api/agreement.h"

#include "runtime/api/solver.h"
#include "runtime/starpu/launcher.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void expect_agreement(stpipe_solver *solver, uint64_t hash, const char *what) {
  int unlike = ranks_find_unlike(&solver->context.ranks, hash);
  if (unlike)
    fail(&solver->context.error, FAULT_INPUT, "ranks 0 and %d were given different %s, but they share one run; %s",
         unlike, what, TO_RUN_APART ", or give a library's solvers no communicator");
}

static uint64_t hash_optional(uint64_t hash, const char *string) {
  return hash_string(hash + !string, string ? string : "");
}

/* --devices, --threads and --trace concern only the rank itself. */
static void expect_same_options(stpipe_solver *solver) {
  const struct options *given = &solver->context.options;
  const struct {
    const char *name, *text;
    double number;
  } options[] = {{"backend", .text = given->backend ? given->backend->name : NULL},
                 {"schedule", .number = given->schedule},
                 {"fuse-stages", .number = given->fuse_stages},
                 {"fuse-steps", .number = given->fuse_steps},
                 {"blocks", .number = given->blocks},
                 {"ranks", .number = given->ranks},
                 {"plan", .text = given->plan_file},
                 {"target", .text = given->target},
                 {"restart", .text = given->restart},
                 {"save", .text = given->save},
                 {"force", .number = given->force},
                 {"write", .number = given->writes_no_files},
                 {"read-tasks", .number = given->reads_tasks},
                 {"keep-receivers", .number = given->keeps_receivers},
                 {"tune", .number = given->tuning_is_off},
                 {"budget", .number = given->budget},
                 {"objective", .number = given->least_energy},
                 {"starpu-mpi", .number = solver->context.ranks.host_started_transfers}};
  for (int i = 0; i < COUNT_OF(options); i++)
    expect_agreement(solver, hash_optional(hash_bytes(0, &options[i].number, sizeof(double)), options[i].text),
                     format(&solver->context.scratch, "values of --%s", options[i].name));
}

/* Comments, layout and the names of the files that hold the text do not count. */
static uint64_t hash_setting(uint64_t hash, const struct setting *setting) {
  hash = hash_bytes(hash, (int[]){setting->kind, setting->truth, setting->items.count}, 3 * sizeof(int));
  hash = hash_optional(hash_optional(hash, setting->name), setting->text);
  for (int i = 0; i < setting->items.count; i++) hash = hash_setting(hash, setting->items.at[i]);
  return hash;
}

static uint64_t hash_pipeline(stpipe_solver *solver) {
  const struct source *source = &solver->source;
  struct setting *root = source_settings(&solver->context.scratch, source);
  uint64_t hash = hash_setting(source->hosting.function.distance + !!source->hosting.function.rates, root);
  for (const struct parameter *parameter = source->hosting.values.at;
       parameter < source->hosting.values.at + source->hosting.values.count; parameter++)
    hash += hash_bytes(hash_string(0, parameter->name), &parameter->value, sizeof parameter->value);
  for (int i = 0; i < source->hosting.given.count; i++) hash += hash_string(0, source->hosting.given.at[i].name);
  return solver->caller.has_end ? hash_bytes(hash, &solver->caller.end, sizeof(double)) : hash;
}

/* The same on all machines that mount one file, though their device numbers differ. */
static uint64_t hash_identity(const struct stat *status) {
  int64_t facts[] = {(int64_t)status->st_ino, status->st_size,        status->st_mtim.tv_sec,
                     status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
  return hash_bytes(0, facts, sizeof facts);
}

static uint64_t hash_contents(struct arena *arena, const char *path, off_t size) {
  enum { PIECE_BYTES = 1 << 20 };
  char *piece = NEW(arena, char, PIECE_BYTES);
  uint64_t hash = 0;
  int file = open(path, O_RDONLY | O_CLOEXEC);
  bool readable = file >= 0;
  for (off_t at = 0; at < size && readable; at += PIECE_BYTES) {
    readable = read_at(file, at, piece, PIECE_BYTES);
    hash = hash_bytes(hash, piece, LESSER(size - at, PIECE_BYTES));
  }
  int cause = errno;
  if (file >= 0) close(file);
  if (!readable) fail(arena->error, FAULT_INPUT, "cannot read %s: %s", path, strerror(cause));
  return hash;
}

/* Only copies are read whole. A file that no rank has is left for its reader to complain of. */
static void expect_same_file(stpipe_solver *solver, const char *path) {
  struct stat status = {0};
  if (!path) return;
  stat(path, &status);
  if (!ranks_find_unlike(&solver->context.ranks, hash_identity(&status))) return;
  expect_agreement(solver, hash_contents(&solver->context.scratch, path, status.st_size),
                   format(&solver->context.scratch, "contents of %s", path));
  arena_clear(&solver->context.scratch);
}

static void expect_same_files(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->source.pipeline;
  if (pipeline->graph->domain.mesh) expect_same_file(solver, pipeline->graph->domain.mesh->path);
  expect_same_file(solver, solver->context.options.restart);
  for (int i = 0; i < pipeline->inputs.count; i++) expect_same_file(solver, pipeline->inputs.at[i].file.path);
  for (int i = 0; i < pipeline->data_files.count; i++) expect_same_file(solver, pipeline->data_files.at[i]);
}

void expect_one_problem(stpipe_solver *solver) {
  ranks_meet(&solver->context.ranks);
  ensure_loaded(solver);
  if (solver->context.ranks.count == 1) return;
  expect_agreement(solver, hash_pipeline(solver), "pipelines or parameters");
  expect_same_options(solver);
  expect_agreement(solver, solver->bindings.count, "numbers of bound fields");
  expect_same_files(solver);
  arena_clear(&solver->context.scratch);
}
