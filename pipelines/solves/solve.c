#include "pipelines/lower/finish.h"
#include "pipelines/lower/metric.h"
#include "pipelines/operators/mesh_operators.h"
#include "pipelines/solves/builder.h"

int new_unknown(struct lowering *lowering) {
  struct graph *graph = lowering->graph;
  return graph_intern(graph,
                      (struct node){.op = OP_UNKNOWN, .serial = graph->nodes.count, .single = graph_is_single(graph)});
}

/* A point's share of an integral, but for a factor that all have. */
static int point_volume(struct lowering *lowering, int location) {
  struct graph *graph = lowering->graph;
  int volume = graph->domain.mesh ? mesh_table(lowering, CELL_AREA, 0) : build_constant(graph, 1);
  struct box box = grid_box(&graph->domain, location);
  for (int axis = 0; axis < graph->domain.dimensions; axis++)
    if (location >> axis & 1 && !graph->domain.periodic[axis])
      volume = build_multiply(
          graph, volume,
          bounded(graph, OP_PIN, 0, axis, 1, box.hi[axis] - 1, build_constant(graph, 1), build_constant(graph, 0.5)));
  if (!has_metric(lowering)) return volume;
  int common = build_constant(graph, 1);
  return by_volume(lowering, (struct scalar){volume, .located = ~0, .location = location}, OP_MULTIPLY, &common);
}

static void refuse_degree(const struct builder *builder, int id) {
  const struct problem *problem = builder->problem;
  if (builder->degrees[id] == DEGREE_OTHER)
    expression_fail(problem->at, "this is not linear in '%s', so it cannot be solved for", problem->name);
  if (builder->degrees[id] == DEGREE_GLOBAL)
    expression_fail(problem->at,
                    "'%s' may be shifted here, but not reduced or passed to another solve: a linear stencil is needed",
                    problem->name);
}

/* Takes the Dirichlet sides from an unknown's box, and returns what lies within them. */
static int within_pins(const struct builder *builder, int e) {
  const struct equation *equation = &builder->problem->equations[e];
  struct box *box = &builder->system->unknowns[e].box;
  int id = equation->pinned ? equation->pinned : equation->unknown;
  *box = grid_box(&builder->graph->domain, equation->location);
  for (const struct node *pin; (pin = node_at(builder->graph, id))->op == OP_PIN; id = pin->args[0]) {
    if (builder->degrees[pin->args[1]] || builder->degrees[pin->args[2]]) break;
    *box = box_clip(*box, pin->axis, pin->lo, pin->hi);
  }
  return id;
}

static void add_root(const struct builder *builder, struct program *program, int e, int node) {
  APPEND(builder->scratch, program->results, (struct result){node, .box = unknown_box(builder, e)});
}

static void find_demand(struct builder *builder, const int *inner, const int *volumes) {
  const struct problem *problem = builder->problem;
  struct program roots = {.graph = builder->graph};
  for (int e = 0; e < problem->count; e++) {
    add_root(builder, &roots, e, builder->rows[e].residual);
    add_root(builder, &roots, e, inner[e]);
    add_root(builder, &roots, e, volumes[e]);
    if (builder->rows[e].right) add_root(builder, &roots, e, builder->rows[e].right);
  }
  builder->degrees = find_degrees(builder->scratch, builder->graph, problem->equations, problem->count);
  builder->demand = program_demand(builder->scratch, &roots);
}

/* A vertex may be set only here and there. The equation is dropped where it is. */
static bool drop_set_vertices(struct builder *builder, int e, int inner) {
  int *ones = NEW(builder->scratch, int, builder->problem->count);
  if (inner == builder->problem->equations[e].unknown) return false;
  ones[e] = build_convert(builder->graph, build_constant(builder->graph, 1), graph_is_single(builder->graph));
  int is_free = or_zero(builder->graph, linear_part(builder, inner, ones, false));
  builder->rows[e].residual = choice_of(builder->graph, is_free, builder->rows[e].residual, 0);
  return true;
}

static void check_walls(const struct builder *builder) {
  struct program *program = program_new(builder->lowering, "equations");
  for (int e = 0; e < builder->problem->count; e++) add_root(builder, program, e, builder->rows[e].residual);
  program_finish(builder->lowering, program);
  builder->lowering->pipeline->programs.count--;
}

