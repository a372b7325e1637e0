/* When each output is due, and handing its arrays to the files. */
#include "config.h"
#include "runtime/output/outputs.h"
#include "support/clock.h"
#include "support/files.h"

/* Frames are copied, and written while the stepping goes on, up to this much at a time. */
enum { MOST_WAITING_BYTES = 1 << 30 };

static void schedule_next(const struct outputs *outputs, struct writer *writer) {
  writer->next = next_frame(outputs->stepper, writer->output, outputs->stepper->progress.now);
}

static const struct footprint *find_footprints(struct arena *arena, const struct graph *graph,
                                               const struct output *output) {
  struct footprint *footprints = NEW(arena, struct footprint, output->variables.count), *known[1 << AXES] = {0};
  for (int i = 0; i < output->variables.count; i++) {
    int location = output->variables.at[i].location;
    footprints[i] = known[location] ? *known[location] : probe_footprint(arena, graph, output->points, location);
    known[location] = &footprints[i];
  }
  return footprints;
}

static struct writer new_writer(struct outputs *outputs, const struct output *output) {
  struct writer writer = {output, describe_output(&outputs->context->arena, outputs->pipeline, output),
                          output->file ? real_output_path(&outputs->context->arena, output) : NULL, .written_step = -1};
  if (output->points) writer.footprints = find_footprints(&outputs->context->arena, outputs->pipeline->graph, output);
  writer.keeps_frames = output->points && (!output->file || outputs->context->options.keeps_receivers);
  writer.header.pipeline = outputs->source->record;
  writer.header.version = PACKAGE_VERSION;
  writer.header.is_altered = outputs->stepper->restored || outputs->source->hosting.given.count;
  return writer;
}

/* After a restart, only an output that is new begins with a frame. */
static void schedule_first(struct outputs *outputs, struct writer *writer) {
  const struct output *output = writer->output;
  ranks_share(&outputs->context->ranks, &writer->frames, sizeof writer->frames);
  schedule_next(outputs, writer);
  if (writer->frames) writer->written_step = outputs->stepper->progress.now.steps;
  else if (!output->only_at_times) writer->next.time = outputs->stepper->progress.now.t;
  else if (!outputs->stepper->restored && output->times.count) writer->next.time = output->times.at[0];
}

static bool takes_frames(const struct writer *writer) { return writer->path || writer->keeps_frames; }

static bool writes_frames(const struct outputs *outputs) {
  bool writes = false;
  for (int i = 0; i < outputs->pipeline->outputs.count; i++) writes |= takes_frames(&outputs->writers[i]);
  return writes && !outputs->context->ranks.rank;
}

void open_writers(struct outputs *outputs) {
  const struct pipeline *pipeline = outputs->pipeline;
  outputs->writers = NEW(&outputs->context->arena, struct writer, pipeline->outputs.count);
  for (int i = 0; i < pipeline->outputs.count; i++) outputs->writers[i] = new_writer(outputs, &pipeline->outputs.at[i]);
  outputs->checkpoint_path =
      pipeline->checkpoint.file ? real_path(&outputs->context->arena, pipeline->checkpoint.file) : NULL;
  outputs->checkpoint_step = -1;
  outputs->recorded_at = wall_seconds();
  claim_files(outputs);
  /* A checkpoint without marks knows its rows by its monitors, which all ranks compute together. */
  if (outputs->stepper->restored && !setting_find(outputs->stepper->restored, "outputs"))
    update_monitors(outputs->stepper);
  if (!outputs->context->ranks.rank) clear_the_way(outputs);
  outputs->thread = writer_thread_new(&outputs->context->arena, commit_output_files, outputs);
  if (writes_frames(outputs)) writer_thread_do(outputs->thread, open_output_files, outputs);
  writer_thread_commit(outputs->thread);
  for (int i = 0; i < pipeline->outputs.count; i++) {
    schedule_first(outputs, &outputs->writers[i]);
    resume_average(outputs, &outputs->writers[i]);
  }
}

void rewind_writers(struct outputs *outputs) {
  outputs->host_wrote = outputs->is_unfinished = false;
  for (int i = 0; i < outputs->pipeline->outputs.count; i++) {
    struct writer *writer = &outputs->writers[i];
    writer->frames = writer->frames_written = writer->frames_kept = 0;
    writer->written_step = -1;
    writer->averaged_since = outputs->stepper->progress.now.t;
    if (writer->kept) history_clear(writer->kept);
    schedule_first(outputs, writer);
  }
}

void reschedule_outputs(struct outputs *outputs) {
  for (int i = 0; i < outputs->pipeline->outputs.count; i++) {
    schedule_next(outputs, &outputs->writers[i]);
    begin_average(outputs, &outputs->writers[i]);
  }
}

struct due_frame {
  struct outputs *outputs;
  struct writer *writer;
};

/* An average over no time is the present value. */
static double averaged_span(const struct due_frame *due) {
  return due->writer->output->clearing ? due->outputs->stepper->progress.now.t - due->writer->averaged_since : 0;
}

static struct array_source frame_source(const struct due_frame *due, int variable) {
  struct outputs *outputs = due->outputs;
  struct arena *arena = &outputs->thread->batch;
  const struct writer *writer = due->writer;
  struct output output = *writer->output;
  double span = averaged_span(due);
  if (span > 0) output.variables = output.integrals;
  struct array_source source =
      writer->footprints
          ? sample_receivers(arena, outputs->store, &writer->footprints[variable], &output.variables.at[variable])
          : sample(arena, outputs->pipeline, outputs->store, &output, &writer->header, variable);
  return span > 0 ? mean_source(arena, source, span) : source;
}

