#include "runtime/stepping/derived.h"
#include "runtime/stepping/inputs.h"
#include "runtime/stepping/stepping.h"

#include <inttypes.h>
#include <string.h>

static int field_named(const struct pipeline *pipeline, const char *name) {
  int slot = pipeline->fields.count - 1;
  while (slot >= 0 && strcmp(pipeline->fields.at[slot].name, name) != 0) slot--;
  return slot;
}

/* By slot: the hash of a program's result, or 0. */
static uint64_t *result_hashes(struct arena *arena, const struct pipeline *pipeline, const struct program *program,
                               const uint64_t *hashes) {
  uint64_t *by_slot = NEW(arena, uint64_t, pipeline->fields.count);
  for (int i = 0; program && i < program->results.count; i++)
    by_slot[program->results.at[i].slot] = hashes[program->results.at[i].node];
  return by_slot;
}

struct derivation *find_changes(struct arena *arena, const struct pipeline *before, double dt_before,
                                const struct pipeline *after) {
  const uint64_t *old = value_hashes(arena, before->graph, dt_before),
                 *new = value_hashes(arena, after->graph, after->timing.dt);
  const uint64_t *initials[] = {result_hashes(arena, before, before->initial, old),
                                result_hashes(arena, after, after->initial, new)},
                 *vertices[] = {result_hashes(arena, before, before->vertices, old),
                                result_hashes(arena, after, after->vertices, new)};
  struct derivation *changes = NEW(arena, struct derivation, after->fields.count);
  for (int slot = 0; slot < LESSER(before->fields.count, after->fields.count); slot++)
    changes[slot] = (struct derivation){.is_stale = after->is_fixed[slot] && initials[0][slot] != initials[1][slot],
                                        .has_stale_vertices = vertices[0][slot] != vertices[1][slot]};
  return changes;
}

void mark_changes(struct stepper *stepper, const struct derivation *changes) {
  for (int slot = 0; slot < stepper->pipeline->fields.count; slot++) {
    struct derivation *field = &stepper->derivations[slot];
    field->is_stale |= changes[slot].is_stale && !field->is_written;
    field->has_stale_vertices |= changes[slot].has_stale_vertices || field->is_stale;
  }
}

/* One field's boundary data may use another. */
void mark_written(struct stepper *stepper, int slot) {
  const struct pipeline *pipeline = stepper->pipeline;
  stepper->derivations[slot] = (struct derivation){.is_written = true};
  for (int i = 0; pipeline->vertices && i < pipeline->vertices->results.count; i++)
    stepper->derivations[pipeline->vertices->results.at[i].slot].has_stale_vertices |=
        int_list_find(&pipeline->vertex_sources[i], slot) >= 0;
}

static bool *mark_for(const struct stepper *stepper, const struct program *program, int result) {
  struct derivation *field = &stepper->derivations[program->results.at[result].slot];
  return program == stepper->pipeline->initial ? &field->is_stale : &field->has_stale_vertices;
}

static bool has_marks(const struct stepper *stepper, const struct program *program) {
  for (int i = 0; program && i < program->results.count; i++)
    if (*mark_for(stepper, program, i)) return true;
  return false;
}

static void recompute_marked(struct stepper *stepper, const struct program *program, double t, double dt) {
  struct executable *helper = find_helper(stepper->executor, program);
  executable_run(helper, stepper->store, ONE_STEP(t, dt, 0), 1);
  for (int i = 0; i < program->results.count; i++) {
    if (*mark_for(stepper, program, i)) store_assign(stepper->store, program->results.at[i].slot, helper->results[i]);
    else store_release(helper->results[i]);
    *mark_for(stepper, program, i) = false;
  }
}

