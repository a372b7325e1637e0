#include "codelets/emit/preamble.h"

#include "codelets/emit/emit.h"
#include "codelets/emit/sections.h"
#include "codelets/texts.h"

#include <string.h>

/* What a plan's instructions call for. */
struct needs {
  bool ops[OP_COUNT][2]; /* in double and in single precision */
  int_list tables;
  bool tallies, teams, lookups;
  int64_t largest;  /* array or axis */
  int64_t farthest; /* beyond those that any kernel forms an index */
};

static void note_body(struct arena *arena, struct needs *needs, const struct body *body) {
  for (int i = 1; i < body->code.count; i++) {
    needs->ops[body->code.at[i].op][body->code.at[i].single] = true;
    if (body->code.at[i].op == OP_CORRELATE) int_list_add(arena, &needs->tables, body->code.at[i].table);
    for (int axis = 0; axis < AXES; axis++)
      needs->farthest = GREATER(needs->farthest, imaxabs(body->code.at[i].view.offset[axis]));
  }
}

static struct needs find_needs(struct arena *arena, const struct module *module, const struct layout *layouts) {
  const struct plan *plan = module->plan;
  struct needs needs = {0};
  for (int g = 0; g < plan->groups.count; g++) {
    const struct group *group = &plan->groups.at[g];
    needs.tallies |= group->tallies > 0;
    needs.lookups |= uses_tables(group->placement);
    needs.largest = GREATER(needs.largest, layouts[group->passes->grid].elements);
    for (int axis = 0; axis < AXES; axis++) needs.largest = GREATER(needs.largest, group->grid->cells[axis]);
    needs.teams |= group->shape.team > 0;
    for (int p = 0; p < group->count; p++) {
      note_body(arena, &needs, &group->passes[p].plain);
      note_body(arena, &needs, &group->passes[p].guarded);
    }
    needs.farthest = GREATER(needs.farthest, module->kernels[g].needs.overshoot);
  }
  return needs;
}

static void emit_text(struct text *text, const char *fixed) {
  begin_section(text, "all");
  text_append(text, fixed, strlen(fixed));
  text_append(text, "\n", 1);
}

static void emit_functions(struct text *text, const struct needs *needs, bool gpu) {
  if (needs->ops[OP_RANDOM][0]) emit_text(text, random_text);
  for (int op = OP_CBRT; op < OP_COUNT; op++)
    for (int single = 0; single < 2; single++) {
      const char *accuracy = op == OP_ERFC ? "u15" : op == OP_HYPOT ? "u05" : "u10"; /* the best that SLEEF has */
      if (!needs->ops[op][single]) continue;
      if (op == OP_EXP && !single && !gpu) emit_text(text, cpu_exp_text);
      else
        text_line(text, "ST_LIBRARY(%s, %s, %s, %d, %s)", single ? "float" : "double", op_facts(op)->name,
                  single ? "f" : "", op_facts(op)->arity, accuracy);
    }
}

static void emit_tables(struct text *text, const struct graph *graph, const struct needs *needs) {
  bool single = graph_is_single(graph);
  for (int i = 0; i < needs->tables.count; i++) {
    struct weights weights = graph->tables.at[needs->tables.at[i]];
    text_print(text, "ST_TABLE real weights_%d[] = {", needs->tables.at[i]);
    for (int m = 0; m < weights.count; m++)
      text_print(text, "%s%s,", m % 4 ? " " : "\n    ",
                 number_literal(text->arena, single ? (float)weights.at[m] : weights.at[m], single));
    text_print(text, "};\n");
  }
}

static void emit_abilities(struct text *text, const struct machine *machine) {
  define_macro(text, "ST_WARP %d", machine->warp);
  define_macro(text, "ST_TALLY_LANES %d", machine->one_path ? 1 : machine->warp);
  define_macro(text, "ST_SHUFFLES %d", machine->shuffles);
  define_macro(text, "ST_ASYNC_COPIES %d", machine->async_copies);
}

static void emit_types(struct text *text, const struct graph *graph, const struct needs *needs) {
  enum { LAUNCH_OVERSHOOT = 1 << 26 };
  const char *real = graph_is_single(graph) ? "float" : "double";
  define_macro(text, "ST_REAL %s", real);
  begin_section(text, "all");
  text_line(text, "typedef %s real;", real);
  text_line(text, "typedef %s idx;\n",
            needs->largest + 4 * needs->farthest < INT32_MAX - LAUNCH_OVERSHOOT ? "int" : "long");
}

const char *preamble(struct arena *arena, const struct module *module, const struct layout *layouts,
                     const char *kernels) {
  struct text offered = text_new(arena), *text = &offered;
  const struct graph *graph = module->plan->stages->program->graph;
  struct needs needs = find_needs(text->arena, module, layouts);
  bool gpu = module->machine->gpu;
  if (gpu) emit_abilities(text, module->machine);
  for (const char *const *fixed = module->toolchain->dialect; *fixed; fixed++) emit_text(text, *fixed);
  emit_types(text, graph, &needs);
  emit_text(text, call_text);
  emit_text(text, arithmetic_text);
  emit_text(text, gpu ? gpu_patches_text : cpu_rows_text);
  if (module->items.nodes.count) emit_text(text, points_text);
  if (needs.ops[OP_TABLE][0]) emit_text(text, interpolation_text);
  if (needs.lookups) emit_text(text, tables_text);
  if (needs.tables.count) emit_text(text, gpu ? gpu_window_text : cpu_window_text);
  if (needs.teams) emit_text(text, gpu ? gpu_team_text : cpu_team_text);
  if (needs.tallies) {
    emit_text(text, tally_text);
    emit_text(text, gpu ? gpu_tally_text : cpu_tally_text);
  }
  begin_section(text, "all");
  emit_functions(text, &needs, gpu);
  emit_tables(text, graph, &needs);
  return needed_sections(arena, offered.chars, kernels);
}
