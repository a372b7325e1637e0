#include "runtime/device/executable.h"

static void size_for_module(struct arena *arena, struct executable *executable) {
  const struct plan *plan = executable->module->plan;
  int numbers = 1, arrays = 0;
  for (int g = 0; g < plan->groups.count; g++) {
    const struct group *group = &plan->groups.at[g];
    executable->most_repeats = executable->module->kernels[g].needs.repeats;
    numbers = GREATER(numbers, group->uniforms.count);
    arrays = GREATER(arrays, kernel_arrays(&executable->module->kernels[g]));
  }
  executable->numbers = NEW(arena, st_number, (size_t)numbers * executable->most_repeats);
  executable->arrays = NEW(arena, void *, arrays);
  executable->buffers = NEW(arena, struct buffer *, arrays);
  executable->needs = NEW(arena, struct halo_need, arrays);
  executable->wanted = find_wanted_halos(arena, plan);
}

struct executable *executable_new(struct arena *arena, const struct program *program, const struct module *module) {
  const struct graph *graph = program->graph;
  struct executable *executable = NEW(arena, struct executable, 1);
  *executable =
      (struct executable){program, module, arena_child(arena), .most_repeats = 1, .nodes = graph->nodes.count};
  executable->values = NEW(arena, double, graph->nodes.count);
  executable->held = NEW(arena, struct buffer *, graph->nodes.count);
  executable->targets = NEW(arena, struct buffer *, graph->nodes.count);
  executable->results = NEW(arena, struct buffer *, program->results.count);
  const struct box *demand = program_demand(executable->scratch, program);
  for (int id = 1; id < graph->nodes.count; id++) {
    const struct node *node = node_at(graph, id);
    if (node->variation <= FIXED) executable->values[id] = node->value;
    if (node->variation == FIXED) APPEND(arena, executable->fixed, id);
    if (node->variation == UNIFORM && !op_is_reduction(node->op) && !box_is_empty(&demand[id]))
      APPEND(arena, executable->changing, id);
  }
  arena_clear(executable->scratch);
  if (module) size_for_module(arena, executable);
  return executable;
}

static bool is_last_use(const struct group *group, int node) {
  return node_at(group->graph, node)->op != OP_FIELD && group->stages->last_reader[node] < group->first + group->count;
}

int executable_arrays(const struct executable *executable) {
  if (!executable->module) return executable->program->results.count;
  const struct plan *plan = executable->module->plan;
  int live = 0, most = 0;
  for (int g = 0; g < plan->groups.count; g++) {
    const struct group *group = &plan->groups.at[g];
    live += group->arrays - group->inputs;
    most = GREATER(most, live + executable->module->kernels[g].needs.temporaries);
    for (int v = 0; v < group->inputs; v++) live -= is_last_use(group, group->values.at[v].node);
  }
  return most;
}

bool executable_shares_arrays(const struct executable *executable, const struct store *store) {
  for (int i = 0; i < executable->program->results.count; i++) {
    const struct buffer *buffer = store->slots[executable->program->results.at[i].slot];
    if (buffer && buffer->users > 1) return true;
  }
  return false;
}

/* Repeats overwrite the fields' arrays. */
int executable_repeats(const struct executable *executable, const struct store *store) {
  return executable->most_repeats > 1 && executable_shares_arrays(executable, store) ? 1 : executable->most_repeats;
}

static void evaluate_uniforms(struct executable *executable, const double *clock) {
  for (int i = 0; i < executable->changing.count; i++)
    evaluate_uniform(executable->program->graph, executable->changing.at[i], clock, executable->values);
}

static void fill_numbers(struct executable *executable, const struct group *group, const double *clock, int repeats) {
  st_number *number = executable->numbers;
  for (int repeat = 0; repeat < repeats; repeat++) {
    if (repeat) evaluate_uniforms(executable, clock + (size_t)repeat * executable->program->steps * CLOCK_ENTRIES);
    for (int i = 0; i < group->uniforms.count; i++) {
      double value = executable->values[group->uniforms.at[i]];
      *number++ = node_at(group->graph, group->uniforms.at[i])->single ? (st_number){.f = (float)value}
                                                                       : (st_number){.d = value};
    }
  }
}

static void collect_reductions(struct executable *executable, struct store *store, const struct kernel *kernel) {
  const struct group *group = kernel->group;
  const st_word *tallies = store_tallies(store, kernel);
  for (int v = group->inputs; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    if (value->tally < 0) continue;
    const st_word *tally = tallies + (size_t)value->tally * ST_TALLY_WORDS;
    executable->values[value->node] =
        node_at(group->graph, value->node)->op == OP_SUM ? tally_sum(tally) : tally_largest(tally);
  }
}

