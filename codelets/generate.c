/* Assembles a module's source: the dialect, the grid, the fixed text that the kernels need, and the kernels. */
#include "codelets/strategies/table.h"
#include "codelets/texts.h"
#include "support/invariant.h"

#include <string.h>

/* What a plan's instructions call for. */
struct needs {
  bool ops[OP_COUNT][2]; /* in double and in single precision */
  int_list tables;
  bool tallies, teams;

  int64_t farthest; /* index that any kernel forms */
};

static void note_body(struct arena *arena, struct needs *needs, const struct body *body) {
  for (int i = 1; i < body->code.count; i++) {
    needs->ops[body->code.at[i].op][body->code.at[i].single] = true;
    if (body->code.at[i].op == OP_CORRELATE) int_list_add(arena, &needs->tables, body->code.at[i].table);
    for (int axis = 0; axis < AXES; axis++)
      needs->farthest = GREATER(needs->farthest, imaxabs(body->code.at[i].view.offset[axis]));
  }
}

static struct needs find_needs(struct arena *arena, const struct module *module) {
  const struct plan *plan = module->plan;
  struct needs needs = {0};
  for (int g = 0; g < plan->groups.count; g++) {
    const struct group *group = &plan->groups.at[g];
    needs.tallies |= group->tallies > 0;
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
  text_append(text, fixed, strlen(fixed));
  text_append(text, "\n", 1);
}

/* All parts of a grid run the same kernels, so along an axis that is cut the arrays' origin comes with the launch. */
static void emit_axis(struct text *text, const struct placement *placement, const struct layout *layout, int axis) {
  char name = (char)('X' + axis);
  int64_t extent = (axis + 1 < AXES ? layout->stride[axis + 1] : layout->elements) / layout->stride[axis];
  text_line(text, "#define WRAPS_%c %d", name, wraps(placement, axis));
  text_line(text, "#define CELLS_%c %" PRId64, name, placement->grid->cells[axis]);
  if (placement->cuts[axis]) {
    text_line(text, "#define FIRST_%c origin_%c", name, axis_letter(axis));
    text_line(text, "#define LAST_%c (FIRST_%c + %" PRId64 ")", name, name, extent - 1);
  } else {
    text_line(text, "#define FIRST_%c (%" PRId64 ")", name, layout->box.lo[axis]);
    text_line(text, "#define LAST_%c %" PRId64, name, layout->box.hi[axis]);
  }
  text_line(text, "#define IN_%c(i) (((idx)(i) - FIRST_%c) * %" PRId64 ")", name, name, layout->stride[axis]);
  if (wraps(placement, axis)) {
    text_line(text, "#define NEAR_%c(i) IN_%c(st_wrap_near(i, CELLS_%c))", name, name, name);
    text_line(text, "#define AT_%c(i) IN_%c(st_wrap(i, CELLS_%c))", name, name, name);
  } else {
    text_line(text, "#define NEAR_%c(i) IN_%c(st_clamp(i, FIRST_%c, LAST_%c))", name, name, name, name);
    text_line(text, "#define AT_%c NEAR_%c", name, name);
  }
}

static void emit_grid(struct text *text, const struct placement *placement, const struct layout *layout,
                      const struct needs *needs) {
  enum { LAUNCH_OVERSHOOT = 1 << 26 };
  const struct grid *grid = placement->grid;
  int64_t largest = layout->elements;
  for (int axis = 0; axis < AXES; axis++) largest = GREATER(largest, grid->cells[axis]);
  text_line(text, "#define ST_REAL %s\ntypedef ST_REAL real;", grid->single ? "float" : "double");
  text_line(text, "typedef %s idx;\n", largest + 4 * needs->farthest < INT32_MAX - LAUNCH_OVERSHOOT ? "int" : "long");
  text_line(text, "/* An index's share of its point's place in an array: IN the grid, NEAR it, or AT any distance. */");
  for (int axis = 0; axis <= slowest_axis(grid); axis++) emit_axis(text, placement, layout, axis);
  text_line(text, "%s", "");
}

/* A mesh's places are its x. A grid's must be looked up, as must the way back. */
static void emit_places(struct text *text, const struct lookups *lookups) {
  const struct box *stored = &lookups->placement->stored;
  text_line(text, "#define PITCH %d", lookups->pitch);
  if (lookups->placement->grid->mesh) {
    text_line(text, "#define SPOT(x, y) (int)(x)\n#define X_OF(place) (place)\n#define Y_OF(place) 0");
    text_line(text, "#define IN_LEVEL IN_X\n#define AT_LEVEL AT_X");
  } else {
    text_line(text, "#define SPOT(x, y) (int)(((y) - (%" PRId64 ")) * %" PRId64 " + (x) - FIRST_X)", stored->lo[1],
              box_size(stored, 0));
    text_line(text, "#define X_OF(place) (FIRST_X + cells[place] %% %" PRId64 ")", box_size(stored, 0));
    text_line(text, "#define Y_OF(place) (%" PRId64 " + cells[place] / %" PRId64 ")", stored->lo[1],
              box_size(stored, 0));
    text_line(text, "#define PLACE_AT(x, y) cells[PITCH + AT_X(x)%s]",
              lookups->placement->grid->dimensions > 1 ? " + AT_Y(y)" : "");
    text_line(text, "#define IN_LEVEL(place) (place)\n#define AT_LEVEL IN_LEVEL");
  }
  emit_text(text, tables_text);
}

static void emit_functions(struct text *text, const struct needs *needs) {
  if (needs->ops[OP_RANDOM][0]) emit_text(text, random_text);
  for (int op = OP_CBRT; op < OP_COUNT; op++)
    for (int single = 0; single < 2; single++) {
      const char *accuracy = op == OP_ERFC ? "u15" : op == OP_HYPOT ? "u05" : "u10"; /* the best that SLEEF has */
      if (needs->ops[op][single])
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
  text_line(text, "#define ST_WARP %d", machine->warp);
  text_line(text, "#define ST_TALLY_LANES %d", machine->one_path ? 1 : machine->warp);
  text_line(text, "#define ST_SHUFFLES %d", machine->shuffles);
  text_line(text, "#define ST_ASYNC_COPIES %d\n", machine->async_copies);
}

static void emit_preamble(struct text *text, const struct module *module, const struct layout *layout,
                          const struct lookups *lookups) {
  const struct graph *graph = module->plan->stages->program->graph;
  const struct placement unplaced = placement_new(grid_at(graph, 0), layout->box);
  struct needs needs = find_needs(text->arena, module);
  bool gpu = module->machine->gpu;
  if (gpu) emit_abilities(text, module->machine);
  for (const char *const *fixed = module->toolchain->dialect; *fixed; fixed++) emit_text(text, *fixed);
  emit_grid(text, module->plan->groups.count ? module->plan->groups.at->placement : &unplaced, layout, &needs);
  emit_text(text, call_text);
  emit_text(text, arithmetic_text);
  emit_text(text, gpu ? gpu_patches_text : cpu_rows_text);
  if (lookups) emit_places(text, lookups);
  if (needs.tables.count) emit_text(text, gpu ? gpu_window_text : cpu_window_text);
  if (needs.teams) emit_text(text, gpu ? gpu_team_text : cpu_team_text);
  if (needs.tallies) {
    emit_text(text, tally_text);
    emit_text(text, gpu ? gpu_tally_text : cpu_tally_text);
  }
  emit_functions(text, &needs);
  emit_tables(text, graph, &needs);
}

static void prepare_kernel(struct arena *arena, struct arena *scratch, struct module *module, int g,
                           struct lookups *lookups) {
  const struct group *group = &module->plan->groups.at[g];
  const struct generator *generator = generator_of(group->strategy);
  struct kernel *kernel = &module->kernels[g];
  *kernel =
      (struct kernel){group, format(arena, "group_%d", g + 1), .needs = group->strategy->describe(scratch, group)};
  launch_check(arena->error, group, &kernel->needs);
  INVARIANT(arena->error, generator);
  for (int i = 0; i < LOOKUPS && lookups; i++)
    kernel->lookups[i] = i == LOOKUP_GEOMETRY ? lookups->geometry : lookups->cells;
  const char *failure = generator->tabulate ? generator->tabulate(scratch, lookups, kernel) : NULL;
  if (failure) module->failure = failure;
}

struct module *module_generate(struct arena *arena, const struct toolchain *toolchain, const struct machine *machine,
                               const struct plan *plan, const struct layout *layouts,
                               struct lookups *const *all_lookups) {
  int grid = plan->groups.count ? plan->groups.at->passes->grid : 0;
  const struct layout *layout = &layouts[grid];
  struct lookups *lookups = all_lookups[grid];
  struct module *module = NEW(arena, struct module, 1);
  *module = (struct module){toolchain, machine, plan, .kernels = NEW(arena, struct kernel, plan->groups.count)};
  struct arena *scratch = arena_child(arena);
  struct text text = text_new(scratch);
  plan_check(scratch, plan);
  for (int g = 0; g < plan->groups.count; g++) prepare_kernel(arena, scratch, module, g, lookups);
  emit_preamble(&text, module, layout, lookups);
  for (int g = 0; g < plan->groups.count; g++) {
    const struct group *group = &plan->groups.at[g];
    const struct kernel *kernel = &module->kernels[g];
    INVARIANT(arena->error, group->passes->grid == grid);

    struct emitter emitter = {scratch, &text, module, layout, group, kernel, group->grid, .lookups = lookups};
    text_line(&text, "\n/* Group %d of the %s: %s, %s. */", g + 1, plan->stages->program->name,
              group->strategy->description, group_tile(scratch, group));
    generator_of(group->strategy)->emit(&emitter);
  }
  module->source = arena_string(arena, text.chars, text.length);
  arena_clear(scratch);
  return module;
}
