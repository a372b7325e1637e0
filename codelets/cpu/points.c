/* On a core, sources and probes are dealt with a row at a time, so that the loop over its points has no tests. */
#include "codelets/cpu/emit.h"
#include "codelets/emit/data.h"

static const struct body *body_of(const struct site *site) {
  const struct pass *pass = &site->emitter->group->passes[site->pass];
  return site->guards ? &pass->guarded : &pass->plain;
}

static bool is_spread_in_rows(const struct instruction *instruction) {
  return instruction->op == OP_SPREAD && is_shifted(&instruction->view);
}

bool has_spread_rows(const struct site *site) {
  const struct body *body = body_of(site);
  for (int i = 1; i < body->code.count; i++)
    if (is_spread_in_rows(&body->code.at[i])) return true;
  return false;
}

void emit_spread_rows(struct site *site, const char *from, const char *count) {
  const struct emitter *emitter = site->emitter;
  const struct body *body = body_of(site);
  const char *first[AXES] = {folded(emitter->arena, "start + %s", from), "y", "z"};
  for (int i = 1; i < body->code.count; i++) {
    const struct instruction *spread = &body->code.at[i];
    const char *type = spread->single ? "float" : "double";
    if (!is_spread_in_rows(spread)) continue;
    text_line(emitter->text, "%s room%d[ST_MOST_SPREAD];", type, i);
    text_line(emitter->text, "const %s *const spread%d = st_spread_row%s(room%d, %s, %s, %s) - %s;", type, i,
              spread->single ? "f" : "", i, spread_arguments(site, spread, first), count,
              emitter->grid->periodic[0] ? "CELLS_X" : "0", from);
  }
  site->has_spread_rows = true;
}

const char *row_feels_sources(const struct site *site) {
  const struct body *body = body_of(site);
  struct text test = text_new(site->emitter->arena);
  for (int i = 1; i < body->code.count && site->emitter->grid->dimensions > 1; i++)
    if (body->code.at[i].op == OP_SPREAD)
      text_print(&test, "%s%s", test.length ? " || " : "", spread_segments(site, &body->code.at[i]));
  return test.chars;
}

static const char *row_arguments(const struct emitter *emitter) {
  static const char *const rows[AXES + 1] = {"", "0, 0", "y, 0", "y, z"};
  return rows[emitter->grid->dimensions];
}

const char *row_is_probed(const struct cpu_emitter *cpu, int pass) {
  const struct group *group = cpu->group;
  struct text test = text_new(cpu->arena);
  for (int i = 0; i < group->passes[pass].products.count; i++) {
    const struct group_value *value = &group->values.at[group->first_product[pass] + i];
    if (!is_probe(group, value)) return "";
    text_print(&test, "%sst_segments(%s, %s)", i ? " || " : "", probe_index(cpu->emitter, value),
               row_arguments(cpu->emitter));
  }
  return test.chars;
}

void emit_probe_row(const struct cpu_emitter *cpu, int probe, int value) {
  const struct group_value *own = &cpu->group->values.at[probe];
  int place = node_at(cpu->group->graph, own->node)->args[1];
  if (cpu->large) emit_ring_pointer(cpu, value, "");
  if (cpu->large && place)
    emit_uniform(cpu->emitter, "((const st_number *)(call + 1))", int_list_find(&cpu->group->uniforms, place));
  text_line(cpu->text, "st_probe_row(%s, first, %s, &%s, count);", probe_arguments(cpu->emitter, own),
            row_arguments(cpu->emitter), ring_element(cpu, value, (const char *[]){"first", "y", "z"}));
}
