/* Builds the passes from the last to the first, so that each makes only the values that a later one reads. */
#include "scheduler/passes/stages.h"
#include "support/deep.h"

#include <limits.h>

enum {
  LONGEST_RECOMPUTING_PASS = 30000,
  LONGEST_PASS = 1000000,
  SUM_COST = 14,
  CROWDED = 20 /* results that wait at once */
};

struct builder {
  struct arena *arena;
  struct stages *stages;
  const struct graph *graph;
  const struct box *demand;
  const int *earliest;
  bool *wanted;
  struct arena *scratch;
  bool fits;
};

static bool is_read(const struct instruction *instruction) {
  return instruction->op == OP_FIELD || op_reads_around(instruction->op);
}

/* By instruction, the products that depend on it. */
static product_set *find_users(struct arena *scratch, const struct body *body, int products) {
  product_set *users = NEW(scratch, product_set, body->code.count);
  for (int p = 0; p < products; p++) users[body->results[p]] |= only_product(p);
  for (int i = body->code.count - 1; i > 0; i--)
    for (int a = 0; a < 3; a++) users[body->code.at[i].args[a]] |= users[i];
  return users;
}

static void share_costs(struct builder *builder, struct pass *pass, struct arena *scratch) {
  const product_set *users = find_users(scratch, &pass->plain, pass->products.count);
  struct table known = {.arena = scratch};
  for (int i = 1; i < pass->plain.code.count; i++) {
    if (table_get(&known, &users[i], sizeof *users) < 0) {
      table_put(&known, &users[i], sizeof *users, pass->costs.count);
      APPEND(builder->arena, pass->costs, (struct shared_cost){.users = users[i]});
    }
    pass->costs.at[table_get(&known, &users[i], sizeof *users)].cost += pass->plain.code.at[i].cost;
  }
}

/* What a fold or a solve is made of outlasts all groups, and its action lets it go. */
static void note_made_between(struct builder *builder, int id) {
  const struct node *node = node_at(builder->graph, id);
  for (int list = node->op == OP_FOLD ? id : node->args[0]; list; list = node_at(builder->graph, list)->args[1]) {
    int source = node_at(builder->graph, list)->args[0];
    builder->wanted[source] = true;
    builder->stages->last_reader[source] = INT_MAX;
  }
}

static void note_operands(struct builder *builder, struct pass *pass, const struct body *body, struct table *known) {
  const product_set *users = find_users(known->arena, body, pass->products.count);
  for (int i = 1; i < body->code.count; i++) {
    const struct instruction *instruction = &body->code.at[i];
    if (instruction->op == OP_PARAMETER) {
      int_list_add(builder->arena, &pass->uniforms, instruction->node);
      pass->waits_for = GREATER(pass->waits_for, builder->earliest[instruction->node] - 1);
    }
    if (!is_read(instruction)) continue;
    struct {
      int64_t node;
      struct box reach;
    } key = {instruction->node, instruction_reach(builder->graph, instruction)};
    int tap = table_get(known, &key, sizeof key);
    if (tap >= 0) {
      pass->taps.at[tap].users |= users[i];
      continue;
    }
    table_put(known, &key, sizeof key, pass->taps.count);
    APPEND(builder->arena, pass->taps, (struct tap){instruction->node, key.reach, body == &pass->plain, users[i]});
    builder->wanted[instruction->node] = true;
    const struct node *read = node_at(builder->graph, instruction->node);
    if (read->op == OP_RECORD) pass->waits_for = GREATER(pass->waits_for, builder->earliest[read->args[0]] - 1);
    pass->restricts |= read->grid < pass->grid;
    if (!op_is_made_between(read->op)) continue;
    pass->waits_for = GREATER(pass->waits_for, builder->earliest[instruction->node] - 1);
    note_made_between(builder, instruction->node);
  }
}

/* The most reads and results that wait for a later instruction at once. */
static int peak_live(struct arena *scratch, const struct body *body) {
  int *last_use = NEW(scratch, int, body->code.count), *ending = NEW(scratch, int, body->code.count), live = 0,
      peak = 0;
  for (int i = 1; i < body->code.count; i++)
    for (int a = 0; a < 3; a++) last_use[body->code.at[i].args[a]] = i;
  for (int i = 1; i < body->code.count; i++) {
    live -= ending[i];
    if (body->code.at[i].op < OP_FIELD || !last_use[i]) continue;
    ending[last_use[i]]++;
    live++;
    peak = GREATER(peak, live);
  }
  return peak;
}

