/* Plans for people, for scripts and for Graphviz. */
#include "scheduler/search/plan.h"

#include "pipelines/graph/system.h"
#include "scheduler/tiling/gpu_team.h"

#include <math.h>

struct box plan_halo(const struct plan *plan, const struct placement *placement) {
  struct box reach = EMPTY_BOX;
  for (const struct group *group = plan->groups.at; group < plan->groups.at + plan->groups.count; group++) {
    if (group->grid == placement->grid) reach = box_hull(reach, group->reach);
    for (int i = 0; i < group->packed.count && group->other == placement; i++)
      reach = box_hull(reach, group->packed.at[i].need);
  }
  return halo_depth(placement, reach);
}

int64_t plan_cells(const struct plan *plan) { return grid_at(plan->stages->program->graph, 0)->points; }

static double per_cell_step(const struct plan *plan, double total) {
  return total / (double)plan_cells(plan) / plan_steps(plan);
}

static double plan_bytes(const struct plan *plan) {
  double bytes = 0;
  for (int g = 0; g < plan->groups.count; g++) bytes += plan->groups.at[g].estimate.bytes;
  return per_cell_step(plan, bytes);
}

double plan_flops(const struct plan *plan) {
  double flops = 0;
  for (int g = 0; g < plan->groups.count; g++) flops += plan->groups.at[g].cost;
  return flops / plan_steps(plan);
}

static double predicted_speed(const struct plan *plan) {
  return plan->seconds > 0 ? (double)plan_cells(plan) / plan->seconds : 0;
}

static const char *value_name(struct arena *arena, const struct graph *graph, int node) {
  const struct node *value = node_at(graph, node);
  if (op_is_reduction(value->op)) return value->op == OP_SUM ? "a sum" : "a maximum";
  return value->name ? value->name : format(arena, "term %d", node);
}

static const char *counted(struct arena *arena, int count, const char *noun) {
  return format(arena, "%d %s%s", count, noun, count == 1 ? "" : "s");
}

const char *plan_summary(struct arena *arena, const struct plan *plan) {
  if (!plan->groups.count) return has_solves(plan->stages->program) ? "solves alone" : "no field changes";
  const struct group *largest = plan->groups.at;
  for (int g = 1; g < plan->groups.count; g++)
    if (plan->groups.at[g].estimate.seconds > largest->estimate.seconds) largest = &plan->groups.at[g];
  return format(arena, "%s of %s in %s%s; %s, %s", counted(arena, plan->stages->passes.count, "stage"),
                counted(arena, plan_steps(plan), "step"), counted(arena, plan->groups.count, "group"),
                plan->reuses ? ", the first stage reused" : "", group_method(largest), group_tile(arena, largest));
}

static void list_values(struct text *text, const char *verb, const struct group *group, bool inputs, bool in_memory) {
  enum { MOST_NAMED = 8 };
  int count = 0;
  for (int v = inputs ? 0 : group->inputs; v < (inputs ? group->inputs : group->values.count); v++) {
    const struct group_value *value = &group->values.at[v];
    if ((value->array >= 0 || value->tally >= 0) != in_memory || ++count > MOST_NAMED) continue;
    if (count == 1) text_print(text, "  %-10s", verb);
    text_print(text, "%s%s", count == 1 ? "" : ", ", value_name(text->arena, group->graph, value->node));
  }
  if (count > MOST_NAMED) text_print(text, " and %d more", count - MOST_NAMED);
  if (count) text_print(text, "\n");
}

static void explain_end(struct text *text, const struct request *request, const struct plan *plan, int g) {
  const struct group *group = &plan->groups.at[g], *next = group + 1;
  struct request free_choice = *request;
  free_choice.schedule = SCHEDULE_AUTO;
  const char *why = NULL;
  group_list joined =
      best_groups(text->arena, &free_choice, plan->stages, group->first, group->count + next->count, &why);
  if (joined.count) {
    double ratio = joined.at[0].estimate.seconds / (group->estimate.seconds + next->estimate.seconds);
    why = format(text->arena, "joined with the next group it would take %.2f times as long%s", ratio,
                 ratio < 1 ? ", but this cut was asked for or measured" : "");
  }
  text_print(text, "  ends here: %s\n", why);
}

static void explain_group(struct text *text, const struct plan *plan, int g) {
  const struct group *group = &plan->groups.at[g];
  const struct estimate *estimate = &group->estimate;
  text_print(text, "\ngroup %d, %s: %s, %s\n", g + 1, counted(text->arena, group->count, "stage"), group_method(group),
             group_tile(text->arena, group));
  list_values(text, "reads", group, true, true);
  list_values(text, "holds", group, false, false);
  list_values(text, "writes", group, false, true);
  text_print(text, "  per cell  %.1f bytes, %.0f operations, each done %.2f times\n",
             estimate->bytes / (double)group->grid->points, group->cost, estimate->redundancy);
  if (group->compiled.registers)
    text_print(text, "  needs     %d registers and %d bytes of stack as compiled, and %.1f KiB of shared memory\n",
               group->compiled.registers, group->compiled.spilled_bytes, (double)estimate->local_bytes / 1024);
  else if (group->machine->gpu)
    text_print(text, "  needs     about %.0f registers, and %.1f KiB of shared memory\n", estimate->registers,
               (double)estimate->local_bytes / 1024);
  else text_print(text, "  needs     %.1f KiB of cache\n", (double)estimate->local_bytes / 1024);
  text_print(text, "  takes     %.3g ms, most of it for %s\n", 1e3 * estimate->seconds, estimate->limit);
}

