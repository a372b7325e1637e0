/* How a restart knows its own outputs. For each, the checkpoint has a mark: what the output means, its count of frames,
 * and a digest of them. So a file is known by what it holds, wherever it lies and however its path is spelt. */
#include "io/files/safety.h"
#include "runtime/output/outputs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What a program computes, whatever the order of the fields in the file and the weights that other programs use. */
static uint64_t formula_hash(struct arena *arena, const struct pipeline *pipeline, struct program program) {
  struct graph graph = *program.graph;
  graph.nodes.at = arena_copy(arena, graph.nodes.at, graph.nodes.count * sizeof *graph.nodes.at);
  for (struct node *node = graph.nodes.at; node < graph.nodes.at + graph.nodes.count; node++) {
    if (node->op == OP_FIELD && node->slot < pipeline->fields.count)
      node->slot = (int)(hash_string(0, pipeline->fields.at[node->slot].name) >> 33);
    if (node->op != OP_CORRELATE) continue;
    const struct weights *weights = &graph.tables.at[node->table];
    node->table = (int)(hash_bytes(0, weights->at, weights->count * sizeof(double)) >> 33);
  }
  graph.tables.count = 0;
  program.graph = &graph;
  return program_hash(arena, &program, true);
}

/* A slice's plane is in the offsets. A series and numbered frames name their variables, so their order is free. */
static uint64_t sampling_hash(const struct series_header *header) {
  uint64_t sum = 0;
  for (const struct output_variable *variable = header->variables; variable < header->variables + header->count;
       variable++) {
    uint64_t hash = hash_string(0, variable->name);
    for (int axis = 0; axis < AXES; axis++)
      hash = hash_bytes(hash + variable->space[axis].count, &variable->space[axis].offset, sizeof(double));
    sum += hash;
  }
  if (!header->positions || !header->count) return sum;
  return hash_bytes(sum, header->positions, header->variables->axes->count * header->position_axes * sizeof(double));
}

static uint64_t tasks_hash(struct arena *arena, const struct pipeline *pipeline, const struct output *output) {
  uint64_t sum = 0;
  struct arena *one = arena_child(arena);
  for (int i = 0; i < output->variables.count && output->tasks; i++)
    for (int r = 0; r < output->tasks->results.count; r++, arena_clear(one)) {
      struct program task = {output->tasks->graph, .results = {&output->tasks->results.at[r], 1, 1}};
      if (task.results.at->slot == output->variables.at[i].slot)
        sum += hash_string(formula_hash(one, pipeline, task), output->variables.at[i].name);
    }
  return sum;
}

static uint64_t meaning_of(struct arena *arena, const struct pipeline *pipeline, const struct output *output,
                           const struct series_header *header) {
  if (output->kind == OUTPUT_CSV) return formula_hash(arena, pipeline, *pipeline->monitors);
  uint64_t hashes[] = {sampling_hash(header), tasks_hash(arena, pipeline, output)};
  return hash_bytes(output->kind, hashes, sizeof hashes) + (output->clearing != NULL);
}

/* Of the last frame only, since users clear earlier ones away. 0 if that is gone too. */
static uint64_t frames_digest(struct arena *arena, const struct output *output, int64_t frames) {
  uint64_t sum = 0;
  struct arena *one = arena_child(arena);
  for (int i = 0; i < output->variables.count && frames; i++, arena_clear(one))
    sum += file_digest(one, frame_path(one, output, i, frames - 1));
  return sum;
}

static const char *key_of(struct arena *arena, const char *path) {
  return format(arena, "of_%016" PRIx64, hash_string(0, path));
}

/* A picture against time cannot be read back, so a restart begins it anew. */
static bool can_go_on(const struct writer *writer) { return writer->path && writer->output->kind != OUTPUT_HISTORY; }

void print_output_marks(struct text *text, const struct outputs *outputs) {
  const struct writer *first = outputs->writers, *end = first + outputs->pipeline->outputs.count;
  struct arena *one = arena_child(text->arena);
  text_print(text, "frames = {");
  for (const struct writer *writer = first; writer < end; writer++)
    if (can_go_on(writer)) text_print(text, " %s = %" PRId64 ";", key_of(one, writer->output->file), writer->frames);
  text_print(text, " };\noutputs = {\n");
  for (const struct writer *writer = first; writer < end; writer++, arena_clear(one)) {
    if (!can_go_on(writer)) continue;
    uint64_t digest = writer->series ? series_digest(writer->series, one, (int)writer->frames)
                      : writer->csv  ? csv_digest(writer->csv)
                                     : frames_digest(one, writer->output, writer->frames);
    text_print(text, "  %s = { meaning = \"%016" PRIx64 "\"; frames = %" PRId64 "; digest = \"%016" PRIx64 "\";",
               key_of(one, writer->path), meaning_of(one, outputs->pipeline, writer->output, &writer->header),
               writer->frames, digest);
    if (writer->output->clearing)
      text_print(text, " output = %d; averaged_since = \"%.17g\";", (int)(writer - first), writer->averaged_since);
    text_print(text, " };\n");
  }
  text_print(text, "};\n");
}