/* The array that holds an input already, or NULL. */
static struct buffer *field_of_input(const struct stepper *stepper, const struct input *input) {
  const struct program *initial = stepper->pipeline->initial;
  for (const struct result *result = initial->results.at; result < initial->results.at + initial->results.count;
       result++) {
    const struct node *node = node_at(initial->graph, result->node);
    if (node->op == OP_FIELD && node->slot == input->slot && stepper->pipeline->is_fixed[result->slot] &&
        !stepper->derivations[result->slot].is_written)
      return stepper->store->slots[result->slot];
  }
  return NULL;
}

static bool is_needed(struct stepper *stepper, const struct input *input) {
  const struct program *initial = stepper->pipeline->initial;
  bool needed = false;
  for (int i = 0; i < initial->results.count && !needed; i++) {
    if (!*mark_for(stepper, initial, i)) continue;
    int_list sources = result_sources(&stepper->context->scratch, initial, i);
    needed = int_list_find(&sources, input->slot) >= 0;
    arena_clear(&stepper->context->scratch);
  }
  return needed;
}

/* A file is read only if it must be, since it may be gone. Any array of its kind serves for an input whose results are
 * dropped. */
static void recompute_fixed_fields(void *context) {
  struct stepper *stepper = context;
  const struct pipeline *pipeline = stepper->pipeline;
  for (const struct input *input = pipeline->inputs.at; input < pipeline->inputs.at + pipeline->inputs.count; input++) {
    bool needed = is_needed(stepper, input);
    struct buffer *buffer = needed ? field_of_input(stepper, input) : stepper->store->slots[0];
    if (buffer && buffer->pool == slot_pool(stepper->store, input->slot))
      store_assign(stepper->store, input->slot, buffer_use(buffer));
    else if (needed) load_input(stepper, input);
    else store_own_slot(stepper->store, input->slot);
  }
  recompute_marked(stepper, pipeline->initial, pipeline->timing.start, pipeline->timing.dt);
  drop_inputs(stepper);
}

void refresh_derived(struct stepper *stepper) {
  if (has_marks(stepper, stepper->pipeline->initial))
    attempt_or_undo(&stepper->context->error, recompute_fixed_fields, drop_inputs, stepper);
  if (has_marks(stepper, stepper->pipeline->vertices))
    recompute_marked(stepper, stepper->pipeline->vertices, stepper->progress.now.t, stepper->progress.dt);
}

/* Of the formulas of all fixed fields, in any order. */
static const char *fixed_key(struct arena *arena, const struct pipeline *pipeline, double dt) {
  const uint64_t *hashes = result_hashes(arena, pipeline, pipeline->initial, value_hashes(arena, pipeline->graph, dt));
  uint64_t sum = 0;
  for (int slot = 0; slot < pipeline->fields.count; slot++) sum += pipeline->is_fixed[slot] ? hashes[slot] : 0;
  return format(arena, "%016" PRIx64, sum);
}

void print_derivation(struct text *text, const struct stepper *stepper) {
  override_list overrides = parameter_overrides(text->arena, stepper->pipeline);
  text_print(text, "fixed = \"%s\";\nparameters = (",
             fixed_key(text->arena, stepper->pipeline, stepper->pipeline->timing.dt));
  for (int i = 0; i < overrides.count; i++) text_print(text, "%s\"%s\"", i ? ", " : "", overrides.at[i]);
  text_print(text, ");\nwritten = (");
  for (int slot = 0, count = 0; slot < stepper->pipeline->fields.count; slot++)
    if (stepper->derivations[slot].is_written)
      text_print(text, "%s\"%s\"", count++ ? ", " : "", stepper->pipeline->fields.at[slot].name);
  text_print(text, ");\n");
}

