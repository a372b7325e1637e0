/* Assembles a module's source: the preamble, and each grid's macros before its kernels. */
#include "codelets/emit/grid_macros.h"
#include "codelets/emit/preamble.h"
#include "codelets/strategies/table.h"
#include "support/invariant.h"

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

static void emit_kernel(struct text *text, const struct module *module, int g, const struct layout *layout,
                        const struct lookups *lookups) {
  const struct group *group = &module->plan->groups.at[g];
  struct emitter emitter = {text->arena, text,    module,
                            layout,      group,   &module->kernels[g],
                            group->grid, lookups, names_new(text->arena, group, kernel_buffers(&module->kernels[g]))};
  text_line(text, "\n/* Group %d of the %s: %s, %s. */", g + 1, module->plan->stages->program->name,
            group->strategy->description, group_tile(text->arena, group));
  generator_of(group->strategy)->emit(&emitter);
}

/* Kernels that follow each other on one grid share its macros. */
static void emit_kernels(struct text *text, const struct module *module, const struct layout *layouts,
                         struct lookups *const *lookups) {
  const struct group *groups = module->plan->groups.at;
  for (int g = 0, count = module->plan->groups.count; g < count;) {
    int grid = groups[g].passes->grid;
    const struct placement *placement = groups[g].placement;
    struct text kernels = text_new(text->arena);
    for (; g < count && groups[g].passes->grid == grid; g++)
      emit_kernel(&kernels, module, g, &layouts[grid], lookups[grid]);
    const char *macros = grid_macros(text->arena, placement, &layouts[grid], lookups[grid], kernels.chars);
    text_print(text, "%s%s", macros, kernels.chars);
    if (g < count) undefine_macros(text, macros);
  }
}

struct module *module_generate(struct arena *arena, const struct toolchain *toolchain, const struct machine *machine,
                               const struct plan *plan, const struct layout *layouts, struct lookups *const *lookups) {
  struct module *module = NEW(arena, struct module, 1);
  *module = (struct module){toolchain, machine, plan, .kernels = NEW(arena, struct kernel, plan->groups.count)};
  struct arena *scratch = arena_child(arena);
  struct text text = text_new(scratch);
  plan_check(scratch, plan);
  for (int g = 0; g < plan->groups.count; g++)
    prepare_kernel(arena, scratch, module, g, lookups[plan->groups.at[g].passes->grid]);

  emit_kernels(&text, module, layouts, lookups);
  module->source = format(arena, "%s%s", preamble(scratch, module, layouts, text.chars), text.chars);
  arena_clear(scratch);
  return module;
}
