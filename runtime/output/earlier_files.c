/* What becomes of the files that are there already: an output goes on in them, or they are moved to backups.
 *
 * A run that seems to repeat the earlier one may yet read other inputs, be written to by its host, or be stopped. So it
 * makes backups too, and drops them once it has made all of their contents again. */
#include "io/safety.h"
#include "runtime/api/solver.h"

#include <fcntl.h>
#include <string.h>

static bool starts_with(struct arena *scratch, const char *path, const char *text) {
  char *start = NEW(scratch, char, strlen(text));
  return read_at(open_owned(scratch, path, O_RDONLY | O_NONBLOCK), 0, start, strlen(text)) &&
         !memcmp(start, text, strlen(text));
}

static void back_up(stpipe_solver *solver, struct backup backup) {
  backups_add(&solver->arena, &solver->outputs.backups, backup);
}

/* An XDMF file of ours is nothing without its series. */
static void back_up_series(stpipe_solver *solver, const struct writer *writer, bool is_lost) {
  struct arena *scratch = &solver->scratch;
  const char *xdmf = real_path(scratch, xdmf_path(scratch, writer->output->file));
  bool is_ours = starts_with(scratch, xdmf, XDMF_START);
  is_lost &= path_exists(writer->path);
  if (is_lost) back_up(solver, (struct backup){.path = writer->path, writer->goes_on, &writer->header});
  if (is_ours ? is_lost : !writer->goes_on)
    back_up(solver, (struct backup){.path = xdmf, .series = is_ours ? writer->output->file : NULL});
}

static void back_up_frames(stpipe_solver *solver, const struct writer *writer) {
  frame_list frames = existing_frames(&solver->scratch, writer->output);
  for (int i = 0; i < frames.count; i++)
    if (frames.at[i].number >= writer->frames) back_up(solver, (struct backup){.path = frames.at[i].path});
}

static void survey_output(stpipe_solver *solver, struct writer *writer) {
  struct own_frames own = solver->outputs.restored ? find_own_frames(solver, writer) : (struct own_frames){.count = -1};
  writer->goes_on = own.count >= 0;
  writer->frames = GREATER(own.count, 0);
  bool is_lost = !writer->goes_on || own.has_more;
  if (writer->output->kind == OUTPUT_SERIES) back_up_series(solver, writer, is_lost);
  if (writer->output->kind == OUTPUT_CSV && is_lost)
    back_up(solver, (struct backup){.path = writer->path, writer->goes_on});
  if (has_numbered_frames(writer->output)) back_up_frames(solver, writer);
  arena_clear(&solver->scratch);
}

static void back_up_saved(struct arena *arena, struct backups *backups, const struct pipeline *pipeline,
                          const char *folder) {
  for (int i = 0; i < pipeline->fields.count; i++)
    backups_add(arena, backups,
                (struct backup){.path = real_path(arena, saved_path(arena, folder, pipeline->fields.at[i].name))});
}

/* A trace is no result, and no two are alike; but a file of that name may be something else. */
static void survey_others(stpipe_solver *solver) {
  const struct options *options = &solver->options;
  const char *checkpoint = solver->outputs.checkpoint_path;
  if (checkpoint && !(options->restart && are_same_file(checkpoint, options->restart)))
    back_up(solver, (struct backup){.path = checkpoint});
  if (options->save) back_up_saved(&solver->arena, &solver->outputs.backups, solver->pipeline, options->save);
  if (options->trace && is_plain_file(options->trace) && !starts_with(&solver->scratch, options->trace, "[]") &&
      !starts_with(&solver->scratch, options->trace, "[\n{\"name\": "))
    back_up(solver, (struct backup){.path = real_path(&solver->scratch, options->trace)});
}

