/* What a group reads, stores and needs around a tile. */
#include "scheduler/tiling/group.h"

#include "pipelines/graph/points.h"
#include "scheduler/tiling/strategy.h"

static bool is_finished_outside(const struct node *node) {
  return is_awaited(node) || node->op == OP_TERMS || node->op == OP_OPERAND;
}

const char *group_obstacle(const struct stages *stages, int first, int count) {
  for (int p = first + 1; p < first + count; p++)
    if (stages->passes.at[p].grid != stages->passes.at[first].grid) return "a later stage lies on another grid";
  for (int p = first; p < first + count && count > 1; p++)
    if (stages->passes.at[p].restricts) return "a stage reads the finer grid, and so has no halo";
  for (int p = first; p < first + count; p++)
    for (int q = first; q < p && stages->passes.at[q].level <= stages->passes.at[p].waits_for; q++)
      for (int i = 0; i < stages->passes.at[q].products.count; i++)
        if (is_finished_outside(node_at(stages->program->graph, stages->passes.at[q].products.at[i].node)))
          return node_at(stages->program->graph, stages->passes.at[q].products.at[i].node)->op == OP_OPERAND
                     ? "a later stage needs a solve"
                     : "a later stage needs a reduction over the whole grid";
  return NULL;
}

int group_find_value(const struct group *group, int node) { return table_get(&group->by_node, &node, sizeof node); }

int group_find_packed(const struct group *group, int node) {
  int index = group->packed.count - 1;
  while (index >= 0 && group->packed.at[index].node != node) index--;
  return index;
}

static void add_value(struct arena *arena, struct group *group, struct group_value value) {
  value.last_use = value.pass;
  if (group_find_value(group, value.node) < 0)
    table_put(&group->by_node, &value.node, sizeof value.node, group->values.count);
  APPEND(arena, group->values, value);
}

static void list_inputs(struct arena *arena, struct group *group) {
  struct table made = {.arena = arena};
  for (const struct pass *pass = group->passes; pass < group->passes + group->count; pass++) {
    for (int t = 0; t < pass->taps.count; t++) {
      int node = pass->taps.at[t].node;
      if (node_at(group->graph, node)->packing || node_at(group->graph, node)->grid != pass->grid) continue;
      if (group_find_value(group, node) >= 0 || table_get(&made, &node, sizeof node) >= 0) continue;
      add_value(
          arena, group,
          (struct group_value){.node = node, .pass = -1, .array = group->arrays++, .tally = -1, .need = EMPTY_BOX});
    }
    for (int i = 0; i < pass->products.count; i++) table_put(&made, &pass->products.at[i].node, sizeof(int), 0);
  }
  group->inputs = group->arrays;
}

static void add_cost(struct group *group, const struct pass *pass) {
  group->cost += pass->cost;
  for (const struct instruction *at = pass->plain.code.at; at < pass->plain.code.at + pass->plain.code.count; at++) {
    double cost = at->cost;
    if (group->grid->single && !at->single) group->widened_cost += cost;
    if (at->op == OP_DIVIDE || at->op == OP_SQRT) group->division_cost += cost;
    else if (is_function(at->op)) group->function_cost += cost;
  }
}

static void list_pass(struct arena *arena, struct group *group, int p) {
  const struct pass *pass = &group->passes[p];
  for (int t = 0; t < pass->taps.count; t++) {
    const struct tap *tap = &pass->taps.at[t];
    if (group_find_value(group, tap->node) < 0) continue;
    APPEND(arena, group->taps,
           (struct group_tap){p, group_find_value(group, tap->node), tap->reach, tap->plain, tap->users});
  }
  group->first_product[p] = group->values.count;
  for (int i = 0; i < pass->products.count; i++) {
    struct group_value value = {
        .node = pass->products.at[i].node, .pass = p, .array = -1, .tally = -1, .box = pass->products.at[i].box};
    const struct node *node = node_at(group->graph, value.node);
    bool is_output = group->stages->last_reader[value.node] >= group->first + group->count;
    value.is_packed_output = is_output && node->packing;
    if (op_is_reduction(node->op)) value.tally = node->op == OP_PROBE ? -1 : group->tallies++;
    else if (value.is_packed_output) APPEND(arena, group->packed, (struct packed_array){.node = value.node});
    else if (is_output) value.array = group->arrays++;
    if (op_is_reduction(node->op) || is_output) group->whole = box_hull(group->whole, value.box);
    add_value(arena, group, value);
  }
  for (int i = 0; i < pass->uniforms.count; i++) int_list_add(arena, &group->uniforms, pass->uniforms.at[i]);
  for (int axis = 0; axis < AXES; axis++)
    group->interior = box_clip(group->interior, axis, pass->interior.lo[axis], pass->interior.hi[axis]);
  add_cost(group, pass);
}

