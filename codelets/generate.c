/* Assembles a module's source: the preamble, and each grid's macros before its kernels. */
#include "codelets/emit/grid_macros.h"
#include "codelets/emit/preamble.h"
#include "codelets/strategies/table.h"
#include "support/deep.h"
#include "support/invariant.h"

#include <math.h>

/* Of kernels in one piece: about a second of compiling, of which starting the compiler is a small part. */
enum { PIECE_BYTES = 48 << 10 };

static void prepare_kernel(struct arena *arena, struct arena *scratch, struct module *module, int g,
                           struct lookups *lookups) {
  const struct group *group = &module->plan->groups.at[g];
  const struct generator *generator = generator_of(group->strategy);
  struct kernel *kernel = &module->kernels[g];
  *kernel =
      (struct kernel){group, format(arena, "group_%d", g + 1), .needs = group->strategy->describe(scratch, group)};
  kernel->data = note_data_items(&module->items, group);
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

/* A module's kernels, each as text. Layouts and lookups are by grid. */
struct draft {
  struct arena *arena;
  const struct module *module;
  const struct layout *layouts;
  struct lookups *const *lookups;
  struct text *kernels;
};

static void draft_kernels(void *context) {
  const struct draft *draft = context;
  const struct plan *plan = draft->module->plan;
  for (int g = 0; g < plan->groups.count; g++) {
    int grid = plan->groups.at[g].passes->grid;
    draft->kernels[g] = text_new(draft->arena);
    emit_kernel(&draft->kernels[g], draft->module, g, &draft->layouts[grid], draft->lookups[grid]);
  }
}

/* Kernels that follow each other on one grid share its macros. */
static const char *source_of(struct arena *arena, const struct draft *draft, int first, int count) {
  const struct group *groups = draft->module->plan->groups.at;
  struct arena *scratch = arena_child(draft->arena);
  struct text text = text_new(scratch);
  for (int g = first, end = first + count; g < end;) {
    int grid = groups[g].passes->grid;
    const struct placement *placement = groups[g].placement;
    struct text kernels = text_new(scratch);
    for (; g < end && groups[g].passes->grid == grid; g++)
      text_append(&kernels, draft->kernels[g].chars, draft->kernels[g].length);
    const char *macros = grid_macros(scratch, groups[first].graph, placement, &draft->layouts[grid],
                                     draft->lookups[grid], kernels.chars);
    text_print(&text, "%s%s", macros, kernels.chars);
    if (g < end) undefine_macros(&text, macros);
  }
  const char *source = format(arena, "%s%s", preamble(scratch, draft->module, draft->layouts, text.chars), text.chars);
  arena_clear(scratch);
  return source;
}

/* The cut does not depend on the cores at hand, so that every run finds the same pieces in the cache. */
static void cut_pieces(struct arena *arena, struct module *module, const struct draft *draft) {
  int count = module->plan->groups.count, first = 0;
  do {
    int end = first;
    for (size_t length = 0; end < count && length < PIECE_BYTES; end++) length += draft->kernels[end].length;
    const char *source = end - first == count ? module->source : source_of(arena, draft, first, end - first);
    APPEND(arena, module->pieces, (struct piece){first, end - first, .source = source});
    first = end;
  } while (first < count);
}

struct module *module_generate(struct arena *arena, const struct toolchain *toolchain, const struct machine *machine,
                               const struct plan *plan, const struct layout *layouts, struct lookups *const *lookups) {
  struct module *module = NEW(arena, struct module, 1);
  *module = (struct module){toolchain,
                            machine,
                            plan,
                            .kernels = NEW(arena, struct kernel, plan->groups.count),
                            .items.numbers.arena = arena,
                            .limit_seconds = INFINITY};
  struct arena *scratch = arena_child(arena);
  plan_check(scratch, plan);
  for (int g = 0; g < plan->groups.count; g++)
    prepare_kernel(arena, scratch, module, g, lookups[plan->groups.at[g].passes->grid]);
  struct draft draft = {scratch, module, layouts, lookups, NEW(scratch, struct text, plan->groups.count)};
  run_deep(arena->error, draft_kernels, &draft);
  module->source = source_of(arena, &draft, 0, plan->groups.count);
  cut_pieces(arena, module, &draft);
  arena_clear(scratch);
  return module;
}
