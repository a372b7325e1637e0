
#include "codelets/gpu/frame.h"

#include "codelets/emit/data.h"
#include "codelets/emit/packed.h"

static void emit_parameters(const struct emitter *emitter) {
  const struct launch_needs *needs = &emitter->kernel->needs;
  const struct group *group = emitter->group;
  for (int v = 0; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];

    /* A resident kernel's arrays trade places, and other workgroups write them. */
    const char *type = needs->repeats > 1 || (needs->reads_outputs && value->pass >= 0) ? "real *"
                       : value->pass < 0                                                ? "const real *ST_RESTRICT "
                                                                                        : "real *ST_RESTRICT ";
    if (value->array >= 0) text_line(emitter->text, "    ST_GLOBAL %s%s,", type, array_name(emitter, value->array));
  }
  for (int a = group->arrays; a < group->arrays + needs->temporaries; a++)
    text_line(emitter->text, "    ST_GLOBAL real *%s,", array_name(emitter, a));
  for (int i = 0; i < group->packed.count; i++)
    text_line(emitter->text, "    ST_GLOBAL %sreal *ST_RESTRICT %s,", i < group->packed_outputs ? "" : "const ",
              packed_array_name(emitter, group->packed.at[i].node));
  if (emitter->lookups)
    text_line(emitter->text, "    ST_GLOBAL const real *ST_RESTRICT geometry, ST_GLOBAL const int *ST_RESTRICT cells, "
                             "ST_GLOBAL const int *ST_RESTRICT links,");
  if (emitter->kernel->data.any)
    text_line(emitter->text, "    ST_GLOBAL const long *ST_RESTRICT data, ST_GLOBAL real *traces,");
}

void emit_gpu_opening(struct emitter *emitter) {
  const struct group *group = emitter->group;
  const struct kernel *kernel = emitter->kernel;
  struct text *text = emitter->text;

  text_line(text, "typedef struct { st_launch launch; st_number numbers[%d][%d]; } %s_call;", kernel->needs.repeats,
            GREATER(group->uniforms.count, 1), kernel->name);
  text_line(text, "ST_KERNEL(%d, %d) %s%s(", kernel->needs.threads, kernel->needs.occupancy, kernel->name,
            emitter->module->toolchain->needs_launcher ? "_device" : "");
  emit_parameters(emitter);
  text_line(text, "    ST_GLOBAL unsigned long *tallies, ST_CALL %s_call call) {", kernel->name);
  text_line(text, "ST_OPENING(%d)", kernel->needs.threads);
  emit_origin(emitter, "call.launch.");
  text_line(text, "const idx first = (idx)call.launch.lo[%d], last = (idx)call.launch.hi[%d];",
            slowest_axis(emitter->grid), slowest_axis(emitter->grid));
  for (int v = group->inputs; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    if (value->tally >= 0)
      text_line(text, is_sum(group, value) ? "st_sum %s = st_sum_empty();" : "st_word %s = 0;",
                emitter->names.totals[value->tally]);
  }
}

static void emit_launcher(const struct emitter *emitter) {
  const struct kernel *kernel = emitter->kernel;
  text_print(emitter->text, "ST_LAUNCHER(%s, %d, %" PRId64 ", %s, ", kernel->name, kernel->needs.threads,
             kernel->needs.local_bytes,
             kernel->needs.cooperation == COOPERATION_GRID
                 ? "call->groups"
                 : format(emitter->arena, "%d", kernel->needs.cover.groups_per_tile));
  for (int a = 0; a < kernel_arrays(kernel); a++) text_print(emitter->text, "st_arrays[%d], ", a);
  text_print(emitter->text, "st_tallies, *(const %s_call *)st_call)\n", kernel->name);
}

void emit_gpu_closing(const struct emitter *emitter) {
  const struct group *group = emitter->group;
  for (int v = group->inputs; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    if (value->tally < 0) continue;
    text_line(emitter->text, "st_tally_%s(tallies + %s, %s ST_LANES_ARGUMENT);",
              is_sum(group, value) ? "sum" : "largest",
              folded(emitter->arena, "(ST_GROUP %% ST_TALLY_COPIES * %d + %d) * ST_TALLY_WORDS", group->tallies,
                     value->tally),
              emitter->names.totals[value->tally]);
  }
  text_line(emitter->text, "}");
  if (emitter->module->toolchain->needs_launcher) emit_launcher(emitter);
}

/* A launch covers the group's whole box along every axis but the slowest and those that are cut. */
static bool is_fixed(const struct emitter *emitter, int axis) {
  return axis < slowest_axis(emitter->grid) && !emitter->group->placement->cuts[axis];
}