/* Works back from the last pass. A product's need starts as the tile itself. */
static void find_needs(struct group *group) {
  for (int t = group->taps.count - 1; t >= 0; t--) {
    const struct group_tap *tap = &group->taps.at[t];
    struct group_value *value = &group->values.at[tap->value];
    value->read = true;
    value->last_use = GREATER(value->last_use, tap->pass);
    value->need = box_hull(value->need, box_sum(group->need[tap->pass], tap->reach));
    if (value->pass >= 0) group->need[value->pass] = box_hull(group->need[value->pass], value->need);
    group->reach = box_hull(group->reach, value->need);
  }
}

/* Parts of two grids end within a point of each other. */
static struct box need_on_other_grid(const struct pass *pass, struct box need) {
  return box_sum(need, pass->restricts ? (struct box){{0, 0, 0}, {1, 1, 1}} : (struct box){{-1, -1, -1}, {0, 0, 0}});
}

static void list_packed_inputs(struct arena *arena, struct group *group) {
  group->packed_outputs = group->packed.count;
  for (int p = 0; p < group->count; p++)
    for (const struct tap *tap = group->passes[p].taps.at; tap < group->passes[p].taps.at + group->passes[p].taps.count;
         tap++) {
      if (group_find_value(group, tap->node) >= 0) continue;
      if (group_find_packed(group, tap->node) < 0)
        APPEND(arena, group->packed, (struct packed_array){tap->node, EMPTY_BOX});
      struct box *need = &group->packed.at[group_find_packed(group, tap->node)].need;
      struct box own = box_without(box_sum(group->need[p], tap->reach), packing_of(group->graph, tap->node)->lacks);
      bool is_on_other_grid = group_placement_of(group, tap->node) != group->placement;
      *need = box_hull(*need, is_on_other_grid ? need_on_other_grid(&group->passes[p], own) : own);
      if (is_on_other_grid) group->other = group_placement_of(group, tap->node);
      group->reach = box_hull(group->reach, own);
    }
}

struct group group_new(struct arena *arena, const struct machine *machine, const struct placement *placements,
                       const struct stages *stages, int first, int count) {
  struct group group = {.stages = stages,
                        .graph = stages->program->graph,
                        .grid = grid_at(stages->program->graph, stages->passes.at[first].grid),
                        .placement = &placements[stages->passes.at[first].grid],
                        .machine = machine,
                        .passes = stages->passes.at + first,
                        .first = first,
                        .count = count,
                        .by_node.arena = arena,
                        .whole = EMPTY_BOX};
  group.interior = group.passes[0].interior;
  group.first_product = NEW(arena, int, count);
  group.need = NEW(arena, struct box, count);
  list_inputs(arena, &group);
  for (int p = 0; p < count; p++) list_pass(arena, &group, p);
  find_needs(&group);
  list_packed_inputs(arena, &group);
  /* In another order, less than a whole level is no range of places. */
  for (int axis = 0; axis < 2 && group.placement->storage; axis++) {
    group.whole.lo[axis] = group.placement->stored.lo[axis];
    group.whole.hi[axis] = group.placement->stored.hi[axis];
  }
  group.box = largest_part(group.placement, group.whole);
  return group;
}