/* A checkpoint that does not list them has the text that they came from. */
static override_list stored_parameters(struct stepper *stepper, struct arena *arena) {
  struct setting *stored = setting_find(stepper->restored, "parameters");
  override_list overrides = {0};
  for (int i = 0; i < setting_count(stored); i++) APPEND(arena, overrides, setting_string(setting_item(stored, i)));
  if (stored || !stepper->pipeline->parameters.count) return overrides;
  const char *record = ranks_share_string(
      &stepper->context->ranks, arena,
      stepper->context->ranks.rank ? NULL : read_hdf_text(arena, "", stepper->context->options.restart, "pipeline"));
  struct source source = recorded_source(arena, stepper->source, record ? record : "");
  return parameter_overrides(arena, source_lower(arena, &source));
}

/* The present pipeline is lowered with the stored parameters, so an edited `initial` alone changes no field. */
static void compare_with_checkpoint(void *context) {
  struct stepper *stepper = context;
  struct arena *arena = &stepper->context->scratch;
  const struct pipeline *pipeline = stepper->pipeline, *before = pipeline;
  override_list stored = stored_parameters(stepper, arena), present = parameter_overrides(arena, pipeline);
  struct source source = {stepper->source->path, stepper->source->text, .hosting = stepper->source->hosting};
  bool differs = false;
  source.hosting.values.count = 0;
  for (int i = 0; i < stepper->source->overrides.count; i++)
    APPEND(arena, source.overrides, stepper->source->overrides.at[i]);
  for (int i = 0; i < present.count; i++) {
    const char *value = present.at[i];
    for (int j = 0; j < stored.count; j++)
      if (!strncmp(stored.at[j], present.at[i], strcspn(present.at[i], "=") + 1)) value = stored.at[j];
    differs |= strcmp(value, present.at[i]) != 0;
    APPEND(arena, source.overrides, value);
  }
  if (differs) before = source_lower(arena, &source);
  const char *end, *stored_dt = setting_string(setting_require(stepper->restored, "dt"));
  double dt = has_constant_step(&pipeline->timing) ? parse_number(stored_dt, &end) : pipeline->timing.dt;
  struct setting *key = setting_find(stepper->restored, "fixed");
  mark_changes(stepper, find_changes(arena, before, dt, pipeline));
  if (key && strcmp(setting_string(key), fixed_key(arena, before, dt)) != 0)
    note(stepper->context, STPIPE_WARNING,
         "a fixed field's `initial` has been edited, but a restart takes the field from the checkpoint; to change it, "
         "change a parameter that it is made of");
}

/* Either the old parameters are known and do not fit the present text, so some have changed; or they are unknown. */
static void do_without_comparison(struct stepper *stepper) {
  bool has_changed = setting_find(stepper->restored, "parameters");
  if (stepper->context->error.fault != FAULT_INPUT) fail_again(&stepper->context->error);
  for (int slot = 0; slot < stepper->pipeline->fields.count && has_changed; slot++) {
    struct derivation *field = &stepper->derivations[slot];
    field->has_stale_vertices = field->is_stale = stepper->pipeline->is_fixed[slot] && !field->is_written;
  }
  if (!has_changed)
    note(stepper->context, STPIPE_WARNING,
         format(&stepper->context->arena,
                "the checkpoint's parameters are unknown, so its fixed fields stay as they are: %s",
                stepper->context->error.message));
}

void mark_changes_since_checkpoint(struct stepper *stepper) {
  const struct pipeline *pipeline = stepper->pipeline;
  struct setting *written = setting_find(stepper->restored, "written");
  for (int i = 0; i < setting_count(written); i++) {
    int slot = field_named(pipeline, setting_string(setting_item(written, i)));
    if (slot >= 0) stepper->derivations[slot].is_written = true;
  }
  if (!ranks_attempt(&stepper->context->ranks, compare_with_checkpoint, stepper)) do_without_comparison(stepper);
  arena_clear(&stepper->context->scratch);
  for (int slot = 0; slot < pipeline->fields.count; slot++)
    if (stepper->derivations[slot].is_stale)
      note(stepper->context, STPIPE_WARNING,
           format(&stepper->context->arena, "the fixed field '%s' is computed again, with the present parameters",
                  pipeline->fields.at[slot].name));
}