/* Only a series tells which run made it. */
static bool may_be_a_repeat(stpipe_solver *solver) {
  const struct backups *backups = &solver->outputs.backups;
  bool may = !solver->outputs.restored;
  for (int i = 0; i < backups->files.count && may; i++) {
    if (!backups->files.at[i].header) continue;
    const struct series *series =
        series_inspect(&solver->scratch, backups->files.at[i].path, backups->files.at[i].header);
    may = series && series_may_be_repeated(series);
    arena_clear(&solver->scratch);
  }
  return may;
}

static void announce(const stpipe_solver *solver, const struct backups *backups) {
  char line[sizeof solver->error.message];
  if (!backups->made) return;
  backups_describe(backups, line, sizeof line);
  note(solver, STPIPE_WARNING, line);
}

void announce_backups(stpipe_solver *solver) {
  if (solver->outputs.backups_are_open) announce(solver, &solver->outputs.backups);
  solver->outputs.backups_are_open = false;
}

void settle_backups(stpipe_solver *solver) {
  if (solver->outputs.backups_are_open) backups_drop_if_remade(&solver->scratch, &solver->outputs.backups);
  arena_clear(&solver->scratch);
  announce_backups(solver);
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
  stpipe_solver *solver = context;
  struct error error = {0};
  struct last_look look = {{.error = &error}, &solver->outputs.backups};
  if (solver->outputs.backups_are_open) attempt(&error, drop_if_remade, &look);
  arena_clear(&look.scratch);
  announce_backups(solver);
}

void clear_the_way(stpipe_solver *solver) {
  struct outputs *outputs = &solver->outputs;
  for (int i = 0; i < solver->pipeline->outputs.count; i++)
    if (outputs->writers[i].path) survey_output(solver, &outputs->writers[i]);
  survey_others(solver);
  if (solver->options.force) backups_forgo(&solver->scratch, &outputs->backups);
  else if (outputs->backups.files.count) {
    bool is_provisional = may_be_a_repeat(solver);
    arena_defer(&solver->arena, settle_on_closing, solver);
    outputs->backups_are_open = true;
    backups_make(&solver->arena, &outputs->backups);
    if (!is_provisional) announce_backups(solver);
  }
  arena_clear(&solver->scratch);
}

struct saving {
  stpipe_solver *solver;
  const char *folder;
  struct backups backups;
};

static void end_saving(void *context) {
  const struct saving *saving = context;
  announce(saving->solver, &saving->backups);
}

static void write_fields(stpipe_solver *solver, struct arena *scratch, const char *folder) {
  struct arena *one = arena_child(scratch);
  for (int i = 0; i < solver->pipeline->fields.count; i++, arena_clear(one)) {
    const struct variable *field = &solver->pipeline->fields.at[i];
    struct array_source source = file_source(one, solver->pipeline, &solver->store, field);
    const char *path = real_path(one, saved_path(one, folder, field->name));
    write_npy(one, path, &source);
    sync_file(one, path);
  }
  sync_file(one, folder);
}

/* A host program names its folder only now, so the arrays in it have backups of their own. */
static void save_fields(void *context) {
  stpipe_solver *solver = ((struct saving *)context)->solver;
  struct arena *scratch = arena_child(&solver->scratch);
  struct saving *saving = arena_copy(scratch, context, sizeof *saving);
  make_save_folder(solver, saving->folder);
  for (int i = 0; i < solver->pipeline->fields.count; i++)
    expect_writable(scratch, saved_path(scratch, saving->folder, solver->pipeline->fields.at[i].name));
  arena_defer(scratch, end_saving, saving);
  if (!solver->options.force) back_up_saved(scratch, &saving->backups, solver->pipeline, saving->folder);
  backups_make(scratch, &saving->backups);
  write_fields(solver, scratch, saving->folder);
  backups_drop_if_remade(scratch, &saving->backups);
  arena_clear(&solver->scratch);
  if (solver->options.save) settle_backups(solver);
}

void save_state(stpipe_solver *solver, const char *folder) {
  store_gather(&solver->store, save_fields, &(struct saving){solver, .folder = folder});
}
