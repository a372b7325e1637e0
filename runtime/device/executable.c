#include "runtime/device/executable.h"

#include "runtime/arrays/records.h"
#include "runtime/device/solving.h"

static void size_for_module(struct arena *arena, struct executable *executable, const struct store *store) {
  const struct plan *plan = executable->module->plan;
  int numbers = 1, arrays = 0, *temporaries = NEW(arena, int, plan->groups.count);
  executable->codelets = NEW(arena, struct starpu_codelet *, plan->groups.count);
  for (int g = 0; g < plan->groups.count; g++) {
    const struct group *group = &plan->groups.at[g];
    executable->most_repeats = executable->module->kernels[g].needs.repeats;
    executable->codelets[g] = codelet_new(arena, format(arena, "%s, group %d", executable->program->name, g + 1));
    numbers = GREATER(numbers, group->uniforms.count);
    arrays = GREATER(arrays, kernel_arrays(&executable->module->kernels[g]));
    temporaries[g] = executable->module->kernels[g].needs.temporaries;
  }
  executable->numbers = NEW(arena, st_number, (size_t)numbers * executable->most_repeats);
  executable->arrays = NEW(arena, struct array, arrays);
  executable->buffers = NEW(arena, struct buffer *, arrays);
  executable->needs = NEW(arena, struct halo_need, arrays);
  executable->actions = plan_actions(arena, plan, store->rims);
  for (int spends = 0; spends < 2; spends++)
    executable->most_arrays[spends] = actions_arrays(plan, &executable->actions, temporaries, spends);
}

struct executable *executable_new(struct arena *arena, const struct store *store, const struct program *program,
                                  const struct module *module) {
  const struct graph *graph = program->graph;
  struct executable *executable = NEW(arena, struct executable, 1);
  *executable = (struct executable){program,
                                    module,
                                    arena_child(arena),
                                    .slots = store->slots,
                                    .slot_count = store->slot_count,
                                    .most_repeats = 1,
                                    .nodes = graph->nodes.count};
  executable->values = NEW(arena, double, graph->nodes.count);
  executable->held = NEW(arena, struct buffer *, graph->nodes.count);
  executable->targets = NEW(arena, struct buffer *, graph->nodes.count);
  executable->results = NEW(arena, struct buffer *, program->results.count);
  const struct box *demand = program_demand(executable->scratch, program);
  for (int id = 1; id < graph->nodes.count; id++) {
    const struct node *node = node_at(graph, id);
    if (node->variation <= FIXED) executable->values[id] = node->value;
    if (node->variation == FIXED && !box_is_empty(&demand[id])) APPEND(arena, executable->fixed, id);
    if (node->variation == UNIFORM && !op_is_reduction(node->op) && !box_is_empty(&demand[id]))
      APPEND(arena, executable->changing, id);
  }
  if (module) executable->data = executable_data_new(arena, module, demand);
  arena_clear(executable->scratch);
  if (module) size_for_module(arena, executable, store);
  return executable;
}

int executable_arrays(const struct executable *executable) {
  const struct program *program = executable->program;
  if (executable->module) return executable->most_arrays[executable->spends_state];
  int count = 0;
  for (int i = 0; i < program->results.count; i++)
    count += !node_at(program->graph, program->results.at[i].node)->packing;
  return count;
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

void evaluate_uniforms(struct executable *executable, const double *clock) {
  for (int i = 0; i < executable->changing.count; i++)
    evaluate_uniform(executable->program->graph, executable->changing.at[i], clock, executable->values);
}

void executable_let_go(struct executable *executable, int node) {
  store_release(executable->held[node]);
  executable->held[node] = NULL;
}

static void run_kernels(const struct walk *walk) {
  struct executable *executable = walk->executable;
  struct store *store = walk->store;
  const struct program *program = executable->program;
  refresh_data(executable, store);
  evaluate_uniforms(executable, walk->clock);
  take_actions(walk);
  /* Several results may be one array. */
  for (int i = 0; i < program->results.count; i++)
    executable->results[i] = buffer_use(executable_buffer(executable, program->results.at[i].node));
  for (int i = 0; i < program->results.count; i++) executable_let_go(executable, program->results.at[i].node);
}

static const void *record_for_interpreter(void *store, int series, int position) {
  struct buffer *held = held_record(store, series, position);
  return (held ? held : load_record(store, series, position))->arrays->memory;
}

static const double *amounts_for_interpreter(void *store, int series, int position) {
  return read_amounts(store, series, position);
}

static void run_interpreter(struct executable *executable, struct store *store, const double *clock) {
  const struct program *program = executable->program;
  void **state = NEW(executable->scratch, void *, executable->slot_count),
       **results = NEW(executable->scratch, void *, program->results.count);
  for (int slot = 0; slot < executable->slot_count; slot++)
    state[slot] = executable->slots[slot] ? executable->slots[slot]->arrays->memory : NULL;
  for (int i = 0; i < program->results.count; i++) {
    struct pool *pool = node_pool(store, program->results.at[i].node);
    pool_reserve_idle(pool, 1);
    executable->results[i] = pool_acquire(pool);
    results[i] = executable->results[i]->arrays->memory;
  }
  struct layout *layouts = NEW(executable->scratch, struct layout, grid_count(program->graph));
  for (int grid = 0; grid < grid_count(program->graph); grid++) layouts[grid] = store->pools[grid].parts.at->layout;
  struct surroundings surroundings = {layouts,
                                      state,
                                      clock,
                                      record_for_interpreter,
                                      amounts_for_interpreter,
                                      store,
                                      solve_for_interpreter,
                                      executable->executor};
  interpret(executable->scratch, program, &surroundings, results, executable->values);
  arena_clear(executable->scratch);
}

static void forget_targets(struct executable *executable) {
  const struct program *program = executable->program;
  for (int i = 0; i < program->results.count; i++) executable->targets[program->results.at[i].node] = NULL;
}

static void run_program(void *context) {
  const struct walk *run = context;
  if (run->executable->module) run_kernels(run);
  else run_interpreter(run->executable, run->store, run->clock);
  forget_targets(run->executable);
}

/* The groups that were launched go on, into arrays that are idle again. */
static void undo_run(void *context) {
  struct executable *executable = ((struct walk *)context)->executable;
  for (int node = 0; node < executable->nodes; node++) executable_let_go(executable, node);
  executable_discard(executable);
  forget_targets(executable);
  arena_clear(executable->scratch);
}

static void walk_program(struct walk walk) {
  struct executable *executable = walk.executable;
  const struct program *program = executable->program;
  for (int i = 0; i < executable->fixed.count; i++)
    executable->values[executable->fixed.at[i]] = node_at(program->graph, executable->fixed.at[i])->value;
  for (int i = 0; i < program->results.count; i++) executable->results[i] = NULL;
  attempt_or_undo(walk.store->arena->error, run_program, undo_run, &walk);
}

void executable_run(struct executable *executable, struct store *store, const double *clock, int repeats) {
  walk_program((struct walk){executable, store, clock, repeats, false});
}

void executable_advance(struct executable *executable, struct store *store, const double *clock, int repeats) {
  walk_program((struct walk){executable, store, clock, repeats, executable->spends_state});
  executable_commit(executable, store);
}

void executable_commit(struct executable *executable, struct store *store) {
  (void)store;
  for (int i = 0; i < executable->program->results.count; i++)
    hand_over(&executable->slots[executable->program->results.at[i].slot], executable->results[i]);
}

void executable_discard(struct executable *executable) {
  for (int i = 0; i < executable->program->results.count; i++) store_release(executable->results[i]);
}
