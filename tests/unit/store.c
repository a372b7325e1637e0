/* Two grids of different sizes in one store, through StarPU. */
#include "runtime/device/executable.h"
#include "tests/unit/programs.h"
#include "tests/unit/unit.h"

enum { GRIDS = 2, STEPS = 3 };

struct setup {
  const char *backend;
  int parts, blocks;
};

static int two_passes(struct graph *graph, int value) {
  for (int axis = 0; axis < 2; axis++) value = as_state(graph, around(graph, value, axis, 1));
  return value;
}

/* Slot 1, on a small grid, is smoothed and then summed. Slot 0 is divided by that sum and then smoothed. */
static struct program *program_on_two_grids(struct arena *arena) {
  struct graph *graph = square_graph(arena);
  int small = graph_add_grid(graph, (struct grid){.dimensions = 2, .cells = {48, 5, 1}, .periodic = {true, true}});
  int v = two_passes(graph, graph_intern(graph, (struct node){.op = OP_FIELD, .slot = 1, .grid = small}));
  int total = apply(graph, OP_SUM, v, 0), scaled = apply(graph, OP_DIVIDE, field(graph, 0), total);
  struct program *program = program_of(graph, two_passes(graph, scaled));
  APPEND(arena, program->results, (struct result){v, 1, grid_box(grid_at(graph, small), 0)});
  return program;
}

static struct store *open_store(struct arena *arena, const struct program *program, struct setup setup,
                                struct executable **executable) {
  struct pipeline pipeline = {program->graph, .slots = GRIDS, .programs = {(struct program **)&program, 1, 1}};
  struct ranks *ranks = arena_copy(arena, &(struct ranks){arena->error, .count = 1, .local_count = 1}, sizeof *ranks);
  struct device *device = NEW(arena, struct device, 1);
  struct store *store = NEW(arena, struct store, 1);
  struct cache cache = cache_open(arena);
  struct module *module = NULL;
  *device = find_device(arena, find_backend(arena, setup.backend), setup.blocks);
  *store = store_new(arena, ranks, &pipeline);
  store->parts_per_rank = setup.parts;
  store->rims = true;
  for (int grid = 0; grid < GRIDS; grid++) cut_into_parts(&store->placements[grid], setup.parts, &device->machine);
  if (device->backend->toolchain) {
    struct request request = {program, .machine = &device->machine, .schedule = SCHEDULE_UNFUSED, .variants = 1,
                              .placements = store->placements};
    const struct plan *plan = plan_search(arena, &request).at;
    store_allow_for(store, plan);
    module = store_generate(store, arena, device->backend->toolchain, &device->machine, plan);
    modules_compile(arena, &cache, &module, 1, 1);
    assert_null(module->failure);
  }
  const struct workers *workers = workers_start(arena, device, &cache, 0, true);
  store_open(store, device, workers, setup.blocks);
  if (module) module_load(arena, module, &workers->processor);
  for (int e = 0; module && e < store->engines.count; e++)
    for (int g = 0; g < module->plan->groups.count; g++) engine_admit(store->engines.at[e], &module->kernels[g]);
  *executable = executable_new(arena, store, program, module);
  return store;
}

static void transfer_all(struct store *store, const struct outside *arrays, bool outward) {
  store_wait(store);
  for (int grid = 0; grid < GRIDS; grid++)
    store_transfer(store, store->slots[grid], &arrays[grid], arrays[grid].layout.box, outward);
}

static void take_steps(struct arena *arena, const struct program *program, struct setup setup, struct outside *arrays) {
  struct arena *run = arena_child(arena);
  struct executable *executable;
  struct store *store = open_store(run, program, setup, &executable);
  for (int grid = 0; grid < GRIDS; grid++) {
    struct layout layout = layout_dense(grid_box(grid_at(program->graph, grid), 0));
    arrays[grid] = (struct outside){NEW(arena, double, layout.elements), layout, false};
    for (int i = 0; i < layout.elements; i++) ((double *)arrays[grid].memory)[i] = 1 + i * 37 % 101 / 7.0;
    pool_reserve_idle(&store->pools[grid], 1);
    store_assign(store, grid, pool_acquire(&store->pools[grid]));
  }
  transfer_all(store, arrays, false);
  for (int step = 0; step < STEPS; step++) {
    executable_run(executable, store, NULL, 1);
    executable_commit(executable, store);
  }
  transfer_all(store, arrays, true);
  assert_true(pool_buffer_bytes(&store->pools[1]) < pool_buffer_bytes(&store->pools[0]));
  arena_clear(run);
}

static void two_grids_give_the_interpreters_bytes(void **state) {
  static const struct setup setups[] = {{"cpu", 1, 3}, {"cpu", 2, 2}, {"emulator", 3, 1}};
  const struct program *program = program_on_two_grids(*state);
  struct outside expected[GRIDS], found[GRIDS];
  take_steps(*state, program, (struct setup){"reference", 1, 1}, expected);
  for (int i = 0; i < COUNT_OF(setups); i++) {
    take_steps(*state, program, setups[i], found);
    for (int grid = 0; grid < GRIDS; grid++)
      assert_memory_equal(found[grid].memory, expected[grid].memory, found[grid].layout.elements * sizeof(double));
  }
}

static void add_across_grids(void *context) {
  struct program *program = context;
  apply(program->graph, OP_ADD, program->results.at[0].node, program->results.at[1].node);
}

static void arithmetic_does_not_mix_grids(void **state) {
  struct arena *arena = *state;
  assert_false(attempt(arena->error, add_across_grids, program_on_two_grids(arena)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(two_grids_give_the_interpreters_bytes),
      TEST(arithmetic_does_not_mix_grids),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
