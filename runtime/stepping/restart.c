/* What a checkpoint says of the run besides its fields, and going on from one. */
#include "io/files/safety.h"
#include "runtime/stepping/derived.h"
#include "runtime/stepping/inputs.h"
#include "runtime/stepping/stepping.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CHECKPOINT_VERSION = 1 };

static const char *grid_phrase(struct arena *arena, const struct pipeline *pipeline) {
  const struct grid *domain = &pipeline->graph->domain;
  struct text text = text_new(arena);
  if (pipeline->graph->domain.mesh)
    text_print(&text, "the mesh %016" PRIx64 " of %d cells, ", mesh_hash(pipeline->graph->domain.mesh),
               pipeline->graph->domain.mesh->cells.count);
  for (int axis = pipeline->graph->domain.mesh ? 2 : 0; axis < domain->dimensions; axis++)
    text_print(&text, "%" PRId64 " %scells from %.12g to %.12g, ", domain->cells[axis],
               domain->periodic[axis] ? "periodic " : "", grid_end(pipeline, axis, 0), grid_upper(pipeline, axis));
  uint64_t geometry = geometry_hash(pipeline->graph, &pipeline->geometry);
  if (geometry) text_print(&text, "the map and coordinates %016" PRIx64 ", ", geometry);
  text_print(&text, "%s precision", domain->single ? "single" : "double");
  return text.chars;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const struct variable *)a)->name, ((const struct variable *)b)->name);
}

/* In the order of their names, since the order in a file does not matter. */
static const char *fields_phrase(struct arena *arena, const struct pipeline *pipeline) {
  struct variable *fields = arena_copy(arena, pipeline->fields.at, pipeline->fields.count * sizeof *fields);
  struct text text = text_new(arena);
  qsort(fields, pipeline->fields.count, sizeof *fields, compare_names);
  for (int i = 0; i < pipeline->fields.count; i++) {
    text_print(&text, "%s%s%s", i ? ", " : "", fields[i].name, fields[i].location ? " on vertices along " : "");
    for (int axis = 0; axis < AXES; axis++)
      if (fields[i].location >> axis & 1) text_print(&text, "%c", axis_letter(axis));
    int lacks = slot_lacks(pipeline->graph, fields[i].slot);
    for (int axis = 0; axis < AXES; axis++)
      if (lacks >> axis & 1) text_print(&text, "%s%c", lacks & ((1 << axis) - 1) ? "" : " without ", axis_letter(axis));
  }
  return text.chars;
}

static const char *equations_key(struct arena *arena, const struct pipeline *pipeline) {
  return format(arena, "%016" PRIx64, program_hash(arena, pipeline->step, true));
}

void print_state(struct text *text, const struct stepper *stepper) {
  const struct pipeline *pipeline = stepper->pipeline;
  const struct progress *progress = &stepper->progress;
  struct arena *arena = text->arena;
  text_print(text, "version = %d;\ngrid = \"%s\";\nfields = \"%s\";\nequations = \"%s\";\n", CHECKPOINT_VERSION,
             grid_phrase(arena, pipeline), fields_phrase(arena, pipeline), equations_key(arena, pipeline));
  text_print(text, "time = \"%.17g\";\nbase = \"%.17g\";\ndt = \"%.17g\";\n", progress->now.t, progress->now.base,
             progress->dt);
  text_print(text, "since_base = %" PRId64 ";\nsteps = %" PRId64 ";\nrejected = %" PRId64 ";\n",
             progress->now.since_base, progress->now.steps, progress->rejected);
  print_derivation(text, stepper);
}

static double number_of(const struct setting *group, const char *name) {
  struct setting *setting = setting_require(group, name);
  const char *end = "";
  double number = setting->text ? parse_number(setting->text, &end) : NAN;
  if (!isfinite(number) || *end) setting_fail(setting, "expected a number");
  return number;
}

int64_t stored_count(const struct setting *group, const char *name) {
  double number = number_of(group, name);
  if (number < 0 || number > 0x1p53 || number != floor(number))
    setting_fail(setting_require(group, name), "expected a count");
  return (int64_t)number;
}

static void expect_same(struct stepper *stepper, const char *name, const char *own) {
  const char *stored = setting_string(setting_require(stepper->restored, name));
  if (strcmp(stored, own) != 0)
    fail(&stepper->context->error, FAULT_INPUT, "--restart: %s has %s\n  there: %s\n  here:  %s",
         stepper->context->options.restart, *name == 'g' ? "another grid" : "other fields", stored, own);
}

/* The seal is tested first, since HDF5 trusts what it reads. */
static const char *read_state_text(struct stepper *stepper, const char *path) {
  const char *cause = broken_seal(&stepper->context->scratch, path),
             *text = cause ? NULL : read_hdf_text(&stepper->context->scratch, "--restart: ", path, "checkpoint");
  if (!text)
    fail(&stepper->context->error, FAULT_INPUT, "--restart: cannot use %s: %s", path,
         cause ? cause : "it is not a checkpoint");
  return text;
}

void open_checkpoint(struct stepper *stepper) {
  struct arena *arena = &stepper->context->arena;
  const char *path = stepper->context->options.restart;
  const char *text = ranks_share_string(&stepper->context->ranks, arena,
                                        stepper->context->ranks.rank ? NULL : read_state_text(stepper, path));
  arena_clear(&stepper->context->scratch);
  stepper->restored = settings_parse(arena, path, text);
  if (number_of(stepper->restored, "version") != CHECKPOINT_VERSION)
    fail(&stepper->context->error, FAULT_INPUT,
         "--restart: %s is from a later stpipe; this one reads checkpoints of version %d", path, CHECKPOINT_VERSION);
  expect_same(stepper, "grid", grid_phrase(arena, stepper->pipeline));
  expect_same(stepper, "fields", fields_phrase(arena, stepper->pipeline));
  if (strcmp(setting_string(setting_require(stepper->restored, "equations")),
             equations_key(arena, stepper->pipeline)) != 0)
    note(stepper->context, STPIPE_WARNING,
         format(arena, "the equations, the parameters or the method differ from those that %s was made with", path));
}

struct moment restored_moment(const struct stepper *stepper) {
  const struct setting *stored = stepper->restored;
  return (struct moment){number_of(stored, "time"), number_of(stored, "base"), stored_count(stored, "since_base"),
                         stored_count(stored, "steps")};
}

/* With another constant step, the count of steps begins again here. */
void restore_state(struct stepper *stepper) {
  const struct pipeline *pipeline = stepper->pipeline;
  const struct setting *stored = stepper->restored;
  double t = number_of(stored, "time"), dt = number_of(stored, "dt");
  stepper->progress = (struct progress){
      .now = restored_moment(stepper), .dt = dt, .rejected = stored_count(stored, "rejected"), .checked_at = t};
  stepper->progress.first = stepper->progress.now;
  if (!pipeline->timing.adaptive && pipeline->timing.dt > 0 && pipeline->timing.dt != dt) {
    stepper->progress.dt = pipeline->timing.dt;
    stepper->progress.now = (struct moment){t, t, 0, stepper->progress.now.steps};
  }

  for (const struct variable *field = pipeline->fields.at; field < pipeline->fields.at + pipeline->fields.count;
       field++)
    load_input(stepper, &(struct input){.file = {stepper->context->options.restart, "--restart: "},
                                        .dataset = field->name,
                                        .slot = field->slot,
                                        .location = field->location});
  check_finite(stepper);
}
