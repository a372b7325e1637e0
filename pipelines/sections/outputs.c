/* The `monitors` and `output` settings. */
#include "pipelines/lower/families.h"
#include "pipelines/sections/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PANELS = 32 };

static void lower_monitors(const struct scope *scope) {
  struct lowering *lowering = scope->lowering;
  struct setting *monitors = setting_find(lowering->root, "monitors");
  setting_expect_group(monitors, NULL);
  struct program *program = program_new(lowering, "monitors");
  for (int i = 0; monitors && i < monitors->items.count; i++) {
    APPEND(lowering->arena, lowering->pipeline->monitor_names, monitors->items.at[i]->name);
    APPEND(lowering->arena, program->scalars, lower_uniform(scope, monitors->items.at[i]));
  }
  lowering->pipeline->monitors = program_finish(lowering, program);
}

static void lower_health(struct lowering *lowering) {
  struct graph *graph = lowering->graph;
  struct program *program = program_new(lowering, "finiteness check");
  for (int slot = 0; slot < lowering->pipeline->fields.count; slot++) {
    int size = build_op(graph, OP_ABS, build_field(graph, slot), 0, 0);
    APPEND(lowering->arena, program->scalars,
           build_reduction(graph, OP_LARGEST, size, lowering->pipeline->fields.at[slot].location));
  }
  lowering->pipeline->health = program_finish(lowering, program);
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void read_interval(struct lowering *lowering, struct setting *every, struct output *output) {
  const struct timing *timing = &lowering->pipeline->timing;
  output->every = read_number(lowering, every);
  if (output->every <= 0) setting_fail(every, "expected a time above zero");
  if (timing->has_rate || timing->dt == 0) return;
  double steps = output->every / timing->dt;
  if (fabs(steps - round(steps)) > 1e-9 * steps)
    warn(lowering,
         format(lowering->arena, "%s%s is no multiple of dt, so each frame comes at the first step after its time",
                place_prefix(lowering->arena, every->place), setting_path(every)));
}

static void read_schedule(struct lowering *lowering, struct setting *group, struct output *output) {
  struct setting *every = setting_find(group, "every"), *steps = setting_find(group, "every_steps"),
                 *times = setting_find(group, "times");
  if (!!every + !!steps + !!times > 1) setting_fail(group, "give only one of `every`, `every_steps` and `times`");
  if (every) read_interval(lowering, every, output);
  if (steps) output->every_steps = read_whole(lowering, steps, 1, (int64_t)1 << 53);
  for (int i = 0; times && i < setting_count(times); i++) {
    double time = read_number(lowering, setting_item(times, i));
    const struct timing *timing = &lowering->pipeline->timing;
    if (time >= timing->start && time <= timing->end) APPEND(lowering->arena, output->times, time);
    else
      warn(lowering, format(lowering->arena, "%sthe output time %g lies outside the run",
                            place_prefix(lowering->arena, times->place), time));
  }
  output->only_at_times = times != NULL;
  if (output->times.count) qsort(output->times.at, output->times.count, sizeof(double), compare_times);
}

static void add_variable(struct lowering *lowering, struct output *output, struct variable variable,
                         const struct setting *at) {
  for (int i = 0; i < output->variables.count; i++)
    if (!strcmp(output->variables.at[i].name, variable.name))
      setting_fail(at, "'%s' would be written twice", variable.name);
  APPEND(lowering->arena, output->variables, variable);
}

static void add_symbols(const struct scope *scope, struct output *output, struct setting *name) {
  struct lowering *lowering = scope->lowering;
  struct symbol_range symbols = named_symbols(lowering, name);
  piece_list pieces = {0};
  if (!symbols.count) setting_fail(name, "'%s' is not a field or a task", setting_string(name));
  for (int i = 0; i < symbols.count; i++) add_pieces(scope, &symbols.first[i], &pieces);
  for (int i = 0; i < pieces.count; i++) {
    struct variable variable = pieces.at[i].listing.variable;
    if (variable.slot < 0 && !output->tasks) output->tasks = program_new(lowering, "output");
    if (variable.slot < 0) variable = store_piece(lowering, output->tasks, pieces.at[i]);
    add_variable(lowering, output, variable, name);
  }
}

static void add_output(struct lowering *lowering, struct setting *group, struct output output) {
  if (output.kind == OUTPUT_HISTORY && (output.variables.count > MOST_PANELS || !output.variables.count))
    setting_fail(group, "a picture against time shows 1 to %d arrays; choose some with `fields`", MOST_PANELS);
  if (read_flag(group, "average") && (output.file || output.points)) lower_average(lowering, group, &output);
  APPEND(lowering->arena, lowering->pipeline->outputs, output);
}

static void lower_output(const struct scope *scope, struct setting *group) {
  struct lowering *lowering = scope->lowering;
  setting_expect_group(group, "file every every_steps times fields slice points average range down against");
  struct setting *file = setting_find(group, "file"), *names = setting_find(group, "fields");
  struct output output = {0};
  read_schedule(lowering, group, &output);
  if (file) output.file = read_output_path(lowering, file, &output.kind);
  bool adds_history = read_sampling(lowering, group, &output);
  if (!names) output.variables = lowering->pipeline->fields;
  if (lowering->hosting->writes_no_files) {
    output.file = NULL;
    output.kind = OUTPUT_NONE;
    adds_history = false;
  }
  for (int i = 0; i < setting_count(names); i++) add_symbols(scope, &output, setting_item(names, i));
  if (output.tasks) program_finish(lowering, output.tasks);
  if (output.tasks && !output.file && !output.points) lowering->pipeline->programs.count--; /* it never runs */
  add_output(lowering, group, output);
  output.kind = OUTPUT_HISTORY;
  if (adds_history && output.variables.count <= MOST_PANELS) add_output(lowering, group, output);
}

static void list_once(struct lowering *lowering, struct table *listed, const char *name) {
  if (table_get(listed, name, strlen(name)) >= 0) return;
  table_put(listed, name, strlen(name), 0);
  APPEND(lowering->arena, lowering->pipeline->writable, (struct variable){.name = name});
}

/* A task that is not written has no shape yet, so it is listed as a scalar and as a vector. */
static void list_writable(struct lowering *lowering) {
  struct table listed = {.arena = lowering->arena};
  for (const struct symbol *symbol = lowering->symbols.at; symbol < lowering->symbols.at + lowering->symbols.count;
       symbol++) {
    enum part last = symbol->is_complex ? PART_IMAGINARY : PART_NONE;
    for (enum part part = PART_NONE; part <= last && symbol->kind != SYMBOL_PARAMETER; part++) {
      struct symbol named = {.name = part_name(lowering, symbol, part)};
      list_once(lowering, &listed, named.name);
      for (int c = 0; c < AXES; c++) list_once(lowering, &listed, component_name(lowering, &named, c, AXES));
    }
  }
}

void lower_outputs(struct lowering *lowering) {
  struct scope scope = state_scope(lowering, stored_state(lowering));
  list_fields(lowering);
  lower_monitors(&scope);
  lower_health(lowering);
  struct setting *outputs = setting_find(lowering->root, "output");
  for (int i = 0; i < setting_count(outputs); i++) lower_output(&scope, setting_item(outputs, i));
  list_writable(lowering);
  lower_checkpoint(lowering);
  if (lowering->hosting->writes_no_files) lowering->pipeline->checkpoint = (struct checkpointing){0};
  lower_readable_tasks(lowering);
}
