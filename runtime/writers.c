/* When each output is due, and handing its arrays to the files. */
#include "config.h"
#include "io/safety.h"
#include "runtime/solver.h"

#include <unistd.h>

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

struct opening {
  stpipe_solver *solver;
  struct writer *writer;
};

/* A file that cannot be continued is kept under another name. */
static void continue_file(struct arena *files, struct arena *scratch, stpipe_solver *solver, struct writer *writer) {
  const struct pipeline *pipeline = solver->pipeline;
  const char *path = writer->output->file;
  if (writer->output->kind == OUTPUT_SERIES)
    writer->series = series_continue(files, scratch, path, &writer->header, solver->progress.now.t);
  else
    writer->csv = csv_continue(files, path, pipeline->monitor_names.at, pipeline->monitor_names.count,
                               solver->progress.now.steps);
  if (!writer->series && !writer->csv)
    note(solver, STPIPE_WARNING,
         format(scratch, "%s holds other values or is damaged, so it is kept as %s and begun again", path,
                move_aside(scratch, path)));
}

static void open_file(struct arena *files, struct arena *scratch, void *context) {
  const struct opening *opening = context;
  stpipe_solver *solver = opening->solver;
  struct writer *writer = opening->writer;
  const struct output *output = writer->output;
  if (solver->outputs.restored && !access(output->file, F_OK)) continue_file(files, scratch, solver, writer);
  if (!writer->series && !writer->csv) writer->frames = 0;
  if (output->kind == OUTPUT_CSV && !writer->csv)
    writer->csv =
        csv_create(files, output->file, solver->pipeline->monitor_names.at, solver->pipeline->monitor_names.count);
  if (output->kind == OUTPUT_CSV) return;
  if (!writer->series) writer->series = series_create(files, scratch, output->file, &writer->header);
  if (!writer->header.mesh && (writer->header.positions || !writer->header.dimensions)) return;
  int count = 0;
  const double *times = series_times(writer->series, &count);
  writer->xdmf = xdmf_create(files, output->file, &writer->header);
  for (int i = 0; i < count; i++) xdmf_append(writer->xdmf, scratch, times[i]);
}

/* After a restart, only an output that is new begins with a frame. */
static void open_writer(stpipe_solver *solver, struct writer *writer, const struct output *output) {
  *writer = (struct writer){output, describe_output(&solver->arena, solver->pipeline, output),
                            .frames = restored_frames(solver, output), .written_step = -1};
  writer->header.pipeline = solver->text;
  writer->header.version = PACKAGE_VERSION;
  if (!solver->ranks.rank && (output->kind == OUTPUT_SERIES || output->kind == OUTPUT_CSV))
    scribe_do(solver->outputs.scribe, open_file, &(struct opening){solver, writer});
  ranks_share(&solver->ranks, &writer->frames, sizeof writer->frames);
  schedule_next(solver, writer);
  if (writer->frames) writer->written_step = solver->progress.now.steps;
  else if (!output->only_at_times) writer->next_time = solver->progress.now.t;
  else if (!solver->outputs.restored && output->times.count) writer->next_time = output->times.at[0];
}

void open_writers(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  if (!solver->ranks.rank) claim_files(solver);
  solver->outputs.scribe = scribe_new(&solver->arena);
  solver->outputs.writers = NEW(&solver->arena, struct writer, pipeline->outputs.count);
  for (int i = 0; i < pipeline->outputs.count; i++)
    open_writer(solver, &solver->outputs.writers[i], &pipeline->outputs.at[i]);
}

struct frame {
  const struct writer *writer;
  struct moment now;
  int64_t number;
  const double *monitors;
  struct array_source *sources;
};

static void write_frame(struct arena *files, struct arena *scratch, void *context) {
  const struct frame *frame = context;
  const struct writer *writer = frame->writer;
  const struct output *output = writer->output;
  (void)files;
  if (writer->csv) csv_append(writer->csv, scratch, frame->now.t, frame->now.steps, frame->monitors);
  if (writer->series) series_append(writer->series, scratch, frame->now.t, frame->sources);
  if (writer->xdmf) xdmf_append(writer->xdmf, scratch, frame->now.t);
  for (int i = 0; i < output->variables.count && output->kind >= OUTPUT_NPY; i++) {
    const char *path = frame_path(scratch, output, i, frame->number);
    if (output->kind == OUTPUT_NPY) write_npy(scratch, path, &frame->sources[i]);
    else if (writer->header.mesh)
      write_mesh_picture(scratch, path, writer->header.mesh, writer->header.variables[i].name, frame->now.t,
                         output->range, &frame->sources[i]);
    else write_picture(scratch, path, &writer->header.variables[i], frame->now.t, output->range, &frame->sources[i]);
  }
}