/* What an output's files hold of a number of frames. */
struct holding {
  bool has_them, has_more;
  bool is_gone;    /* none of them is left */
  bool is_in_step; /* they end where the checkpoint is, as far as the file tells */
  uint64_t digest;
};

static struct holding inspect_series(struct outputs *outputs, const struct writer *writer, int64_t frames) {
  const struct series *series = series_inspect(&outputs->context->scratch, writer->path, &writer->header);
  int count = 0;
  const double *times = series ? series_times(series, &count) : NULL, now = outputs->stepper->progress.now.t;
  if (!series || count < frames) return (struct holding){0};
  return (struct holding){true, count > frames,
                          .is_in_step =
                              (!frames || times[frames - 1] <= now) && (count == frames || times[frames] > now),
                          series_digest(series, &outputs->context->scratch, (int)frames)};
}

static struct holding inspect_csv(struct outputs *outputs, const struct writer *writer, int64_t rows) {
  const struct pipeline *pipeline = outputs->pipeline;
  struct csv_start start = csv_inspect(&outputs->context->scratch, writer->path, pipeline->monitor_names.at,
                                       pipeline->monitor_names.count, rows);
  return (struct holding){start.rows == rows, start.has_more,
                          .is_in_step = start.last_step <= outputs->stepper->progress.now.steps, start.digest};
}

static struct holding inspect_frames(struct outputs *outputs, const struct writer *writer, int64_t frames) {
  frame_list found = existing_frames(&outputs->context->scratch, writer->output);
  struct holding holding = {.is_gone = true, true, frames_digest(&outputs->context->scratch, writer->output, frames)};
  for (int i = 0; i < found.count; i++) holding.is_gone &= found.at[i].number >= frames;
  holding.has_them = holding.digest != 0;
  return holding;
}

static struct holding inspect(struct outputs *outputs, const struct writer *writer, int64_t frames) {
  return (writer->output->kind == OUTPUT_SERIES ? inspect_series
          : writer->output->kind == OUTPUT_CSV  ? inspect_csv
                                                : inspect_frames)(outputs, writer, frames);
}

static uint64_t stored_hash(const struct setting *mark, const char *name) {
  return strtoull(setting_string(setting_require(mark, name)), NULL, 16);
}

/* If the run's folder has moved, no mark has the output's path, and the longest that fits is taken. Numbered frames
 * that have all been cleared away go on with their numbers. */
static struct own_frames find_by_marks(struct outputs *outputs, const struct writer *writer,
                                       const struct setting *marks) {
  struct arena *scratch = &outputs->context->scratch;
  const struct setting *named = setting_find(marks, key_of(scratch, writer->path));
  bool is_known = named || setting_find(setting_find(marks->parent, "frames"), key_of(scratch, writer->output->file));
  uint64_t meaning = meaning_of(scratch, outputs->pipeline, writer->output, &writer->header);
  struct own_frames own = {.count = -1};
  for (int i = 0; i < marks->items.count; i++) {
    const struct setting *mark = marks->items.at[i];
    int64_t frames = stored_count(mark, "frames");
    if ((named && mark != named) || stored_hash(mark, "meaning") != meaning || frames <= own.count) continue;
    struct holding holding = inspect(outputs, writer, frames);
    if ((holding.has_them && holding.digest == stored_hash(mark, "digest")) || (holding.is_gone && is_known))
      own = (struct own_frames){frames, holding.has_more, mark};
    arena_clear(scratch);
  }
  return own;
}

struct recollection {
  struct outputs *outputs;
  const struct writer *writer;
  const char *text, *spelling;
  bool means_the_same;
};

/* Lowers the pipeline that the checkpoint was made with, and finds the output in it. */
static void recall_output(void *context) {
  struct recollection *recollection = context;
  struct outputs *outputs = recollection->outputs;
  const struct writer *writer = recollection->writer;
  struct arena *arena = &outputs->context->scratch;
  struct source source = recorded_source(arena, outputs->source, recollection->text);
  const struct pipeline *earlier = source_lower(arena, &source);
  for (const struct output *output = earlier->outputs.at; output < earlier->outputs.at + earlier->outputs.count;
       output++) {
    if (!output->file || strcmp(real_output_path(arena, output), writer->path) != 0) continue;
    struct series_header header = describe_output(arena, earlier, output);
    recollection->spelling = output->file;
    recollection->means_the_same = meaning_of(arena, earlier, output, &header) ==
                                   meaning_of(arena, outputs->pipeline, writer->output, &writer->header);
  }
}

struct comparison {
  struct outputs *outputs;
  const char *texts[2];
  uint64_t experiments[2];
};

