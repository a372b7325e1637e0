#include "runtime/device/solve_report.h"

#include "runtime/device/solving.h"

#include <inttypes.h>
#include <string.h>

static const char *size_phrase(struct arena *arena, const struct grid *grid, struct box box) {
  struct text text = text_new(arena);
  for (int axis = 0; axis < GREATER(grid->dimensions, 1); axis += grid->mesh ? 2 : 1)
    text_print(&text, "%s%" PRId64, axis ? " x " : "", box_size(&box, axis));
  return text.chars;
}

static void explain_levels(struct text *text, const struct executor *executor, const struct unknown *unknown) {
  for (int i = 0; i < unknown->levels.count; i++) {
    const struct placement *placement = &executor->store.placements[unknown->levels.at[i]];
    text_print(text, "  level %-3d %s%s\n", i + 1,
               size_phrase(text->arena, placement->grid, i ? grid_box(placement->grid, 0) : unknown->box),
               placement->is_copied ? ", copied to each part" : "");
  }
}

static void explain_routine(struct text *text, struct executor *executor, const struct program *program) {
  if (!program) return;
  struct plan plan = helper_plan(executor, program);
  text_print(text, "  the %s takes %.3g ms\n", program->name, 1e3 * plan.seconds);
  for (const struct group *group = plan.groups.at; group < plan.groups.at + plan.groups.count; group++)
    text_print(text, "    %d stage%s on %s: %s, %s\n", group->count, group->count == 1 ? "" : "s",
               size_phrase(text->arena, group->grid, group->whole), group_method(group),
               group_tile(text->arena, group));
}

static const char *method_phrase(struct arena *arena, const struct linear_system *system) {
  if (system->axis >= 0)
    return format(arena, "directly along %c, %s", axis_letter(system->axis),
                  system->elimination ? "as a tridiagonal system" : "as a band matrix on the host");
  if (system->routines[ROUTINE_IMPROVE]) return "by multigrid, within conjugate gradients if it is slow alone";
  return format(arena, "by %s around %s", system->is_symmetric ? "conjugate gradients" : "BiCGstab(2)",
                system->unknowns->levels.count ? "multigrid" : "the diagonal");
}

void explain_solves(struct text *text, struct executor *executor) {
  const struct pipeline *pipeline = executor->pipeline;
  int_list used = {0};
  for (int i = 0; i < pipeline->programs.count; i++) list_systems(text->arena, pipeline->programs.at[i], &used);
  for (int s = 0; s < used.count; s++) {
    const struct linear_system *system = pipeline->graph->systems.at[used.at[s]];
    if (system->turn) text_print(text, "\nloop for %s\n", system->name);
    else text_print(text, "\nsolve for %s, %s\n", system->name, method_phrase(text->arena, system));
    explain_routine(text, executor, system->turn);
    for (int u = 0; u < system->count; u++) {
      explain_levels(text, executor, &system->unknowns[u]);
      explain_routine(text, executor,
                      system->routines[ROUTINE_IMPROVE] ? system->routines[ROUTINE_IMPROVE]
                                                        : system->unknowns[u].cycle);
    }
    if (system->routines[ROUTINE_IMPROVE]) continue;
    explain_routine(text, executor, system->routines[ROUTINE_DIRECTION]);
    explain_routine(text, executor, system->routines[ROUTINE_UPDATE]);
    explain_routine(text, executor, system->elimination);
  }
}

struct count {
  const char *name;
  int64_t solves, iterations, most_iterations;
};
typedef LIST(struct count) count_list;

static count_list count_by_name(struct arena *arena, const struct executor *executor, bool loops) {
  count_list counts = {0};
  for (int s = 0; executor->solves && s < executor->pipeline->graph->systems.count; s++) {
    const struct solve *solve = executor->solves[s];
    if (!solve || !solve->count || (solve->system->turn != NULL) != loops) continue;
    int i = 0;
    while (i < counts.count && strcmp(counts.at[i].name, solve->system->name) != 0) i++;
    if (i == counts.count) APPEND(arena, counts, (struct count){.name = solve->system->name});
    counts.at[i].solves += solve->count;
    counts.at[i].iterations += solve->iterations;
    counts.at[i].most_iterations = GREATER(counts.at[i].most_iterations, solve->most_iterations);
  }
  return counts;
}

void print_iterations(struct text *text, const struct executor *executor) {
  count_list counts = count_by_name(text->arena, executor, false);
  for (const struct count *count = counts.at; count < counts.at + counts.count; count++) {
    text_print(text, "solved    %s %" PRId64 " time%s", count->name, count->solves, count->solves == 1 ? "" : "s");
    if (!count->iterations) text_print(text, ", with no iteration\n");
    else if (count->solves == 1) text_print(text, ", in %" PRId64 " iterations\n", count->iterations);
    else
      text_print(text, ", in %.3g iterations on average and %" PRId64 " at most\n",
                 (double)count->iterations / (double)count->solves, count->most_iterations);
  }
}

static void add_counts(struct arena *arena, json_t *object, const char *name, count_list counts) {
  json_t *solves = pack_json(arena, "{}");
  for (const struct count *count = counts.at; count < counts.at + counts.count; count++)
    set_json(arena, solves, count->name,
             pack_json(arena, "{sI sI sI}", "count", (json_int_t)count->solves, "iterations",
                       (json_int_t)count->iterations, "most_iterations", (json_int_t)count->most_iterations));
  if (counts.count) set_json(arena, object, name, solves);
}

void add_iterations(struct arena *arena, json_t *object, const struct executor *executor) {
  add_counts(arena, object, "solves", count_by_name(arena, executor, false));
  add_counts(arena, object, "loops", count_by_name(arena, executor, true));
}
