/* What becomes of the files that are there already: an output goes on in them, or they are moved to backups.
 *
 * A run that seems to repeat the earlier one may yet read other inputs, be written to by its host, or be stopped. So it
 * makes backups too, and drops them once it has made all of their contents again. */
#include "io/files/safety.h"
#include "runtime/output/outputs.h"

#include <fcntl.h>
#include <string.h>

static bool starts_with(struct arena *scratch, const char *path, const char *text) {
  char *start = NEW(scratch, char, strlen(text));
  return read_at(open_owned(scratch, path, O_RDONLY | O_NONBLOCK), 0, start, strlen(text)) &&
         !memcmp(start, text, strlen(text));
}

static void back_up(struct outputs *outputs, struct backup backup) {
  backups_add(&outputs->context->arena, &outputs->backups, backup);
}

/* An XDMF file of ours is nothing without its series. */
static void back_up_series(struct outputs *outputs, const struct writer *writer, bool is_lost) {
  struct arena *scratch = &outputs->context->scratch;
  const char *xdmf = real_path(scratch, xdmf_path(scratch, writer->output->file));
  bool is_ours = starts_with(scratch, xdmf, XDMF_START);
  is_lost &= path_exists(writer->path);
  if (is_lost) back_up(outputs, (struct backup){.path = writer->path, writer->goes_on, &writer->header});
  if (is_ours ? is_lost : !writer->goes_on)
    back_up(outputs, (struct backup){.path = xdmf, .series = is_ours ? writer->output->file : NULL});
}

static int count_in(const struct sequence *sequence, frame_list frames) {
  int count = 0;
  for (int i = 0; i < frames.count; i++) count += number_in_sequence(sequence, frames.at[i].path) >= 0;
  return count;
}

/* Whether this run reads or writes any frame of a sequence. */
static bool is_in_use(struct arena *scratch, const struct pipeline *pipeline, const struct sequence *sequence) {
  for (int i = 0; i < pipeline->inputs.count; i++)
    if (!pipeline->inputs.at[i].given &&
        number_in_sequence(sequence, real_path(scratch, pipeline->inputs.at[i].file.path)) >= 0)
      return true;
  for (const struct output *output = pipeline->outputs.at; output < pipeline->outputs.at + pipeline->outputs.count;
       output++)
    for (int i = 0; i < output->variables.count && has_numbered_frames(output); i++)
      if (number_in_sequence(sequence, in_real_folder(scratch, frame_path(scratch, output, i, 0))) >= 0) return true;
  return false;
}

/* The earlier run may have written more fields or tasks. Such a one has just as many frames as those that are replaced.
 */
static void back_up_dropped_fields(struct outputs *outputs, const struct output *output, frame_list replaced) {
  struct arena *scratch = &outputs->context->scratch;
  int length = 0;
  for (int i = 0; i < output->variables.count; i++) {
    struct sequence sequence = frame_sequence(scratch, output, i);
    length = GREATER(length, count_in(&sequence, replaced));
  }
  struct output of_all = *output;
  of_all.variables = outputs->pipeline->writable;
  frame_list frames = existing_frames(scratch, &of_all);
  for (int variable = 0; variable < of_all.variables.count; variable++) {
    struct sequence sequence = frame_sequence(scratch, &of_all, variable);
    if (count_in(&sequence, frames) != length || is_in_use(scratch, outputs->pipeline, &sequence)) continue;
    for (int i = 0; i < frames.count; i++)
      if (number_in_sequence(&sequence, frames.at[i].path) >= 0)
        back_up(outputs, (struct backup){.path = frames.at[i].path});
  }
}

static void back_up_frames(struct outputs *outputs, const struct writer *writer) {
  frame_list frames = existing_frames(&outputs->context->scratch, writer->output);
  for (int i = 0; i < frames.count; i++)
    if (frames.at[i].number >= writer->frames) back_up(outputs, (struct backup){.path = frames.at[i].path});
  if (frames.count && !writer->goes_on && writer->output->variables.count > 1)
    back_up_dropped_fields(outputs, writer->output, frames);
}

static void survey_output(struct outputs *outputs, struct writer *writer) {
  struct own_frames own =
      outputs->stepper->restored ? find_own_frames(outputs, writer) : (struct own_frames){.count = -1};
  writer->goes_on = own.count >= 0;
  writer->frames = GREATER(own.count, 0);
  struct setting *since = setting_find(own.mark, "averaged_since");
  if (since)
    writer->stored_average = (struct stored_average){true, (int)stored_count(own.mark, "output"),
                                                     parse_number(setting_string(since), &(const char *){NULL})};
  bool is_lost = !writer->goes_on || own.has_more;
  if (writer->output->kind == OUTPUT_SERIES) back_up_series(outputs, writer, is_lost);
  if ((writer->output->kind == OUTPUT_CSV || writer->output->kind == OUTPUT_HISTORY) && is_lost)
    back_up(outputs, (struct backup){.path = writer->path, writer->goes_on});
  if (has_numbered_frames(writer->output)) back_up_frames(outputs, writer);
  arena_clear(&outputs->context->scratch);
}

static void back_up_saved(struct arena *arena, struct backups *backups, const struct pipeline *pipeline,
                          const char *folder) {
  for (int i = 0; i < pipeline->fields.count; i++)
    backups_add(arena, backups,
                (struct backup){.path = real_path(arena, saved_path(arena, folder, pipeline->fields.at[i].name))});
}

