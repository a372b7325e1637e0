/* Opens the outputs' files, writes frames into them, and brings those to the disk. */
#include "runtime/output/outputs.h"
#include "support/files.h"

#include <fcntl.h>
#include <unistd.h>

static void remove_unless_null(void *path) {
  if (*(const char **)path) unlink(*(const char **)path);
}

/* One that fails half made would later pass for results. */
static void create_series(struct arena *files, struct arena *scratch, struct writer *writer) {
  const char **unfinished = arena_copy(scratch, (const void *)&writer->path, sizeof writer->path);
  arena_defer(scratch, remove_unless_null, (void *)unfinished);
  writer->series = series_create(files, scratch, writer->output->file, &writer->header);
  *unfinished = NULL;
}

static void open_series(struct arena *files, struct arena *scratch, struct writer *writer) {
  const struct series_header *header = &writer->header;
  const char *path = writer->output->file;
  if (writer->goes_on) writer->series = series_continue(files, scratch, path, header, (int)writer->frames);
  else create_series(files, scratch, writer);
  if (header->mesh || (!header->positions && header->dimensions)) writer->xdmf = xdmf_create(files, path, header);
}

static void open_csv(struct arena *files, struct arena *scratch, const struct pipeline *pipeline,
                     struct writer *writer) {
  const char *path = writer->output->file, *const *names = pipeline->monitor_names.at;
  int count = pipeline->monitor_names.count;
  if (!writer->goes_on) {
    writer->csv = csv_create(files, path, names, count);
    return;
  }
  struct csv_start start = csv_inspect(scratch, path, names, count, writer->frames);
  if (start.rows != writer->frames) cannot_write(scratch, path);
  writer->csv = csv_continue(files, path, count, &start);
}

void open_output_files(struct arena *files, struct arena *scratch, void *context) {
  const struct outputs *outputs = context;
  for (int i = 0; i < outputs->pipeline->outputs.count; i++) {
    struct writer *writer = &outputs->writers[i];
    writer->frames_written = writer->frames_committed = writer->frames;
    if (writer->output->kind == OUTPUT_SERIES) open_series(files, scratch, writer);
    if (writer->output->kind == OUTPUT_CSV) open_csv(files, scratch, outputs->pipeline, writer);
    if (writer->output->kind == OUTPUT_HISTORY) writer->drawn = history_new(files, &writer->header, true);
    if (writer->keeps_frames) writer->kept = history_new(files, &writer->header, false);
  }
}

static struct picture_style style_of(const struct output *output) {
  return (struct picture_style){{output->range[0], output->range[1]}, output->points_down};
}

static void write_numbered_frame(struct arena *scratch, const struct frame *frame, int variable) {
  const struct series_header *header = &frame->writer->header;
  const struct output *output = frame->writer->output;
  const struct array_source *source = &frame->sources[variable];
  const char *path = frame_path(scratch, output, variable, frame->number);
  struct picture_style style = style_of(output);
  if (output->kind == OUTPUT_NPY) write_npy(scratch, path, source);
  else write_picture(scratch, path, header, variable, frame->time, &style, source);
}

static void append_to_series(struct arena *scratch, const struct frame *frames, int count) {
  struct writer *writer = frames->writer;
  size_t variables = writer->header.count;
  double *times = NEW(scratch, double, count);
  struct array_source *sources = NEW(scratch, struct array_source, count * variables);
  for (int i = 0; i < count; i++) {
    times[i] = frames[i].time;
    for (size_t v = 0; v < variables; v++) sources[i * variables + v] = frames[i].sources[v];
  }
  if (frames->is_altered) series_mark_altered(writer->series, scratch);
  series_append(writer->series, scratch, times, count, sources);
  writer->frames_written += count;
}

static void keep_frames(const frame_batch *frames) {
  for (const struct frame *frame = frames->at; frame < frames->at + frames->count; frame++) {
    struct writer *writer = frame->writer;
    if (!writer->kept || frame->number < writer->frames_kept) continue;
    history_append(writer->kept, frame->time, frame->sources);
    writer->frames_kept = frame->number + 1;
  }
}

/* A failure elsewhere may bring a frame here a second time. */
void write_frames(struct arena *files, struct arena *scratch, void *context) {
  const frame_batch *frames = context;
  (void)files;
  keep_frames(frames);
  for (int f = 0; f < frames->count; f++, arena_clear(scratch)) {
    const struct frame *frame = &frames->at[f];
    struct writer *writer = frame->writer;
    if (frame->number < writer->frames_written) continue;
    if (writer->series) {
      append_to_series(scratch, frame, frames->count - f);
      return;
    }
    if (writer->csv) csv_append(writer->csv, scratch, frame->time, frame->step, frame->monitors);
    if (writer->drawn) history_append(writer->drawn, frame->time, frame->sources);
    for (int i = 0; i < writer->output->variables.count && has_numbered_frames(writer->output); i++)
      write_numbered_frame(scratch, frame, i);
    writer->frames_written++;
  }
}

/* To sync a great many small files one by one would take longer than to write them. */
static void commit_numbered_frames(struct arena *scratch, const struct writer *writer) {
  enum { MOST_SINGLE_SYNCS = 200 };
  const struct output *output = writer->output;
  const char *folder = folder_of(scratch, writer->path);
  if ((writer->frames_written - writer->frames_committed) * output->variables.count > MOST_SINGLE_SYNCS) {
    if (syncfs(open_owned(scratch, folder, O_RDONLY))) cannot_write(scratch, output->file);
    return;
  }
  for (int64_t frame = writer->frames_committed; frame < writer->frames_written; frame++)
    for (int i = 0; i < output->variables.count; i++)
      sync_file(scratch, format(scratch, "%s%s", folder, name_in_folder(frame_path(scratch, output, i, frame))));
}

/* XDMF follows its series, so that it names no frame that a reader cannot see yet. */
static void commit_series(struct arena *scratch, const struct writer *writer) {
  int count = 0;
  const double *times = series_times(writer->series, &count);
  series_commit(writer->series);
  if (!writer->xdmf) return;
  xdmf_extend(writer->xdmf, scratch, times, count);
  sync_file(scratch, xdmf_path(scratch, writer->output->file));
}

static void commit_history(struct arena *scratch, const struct writer *writer) {
  struct picture_style style = style_of(writer->output);
  if (!writer->drawn->rows.count) return;
  write_history_picture(scratch, writer->path, writer->drawn, &style);
  sync_file(scratch, writer->path);
  sync_file(scratch, folder_of(scratch, writer->path));
}

void commit_output_files(struct arena *files, struct arena *scratch, void *context) {
  const struct outputs *outputs = context;
  (void)files;
  for (int i = 0; i < outputs->pipeline->outputs.count; i++) {
    struct writer *writer = &outputs->writers[i];
    if (!writer->path || (writer->is_committed && writer->frames_committed == writer->frames_written)) continue;
    if (writer->series) commit_series(scratch, writer);
    if (writer->csv) sync_file(scratch, writer->path);
    if (writer->drawn) commit_history(scratch, writer);
    if (has_numbered_frames(writer->output)) commit_numbered_frames(scratch, writer);
    if (has_numbered_frames(writer->output) || !writer->is_committed)
      sync_file(scratch, folder_of(scratch, writer->path));
    writer->frames_committed = writer->frames_written;
    writer->is_committed = true;
  }
}
