/* The public functions that describe and load a pipeline. Calls become overrides, so the file's rules apply to them. */
#include "runtime/api/agreement.h"
#include "runtime/api/solver.h"
#include "runtime/stepping/derived.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static void expect_unloaded(stpipe_solver *solver) {
  require(&solver->context, !solver->source.pipeline, "a pipeline is described before it is loaded");
}

static void expect_name(stpipe_solver *solver, const char *name) {
  bool valid = name && (isalpha((unsigned char)*name) || *name == '_');
  for (const char *c = name; valid && *c; c++) valid = isalnum((unsigned char)*c) || *c == '_';
  require(&solver->context, valid, "a name starts with a letter, and holds only letters, digits and _");
}

/* Overrides are tried on an empty file at once, so that a wrong one is not kept. */
static void add_override(stpipe_solver *solver, const void *assignment) {
  require(&solver->context, assignment, "an override is PATH=VALUE");
  expect_unloaded(solver);
  arena_clear(&solver->context.arena);
  settings_override(settings_parse(&solver->context.arena, "", ""), assignment);
  APPEND(&solver->context.lasting, solver->source.overrides,
         format(&solver->context.lasting, "%s", (const char *)assignment));
}

stpipe_status stpipe_override(stpipe_solver *solver, const char *assignment) {
  return guarded(solver, add_override, assignment);
}

