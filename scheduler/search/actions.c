#include "scheduler/search/actions.h"

#include "pipelines/graph/folds.h"
#include "pipelines/graph/points.h"
#include "support/invariant.h"

#include <string.h>

/* With the halos that this group alone wants. */
static access_list group_inputs(struct arena *arena, const struct group *group) {
  access_list inputs = {0};
  for (const struct group_value *input = group->values.at; input < group->values.at + group->inputs; input++)
    APPEND(arena, inputs, (struct access){input->node, .halo = halo_depth(group->placement, input->need)});
  for (int i = group->packed_outputs; i < group->packed.count; i++)
    APPEND(arena, inputs,
           (struct access){
               group->packed.at[i].node,
               .halo = halo_depth(group_placement_of(group, group->packed.at[i].node), group->packed.at[i].need)});
  return inputs;
}

/* By node. A value is wanted by later groups, and a result by the plan's next run, as the field that it becomes. */
static struct box *wanted_halos(struct arena *arena, const struct plan *plan) {
  const struct program *program = plan->stages->program;
  struct box *wanted = NEW(arena, struct box, program->graph->nodes.count);
  struct table fields = {.arena = arena}; /* their nodes, by slot */
  for (const struct group *group = plan->groups.at; group < plan->groups.at + plan->groups.count; group++) {
    access_list inputs = group_inputs(arena, group);
    for (const struct access *input = inputs.at; input < inputs.at + inputs.count; input++) {
      const struct node *node = node_at(program->graph, input->node);
      wanted[input->node] = box_hull(wanted[input->node], input->halo);
      if (node->op == OP_FIELD) table_put(&fields, &node->slot, sizeof(int), input->node);
    }
  }
  struct box *within_run = arena_copy(arena, wanted, program->graph->nodes.count * sizeof *wanted);
  for (const struct result *result = program->results.at; result < program->results.at + program->results.count;
       result++) {
    int field = table_get(&fields, &result->slot, sizeof(int));
    if (field >= 0) wanted[result->node] = box_hull(wanted[result->node], within_run[field]);
  }
  return wanted;
}

static access_list with_halos(struct arena *arena, const access_list *accesses) {
  access_list some = {0};
  for (int i = 0; i < accesses->count; i++)
    if (box_volume(&accesses->at[i].halo) > 1) APPEND(arena, some, accesses->at[i]);
  return some;
}

/* An exchange is for one grid. */
static void add_receiving(struct arena *arena, action_list *actions, const struct group *group, int g,
                          const struct placement *placement, const access_list *inputs) {
  access_list own = {0};
  for (int i = 0; i < inputs->count; i++)
    if (group_placement_of(group, inputs->at[i].node) == placement) APPEND(arena, own, inputs->at[i]);
  if (placement && part_count(placement) > 1)
    APPEND(arena, *actions, (struct action){ACTION_RECEIVE, g, .writes = with_halos(arena, &own)});
}

static bool has_access(const access_list *accesses, int node) {
  for (int i = 0; i < accesses->count; i++)
    if (accesses->at[i].node == node) return true;
  return false;
}

static access_list result_accesses(struct arena *arena, const struct program *program) {
  access_list results = {0};
  for (int i = 0; i < program->results.count; i++)
    APPEND(arena, results, (struct access){.node = program->results.at[i].node});
  return results;
}

/* The solutions of one list of operands that are results, or that any group reads. */
static access_list solutions_of(struct arena *arena, const struct plan *plan, int operands) {
  access_list solutions = {0};
  for (int g = -1; g < plan->groups.count; g++) {
    access_list wanted =
        g < 0 ? result_accesses(arena, plan->stages->program) : group_inputs(arena, &plan->groups.at[g]);
    for (const struct access *access = wanted.at; access < wanted.at + wanted.count; access++) {
      const struct node *node = node_at(plan->stages->program->graph, access->node);
      if (node->op == OP_SOLUTION && node->args[0] == operands && !has_access(&solutions, access->node))
        APPEND(arena, solutions, (struct access){.node = access->node});
    }
  }
  return solutions;
}

static bool is_solved(const action_list *actions, int solution) {
  for (int i = 0; i < actions->count; i++)
    if (actions->at[i].kind == ACTION_SOLVE && has_access(&actions->at[i].writes, solution)) return true;
  return false;
}

/* A solve comes just before the first group that needs it. Its release is filled in later. */
static void add_solves(struct arena *arena, action_list *actions, const struct plan *plan, int g,
                       const access_list *inputs) {
  const struct graph *graph = plan->stages->program->graph;
  for (const struct access *input = inputs->at; input < inputs->at + inputs->count; input++) {
    const struct node *solution = node_at(graph, input->node);
    if (solution->op != OP_SOLUTION || is_solved(actions, input->node)) continue;
    struct action solve = {ACTION_SOLVE, g, .writes = solutions_of(arena, plan, solution->args[0])};
    for (int list = solution->args[0]; list; list = node_at(graph, list)->args[1])
      if (!node_is_uniform(graph, node_at(graph, list)->args[0]))
        APPEND(arena, solve.reads, (struct access){.node = node_at(graph, list)->args[0]});
    APPEND(arena, *actions, solve);
    APPEND(arena, *actions, (struct action){ACTION_RELEASE, .group = g});
  }
}