static void measure(struct builder *builder, struct pass *pass) {
  struct arena *scratch = arena_child(builder->arena);
  struct table known = {.arena = scratch};
  note_operands(builder, pass, &pass->plain, &known);
  note_operands(builder, pass, &pass->guarded, &known);
  share_costs(builder, pass, scratch);
  for (int i = 1; i < pass->plain.code.count; i++) {
    const struct instruction *instruction = &pass->plain.code.at[i];
    if (instruction->op == OP_CORRELATE) pass->loop += builder->graph->tables.at[instruction->table].count;
    if (instruction->op == OP_GEOMETRY) int_list_add(builder->arena, &pass->columns, instruction->table);
    pass->gathers += instruction->op == OP_GATHER;
    pass->calls += instruction->op == OP_CALL;
    pass->spreads += instruction->op == OP_SPREAD;
    pass->cost += instruction->cost;
  }
  for (int i = 0; i < pass->products.count; i++)
    pass->cost += node_at(builder->graph, pass->products.at[i].node)->op == OP_SUM ? SUM_COST : 0;
  pass->cost += pass->loop;
  pass->live = peak_live(scratch, &pass->plain);
  if (pass->live > CROWDED) {
    pass->live = order_body(builder->arena, &pass->plain, pass->products.count);
    order_body(builder->arena, &pass->guarded, pass->products.count);
  }
  arena_clear(scratch);
}

static bool add_pass(struct builder *builder, int level, const int *nodes, int count) {
  struct pass pass = {.level = level, .grid = node_at(builder->graph, nodes[0])->grid, .box = EMPTY_BOX};
  for (int i = 0; i < count; i++) {
    const struct node *node = node_at(builder->graph, nodes[i]);
    struct box box = op_is_reduction(node->op) ? grid_box(grid_at(builder->graph, pass.grid), node->location)
                                               : builder->demand[nodes[i]];
    APPEND(builder->arena, pass.products, (struct product){nodes[i], box});
    pass.box = box_hull(pass.box, box);
    if (node->op == OP_PROBE && node->args[1]) int_list_add(builder->arena, &pass.uniforms, node->args[1]);
  }
  int limit = shares_stencils(builder->stages->sharing) ? LONGEST_PASS : LONGEST_RECOMPUTING_PASS;
  if (!flatten_pass(builder->arena, builder->stages, &pass, limit)) return false;
  measure(builder, &pass);
  APPEND(builder->arena, builder->stages->passes, pass);
  return true;
}

/* Adds the passes for those of a level's nodes that lie on one grid. */
static bool add_level(struct builder *builder, int level, int_list nodes) {
  int count = 0;
  for (int i = 0; i < nodes.count; i++)
    if (builder->wanted[nodes.at[i]] || op_is_reduction(node_at(builder->graph, nodes.at[i])->op))
      nodes.at[count++] = nodes.at[i];
  for (int splits = LESSER(builder->stages->splits, count), split = splits - 1; split >= 0; split--) {
    int first = count * split / splits, end = count * (split + 1) / splits;
    if (!add_pass(builder, level, nodes.at + first, end - first)) return false;
  }
  return true;
}

static void put_in_order(struct stages *stages) {
  struct pass *passes = stages->passes.at;
  for (int i = 0, j = stages->passes.count - 1; i < j; i++, j--) {
    struct pass swapped = passes[i];
    passes[i] = passes[j];
    passes[j] = swapped;
  }
  for (int p = 0; p < stages->passes.count; p++)
    for (int t = 0; t < passes[p].taps.count; t++)
      stages->last_reader[passes[p].taps.at[t].node] = GREATER(stages->last_reader[passes[p].taps.at[t].node], p);
  for (int i = 0; i < stages->program->results.count; i++)
    stages->last_reader[stages->program->results.at[i].node] = INT_MAX;
}

static void add_levels(void *context) {
  struct builder *builder = context;
  struct stages *stages = builder->stages;
  builder->earliest = assign_levels(builder->scratch, stages, builder->demand);
  int grids = grid_count(builder->graph), levels = 0;
  for (int id = 0; id < stages->nodes; id++) levels = GREATER(levels, stages->level[id]);
  int_list *lists = NEW(builder->scratch, int_list, (size_t)(levels + 1) * grids); /* by level, and then by grid */
  for (int id = 0; id < stages->nodes; id++)
    if (stages->level[id])
      APPEND(builder->scratch, lists[stages->level[id] * grids + node_at(builder->graph, id)->grid], id);
  for (int list = (levels + 1) * grids - 1; list >= grids && builder->fits; list--)
    builder->fits = add_level(builder, list / grids, lists[list]);
}

struct stages *stages_build(struct arena *arena, const struct program *program, enum sharing sharing, int splits) {
  int nodes = program->graph->nodes.count;
  struct stages *stages = NEW(arena, struct stages, 1);
  *stages = (struct stages){program,
                            sharing,
                            splits,
                            nodes,
                            NEW(arena, bool, nodes),
                            NEW(arena, int, nodes),
                            .last_reader = NEW(arena, int, nodes)};
  struct arena *scratch = arena_child(arena);
  struct builder builder = {arena,
                            stages,
                            program->graph,
                            program_demand(scratch, program),
                            .wanted = NEW(scratch, bool, nodes),
                            .scratch = scratch,
                            .fits = true};
  stages->profiles = find_profiles(arena, program->graph, builder.demand);
  for (const struct result *result = program->results.at; result < program->results.at + program->results.count;
       result++) {
    builder.wanted[result->node] = true;
    if (node_at(program->graph, result->node)->op == OP_SOLUTION) note_made_between(&builder, result->node);
  }
  run_deep(arena->error, add_levels, &builder);
  arena_clear(scratch);
  put_in_order(stages);
  return builder.fits ? stages : NULL;
}