static void gather_frame(void *context) {
  const struct due_frame *due = context;
  struct outputs *outputs = due->outputs;
  struct writer_thread *thread = outputs->thread;
  int count = due->writer->output->kind == OUTPUT_CSV ? 0 : due->writer->header.count;
  struct frame *frame = NEW(&thread->batch, struct frame, 1);
  *frame = (struct frame){
      due->writer,
      outputs->stepper->progress.now.t,
      outputs->stepper->progress.now.steps,
      due->writer->frames,
      outputs->host_wrote,
      arena_copy(&thread->batch, outputs->stepper->monitors, outputs->pipeline->monitor_names.count * sizeof(double)),
      NEW(&thread->batch, struct array_source, count)};
  frame_batch *one = arena_copy(&thread->batch, &(frame_batch){frame, 1, 1}, sizeof *one);
  size_t bytes = 0;
  for (int i = 0; i < count; i++) {
    frame->sources[i] = frame_source(due, i);
    bytes += box_volume(&frame->sources[i].box) * grid_element_size(outputs->store->domain);
  }
  if (thread->batch_bytes + bytes > MOST_WAITING_BYTES || outputs->stepper->progress.finished) {
    writer_thread_do(thread, write_frames, one);
    return;
  }
  for (int i = 0; i < count; i++) frame->sources[i] = snapshot(&thread->batch, &frame->sources[i]);
  thread->batch_bytes += bytes;
  writer_thread_add(thread, write_frames, one);
}

static void compute_and_gather(void *context) {
  const struct due_frame *due = context;
  if (due->writer->output->tasks && averaged_span(due) <= 0)
    run_helper(due->outputs->stepper, due->writer->output->tasks);
  store_gather(due->outputs->store, gather_frame, context);
  begin_average(due->outputs, due->writer);
}

static void release_tasks(void *context) {
  const struct due_frame *due = context;
  const struct program *tasks = due->writer->output->tasks;
  for (int i = 0; tasks && i < tasks->results.count; i++)
    store_assign(due->outputs->store, tasks->results.at[i].slot, NULL);
}

static void write_output(struct outputs *outputs, struct writer *writer) {
  struct due_frame due = {outputs, writer};
  attempt_or_undo(&outputs->context->error, compute_and_gather, release_tasks, &due);
  release_tasks(&due);
  writer->frames++;
  writer->written_step = outputs->stepper->progress.now.steps;
}

static bool is_due(const struct outputs *outputs, const struct writer *writer) {
  return has_fallen_due(outputs->stepper, writer->next, outputs->stepper->progress.now);
}

bool output_is_due(const struct outputs *outputs) {
  for (int i = 0; i < outputs->pipeline->outputs.count; i++)
    if (is_due(outputs, &outputs->writers[i])) return true;
  return false;
}

bool monitors_are_due(const struct outputs *outputs) {
  for (int i = 0; i < outputs->pipeline->outputs.count; i++) {
    const struct writer *writer = &outputs->writers[i];
    if (writer->footprints && outputs->context->options.passes_receivers) continue;
    if (is_due(outputs, writer) ||
        (is_recorded(outputs->stepper, writer->output) && writer->written_step == outputs->stepper->progress.now.steps))
      return true;
  }
  return false;
}

/* Not every build of HDF5 allows two threads, and it may be used by a host program or to read a time series. */
void start_writing(struct outputs *outputs) {
  bool is_alone = outputs->context->options.is_alone && !outputs->pipeline->series.count;
  writer_thread_start(outputs->thread, is_alone || series_is_thread_safe());
}

void write_outputs(struct outputs *outputs) {
  bool has_begun = false;
  outputs->is_unfinished = true;
  for (struct writer *writer = outputs->writers; writer < outputs->writers + outputs->pipeline->outputs.count;
       writer++) {
    if (!is_due(outputs, writer) && (!outputs->stepper->progress.finished || writer->output->only_at_times)) continue;
    if (takes_frames(writer) && writer->written_step != outputs->stepper->progress.now.steps) {
      if (!has_begun) writer_thread_finish(outputs->thread);
      has_begun = true;
      write_output(outputs, writer);
    }
    schedule_next(outputs, writer);
  }
  if (has_begun) start_writing(outputs);
  if (outputs->stepper->progress.finished) {
    writer_thread_finish(outputs->thread);
    writer_thread_commit(outputs->thread);
    if (!outputs->context->options.save) settle_backups(outputs);
  }
  outputs->is_unfinished = false;
}

void finish_outputs(struct outputs *outputs) {
  if (outputs->is_unfinished) write_outputs(outputs);
  writer_thread_finish(outputs->thread);
  if (outputs->stepper->progress.interrupted) writer_thread_commit(outputs->thread);
  if (outputs->stepper->progress.finished && outputs->checkpoint_step != outputs->stepper->progress.now.steps)
    write_checkpoint(outputs);
}

void record_host_write(struct outputs *outputs) {
  outputs->host_wrote = true;
  announce_backups(outputs);
}

void write_trace(struct outputs *outputs) {
  store_wait(outputs->store);
  if (!outputs->store->trace) return;
  struct text text = text_new(&outputs->context->arena);
  trace_print(outputs->store->trace, &text, outputs->context->ranks.rank);
  write_file(&outputs->context->arena, trace_path(&outputs->context->arena, outputs), text.chars, text.length);
}