int claim_place(struct arena *arena, int_list *free_from, int now, int until) {
  int place = 0;
  while (place < free_from->count && free_from->at[place] > now) place++;
  if (place == free_from->count) APPEND(arena, *free_from, 0);
  free_from->at[place] = until;
  return place;
}

int group_replaced_input(const struct group *group, int output) {
  const struct program *program = group->stages->program;
  for (int r = 0; r < program->results.count; r++)
    for (int v = 0; v < group->inputs && program->results.at[r].node == group->values.at[output].node; v++) {
      const struct node *input = node_at(group->graph, group->values.at[v].node);
      if (input->op == OP_FIELD && input->slot == program->results.at[r].slot) return v;
    }
  return -1;
}

static bool is_dead_after(const struct group *group, int node) {
  const struct program *program = group->stages->program;
  const struct node *value = node_at(group->graph, node);
  bool is_kept = value->op == OP_FIELD || value->op == OP_RECORD;
  for (int r = 0; r < program->results.count && value->op == OP_FIELD; r++)
    is_kept &= program->results.at[r].slot != value->slot;
  return !is_kept && group->stages->last_reader[node] < group->first + group->count;
}

/* An output and its probes, which take it from where it is made. */
static product_set made_with(const struct group *group, int output) {
  const struct group_value *value = &group->values.at[output];
  const struct pass *pass = &group->passes[value->pass];
  product_set products = 0;
  for (int i = 0; i < pass->products.count; i++) {
    const struct node *node = node_at(group->graph, pass->products.at[i].node);
    if (pass->products.at[i].node == value->node || (node->op == OP_PROBE && node->args[0] == value->node))
      products |= only_product(i);
  }
  return products;
}

/* Nothing but the output may read the input, and only at its own point. Then each load comes before the store that
 * spoils it, however threads are scheduled and whatever a compiler moves. */
int group_spent_input(const struct group *group, int output) {
  const struct group_value *value = &group->values.at[output];
  if (!group->strategy->stores_once || group->shape.resident || value->read || value->array < 0 ||
      group->passes[value->pass].products.count > SET_PRODUCTS)
    return -1;
  product_set own = made_with(group, output);
  for (int v = 0; v < group->inputs; v++) {
    bool serves = box_holds((struct box){{0}, {0}}, group->values.at[v].need);
    serves = serves && is_dead_after(group, group->values.at[v].node);
    for (const struct group_tap *tap = group->taps.at; serves && tap < group->taps.at + group->taps.count; tap++)
      serves = tap->value != v || (tap->pass == value->pass && !(tap->users & ~own));
    if (serves) return v;
  }
  return -1;
}

static bool reads_records(const struct group *group) {
  for (const struct pass *pass = group->passes; pass < group->passes + group->count; pass++)
    for (int t = 0; t < pass->taps.count; t++)
      if (node_at(group->graph, pass->taps.at[t].node)->op == OP_RECORD) return true;
  return false;
}

bool group_can_repeat(const struct group *group) {
  const struct program *program = group->stages->program;
  if (group->count < group->stages->passes.count || group->tallies || reads_records(group) ||
      group->arrays - group->inputs != program->results.count)
    return false;
  for (int i = 0; i < group->uniforms.count; i++)
    if (node_at(group->graph, group->uniforms.at[i])->op == OP_AMOUNTS) return false;
  for (int v = group->inputs; v < group->values.count; v++)
    if (group->values.at[v].array >= 0 && group_replaced_input(group, v) < 0) return false;
  return program->results.count > 0;
}

int cpu_cut_axis(const struct placement *placement) {
  const struct grid *grid = placement->grid;
  if (placement->storage) return grid->dimensions > 1;
  int longest = grid->dimensions == 3 && grid->cells[2] > 2 * grid->cells[1] ? 2 : 1;
  int axis = grid->dimensions < 2 || grid->cells[0] > 256 * grid->cells[longest] ? 0 : longest;
  for (int other = grid->dimensions - 1; other >= 0 && placement->solved_axes >> axis & 1; other--)
    if (!(placement->solved_axes >> other & 1) && grid->cells[other] > 1) axis = other;
  return axis;
}
