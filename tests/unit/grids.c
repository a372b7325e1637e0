/* One program on two grids of different sizes, which a reduction links. */
#include "codelets/module.h"
#include "tests/unit/programs.h"
#include "tests/unit/unit.h"

enum { GRIDS = 2 };

struct problem {
  struct program *program;
  struct placement placements[GRIDS];
  struct layout layouts[GRIDS];
};

static int two_passes(struct graph *graph, int value) {
  for (int axis = 0; axis < 2; axis++) value = as_state(graph, around(graph, value, axis, 1));
  return value;
}

/* Slot 1, on a small grid, is smoothed and then summed. Slot 0 is divided by that sum and then smoothed. */
static struct problem linked_grids(struct arena *arena) {
  struct graph *graph = square_graph(arena);
  int small = graph_add_grid(graph, (struct grid){.dimensions = 2, .cells = {48, 5, 1}, .periodic = {true, true}});
  int v = two_passes(graph, graph_intern(graph, (struct node){.op = OP_FIELD, .slot = 1, .grid = small}));
  int total = apply(graph, OP_SUM, v, 0), scaled = apply(graph, OP_DIVIDE, field(graph, 0), total);
  struct problem problem = {.program = program_of(graph, two_passes(graph, scaled))};
  APPEND(arena, problem.program->results, (struct result){v, 1, grid_box(grid_at(graph, small), 0)});
  for (int grid = 0; grid < GRIDS; grid++) {
    problem.placements[grid] = placement_new(grid_at(graph, grid), grid_box(grid_at(graph, grid), 0));
    problem.layouts[grid] = layout_dense(problem.placements[grid].stored);
  }
  return problem;
}

static double *new_array(struct arena *arena, const struct layout *layout) {
  enum { SLACK = ARRAY_SLACK / sizeof(double) };
  return NEW(arena, double, layout->elements + 2L * SLACK) + SLACK;
}

/* `arrays` and `numbers` are by node. */
static void run_kernel(struct arena *arena, const struct kernel *kernel, const struct layout *layout, void **arrays,
                       double *numbers) {
  const struct group *group = kernel->group;
  void **own = NEW(arena, void *, group->arrays);
  for (const struct group_value *value = group->values.at; value < group->values.at + group->values.count; value++) {
    if (value->pass >= 0) arrays[value->node] = new_array(arena, layout);
    if (value->array >= 0) own[value->array] = arrays[value->node];
  }
  st_launch *call = arena_allocate(arena, 1, kernel_call_bytes(kernel));
  for (int axis = 0; axis < AXES; axis++) call->hi[axis] = group->whole.hi[axis];
  for (int i = 0; i < group->uniforms.count; i++) ((st_number *)(call + 1))[i].d = numbers[group->uniforms.at[i]];
  st_word *tallies = NEW(arena, st_word, kernel->needs.workspace_words);
  char *scratch = NEW(arena, char, kernel->needs.local_bytes);
  assert_int_equal(((host_kernel *)kernel->functions[0])(own, tallies, call, scratch), 0);
  for (const struct group_value *value = group->values.at; value < group->values.at + group->values.count; value++)
    if (value->tally >= 0) numbers[value->node] = tally_sum(tallies);
}

static struct module *loaded_module(struct arena *arena, const struct problem *problem, const struct machine *machine) {
  struct request request = {problem->program, .machine = machine, .schedule = SCHEDULE_TILE,
                            .fuse_stages = 4, .variants = 1,      .placements = problem->placements};
  struct cache cache = cache_open(arena);
  struct module *module = module_generate(arena, &cpu_toolchain, machine, plan_search(arena, &request).at,
                                          problem->layouts, (struct lookups *[GRIDS]){0});
  modules_compile(arena, &cache, &module, 1, 1);
  assert_null(module->failure);
  module_load(arena, module, &(struct processor){0});
  return module;
}

static void kernels_on_two_grids_give_the_interpreters_bytes(void **state) {
  struct arena *arena = *state;
  struct problem problem = linked_grids(arena);
  struct graph *graph = problem.program->graph;
  void *fields[GRIDS], *expected[GRIDS], **arrays = NEW(arena, void *, graph->nodes.count);
  for (int grid = 0; grid < GRIDS; grid++) {
    fields[grid] = new_array(arena, &problem.layouts[grid]);
    expected[grid] = new_array(arena, &problem.layouts[grid]);
    for (int i = 0; i < problem.layouts[grid].elements; i++) ((double *)fields[grid])[i] = 1 + draw(1000) / 7.0;
    arrays[graph_intern(graph, (struct node){.op = OP_FIELD, .slot = grid, .grid = grid})] = fields[grid];
  }
  interpret(arena, problem.program, problem.layouts, fields, expected, NULL, NEW(arena, double, graph->nodes.count));

  struct machine machine = describe_cpu("a core", 1, 16, 1 << 20, 1 << 24);
  const struct module *module = loaded_module(arena, &problem, &machine);
  double *numbers = NEW(arena, double, graph->nodes.count);
  assert_int_equal(module->plan->groups.count, GRIDS);
  for (const struct kernel *kernel = module->kernels; kernel < module->kernels + GRIDS; kernel++)
    run_kernel(arena, kernel, &problem.layouts[kernel->group->passes->grid], arrays, numbers);
  for (int grid = 0; grid < GRIDS; grid++)
    assert_memory_equal(arrays[problem.program->results.at[grid].node], expected[grid],
                        problem.layouts[grid].elements * sizeof(double));
}

static void add_across_grids(void *context) {
  struct program *program = context;
  apply(program->graph, OP_ADD, program->results.at[0].node, program->results.at[1].node);
}

static void arithmetic_does_not_mix_grids(void **state) {
  struct arena *arena = *state;
  assert_false(attempt(arena->error, add_across_grids, linked_grids(arena).program));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(kernels_on_two_grids_give_the_interpreters_bytes),
      TEST(arithmetic_does_not_mix_grids),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
