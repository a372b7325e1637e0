/* Makes sure that a run's files can be written and destroy nothing, before any of them is touched. */
#include "io/files/safety.h"
#include "runtime/output/outputs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that the run will write, or a sequence of them, which its first frame stands for. */
struct target {
  const char *path, *real;
  const char *owner; /* as the user named it */
  struct sequence sequence;
  bool is_claimed; /* against other runs */
  bool is_checkpoint;
  struct stat file; /* zeros if it is absent */
};
typedef LIST(struct target) target_list;

static void add_target(struct arena *arena, target_list *targets, struct target target) {
  target.real = (target.sequence.start ? in_real_folder : real_path)(arena, target.path);
  if (stat(target.path, &target.file)) target.file = (struct stat){0};
  APPEND(arena, *targets, target);
}

static void add_output(struct arena *arena, target_list *targets, const struct output *output) {
  const char *file = output->file;
  if (file && !has_numbered_frames(output))
    add_target(arena, targets, (struct target){file, .owner = file, .is_claimed = true});
  if (output->kind == OUTPUT_SERIES) add_target(arena, targets, (struct target){xdmf_path(arena, file), .owner = file});
  for (int i = 0; i < output->variables.count && has_numbered_frames(output); i++)
    add_target(arena, targets,
               (struct target){frame_path(arena, output, i, 0), .owner = file, frame_sequence(arena, output, i), true});
}

/* A trace may also go to a device or a pipe. */
static bool traces_to_file(struct arena *arena, const struct outputs *outputs) {
  struct stat facts;
  return outputs->context->options.trace &&
         (stat(trace_path(arena, outputs), &facts) || S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode));
}

static target_list list_targets(struct arena *arena, const struct outputs *outputs) {
  const struct pipeline *pipeline = outputs->pipeline;
  const char *checkpoint = pipeline->checkpoint.file, *save = outputs->context->options.save;
  target_list targets = {0};
  if (traces_to_file(arena, outputs))
    add_target(arena, &targets, (struct target){trace_path(arena, outputs), .owner = "--trace"});
  if (outputs->context->ranks.rank) return targets;
  if (checkpoint)
    add_target(arena, &targets, (struct target){checkpoint, .owner = checkpoint, .is_claimed = true, true});
  for (int i = 0; i < pipeline->outputs.count; i++) add_output(arena, &targets, &pipeline->outputs.at[i]);
  for (int i = 0; i < pipeline->fields.count && save; i++)
    add_target(arena, &targets,
               (struct target){saved_path(arena, save, pipeline->fields.at[i].name), .owner = "--save"});
  return targets;
}

static bool covers(const struct target *target, const struct target *other) {
  if (target->sequence.start) return number_in_sequence(&target->sequence, other->real) >= 0;
  return !strcmp(target->real, other->real) || (target->file.st_ino && target->file.st_ino == other->file.st_ino &&
                                                target->file.st_dev == other->file.st_dev);
}

static void refuse_collisions(struct outputs *outputs, const target_list *targets) {
  for (const struct target *target = targets->at; target < targets->at + targets->count; target++)
    for (const struct target *other = targets->at; other < targets->at + targets->count; other++)
      if (other != target && covers(target, other))
        fail(&outputs->context->error, FAULT_INPUT,
             "two outputs write to '%s': %s and %s; give one of them another name", other->path, target->owner,
             other->owner);
}

/* An input is spared both under its own name, which may be a link, and where that leads. */
static void spare_input(struct outputs *outputs, const target_list *targets, const char *input) {
  target_list names = {0};
  if (!input) return;
  add_target(&outputs->context->scratch, &names, (struct target){.path = input});
  const struct target as_named = {.real = in_real_folder(&outputs->context->scratch, input)};
  for (const struct target *target = targets->at; target < targets->at + targets->count; target++)
    if ((covers(target, names.at) || covers(target, &as_named)) &&
        !(target->is_checkpoint && input == outputs->context->options.restart))
      fail(&outputs->context->error, FAULT_INPUT,
           "%s is an input of this run, so it cannot be an output too; give the output another name",
           target->sequence.start ? input : target->path);
}

static void expect_ability(struct outputs *outputs, const char *path, const char *lack) {
  if (path && lack) fail(&outputs->context->error, FAULT_MACHINE, "cannot write %s: %s", path, lack);
}

static void spare_checkpoint(struct outputs *outputs, const char *path, bool is_there) {
  if (is_there && !outputs->context->options.force)
    fail(&outputs->context->error, FAULT_INPUT,
         "%s holds a checkpoint; go on from it with --restart %s, or replace it with --force", path, path);
}

void guard_files(struct outputs *outputs) {
  const struct pipeline *pipeline = outputs->pipeline;
  const char *checkpoint = pipeline->checkpoint.file;
  if (outputs->context->ranks.rank) return;
  target_list targets = list_targets(&outputs->context->scratch, outputs);
  refuse_collisions(outputs, &targets);
  expect_ability(outputs, checkpoint, series_unavailable());
  spare_input(outputs, &targets, outputs->source->path);
  spare_input(outputs, &targets, outputs->context->options.plan_file);
  spare_input(outputs, &targets, pipeline->graph->domain.mesh ? pipeline->graph->domain.mesh->path : NULL);
  spare_input(outputs, &targets, outputs->context->options.restart);
  for (int i = 0; i < pipeline->inputs.count; i++) spare_input(outputs, &targets, pipeline->inputs.at[i].file.path);
  for (int i = 0; i < pipeline->data_files.count; i++) spare_input(outputs, &targets, pipeline->data_files.at[i]);
  for (const struct output *output = pipeline->outputs.at; output < pipeline->outputs.at + pipeline->outputs.count;
       output++) {
    expect_ability(outputs, output->file,
                   output->kind == OUTPUT_SERIES    ? series_unavailable()
                   : output->kind >= OUTPUT_PICTURE ? pictures_unavailable()
                                                    : NULL);
    if (output->kind == OUTPUT_SERIES) spare_checkpoint(outputs, output->file, has_seal(output->file));
  }
  if (checkpoint && !outputs->context->options.restart)
    spare_checkpoint(outputs, checkpoint, !access(checkpoint, F_OK));
  arena_clear(&outputs->context->scratch);
}

void make_save_folder(struct outputs *outputs, const char *folder) {
  if (!make_folders(&outputs->context->scratch, folder, 0777))
    fail(&outputs->context->error, FAULT_MACHINE, "cannot save in %s: %s", folder, strerror(errno));
}

void claim_files(struct outputs *outputs) {
  if (outputs->context->options.save && !outputs->context->ranks.rank)
    make_save_folder(outputs, outputs->context->options.save);
  target_list targets = list_targets(&outputs->context->scratch, outputs);
  for (const struct target *target = targets.at; target < targets.at + targets.count; target++) {
    expect_writable(&outputs->context->scratch, target->path);
    if (target->is_claimed) claim_path(&outputs->context->arena, target->path);
  }
  arena_clear(&outputs->context->scratch);
  ranks_call_roll(&outputs->context->ranks);
}