static void explain_depth(struct text *text, const struct request *request, const struct plan *plan,
                          const plan_list *candidates) {
  for (int i = 0; i < candidates->count; i++) {
    const struct plan *deeper = &candidates->at[i];
    if (plan_steps(deeper) <= plan_steps(plan)) continue;
    text_print(text, "  ends here: %d steps at once would take %.2f times as long\n", plan_steps(deeper),
               deeper->seconds / plan->seconds);
    return;
  }
  bool forced = request->schedule == SCHEDULE_UNFUSED || request->fuse_stages || request->fuse_steps;
  text_print(text, "  ends here: %s\n",
             request->single_step_because ? request->single_step_because
             : forced                     ? "the options fix the depth"
                                          : "no tile of more steps fits, or would gain");
}

void plan_explain(struct text *text, const struct request *request, const struct plan *plan,
                  const plan_list *candidates) {
  enum { MOST_RIVALS = 6 };
  if (plan->groups.count)
    text_print(text, "predicted %.3g Gcell-steps/s, at %.1f bytes per cell-step%s\n", predicted_speed(plan) / 1e9,
               plan_bytes(plan), has_solves(plan->stages->program) ? ", apart from solves" : "");
  for (int g = 0; g < plan->groups.count; g++) {
    explain_group(text, plan, g);
    if (g + 1 < plan->groups.count) explain_end(text, request, plan, g);
    else explain_depth(text, request, plan, candidates);
  }
  for (int cluster = 0; cluster < 2 && request->machine->gpu; cluster++)
    if (team_unavailable(request->machine, cluster))
      text_print(text, "not considered: %s\n", team_unavailable(request->machine, cluster));
  if (candidates->count > 1) text_print(text, "\ncandidates, in Gcell-steps/s:\n");
  for (int i = 0, shown = 0; i < candidates->count && shown < MOST_RIVALS && candidates->count > 1; i++) {
    if (candidates->at[i].rank) continue;
    text_print(text, "  %8.3g  %s\n", predicted_speed(&candidates->at[i]) / 1e9,
               plan_summary(text->arena, &candidates->at[i]));
    shown++;
  }
}

static json_t *estimate_json(struct arena *arena, const struct estimate *estimate) {
  return pack_json(arena, "{sO sO si sI ss}", "seconds", rounded_json(arena, "%.4g", estimate->seconds), "redundancy",
                   rounded_json(arena, "%.3f", estimate->redundancy), "registers", (int)lround(estimate->registers),
                   "local_bytes", (json_int_t)estimate->local_bytes, "limit", estimate->limit);
}

static json_t *group_json(struct arena *arena, const struct group *group) {
  json_t *object = pack_json(arena, "{si ss}", "stages", group->count, "strategy", group->strategy->name);
  for (const struct knob *knob = group->strategy->knobs; knob->name; knob++) {
    const int *numbers = knob_values(knob, &group->shape);
    if (!numbers[0]) continue;
    set_json(arena, object, knob->name,
             knob->count > 1 ? pack_json(arena, "[iii]", numbers[0], numbers[1], numbers[2])
                             : pack_json(arena, "i", numbers[0]));
  }
  set_json(arena, object, "predicted", estimate_json(arena, &group->estimate));
  return object;
}

json_t *plan_json(struct arena *arena, const struct plan *plan) {
  json_t *groups = pack_json(arena, "[]");
  for (int g = 0; g < plan->groups.count; g++) append_json(arena, groups, group_json(arena, &plan->groups.at[g]));
  json_t *predicted =
      pack_json(arena, "{sO sO}", "cell_steps_per_second", rounded_json(arena, "%.4g", predicted_speed(plan)),
                "bytes_per_cell_step", rounded_json(arena, "%.4g", plan_bytes(plan)));
  return pack_json(arena, "{si si ss si sb sO sO}", "version", PLAN_VERSION, "steps", plan_steps(plan), "share",
                   sharing_names[plan->stages->sharing], "parts", plan->stages->splits, "reuse", plan->reuses,
                   "predicted", predicted, "groups", groups);
}

static void dot_node(struct text *text, const struct graph *graph, int node, bool in_memory) {
  text_line(text, "n%d [label=\"%s\", shape=%s];", node, value_name(text->arena, graph, node),
            in_memory ? "box" : "ellipse");
}

static void dot_edges(struct text *text, const struct group *group) {
  for (int v = 0; v < group->inputs; v++)
    if (node_at(group->graph, group->values.at[v].node)->op == OP_FIELD)
      dot_node(text, group->graph, group->values.at[v].node, true);
  for (int p = 0; p < group->count; p++) {
    int_list read = {0};
    for (int t = 0; t < group->passes[p].taps.count; t++)
      int_list_add(text->arena, &read, group->passes[p].taps.at[t].node);
    for (int i = 0; i < read.count; i++) text_line(text, "n%d -> stage%d;", read.at[i], group->first + p + 1);
    for (int i = 0; i < group->passes[p].products.count; i++)
      text_line(text, "stage%d -> n%d;", group->first + p + 1, group->passes[p].products.at[i].node);
  }
}

void plan_dot(struct text *text, const struct plan *plan) {
  text_line(text, "// Boxes lie in main memory; ellipses never leave the chip.");
  text_line(text, "digraph plan {");
  for (int g = 0; g < plan->groups.count; g++) {
    const struct group *group = &plan->groups.at[g];
    text_line(text, "subgraph cluster_%d {", g + 1);
    text_line(text, "label=\"group %d: %s\";", g + 1, group_method(group));
    for (int p = group->first + 1; p <= group->first + group->count; p++)
      text_line(text, "stage%d [label=\"stage %d\", shape=box, style=\"rounded,filled\"];", p, p);
    for (int v = group->inputs; v < group->values.count; v++)
      dot_node(text, group->graph, group->values.at[v].node, group->values.at[v].array >= 0);
    text_line(text, "}");
    dot_edges(text, group);
  }
  text_line(text, "}");
}