static int right_side(struct builder *builder, int e) {
  struct graph *graph = builder->graph;
  int constant = constant_part(builder, builder->rows[e].residual);
  if (node_at(graph, constant)->op == OP_NEGATE) return node_at(graph, constant)->args[0];
  return constant ? build_op(graph, OP_NEGATE, constant, 0, 0) : 0;
}

static void analyse(struct builder *builder, int *volumes) {
  const struct problem *problem = builder->problem;
  int *inner = NEW(builder->scratch, int, problem->count);
  bool uses_unknown = false, has_changed = false;
  builder->degrees = find_degrees(builder->scratch, builder->graph, problem->equations, problem->count);
  for (int e = 0; e < problem->count; e++) {
    refuse_degree(builder, builder->rows[e].residual = problem->equations[e].residual);
    refuse_degree(builder, problem->equations[e].pinned);
    uses_unknown |= builder->degrees[problem->equations[e].residual];
    inner[e] = within_pins(builder, e);
    if (box_is_empty(&builder->system->unknowns[e].box))
      expression_fail(problem->at, "every point of '%s' is a Dirichlet vertex, so nothing is left to solve for",
                      problem->name);
  }
  if (!uses_unknown) expression_fail(problem->at, "this does not use '%s', so it cannot be solved for", problem->name);
  for (int e = 0; e < problem->count; e++) volumes[e] = point_volume(builder->lowering, problem->equations[e].location);
  check_walls(builder);
  find_demand(builder, inner, volumes);
  for (int e = 0; e < problem->count; e++) has_changed |= drop_set_vertices(builder, e, inner[e]);
  if (has_changed) find_demand(builder, inner, volumes);
  for (int e = 0; e < problem->count; e++) builder->rows[e].right = right_side(builder, e);
  find_demand(builder, inner, volumes);
}

static void add_vector_operand(struct builder *builder, enum vector vector, int e, int node) {
  add_operand(builder, or_zero(builder->graph, node),
              (struct operand){true, vector_slot(builder->system, vector, e), unknown_box(builder, e)});
}

static void list_operands(struct builder *builder, const int *volumes) {
  struct graph *graph = builder->graph;
  const struct problem *problem = builder->problem;
  struct linear_system *system = builder->system;
  int rtol = problem->rtol ? problem->rtol : build_constant(graph, graph_is_single(graph) ? 1e-4 : 1e-8);
  add_operand(builder, rtol, (struct operand){.place = NUMBER_RTOL});
  for (int e = 0; e < problem->count; e++) system->has_guess |= problem->equations[e].guess && system->axis < 0;
  for (int e = 0; e < problem->count; e++) {
    if (builder->is_tridiagonal) builder->rows[e].right = import_node(builder, builder->rows[e].right);
    else add_vector_operand(builder, VECTOR_RIGHT_SIDE, e, builder->rows[e].right);
    if (system->has_guess) add_vector_operand(builder, VECTOR_SOLUTION, e, problem->equations[e].guess);
    builder->rows[e].volume = import_node(builder, volumes[e]);
  }
}

/* All that the system's programs are made of. Applying the operator imports what it needs. */
static uint64_t system_key(struct builder *builder) {
  const struct linear_system *system = builder->system;
  uint64_t key = hash_string(system->is_quiet + 2 * builder->problem->is_complex, system->name);
  for (int e = 0; e < system->count; e++) {
    int facts[] = {apply_to(builder, e, VECTOR_DIRECTION), builder->rows[e].volume,
                   builder->problem->equations[e].location, system->has_guess,
                   builder->is_tridiagonal ? builder->rows[e].right : 0};
    key = hash_bytes(key, facts, sizeof facts);
  }
  for (int i = 0; i < system->operands.count; i++)
    key = hash_bytes(key, &system->operands.at[i].box, sizeof(struct box));
  const struct program *formulas = system->formulas;
  return formulas ? hash_bytes(key, formulas->results.at, formulas->results.count * sizeof(struct result)) : key;
}

