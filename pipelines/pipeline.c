/* Lowers a whole file, section by section. */
#include "pipelines/pipeline.h"

#include "pipelines/lower/data.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/mesh.h"
#include "pipelines/lower/metric.h"
#include "pipelines/methods/methods.h"
#include "pipelines/sections/sections.h"
#include "support/deep.h"

#include <string.h>

static void read_globals(struct lowering *lowering) {
  struct setting *root = lowering->root, *precision = setting_find(root, "precision"),
                 *seed = setting_find(root, "seed");
  struct setting *functions = setting_find(root, "functions");
  lowering->graph->domain.single = precision && setting_keyword(precision, "double single");
  setting_expect_group(functions, NULL);
  for (int i = 0; functions && i < functions->items.count; i++)
    if (functions->items.at[i]->kind != SETTING_GROUP) setting_function(functions->items.at[i]);
  mesh_read(lowering);
  grid_read_corners(lowering);
  lowering->seed = seed ? read_whole(lowering, seed, -((int64_t)1 << 53), (int64_t)1 << 53) : 0;
  grid_read_order(lowering);
  for (int i = 0; functions && i < functions->items.count; i++)
    if (functions->items.at[i]->kind == SETTING_GROUP) table_data(lowering, functions->items.at[i]);
}

/* `saved` gives the symbol of each name so far. */
static void assign_slots(struct lowering *lowering, struct symbol *field, struct table *saved) {
  variable_list *fields = &lowering->pipeline->fields;
  field->slot = fields->count;
  for (int c = 0; c < field->value.count; c++) {
    const char *name = component_name(lowering, field, c, field->value.count);
    int namesake = table_get(saved, name, strlen(name));
    if (namesake >= 0)
      setting_fail(field->setting, "files would hold this as '%s', but %s is saved under this name too", name,
                   setting_path(lowering->symbols.at[namesake].setting));
    table_put(saved, name, strlen(name), field->index);
    pack_slot(lowering->graph, fields->count, field->packings[c]);
    APPEND(lowering->arena, *fields, (struct variable){name, fields->count, field->value.components[c].location});
  }
}

/* Lowers every definition once, so that an unused one is checked too. */
static void lower_initial_state(struct lowering *lowering) {
  struct pipeline *pipeline = lowering->pipeline;
  struct state *state = state_new(lowering, build_clock(lowering->graph, CLOCK_T), "");
  state->initial = true;
  struct table saved = {.arena = lowering->arena};
  struct scope scope = state_scope(lowering, state);
  for (int i = 0; i < lowering->symbols.count; i++) {
    struct symbol *symbol = &lowering->symbols.at[i];
    if (symbol->kind == SYMBOL_TASK) state->after = state; /* the fields are done, and a task may be for a `next` */
    symbol_value(&scope, symbol);
    if (symbol->kind == SYMBOL_FIELD) assign_slots(lowering, symbol, &saved);
  }
  check_sources(&scope);
  if (!pipeline->fields.count && (setting_find(lowering->root, "time") || !setting_find(lowering->root, "tasks")))
    setting_fail(lowering->root, "the pipeline has no fields; write fields = { u = { ... }; };");
  pipeline->slots = pipeline->fields.count;
  int *nodes = state_nodes(lowering, state);
  project_initial_state(lowering, state, nodes);
  struct program *program = program_new(lowering, "initial state");
  for (int slot = 0; slot < pipeline->slots; slot++)
    program_add_result(lowering, program, nodes[slot], slot, pipeline->fields.at[slot].location);
  pipeline->initial = program_finish(lowering, program);
  if (pipeline->inputs.count) pipeline->slots = pipeline->inputs.at[pipeline->inputs.count - 1].slot + 1;
}

static void list_symbols(struct lowering *lowering) {
  struct pipeline *pipeline = lowering->pipeline;
  pipeline->is_fixed = NEW(lowering->arena, bool, pipeline->fields.count);
  pipeline->has_series = NEW(lowering->arena, bool, pipeline->fields.count);
  for (int i = 0; i < lowering->symbols.count; i++) {
    const struct symbol *symbol = &lowering->symbols.at[i];
    if (symbol->kind == SYMBOL_PARAMETER)
      APPEND(lowering->arena, pipeline->parameters,
             (struct named_parameter){symbol->setting, symbol->value.components->node, symbol->value.imaginary[0],
                                      symbol->value.list, symbol->is_used});
    for (int c = 0; c < symbol->value.count && symbol->kind == SYMBOL_FIELD; c++) {
      pipeline->has_series[symbol->slot + c] = has_series(symbol);
      pipeline->is_fixed[symbol->slot + c] = !is_evolved(symbol) && !has_series(symbol);
    }
  }
}

/* For a state that no step has made. */
static void lower_vertices(struct lowering *lowering) {
  struct pipeline *pipeline = lowering->pipeline;
  struct state *stored = stored_state(lowering), *state = state_new(lowering, stored->time, "");
  state_fill(lowering, state, confine_state(lowering, state_nodes(lowering, stored)), false);
  const int *nodes = state_nodes(lowering, state);
  struct program *program = program_new(lowering, "Dirichlet vertices");
  for (int slot = 0; slot < pipeline->fields.count; slot++)
    program_add_result(lowering, program, nodes[slot], slot, pipeline->fields.at[slot].location);
  if (!program->results.count) return;
  pipeline->vertices = program_finish(lowering, program);
  pipeline->vertex_sources = NEW(lowering->arena, int_list, program->results.count);
  for (int i = 0; i < program->results.count; i++)
    pipeline->vertex_sources[i] = result_sources(lowering->arena, program, i);
}

/* A pipeline with no `time` takes no step. */
static void stand_still(struct lowering *lowering) {
  for (const struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count;
       field++)
    if (field->kind == SYMBOL_FIELD && is_evolved(field)) warn(lowering, "there is no `time`, so no step is taken");
  settings_override(lowering->root, "time.steps=0");
  settings_override(lowering->root, "time.dt=1");
}

static void lower_sections(void *context) {
  struct lowering *lowering = context;
  struct pipeline *pipeline = lowering->pipeline;
  declare_symbols(lowering);
  read_globals(lowering);
  lower_initial_state(lowering);
  const struct grid *domain = &pipeline->graph->domain;
  if (lowering->hosting->function.rates &&
      (pipeline->fields.count != 1 || domain->dimensions != 1 || domain->periodic[0] || domain->single ||
       lowering->staggered || pipeline->graph->domain.mesh || pipeline->location))
    setting_fail(lowering->root,
                 "a system with a C function is one field on a line of cells with two ends, in double precision");
  if (!setting_find(lowering->root, "time")) stand_still(lowering);
  lower_time(lowering);
  lower_outputs(lowering);
  lower_recording(lowering);
  lower_vertices(lowering);
  list_symbols(lowering);
  pipeline->nodes = pipeline->graph->nodes.count;
}

struct pipeline *pipeline_lower(struct arena *arena, struct setting *root, const struct hosting *hosting) {
  setting_expect_group(
      root,
      "grid mesh precision seed indices parameters functions sources tasks fields time monitors output checkpoint");
  struct pipeline *pipeline = NEW(arena, struct pipeline, 1);
  pipeline->graph = graph_new(arena);
  pipeline->graph->host = hosting->function;
  struct lowering lowering = {.arena = arena,
                              .graph = pipeline->graph,
                              .pipeline = pipeline,
                              .root = root,
                              .wall_index.arena = arena,
                              .read_data.arena = arena,
                              .last_visits.arena = arena,
                              .hosting = hosting};
  run_deep(arena->error, lower_sections, &lowering);
  return pipeline;
}