/* Solves may share an operand, which the last of them releases. */
static void release_operands(struct arena *arena, const struct graph *graph, const action_list *actions) {
  access_list released = {0};
  for (int a = actions->count - 1; a >= 0; a--)
    for (int i = 0; i < actions->at[a].reads.count && actions->at[a].kind == ACTION_SOLVE; i++) {
      struct access operand = actions->at[a].reads.at[i];
      if (node_at(graph, operand.node)->op != OP_OPERAND || has_access(&released, operand.node)) continue;
      APPEND(arena, released, operand);
      APPEND(arena, actions->at[a + 1].reads, operand);
    }
}

static bool is_last_use(const struct group *group, int node) {
  enum op op = node_at(group->graph, node)->op;
  return op == OP_RECORD || (op != OP_FIELD && group->stages->last_reader[node] < group->first + group->count);
}

/* Records are let go after each group, so that only those in use are held. */
static void add_reading(struct arena *arena, action_list *actions, const struct graph *graph, int g,
                        const access_list *inputs) {
  struct action reading = {.kind = ACTION_READ, .group = g};
  for (int i = 0; i < inputs->count; i++)
    if (node_at(graph, inputs->at[i].node)->op == OP_RECORD) APPEND(arena, reading.writes, inputs->at[i]);
  if (reading.writes.count) APPEND(arena, *actions, reading);
}

static void add_folds(struct arena *arena, action_list *actions, const struct graph *graph, int g,
                      const access_list *outputs) {
  for (const struct access *output = outputs->at; output < outputs->at + outputs->count; output++) {
    if (node_at(graph, output->node)->op != OP_TERMS) continue;
    struct action fold = {.kind = ACTION_FOLD, .group = g};
    APPEND(arena, fold.reads, *output);
    APPEND(arena, fold.writes, (struct access){.node = fold_of_terms(graph, output->node)});
    APPEND(arena, *actions, fold);
    APPEND(arena, *actions, (struct action){ACTION_RELEASE, g, .reads = fold.reads});
  }
}

/* A reduction's accumulators hold one launch's terms, so its group has no rim. */
static void add_group(struct arena *arena, action_list *actions, const struct plan *plan, int g,
                      const struct box *wanted, bool rims_first) {
  const struct group *group = &plan->groups.at[g];
  access_list inputs = group_inputs(arena, group), outputs = {0}, reductions = {0}, spent = {0};
  for (struct access *input = inputs.at; input < inputs.at + inputs.count; input++) {
    input->halo = wanted[input->node];
    if (is_last_use(group, input->node)) APPEND(arena, spent, *input);
  }
  for (int v = group->inputs; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    int input = group_spent_input(group, v);
    struct access access = {value->node, wanted[value->node], input < 0 ? 0 : group->values.at[input].node};
    if (value->array >= 0) APPEND(arena, outputs, access);
    else if (is_awaited(node_at(group->graph, value->node))) APPEND(arena, reductions, access);
  }
  for (int i = 0; i < group->packed_outputs; i++)
    APPEND(arena, outputs, (struct access){group->packed.at[i].node, .halo = wanted[group->packed.at[i].node]});
  access_list sent = with_halos(arena, &outputs);
  bool has_rim = rims_first && sent.count && !reductions.count;
  add_reading(arena, actions, group->graph, g, &inputs);
  add_solves(arena, actions, plan, g, &inputs);
  add_receiving(arena, actions, group, g, group->placement, &inputs);
  add_receiving(arena, actions, group, g, group->other, &inputs);
  APPEND(arena, *actions, (struct action){ACTION_LAUNCH, g, has_rim ? PORTION_RIM : PORTION_ALL, inputs, outputs});
  if (sent.count) APPEND(arena, *actions, (struct action){ACTION_SEND, g, .reads = sent});
  if (has_rim) APPEND(arena, *actions, (struct action){ACTION_LAUNCH, g, PORTION_INTERIOR, inputs, outputs});
  if (spent.count) APPEND(arena, *actions, (struct action){ACTION_RELEASE, g, .reads = spent});
  if (reductions.count) APPEND(arena, *actions, (struct action){ACTION_REDUCE, g, .writes = reductions});
  if (group->passes->restricts && group->placement->is_copied && !group->other->is_copied)
    APPEND(arena, *actions, (struct action){ACTION_SHARE, g, .reads = outputs});
  add_folds(arena, actions, group->graph, g, &outputs);
}