/* `terms` and `volumes` are the outer program's. */
static void build_system(struct builder *builder, const term_list *terms, const int *volumes) {
  struct linear_system *system = builder->system;
  system->is_symmetric = system->axis < 0 && seems_symmetric(builder, terms, volumes);
  for (int e = 0; e < system->count; e++) builder->rows[e].terms = read_terms(builder, e, true);
  for (int e = 0; e < system->count; e++) {
    double strengths[AXES];
    system->unknowns[e].setup = system_program(builder, "setup", !builder->is_tridiagonal);
    system->unknowns[e].first_number = system->numbers;
    if (system->axis >= 0) {
      build_direct(builder, e);
      continue;
    }
    build_regions(builder, e);
    estimate_strengths(builder, e, &terms[e], strengths);
    build_cycle(builder, e, strengths);
  }
  if (system->axis < 0) build_routines(builder);
}

static int find_system(struct builder *builder, const int *volumes) {
  struct graph *graph = builder->graph;
  term_list *terms = NEW(builder->scratch, term_list, builder->system->count);
  for (int e = 0; e < builder->system->count; e++) terms[e] = read_terms(builder, e, false);
  builder->system->axis = only_axis(builder, terms);
  builder->is_tridiagonal = is_tridiagonal(builder, terms);
  list_operands(builder, volumes);
  builder->system->key = system_key(builder);
  for (int number = 0; number < graph->systems.count; number++)
    if (graph->systems.at[number]->key == builder->system->key) return number;
  build_system(builder, terms, volumes);
  APPEND(graph->arena, graph->systems, builder->system);
  return graph->systems.count - 1;
}

int link_operands(const struct builder *builder, int system) {
  struct graph *graph = builder->graph;
  int list = 0;
  for (int i = builder->operands.count - 1; i >= 0; i--) {
    int node = builder->operands.at[i];
    if (builder->system->operands.at[i].is_array) node = build_convert(graph, node, graph_is_single(graph));
    list = graph_intern(graph, (struct node){.op = OP_OPERANDS, .args = {node, list}, .system = system, .slot = i});
  }
  return list;
}

static struct builder new_builder(struct lowering *lowering, const struct problem *problem) {
  struct arena *scratch = arena_child(lowering->arena);
  struct linear_system *system = NEW(lowering->arena, struct linear_system, 1);
  *system = (struct linear_system){problem->name,
                                   problem->count,
                                   NEW(lowering->arena, struct unknown, problem->count),
                                   .slots = VECTORS * problem->count,
                                   .numbers = FIXED_NUMBERS,
                                   .is_quiet = problem->is_quiet};
  return (struct builder){lowering,
                          lowering->graph,
                          scratch,
                          problem,
                          system,
                          NEW(scratch, struct row, problem->count),
                          .imported.arena = scratch};
}

bool is_tridiagonal_problem(struct lowering *lowering, const struct problem *problem) {
  if (problem->count > 1) return false;
  struct builder builder = new_builder(lowering, problem);
  analyse(&builder, &(int){0});
  term_list terms = read_terms(&builder, 0, false);
  builder.system->axis = only_axis(&builder, &terms);
  bool is_so = is_tridiagonal(&builder, &terms);
  arena_clear(builder.scratch);
  return is_so;
}

void solve_problem(struct lowering *lowering, const struct problem *problem) {
  struct graph *graph = lowering->graph;
  struct builder builder = new_builder(lowering, problem);
  struct arena *scratch = builder.scratch;
  int *volumes = NEW(scratch, int, problem->count);
  analyse(&builder, volumes);
  struct node solution = {
      .op = OP_SOLUTION, .system = find_system(&builder, volumes), .single = graph_is_single(graph)};
  solution.args[0] = link_operands(&builder, solution.system);
  int *solutions = NEW(scratch, int, problem->count);
  for (; solution.slot < problem->count; solution.slot++) {
    solutions[solution.slot] = graph_intern(graph, solution);
    name_node(graph, solutions[solution.slot], problem->name, false);
  }
  struct table solved = {.arena = scratch};
  for (int e = 0; e < problem->count; e++) graph_replace(&solved, problem->equations[e].unknown, solutions[e]);
  for (int e = 0; e < problem->count; e++) {
    struct equation *equation = &problem->equations[e];
    equation->solution = equation->pinned ? graph_rewrite(graph, equation->pinned, &solved) : solutions[e];
  }
  arena_clear(scratch);
}
