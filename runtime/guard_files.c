/* Makes sure that a run's files destroy nothing, before any of them is touched. */
#include "io/safety.h"
#include "runtime/solver.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *frame_path(struct arena *arena, const struct output *output, int variable, int64_t frame) {
  const char *extension = strrchr(output->file, '.');
  const char *name = output->variables.count > 1 ? format(arena, "_%s", output->variables.at[variable].name) : "";
  return format(arena, "%.*s%s_%06lld%s", (int)(extension - output->file), output->file, name, (long long)frame,
                extension);
}

const char *saved_path(struct arena *arena, const char *folder, const char *field) {
  return format(arena, "%s/%s.npy", folder, field);
}

static void spare(stpipe_solver *solver, const char *input, const char *output) {
  if (are_same_file(input, output))
    fail(&solver->error, FAULT_INPUT,
         "%s is an input of this run, so it cannot be an output too; give the output another name", output);
}

/* Of an output's numbered frames, only the one with the input's own number could be it. */
static void spare_input(stpipe_solver *solver, const char *input) {
  const struct pipeline *pipeline = solver->pipeline;
  struct arena *arena = &solver->scratch;
  if (!input) return;
  int64_t number = strrchr(input, '_') ? strtoll(strrchr(input, '_') + 1, NULL, 10) : 0;
  for (const struct output *output = pipeline->outputs.at; output < pipeline->outputs.at + pipeline->outputs.count;
       output++) {
    if (output->kind == OUTPUT_SERIES || output->kind == OUTPUT_CSV) spare(solver, input, output->file);
    if (output->kind == OUTPUT_SERIES) spare(solver, input, xdmf_path(arena, output->file));
    for (int i = 0; i < output->variables.count && output->kind >= OUTPUT_NPY; i++)
      spare(solver, input, frame_path(arena, output, i, number));
  }
  for (int i = 0; i < pipeline->fields.count && solver->options.save; i++)
    spare(solver, input, saved_path(arena, solver->options.save, pipeline->fields.at[i].name));
  if (solver->options.trace) spare(solver, input, solver->options.trace);
  if (pipeline->checkpoint.file && input != solver->options.restart) spare(solver, input, pipeline->checkpoint.file);
}

static void expect_ability(stpipe_solver *solver, const char *path, const char *lack) {
  if (path && lack) fail(&solver->error, FAULT_MACHINE, "cannot write %s: %s", path, lack);
}

static void spare_checkpoint(stpipe_solver *solver, const char *path, bool is_there) {
  if (is_there && !solver->options.force)
    fail(&solver->error, FAULT_INPUT,
         "%s holds a checkpoint; go on from it with --restart %s, or replace it with --force", path, path);
}

void guard_files(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  const char *checkpoint = pipeline->checkpoint.file;
  if (solver->ranks.rank) return;
  expect_ability(solver, checkpoint, series_unavailable());
  spare_input(solver, solver->source.path);
  spare_input(solver, solver->options.plan_file);
  spare_input(solver, pipeline->graph->mesh ? pipeline->graph->mesh->path : NULL);
  spare_input(solver, solver->options.restart);
  for (int i = 0; i < pipeline->inputs.count; i++) spare_input(solver, pipeline->inputs.at[i].file.path);
  for (const struct output *output = pipeline->outputs.at; output < pipeline->outputs.at + pipeline->outputs.count;
       output++) {
    expect_ability(solver, output->file,
                   output->kind == OUTPUT_SERIES ? series_unavailable()
                   : output->kind == OUTPUT_PNG  ? pictures_unavailable()
                                                 : NULL);
    spare_input(solver, output->points_file.path);
    if (output->kind == OUTPUT_SERIES) spare_checkpoint(solver, output->file, has_seal(output->file));
  }
  if (checkpoint && !solver->options.restart) spare_checkpoint(solver, checkpoint, !access(checkpoint, F_OK));
  arena_clear(&solver->scratch);
}

void make_save_folder(stpipe_solver *solver, const char *folder) {
  if (!make_folders(&solver->scratch, folder, 0777))
    fail(&solver->error, FAULT_MACHINE, "cannot save in %s: %s", folder, strerror(errno));
}

void claim_files(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  if (solver->options.save) make_save_folder(solver, solver->options.save);
  if (pipeline->checkpoint.file) claim_path(&solver->arena, pipeline->checkpoint.file);
  for (int i = 0; i < pipeline->outputs.count; i++)
    if (pipeline->outputs.at[i].file) claim_path(&solver->arena, pipeline->outputs.at[i].file);
}