/* Every array is written before it is read, is not read once it is released, and is released unless it is a result. */
static void check_actions(struct arena *scratch, const struct program *program, const action_list *actions) {
  bool *is_held = NEW(scratch, bool, program->graph->nodes.count);
  for (const struct action *action = actions->at; action < actions->at + actions->count; action++) {
    for (const struct access *read = action->reads.at; read < action->reads.at + action->reads.count; read++) {
      INVARIANT(scratch->error, is_held[read->node] || node_at(program->graph, read->node)->op == OP_FIELD);
      is_held[read->node] &= action->kind != ACTION_RELEASE;
    }
    for (int i = 0; i < action->writes.count && action->kind != ACTION_RECEIVE && action->kind != ACTION_REDUCE; i++)
      is_held[action->writes.at[i].node] = true;
  }
  for (int i = 0; i < program->results.count; i++) is_held[program->results.at[i].node] = false;
  INVARIANT(scratch->error, !memchr(is_held, true, program->graph->nodes.count));
}

action_list plan_actions(struct arena *arena, const struct plan *plan, bool rims_first) {
  struct arena *scratch = arena_child(arena);
  const struct box *wanted = wanted_halos(scratch, plan);
  action_list actions = {0};
  for (int g = 0; g < plan->groups.count; g++) add_group(arena, &actions, plan, g, wanted, rims_first);
  access_list results = result_accesses(scratch, plan->stages->program);
  add_solves(arena, &actions, plan, plan->groups.count, &results);
  release_operands(arena, plan->stages->program->graph, &actions);
  check_actions(scratch, plan->stages->program, &actions);
  arena_clear(scratch);
  return actions;
}

static int count_whole(const struct graph *graph, const access_list *accesses) {
  int count = 0;
  for (int i = 0; i < accesses->count; i++) {
    const struct node *node = node_at(graph, accesses->at[i].node);
    count += !node->packing && !node->grid && node->op != OP_RECORD;
  }
  return count;
}

int actions_arrays(const struct plan *plan, const action_list *actions, const int *temporaries, bool spends_state) {
  const struct graph *graph = plan->stages->program->graph;
  int live = 0, most = 0, shared = 0; /* the last are arrays that a value shares with one that awaits its release */
  for (const struct action *action = actions->at; action < actions->at + actions->count; action++) {
    if (action->portion == PORTION_INTERIOR) continue;
    if (action->kind == ACTION_RELEASE) live -= count_whole(graph, &action->reads), shared = 0;
    if (action->kind != ACTION_LAUNCH && action->kind != ACTION_FOLD && action->kind != ACTION_SOLVE) continue;
    live += count_whole(graph, &action->writes);
    for (const struct access *write = action->writes.at; write < action->writes.at + action->writes.count; write++) {
      if (write->spends && node_at(graph, write->spends)->op == OP_FIELD) live -= spends_state;
      else if (write->spends) shared++;
    }
    most =
        GREATER(most, live - shared + (temporaries && action->kind == ACTION_LAUNCH ? temporaries[action->group] : 0));
  }
  return most;
}

/* Rims are thick, since each has a tile's overheads. */
struct box action_interior(const struct action *launch, const struct grid *grid, struct box own) {
  enum { THINNEST_RIM = 8 }; /* as a fraction of the part */
  struct box interior = own, depth = EMPTY_BOX;
  for (int i = 0; i < launch->writes.count; i++) depth = box_hull(depth, launch->writes.at[i].halo);
  for (int axis = 0; axis < AXES; axis++) {
    int64_t step = axis ? 1 : X_CUT_STEP, least = box_size(&own, axis) / THINNEST_RIM;
    bool ring = grid->periodic[axis];
    if (depth.hi[axis] && (ring || own.lo[axis] > 0))
      interior.lo[axis] = round_up(own.lo[axis] + GREATER(depth.hi[axis], least), step);
    if (depth.lo[axis] && (ring || own.hi[axis] < grid->cells[axis] - 1))
      interior.hi[axis] = floor_divide(own.hi[axis] + 1 - GREATER(-depth.lo[axis], least), step) * step - 1;
  }
  return interior;
}

static void print_accesses(struct text *text, const struct graph *graph, const char *verb, const access_list *list) {
  enum { MOST_NAMED = 8 };
  for (int i = 0; i < LESSER(list->count, MOST_NAMED); i++) {
    const char *name = node_at(graph, list->at[i].node)->name;
    text_print(text, "%s%s", i ? ", " : verb, name ? name : format(text->arena, "value %d", list->at[i].node));
  }
  if (list->count > MOST_NAMED) text_print(text, " and %d more", list->count - MOST_NAMED);
}

void actions_print(struct text *text, const struct plan *plan, const action_list *actions) {
  static const char *const kinds[] = {"read", "receive", "launch", "send",   "reduce",
                                      "fold", "solve",   "share",  "release"};
  static const char *const portions[] = {"", ", its rim", ", its interior"};
  for (const struct action *action = actions->at; action < actions->at + actions->count; action++) {
    if (action->kind == ACTION_RELEASE && !action->reads.count) continue;
    if (action->group == plan->groups.count) text_print(text, "  %-8s at the end", kinds[action->kind]);
    else text_print(text, "  %-8s group %d%s", kinds[action->kind], action->group + 1, portions[action->portion]);
    print_accesses(text, plan->stages->program->graph, "; reads ", &action->reads);
    print_accesses(text, plan->stages->program->graph, "; writes ", &action->writes);
    text_print(text, "\n");
  }
}
