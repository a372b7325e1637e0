/* When each output is due, and handing its arrays to the files. */
#include "config.h"
#include "runtime/api/solver.h"
#include "support/files.h"

/* Frames are copied, and written while the stepping goes on, up to this much at a time. */
enum { MOST_WAITING_BYTES = 1 << 30 };

/* The stride grows only if the multiples lie closer together than t can tell apart. */
double next_multiple(const stpipe_solver *solver, double interval) {
  double start = solver->pipeline->timing.start, multiple = floor((solver->progress.now.t - start) / interval);
  for (int tries = 0; has_reached(solver, start + multiple * interval); tries++)
    multiple += ldexp(1, GREATER(tries - 2, 0));
  return start + multiple * interval;
}

static void schedule_next(const stpipe_solver *solver, struct writer *writer) {
  const struct output *output = writer->output;
  writer->next_time = output->every > 0 ? next_multiple(solver, output->every) : INFINITY;
  writer->next_step =
      output->every_steps ? (solver->progress.now.steps / output->every_steps + 1) * output->every_steps : INT64_MAX;
  for (int i = output->times.count - 1; i >= 0 && !has_reached(solver, output->times.at[i]); i--)
    writer->next_time = output->times.at[i];
}

static struct writer new_writer(stpipe_solver *solver, const struct output *output) {
  struct writer writer = {output, describe_output(&solver->arena, solver->pipeline, output),
                          output->file ? real_output_path(&solver->arena, output) : NULL, .written_step = -1};
  writer.header.pipeline = solver->text;
  writer.header.version = PACKAGE_VERSION;
  writer.header.is_altered = solver->outputs.restored != NULL;
  return writer;
}

/* After a restart, only an output that is new begins with a frame. */
static void schedule_first(stpipe_solver *solver, struct writer *writer) {
  const struct output *output = writer->output;
  ranks_share(&solver->ranks, &writer->frames, sizeof writer->frames);
  schedule_next(solver, writer);
  if (writer->frames) writer->written_step = solver->progress.now.steps;
  else if (!output->only_at_times) writer->next_time = solver->progress.now.t;
  else if (!solver->outputs.restored && output->times.count) writer->next_time = output->times.at[0];
}

static bool writes_files(const stpipe_solver *solver) {
  bool writes = false;
  for (int i = 0; i < solver->pipeline->outputs.count; i++) writes |= solver->pipeline->outputs.at[i].file != NULL;
  return writes && !solver->ranks.rank;
}

void open_writers(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  struct outputs *outputs = &solver->outputs;
  outputs->writers = NEW(&solver->arena, struct writer, pipeline->outputs.count);
  for (int i = 0; i < pipeline->outputs.count; i++) outputs->writers[i] = new_writer(solver, &pipeline->outputs.at[i]);
  outputs->checkpoint_path = pipeline->checkpoint.file ? real_path(&solver->arena, pipeline->checkpoint.file) : NULL;
  outputs->checkpoint_step = -1;
  claim_files(solver);
  if (!solver->ranks.rank) clear_the_way(solver);
  outputs->thread = writer_thread_new(&solver->arena, commit_output_files, solver);
  if (writes_files(solver)) writer_thread_do(outputs->thread, open_output_files, solver);
  writer_thread_commit(outputs->thread);
  for (int i = 0; i < pipeline->outputs.count; i++) schedule_first(solver, &outputs->writers[i]);
}

struct due_frame {
  stpipe_solver *solver;
  struct writer *writer;
};