static void gather_frame(void *context) {
  const struct opening *due = context;
  stpipe_solver *solver = due->solver;
  struct scribe *scribe = solver->outputs.scribe;
  int count = due->writer->csv ? 0 : due->writer->header.count;
  struct frame *frame = NEW(&scribe->batch, struct frame, 1);
  *frame = (struct frame){
      due->writer, solver->progress.now, due->writer->frames,
      arena_copy(&scribe->batch, solver->monitors, solver->pipeline->monitor_names.count * sizeof(double)),
      NEW(&scribe->batch, struct array_source, count)};
  size_t bytes = 0;
  for (int i = 0; i < count; i++) {
    frame->sources[i] =
        sample(&scribe->batch, solver->pipeline, &solver->store, due->writer->output, &due->writer->header, i);
    bytes += box_volume(&frame->sources[i].box) * domain_element_size(solver->store.domain);
  }
  if (scribe->batch_bytes + bytes > MOST_WAITING_BYTES || solver->progress.finished) {
    scribe_do(scribe, write_frame, frame);
    return;
  }
  for (int i = 0; i < count; i++) frame->sources[i] = snapshot(&scribe->batch, &frame->sources[i]);
  scribe->batch_bytes += bytes;
  scribe_add(scribe, write_frame, frame);
}

static void write_output(stpipe_solver *solver, struct writer *writer) {
  const struct program *tasks = writer->output->tasks;
  if (tasks) run_helper(solver, tasks);
  store_gather(&solver->store, gather_frame, &(struct opening){solver, writer});
  for (int i = 0; tasks && i < tasks->results.count; i++) store_assign(&solver->store, tasks->results.at[i].slot, NULL);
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
  bool has_begun = false;
  for (struct writer *writer = solver->outputs.writers;
       writer < solver->outputs.writers + solver->pipeline->outputs.count; writer++) {
    if (!is_due(solver, writer) && (!solver->progress.finished || writer->output->only_at_times)) continue;
    if (writer->output->file && writer->written_step != solver->progress.now.steps) {
      if (!has_begun) scribe_finish(solver->outputs.scribe);
      has_begun = true;
      write_output(solver, writer);
    }
    schedule_next(solver, writer);
  }
  if (has_begun) scribe_start(solver->outputs.scribe, solver->is_command || series_is_thread_safe());
  if (solver->progress.finished) scribe_finish(solver->outputs.scribe);
}

void finish_outputs(stpipe_solver *solver) { scribe_finish(solver->outputs.scribe); }

void record_host_write(stpipe_solver *solver) { solver->outputs.host_wrote = true; }

struct saving {
  stpipe_solver *solver;
  const char *folder;
};

static void save_fields(void *context) {
  const struct saving *saving = context;
  stpipe_solver *solver = saving->solver;
  make_save_folder(solver, saving->folder);
  for (int i = 0; i < solver->pipeline->fields.count; i++) {
    const struct variable *field = &solver->pipeline->fields.at[i];
    struct array_source source = file_source(&solver->scratch, solver->pipeline, &solver->store, field);
    write_npy(&solver->scratch, saved_path(&solver->scratch, saving->folder, field->name), &source);
    arena_clear(&solver->scratch);
  }
}

void save_state(stpipe_solver *solver, const char *folder) {
  store_gather(&solver->store, save_fields, &(struct saving){solver, folder});
}

void write_trace(stpipe_solver *solver) {
  if (!solver->store.trace) return;
  struct text text = text_new(&solver->arena);
  int rank = solver->ranks.rank;
  store_wait(&solver->store);
  trace_print(solver->store.trace, &text, rank);
  write_file(&solver->arena,
             rank ? format(&solver->arena, "%s.%d", solver->options.trace, rank) : solver->options.trace, text.chars,
             text.length);
}