/* After an even number of repeats, each result is back in the array that its field began in. */
static void swap_back(struct executable *executable, struct store *store, const struct group *group) {
  for (int v = group->inputs; v < group->values.count; v++) {
    if (group->values.at[v].array < 0) continue;
    struct buffer *output = executable->held[group->values.at[v].node];
    struct buffer *input = executable_buffer(executable, store, group->values.at[group_replaced_input(group, v)].node);
    void **memory = output->memory;
    output->memory = input->memory;
    input->memory = memory;
  }
}

static void let_go(struct executable *executable, int node) {
  store_release(executable->held[node]);
  executable->held[node] = NULL;
}

static void run_group(struct executable *executable, struct store *store, const struct kernel *kernel,
                      const double *clock, int repeats) {
  const struct group *group = kernel->group;
  fill_numbers(executable, group, clock, repeats);
  launch_group(executable, store, kernel, repeats);
  if (repeats % 2 == 0) swap_back(executable, store, group);
  for (int v = 0; v < group->inputs; v++)
    if (is_last_use(group, group->values.at[v].node)) let_go(executable, group->values.at[v].node);
  if (!group->tallies) return;
  collect_reductions(executable, store, kernel);
  evaluate_uniforms(executable, clock);
}

static void run_kernels(struct executable *executable, struct store *store, const double *clock, int repeats) {
  const struct program *program = executable->program;
  evaluate_uniforms(executable, clock);
  for (int g = 0; g < executable->module->plan->groups.count; g++)
    run_group(executable, store, &executable->module->kernels[g], clock, repeats);
  /* Several results may be one array. */
  for (int i = 0; i < program->results.count; i++) {
    executable->results[i] = executable_buffer(executable, store, program->results.at[i].node);
    executable->results[i]->users++;
  }
  for (int i = 0; i < program->results.count; i++) let_go(executable, program->results.at[i].node);
}

static void run_interpreter(struct executable *executable, struct store *store, const double *clock) {
  const struct program *program = executable->program;
  void **state = NEW(executable->scratch, void *, store->slot_count),
       **results = NEW(executable->scratch, void *, program->results.count);
  for (int slot = 0; slot < store->slot_count; slot++)
    state[slot] = store->slots[slot] ? store->slots[slot]->memory[0] : NULL;
  store_reserve_idle(store, program->results.count);
  for (int i = 0; i < program->results.count; i++) {
    executable->results[i] = store_acquire(store);
    results[i] = executable->results[i]->memory[0];
  }
  interpret(executable->scratch, program, &store->parts.at->layout, state, results, clock, executable->values);
  arena_clear(executable->scratch);
}

struct run {
  struct executable *executable;
  struct store *store;
  const double *clock;
  int repeats;
};

static void forget_targets(struct executable *executable) {
  const struct program *program = executable->program;
  for (int i = 0; i < program->results.count; i++) executable->targets[program->results.at[i].node] = NULL;
}

static void run_program(void *context) {
  const struct run *run = context;
  if (run->executable->module) run_kernels(run->executable, run->store, run->clock, run->repeats);
  else run_interpreter(run->executable, run->store, run->clock);
  forget_targets(run->executable);
}

/* The groups that were launched go on, into arrays that are idle again. */
static void undo_run(void *context) {
  struct executable *executable = ((struct run *)context)->executable;
  for (int node = 0; node < executable->nodes; node++) let_go(executable, node);
  executable_discard(executable);
  forget_targets(executable);
  arena_clear(executable->scratch);
}

void executable_run(struct executable *executable, struct store *store, const double *clock, int repeats) {
  const struct program *program = executable->program;
  for (int i = 0; i < executable->fixed.count; i++)
    executable->values[executable->fixed.at[i]] = node_at(program->graph, executable->fixed.at[i])->value;
  for (int i = 0; i < program->results.count; i++) executable->results[i] = NULL;
  attempt_or_undo(store->arena->error, run_program, undo_run, &(struct run){executable, store, clock, repeats});
}

void executable_commit(struct executable *executable, struct store *store) {
  for (int i = 0; i < executable->program->results.count; i++)
    store_assign(store, executable->program->results.at[i].slot, executable->results[i]);
}

void executable_discard(struct executable *executable) {
  for (int i = 0; i < executable->program->results.count; i++) store_release(executable->results[i]);
}