const char *launch_end(const struct emitter *emitter, int axis) {
  if (is_fixed(emitter, axis)) return format(emitter->arena, "%" PRId64, emitter->group->whole.hi[axis]);
  return axis == slowest_axis(emitter->grid) ? "last" : format(emitter->arena, "(idx)call.launch.hi[%d]", axis);
}

static const char *first_tile(const struct emitter *emitter, int axis) {
  int64_t vector = axis ? 1 : emitter->kernel->needs.cover.vector;
  if (is_fixed(emitter, axis))
    return format(emitter->arena, "%" PRId64, floor_divide(emitter->group->whole.lo[axis], vector) * vector);
  return folded(emitter->arena, "(idx)call.launch.lo[%d] & -%" PRId64, axis, vector);
}

const char *tiles_along(const struct emitter *emitter, int axis) {
  const struct cover *cover = &emitter->kernel->needs.cover;
  if (!emitter->group->placement->cuts[axis])
    return format(emitter->arena, "%" PRId64, cover_tiles(*cover, &emitter->group->whole, axis));
  return format(emitter->arena, "(%s)",
                folded(emitter->arena, "(%s - %s) / %" PRId64 " + 1", launch_end(emitter, axis),
                       first_tile(emitter, axis), cover->core[axis]));
}

void number_tile(const struct emitter *emitter, const char *numbers[AXES]) {
  int slowest = slowest_axis(emitter->grid);
  const char *rest = "tile";
  for (int axis = 0; axis <= slowest; axis++) {
    numbers[axis] = axis < slowest ? format(emitter->arena, "%s %% %s", rest, tiles_along(emitter, axis)) : rest;
    rest = format(emitter->arena, "%s / %s", rest, tiles_along(emitter, axis));
  }
}

void emit_corner_at(const struct emitter *emitter, const char *const numbers[AXES]) {
  for (int axis = 0; axis <= slowest_axis(emitter->grid); axis++)
    text_line(emitter->text, "const idx %c0 = %s;", axis_letter(axis),
              folded(emitter->arena, "%s + (idx)(%s) * %" PRId64, first_tile(emitter, axis), numbers[axis],
                     emitter->kernel->needs.cover.core[axis]));
}

void emit_tile_corner(const struct emitter *emitter) {
  const char *numbers[AXES] = {0};
  number_tile(emitter, numbers);
  emit_corner_at(emitter, numbers);
}

void emit_gpu_terms(const struct emitter *emitter, const struct group_value *value, const char *terms, int count) {
  text_line(emitter->text, "st_gather_%s(&%s, %s, %d);", is_sum(emitter->group, value) ? "sum" : "largest",
            emitter->names.totals[value->tally], terms, count);
}

void emit_gpu_product(const struct site *site, int v, const char *element, const char *product, const char *counts) {
  const struct emitter *emitter = site->emitter;
  const struct group_value *value = &emitter->group->values.at[v];
  if (is_probe(emitter->group, value)) {
    emit_probe(site, value, product, counts);
    return;
  }
  if (value->tally < 0) {
    text_line(emitter->text, "%s = %s;", element, product);
    emit_packed_store(site, v, element, counts);
    return;
  }
  text_line(emitter->text, "double term%d = %s;", v, reduction_term(site, value, product, counts));
  emit_gpu_terms(emitter, value, format(emitter->arena, "&term%d", v), 1);
}

void emit_cell_in_registers(const struct site *site, const char *holder, int cell, const char *kept) {
  const struct emitter *emitter = site->emitter;
  const struct group *group = emitter->group;
  text_line(emitter->text, "{");
  const char **products = emit_body(site);
  for (int i = 0; i < group->passes[site->pass].products.count; i++) {
    int v = group->first_product[site->pass] + i;
    const struct group_value *value = &group->values.at[v];
    const char *head = format(emitter->arena, "%s[0][%d]", value_name(emitter, v, holder), cell);
    text_line(emitter->text, "%s = %s;", head,
              value->tally < 0 ? products[i] : reduction_term(site, value, products[i], kept));
    if (is_probe(group, value)) emit_probe(site, value, head, kept);
    emit_packed_store(site, v, head, kept);
  }
  text_line(emitter->text, "}");
}

void deliver_swept(const struct site *site, int product, const char *name) {
  const struct emitter *emitter = site->emitter;
  int v = emitter->group->inputs + product;
  if (emitter->group->values.at[v].is_packed_output) {
    emit_packed_store(site, v, name, "");
    return;
  }
  emit_gpu_product(site, v,
                   format(emitter->arena, "%s[%s]", array_name(emitter, emitter->group->values.at[v].array),
                          array_offset(emitter, site->position)),
                   name, "");
}