static void print_quoted(struct text *text, const char *name, const char *expression) {
  if (!expression) return;
  text_print(text, "%s = \"", name);
  for (const char *c = expression; *c; c++)
    text_print(text, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", isspace((unsigned char)*c) ? ' ' : *c);
  text_print(text, "\"; ");
}

static void print_numbers(struct text *text, const double *numbers, int count) {
  for (int i = 0; i < count; i++)
    text_print(text, "%s\"%.17g\"%s", i ? ", " : "(", numbers[i], i + 1 < count ? "" : ")");
}

struct grid_request {
  int dimensions;
  const int64_t *points;
  const double *corners[2];
  int periodic;
};

static void set_grid(stpipe_solver *solver, const void *argument) {
  const struct grid_request *grid = argument;
  require(&solver->context,
          grid->dimensions >= 1 && grid->dimensions <= AXES && grid->points && grid->periodic >> grid->dimensions == 0,
          "a grid has 1 to 3 dimensions, a count of points for each, and a bit for each that is periodic");
  struct text text = text_new(&solver->context.lasting);
  text_print(&text, "grid={ points = (");
  for (int axis = 0; axis < grid->dimensions; axis++)
    text_print(&text, "%s%" PRId64, axis ? ", " : "", grid->points[axis]);
  text_print(&text, "); periodic = (");
  for (int axis = 0; axis < grid->dimensions; axis++)
    if (grid->periodic >> axis & 1)
      text_print(&text, "%s\"%c\"", grid->periodic % (1 << axis) ? ", " : "", axis_letter(axis));
  text_print(&text, ")");
  for (int side = 0; side < 2; side++) {
    if (!grid->corners[side]) continue;
    text_print(&text, "; %s = ", side ? "upper" : "lower");
    print_numbers(&text, grid->corners[side], grid->dimensions);
  }
  add_override(solver, format(&solver->context.lasting, "%s; }", text.chars));
}

stpipe_status stpipe_set_grid(stpipe_solver *solver, int dimensions, const int64_t *points, const double *lower,
                              const double *upper, int periodic) {
  return guarded(solver, set_grid, &(struct grid_request){dimensions, points, {lower, upper}, periodic});
}

struct definition {
  const char *section, *name, *value, *initial, *rate, *boundary;
};

static void define(stpipe_solver *solver, const void *argument) {
  const struct definition *definition = argument;
  expect_name(solver, definition->name);
  require(&solver->context, definition->value || strcmp(definition->section, "tasks") != 0, "a task needs a value");
  struct text text = text_new(&solver->context.lasting);
  text_print(&text, "%s.%s={ ", definition->section, definition->name);
  print_quoted(&text, "value", definition->value);
  print_quoted(&text, "initial", definition->initial);
  print_quoted(&text, "rate", definition->rate);
  print_quoted(&text, "boundary", definition->boundary);
  text_print(&text, "}");
  add_override(solver, text.chars);
}

stpipe_status stpipe_add_field(stpipe_solver *solver, const char *name, const char *initial, const char *rate,
                               const char *boundary) {
  return guarded(solver, define, &(struct definition){"fields", name, NULL, initial, rate, boundary});
}

stpipe_status stpipe_add_task(stpipe_solver *solver, const char *name, const char *value) {
  return guarded(solver, define, &(struct definition){"tasks", name, .value = value});
}

struct tableau {
  int stages;
  const double *a, *b, *b_embedded;
};

static void set_tableau(stpipe_solver *solver, const void *argument) {
  const struct tableau *tableau = argument;
  require(&solver->context, tableau->stages >= 1 && tableau->stages <= 64 && tableau->a && tableau->b,
          "a tableau has 1 to 64 stages, a matrix and weights");
  struct text text = text_new(&solver->context.lasting);
  for (int row = 0; row < tableau->stages; row++) {
    text_print(&text, row ? ", " : "time.method={ a = (");
    print_numbers(&text, tableau->a + (size_t)row * tableau->stages, tableau->stages);
  }
  text_print(&text, "); b = ");
  print_numbers(&text, tableau->b, tableau->stages);
  if (tableau->b_embedded) text_print(&text, "; b_embedded = ");
  if (tableau->b_embedded) print_numbers(&text, tableau->b_embedded, tableau->stages);
  add_override(solver, format(&solver->context.lasting, "%s; }", text.chars));
}

stpipe_status stpipe_set_tableau(stpipe_solver *solver, int stages, const double *a, const double *b,
                                 const double *b_embedded) {
  return guarded(solver, set_tableau, &(struct tableau){stages, a, b, b_embedded});
}

struct system {
  int64_t size;
  struct host_function host;
};

static void set_system(stpipe_solver *solver, const void *argument) {
  const struct system *system = argument;
  require(&solver->context, system->size > 0 && system->host.distance >= 0 && system->host.rates,
          "a system needs a size above 0, a distance of at least 0, and a function");
  add_override(solver, format(&solver->context.lasting, "grid.points=%" PRId64, system->size));
  add_override(solver, "fields.y.rate=0");
  solver->source.hosting.function = system->host;
  solver->source.hosting.function.distance = LESSER(system->host.distance, system->size - 1);
}

stpipe_status stpipe_set_system(stpipe_solver *solver, int64_t size, int64_t distance, stpipe_rates_function *rates,
                                void *context) {
  return guarded(solver, set_system, &(struct system){size, {rates, context, distance}});
}

void ensure_loaded(stpipe_solver *solver) {
  if (solver->source.pipeline) return;
  solver->source.hosting.open_ended = !solver->context.options.needs_end;
  struct pipeline *pipeline = source_lower(&solver->context.arena, &solver->source);
  expect_used_parameters(&solver->context.arena, &solver->source, pipeline);
  solver->source.record = source_record(&solver->context.arena, &solver->source);
  connect_owners(solver, pipeline);
  keep_hosts_end(solver);
  for (int i = 0; i < pipeline->warnings.count && !solver->caller.has_warnings; i++)
    note(&solver->context, STPIPE_WARNING, pipeline->warnings.at[i]);
  solver->caller.has_warnings = true;
  solver->is_stale = false;
}

static void load_again(stpipe_solver *solver, const void *unused) {
  (void)unused;
  ensure_loaded(solver);
}

stpipe_status reload(stpipe_solver *solver) {
  if (!solver || !solver->is_stale || !solver->source.pipeline) return STPIPE_OK;
  forget_run(solver);
  return guarded(solver, load_again, NULL);
}

struct loading {
  const char *path, *text;
};

static void load(stpipe_solver *solver, const void *argument) {
  const struct loading *loading = argument;
  require(&solver->context, (loading->path || loading->text) && !solver->source.pipeline,
          "a solver loads one pipeline, from a path or a text");
  solver->source.path = loading->path ? format(&solver->context.lasting, "%s", loading->path) : NULL;
  solver->source.text = loading->path ? read_source(&solver->context.lasting, loading->path, NULL)
                                      : format(&solver->context.lasting, "%s", loading->text);
  ensure_loaded(solver);
}

static stpipe_status load_or_forget(stpipe_solver *solver, struct loading loading) {
  bool was_loaded = !solver || solver->source.pipeline;
  stpipe_status status = guarded(solver, load, &loading);
  if (!status || was_loaded) return status;
  forget_run(solver);
  solver->source.path = solver->source.text = NULL;
  return status;
}

stpipe_status stpipe_load_file(stpipe_solver *solver, const char *path) {
  return load_or_forget(solver, (struct loading){.path = path});
}
stpipe_status stpipe_load_string(stpipe_solver *solver, const char *text) {
  return load_or_forget(solver, (struct loading){.text = text});
}

static struct pipeline *lower_with(stpipe_solver *solver, const struct parameter *change) {
  struct arena *arena = &solver->context.scratch;
  const struct pipeline *pipeline = solver->source.pipeline;
  struct suggestion nearest = {.word = change->name};
  bool exists = false;
  arena_clear(arena);
  for (int i = 0; i < pipeline->parameters.count; i++) {
    if (!pipeline->parameters.at[i].node) continue;
    exists |= !strcmp(pipeline->parameters.at[i].setting->name, change->name);
    suggestion_consider(&nearest, pipeline->parameters.at[i].setting->name);
  }
  if (!exists)
    fail(&solver->context.error, FAULT_INPUT, "there is no parameter '%s' that is one number%s", change->name,
         suggestion_phrase(arena, &nearest));
  struct source source = solver->source;
  source.hosting.values.capacity = source.hosting.values.count; /* so that appending copies the list */
  APPEND(arena, source.hosting.values, *change);
  return source_lower(arena, &source);
}

/* The pipeline is lowered again, and only its numbers are kept. */
static void change_parameter(stpipe_solver *solver, const struct parameter *change) {
  struct progress *progress = &solver->stepper.progress;
  double dt = solver->source.pipeline->timing.dt;
  const struct pipeline *changed = lower_with(solver, change);
  if (!pipeline_has_same_form(solver->source.pipeline, changed))
    fail(&solver->context.error, FAULT_INPUT,
         "the parameter '%s' sets a size, an offset, an order, a power, a subscript or a weight, or takes a factor "
         "into or out of "
         "the range of single precision, so it cannot change once the pipeline is loaded",
         change->name);
  const struct derivation *changes = find_changes(&solver->context.scratch, solver->source.pipeline, dt, changed);
  uint64_t hash = hash_bytes(hash_string(0, change->name), &change->value, sizeof change->value);
  if (solver->started) expect_agreement(solver, hash, "parameters");
  if (solver->started) record_host_write(&solver->outputs);
  ranks_call_roll(&solver->context.ranks);
  pipeline_take_numbers(solver->source.pipeline, changed);
  keep_hosts_end(solver);
  if (solver->started) mark_changes(&solver->stepper, changes);
  solver->stepper.first_stage_is_stale = true;
  if (solver->source.pipeline->timing.dt == dt || solver->source.pipeline->timing.adaptive) return;
  progress->dt = solver->source.pipeline->timing.dt;
  progress->now = (struct moment){progress->now.t, progress->now.t, 0, progress->now.steps};
}

/* If the fields that follow from it cannot be computed now, they stay marked for the next call. */
static void set_parameter(stpipe_solver *solver, const void *argument) {
  const struct parameter *change = argument;
  __typeof__(solver->source.hosting.values) *values = &solver->source.hosting.values;
  expect_name(solver, change->name);
  require(&solver->context, isfinite(change->value), "a parameter is a finite number");
  int index = 0;
  while (index < values->count && strcmp(values->at[index].name, change->name) != 0) index++;
  const char *name =
      index < values->count ? values->at[index].name : format(&solver->context.lasting, "%s", change->name);
  values->at = arena_make_room(&solver->context.lasting, values->at, values->count, &values->capacity, sizeof *change);
  if (solver->source.pipeline) change_parameter(solver, change);
  else add_override(solver, format(&solver->context.lasting, "parameters.%s=%.17g", name, change->value));
  values->at[index] = (struct parameter){name, change->value};
  values->count = GREATER(values->count, index + 1);
  if (solver->started) refresh_derived(&solver->stepper);
}

stpipe_status stpipe_set_parameter(stpipe_solver *solver, const char *name, double value) {
  stpipe_status status = reload(solver);
  return status ? status : guarded(solver, set_parameter, &(struct parameter){name, value});
}