/* A trace is no result, and no two are alike; but a file of that name may be something else. */
static void survey_others(struct outputs *outputs) {
  const struct options *options = &outputs->context->options;
  const char *checkpoint = outputs->checkpoint_path;
  if (checkpoint && !(options->restart && are_same_file(checkpoint, options->restart)))
    back_up(outputs, (struct backup){.path = checkpoint});
  if (options->save) back_up_saved(&outputs->context->arena, &outputs->backups, outputs->pipeline, options->save);
  if (options->trace && is_plain_file(options->trace) &&
      !starts_with(&outputs->context->scratch, options->trace, "[]") &&
      !starts_with(&outputs->context->scratch, options->trace, "[\n{\"name\": "))
    back_up(outputs, (struct backup){.path = real_path(&outputs->context->scratch, options->trace)});
}

/* Only a series tells which run made it. */
static bool may_be_a_repeat(struct outputs *outputs) {
  const struct backups *backups = &outputs->backups;
  bool may = !outputs->stepper->restored;
  for (int i = 0; i < backups->files.count && may; i++) {
    if (!backups->files.at[i].header) continue;
    const struct series *series =
        series_inspect(&outputs->context->scratch, backups->files.at[i].path, backups->files.at[i].header);
    may = series && series_may_be_repeated(series);
    arena_clear(&outputs->context->scratch);
  }
  return may;
}

static void announce(const struct outputs *outputs, const struct backups *backups) {
  char line[sizeof outputs->context->error.message];
  if (!backups->made) return;
  backups_describe(backups, line, sizeof line);
  note(outputs->context, STPIPE_WARNING, line);
}

void announce_backups(struct outputs *outputs) {
  if (outputs->backups_are_open) announce(outputs, &outputs->backups);
  outputs->backups_are_open = false;
}

void settle_backups(struct outputs *outputs) {
  if (outputs->backups_are_open) backups_drop_if_remade(&outputs->context->scratch, &outputs->backups);
  arena_clear(&outputs->context->scratch);
  announce_backups(outputs);
}

struct last_look {
  struct arena scratch;
  struct backups *backups;
};

static void drop_if_remade(void *context) {
  struct last_look *look = context;
  backups_drop_if_remade(&look->scratch, look->backups);
}

/* For a run that did not reach its end. The earlier one may have stopped sooner still. */
static void settle_on_closing(void *context) {
  struct outputs *outputs = context;
  struct error error = {0};
  struct last_look look = {{.error = &error}, &outputs->backups};
  if (outputs->backups_are_open) attempt(&error, drop_if_remade, &look);
  arena_clear(&look.scratch);
  announce_backups(outputs);
}

void clear_the_way(struct outputs *outputs) {
  for (int i = 0; i < outputs->pipeline->outputs.count; i++)
    if (outputs->writers[i].path) survey_output(outputs, &outputs->writers[i]);
  survey_others(outputs);
  if (outputs->context->options.force) backups_forgo(&outputs->context->scratch, &outputs->backups);
  else if (outputs->backups.files.count) {
    bool is_provisional = may_be_a_repeat(outputs);
    arena_defer(&outputs->context->arena, settle_on_closing, outputs);
    outputs->backups_are_open = true;
    backups_make(&outputs->context->arena, &outputs->backups);
    if (!is_provisional) announce_backups(outputs);
  }
  arena_clear(&outputs->context->scratch);
}

struct saving {
  struct outputs *outputs;
  const char *folder;
  struct backups backups;
};

static void end_saving(void *context) {
  const struct saving *saving = context;
  announce(saving->outputs, &saving->backups);
}

static void write_fields(struct outputs *outputs, struct arena *scratch, const char *folder) {
  struct arena *one = arena_child(scratch);
  for (int i = 0; i < outputs->pipeline->fields.count; i++, arena_clear(one)) {
    const struct variable *field = &outputs->pipeline->fields.at[i];
    struct array_source source = file_source(one, outputs->pipeline, outputs->store, *field);
    const char *path = real_path(one, saved_path(one, folder, field->name));
    write_npy(one, path, &source);
    sync_file(one, path);
  }
  sync_file(one, folder);
}

/* A host program names its folder only now, so the arrays in it have backups of their own. */
static void save_fields(void *context) {
  struct outputs *outputs = ((struct saving *)context)->outputs;
  struct arena *scratch = arena_child(&outputs->context->scratch);
  struct saving *saving = arena_copy(scratch, context, sizeof *saving);
  make_save_folder(outputs, saving->folder);
  for (int i = 0; i < outputs->pipeline->fields.count; i++)
    expect_writable(scratch, saved_path(scratch, saving->folder, outputs->pipeline->fields.at[i].name));
  arena_defer(scratch, end_saving, saving);
  if (!outputs->context->options.force) back_up_saved(scratch, &saving->backups, outputs->pipeline, saving->folder);
  backups_make(scratch, &saving->backups);
  write_fields(outputs, scratch, saving->folder);
  backups_drop_if_remade(scratch, &saving->backups);
  arena_clear(&outputs->context->scratch);
  if (outputs->context->options.save) settle_backups(outputs);
}

void save_state(struct outputs *outputs, const char *folder) {
  store_gather(outputs->store, save_fields, &(struct saving){outputs, .folder = folder});
}