static void hash_experiments(void *context) {
  struct comparison *comparison = context;
  struct arena *arena = &comparison->outputs->context->scratch;
  for (int i = 0; i < 2; i++) {
    struct source source = recorded_source(arena, comparison->outputs->source, comparison->texts[i]);
    const struct pipeline *pipeline = source_lower(arena, &source);
    uint64_t hashes[] = {formula_hash(arena, pipeline, *pipeline->initial),
                         formula_hash(arena, pipeline, *pipeline->step)};
    comparison->experiments[i] = hash_bytes(0, hashes, sizeof hashes);
  }
}

/* A recorded pipeline may name inputs that are gone. Returns false then. */
static bool try_to_recall(struct outputs *outputs, void (*recall)(void *), void *context) {
  struct error *error = &outputs->context->error;
  bool done = attempt(error, recall, context);
  if (!done && error->fault != FAULT_INPUT) fail_again(error);
  return done;
}

/* A series has the text of the run that began it. Restarts may have changed the end or the outputs since. */
static bool series_is_anothers(struct outputs *outputs, const struct writer *writer, const char *text) {
  const struct series *series = series_inspect(&outputs->context->scratch, writer->path, &writer->header);
  struct comparison comparison = {outputs, .texts = {text, series ? series_pipeline(series) : NULL}};
  if (!text || !comparison.texts[1] || !strcmp(text, comparison.texts[1])) return false;
  return series_is_untouched(series) || (try_to_recall(outputs, hash_experiments, &comparison) &&
                                         comparison.experiments[0] != comparison.experiments[1]);
}

/* A row at the checkpoint's step must show the checkpoint's state. Another back end may give other last digits. */
static bool csv_is_anothers(struct outputs *outputs, const struct writer *writer, int64_t rows) {
  struct arena *scratch = &outputs->context->scratch;
  int count = outputs->pipeline->monitor_names.count;
  struct csv_start start = csv_inspect(scratch, writer->path, outputs->pipeline->monitor_names.at, count, rows);
  if (start.rows < 1 || start.last_step != outputs->stepper->progress.now.steps) return false;
  const double *stored = csv_last_monitors(scratch, writer->path, &start, count), *own = outputs->stepper->monitors;
  for (int i = 0; i < count && stored; i++)
    if (fabs(stored[i] - own[i]) > 1e-5 * fabs(own[i])) return true;
  return false;
}

/* How many frames the checkpoint counted for an output, or -1 if it had none that meant the same. */
static int64_t counted_frames(struct outputs *outputs, const struct writer *writer, const char *text) {
  struct recollection recollection = {outputs, writer, text, writer->output->file, true};
  if (text) try_to_recall(outputs, recall_output, &recollection);
  const struct setting *counts = setting_find(outputs->stepper->restored, "frames");
  const char *key = key_of(&outputs->context->scratch, recollection.spelling);
  return recollection.means_the_same && setting_find(counts, key) ? stored_count(counts, key) : -1;
}

/* Rows and numbered frames do not say who wrote them, but a run that replaced one output replaced the others too. */
static bool any_is_anothers(struct outputs *outputs, const char *text) {
  for (const struct writer *writer = outputs->writers; writer < outputs->writers + outputs->pipeline->outputs.count;
       writer++) {
    if (!can_go_on(writer) || has_numbered_frames(writer->output)) continue;
    int64_t frames = counted_frames(outputs, writer, text);
    if (frames < 0) continue;
    if (writer->output->kind == OUTPUT_CSV ? csv_is_anothers(outputs, writer, frames)
                                           : series_is_anothers(outputs, writer, text))
      return true;
  }
  return false;
}

/* A checkpoint without marks still has its pipeline and its counts of frames. If that pipeline's inputs are gone, the
 * files' own shapes must do. */
static struct own_frames find_without_marks(struct outputs *outputs, const struct writer *writer) {
  struct arena *scratch = &outputs->context->scratch;
  const char *text = read_hdf_text(scratch, "--restart: ", outputs->context->options.restart, "pipeline");
  int64_t frames = counted_frames(outputs, writer, text);
  if (frames < 0) return (struct own_frames){.count = -1};
  struct holding holding = inspect(outputs, writer, frames);
  bool is_anothers = writer->output->kind == OUTPUT_SERIES ? series_is_anothers(outputs, writer, text)
                                                           : any_is_anothers(outputs, text);
  bool is_own = holding.is_gone || (holding.has_them && holding.is_in_step && !is_anothers);
  return (struct own_frames){is_own ? frames : -1, holding.has_more, NULL};
}

struct own_frames find_own_frames(struct outputs *outputs, const struct writer *writer) {
  const struct setting *marks = setting_find(outputs->stepper->restored, "outputs");
  setting_expect_group(marks, NULL);
  if (!can_go_on(writer)) return (struct own_frames){.count = -1};
  struct own_frames own = marks ? find_by_marks(outputs, writer, marks) : find_without_marks(outputs, writer);
  arena_clear(&outputs->context->scratch);
  return own;
}