static void gather_frame(void *context) {
  const struct due_frame *due = context;
  stpipe_solver *solver = due->solver;
  struct writer_thread *thread = solver->outputs.thread;
  int count = due->writer->output->kind == OUTPUT_CSV ? 0 : due->writer->header.count;
  struct frame *frame = NEW(&thread->batch, struct frame, 1);
  *frame = (struct frame){
      due->writer,
      solver->progress.now.t,
      solver->progress.now.steps,
      due->writer->frames,
      solver->outputs.host_wrote,
      arena_copy(&thread->batch, solver->monitors, solver->pipeline->monitor_names.count * sizeof(double)),
      NEW(&thread->batch, struct array_source, count)};
  size_t bytes = 0;
  for (int i = 0; i < count; i++) {
    frame->sources[i] =
        sample(&thread->batch, solver->pipeline, &solver->store, due->writer->output, &due->writer->header, i);
    bytes += box_volume(&frame->sources[i].box) * grid_element_size(solver->store.domain);
  }
  if (thread->batch_bytes + bytes > MOST_WAITING_BYTES || solver->progress.finished) {
    writer_thread_do(thread, write_frame, frame);
    return;
  }
  for (int i = 0; i < count; i++) frame->sources[i] = snapshot(&thread->batch, &frame->sources[i]);
  thread->batch_bytes += bytes;
  writer_thread_add(thread, write_frame, frame);
}

static void compute_and_gather(void *context) {
  const struct due_frame *due = context;
  if (due->writer->output->tasks) run_helper(due->solver, due->writer->output->tasks);
  store_gather(&due->solver->store, gather_frame, context);
}

static void release_tasks(void *context) {
  const struct due_frame *due = context;
  const struct program *tasks = due->writer->output->tasks;
  for (int i = 0; tasks && i < tasks->results.count; i++)
    store_assign(&due->solver->store, tasks->results.at[i].slot, NULL);
}

static void write_output(stpipe_solver *solver, struct writer *writer) {
  struct due_frame due = {solver, writer};
  attempt_or_undo(&solver->error, compute_and_gather, release_tasks, &due);
  release_tasks(&due);
  writer->frames++;
  writer->written_step = solver->progress.now.steps;
}

static bool is_due(const stpipe_solver *solver, const struct writer *writer) {
  return has_reached(solver, writer->next_time) || solver->progress.now.steps >= writer->next_step;
}

bool output_is_due(const stpipe_solver *solver) {
  for (int i = 0; i < solver->pipeline->outputs.count; i++)
    if (is_due(solver, &solver->outputs.writers[i])) return true;
  return false;
}

/* A host program may use HDF5 itself, which not every build of it allows beside another thread. */
void write_outputs(stpipe_solver *solver) {
  struct outputs *outputs = &solver->outputs;
  bool has_begun = false;
  outputs->is_unfinished = true;
  for (struct writer *writer = outputs->writers; writer < outputs->writers + solver->pipeline->outputs.count;
       writer++) {
    if (!is_due(solver, writer) && (!solver->progress.finished || writer->output->only_at_times)) continue;
    if (writer->output->file && writer->written_step != solver->progress.now.steps) {
      if (!has_begun) writer_thread_finish(outputs->thread);
      has_begun = true;
      write_output(solver, writer);
    }
    schedule_next(solver, writer);
  }
  if (has_begun) writer_thread_start(outputs->thread, solver->is_command || series_is_thread_safe());
  if (solver->progress.finished) {
    writer_thread_finish(outputs->thread);
    writer_thread_commit(outputs->thread);
    if (!solver->options.save) settle_backups(solver);
  }
  outputs->is_unfinished = false;
}

void finish_outputs(stpipe_solver *solver) {
  struct outputs *outputs = &solver->outputs;
  if (outputs->is_unfinished) write_outputs(solver);
  writer_thread_finish(outputs->thread);
  if (solver->progress.interrupted) writer_thread_commit(outputs->thread);
  if (solver->progress.finished && outputs->checkpoint_step != solver->progress.now.steps) write_checkpoint(solver);
}

void record_host_write(stpipe_solver *solver) {
  solver->outputs.host_wrote = true;
  announce_backups(solver);
}

void write_trace(stpipe_solver *solver) {
  store_wait(&solver->store);
  if (!solver->store.trace) return;
  struct text text = text_new(&solver->arena);
  trace_print(solver->store.trace, &text, solver->ranks.rank);
  write_file(&solver->arena, trace_path(&solver->arena, solver), text.chars, text.length);
}
