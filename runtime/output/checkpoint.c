/* A checkpoint is a sealed series of one frame, with the rest of the run's state as text in libconfig's syntax. */
#include "config.h"
#include "io/files/safety.h"
#include "runtime/output/outputs.h"
#include "support/clock.h"

/* The writer thread has brought the outputs to the disk, so that a checkpoint never counts a frame that is lost. */
static void write_file_of_state(struct arena *files, struct arena *scratch, void *context) {
  struct outputs *outputs = context;
  const struct pipeline *pipeline = outputs->pipeline;
  (void)files;
  variable_list stored = with_integrals(scratch, pipeline, pipeline->fields);
  struct series_header header = describe_output(scratch, pipeline, &(struct output){.variables = stored});
  struct array_source *sources = NEW(scratch, struct array_source, header.count);
  header.pipeline = outputs->source->record;
  header.version = PACKAGE_VERSION;
  header.is_altered = outputs->stepper->restored || outputs->host_wrote;
  struct text state = text_new(scratch);
  print_state(&state, outputs->stepper);
  print_output_marks(&state, outputs);
  header.checkpoint = state.chars;
  for (int i = 0; i < header.count; i++) sources[i] = file_source(scratch, pipeline, outputs->store, stored.at[i]);
  struct draft *draft = draft_open(scratch, outputs->checkpoint_path);
  struct arena *open = arena_child(scratch);
  struct series *series = series_create(open, scratch, draft->path, &header);
  series_append(series, scratch, &outputs->stepper->progress.now.t, 1, sources);
  series_commit(series);
  arena_clear(open);
  draft_seal(draft);
  draft_commit(draft, true);
}

static void gather_state(void *context) {
  struct outputs *outputs = context;
  writer_thread_finish(outputs->thread);
  writer_thread_do(outputs->thread, write_file_of_state, outputs);
}

void schedule_checkpoint(struct outputs *outputs) {
  const struct checkpointing *checkpoint = &outputs->pipeline->checkpoint;
  outputs->stepper->progress.checkpoint_time =
      checkpoint->every > 0 ? next_multiple(outputs->stepper, outputs->stepper->progress.now.t, checkpoint->every)
                            : INFINITY;
  outputs->stepper->progress.checkpoint_deadline =
      checkpoint->minutes > 0 ? wall_seconds() + 60 * checkpoint->minutes : INFINITY;
  outputs->stepper->progress.checkpoint_overdue = false;
}

void write_checkpoint(struct outputs *outputs) {
  if (!outputs->pipeline->checkpoint.file) return;
  check_finite(outputs->stepper);
  store_gather(outputs->store, gather_state, outputs);
  outputs->checkpoint_step = outputs->stepper->progress.now.steps;
  schedule_checkpoint(outputs);
}
