/* The programs of the Krylov methods, as system.h lists them. */
#include "pipelines/solves/builder.h"

static struct program *new_routine(const struct builder *builder, enum routine routine, const char *job,
                                   bool is_usual) {
  return builder->system->routines[routine] = system_program(builder, job, is_usual);
}

/* A routine has one scalar, to which each unknown adds. */
static void add_to_scalar(struct graph *graph, struct program *program, int term) {
  if (program->scalars.count) program->scalars.at[0] = build_add(graph, program->scalars.at[0], term);
  else APPEND(graph->arena, program->scalars, term);
}

static void set_residual(const struct builder *builder, struct program *program, int u, int residual) {
  set_vector(builder, program, VECTOR_RESIDUAL, u, residual);
  add_to_scalar(builder->graph, program, dot_product(builder, u, residual, residual, false));
}

static int times_number(struct graph *graph, int number, int node, int addend) {
  int factor = number_node(graph, number);
  return build_op(graph, addend ? OP_FMA : OP_MULTIPLY, factor, node, addend);
}

/* An operator that reads no coefficients is applied again for less than it costs to store its image. */
static bool keeps_image(const struct builder *builder) {
  enum { MOST_REPEATED_TERMS = 9 };
  bool keeps = builder->graph->domain.mesh;
  for (int u = 0; u < builder->system->count; u++) keeps |= builder->rows[u].terms.count > MOST_REPEATED_TERMS;
  return keeps || builder->has_coefficient_arrays;
}

static void add_conjugate_gradients(struct builder *builder) {
  struct graph *graph = builder->graph;
  int count = builder->system->count, *directions = NEW(builder->scratch, int, count);
  bool is_usual = !builder->system->routines[ROUTINE_IMPROVE];
  struct program *direction = new_routine(builder, ROUTINE_DIRECTION, "direction", is_usual),
                 *update = new_routine(builder, ROUTINE_UPDATE, "update", is_usual);
  for (int u = 0; u < count; u++) {
    directions[u] = times_number(graph, NUMBER_B, vector_node(builder, VECTOR_DIRECTION, u),
                                 vector_node(builder, VECTOR_CORRECTION, u));
    set_vector(builder, direction, VECTOR_DIRECTION, u, directions[u]);
  }
  for (int u = 0; u < count; u++) {
    int image = or_zero(graph, linear_part(builder, builder->rows[u].residual, directions, true));
    if (keeps_image(builder)) set_vector(builder, direction, VECTOR_IMAGE, u, image);
    add_to_scalar(graph, direction, dot_product(builder, u, directions[u], image, true));
    image = keeps_image(builder) ? vector_node(builder, VECTOR_IMAGE, u) : apply_to(builder, u, VECTOR_DIRECTION);
    int earlier = times_number(graph, NUMBER_C, vector_node(builder, VECTOR_SOLUTION, u), 0);
    set_vector(builder, update, VECTOR_SOLUTION, u,
               times_number(graph, NUMBER_A, vector_node(builder, VECTOR_DIRECTION, u), earlier));
    int back = build_negate(graph, number_node(graph, NUMBER_A));
    set_residual(builder, update, u, build_op(graph, OP_FMA, back, image, vector_node(builder, VECTOR_RESIDUAL, u)));
  }
}

void build_routines(struct builder *builder) {
  struct graph *graph = builder->graph;
  bool is_symmetric = builder->system->is_symmetric;
  struct program *residual = new_routine(builder, ROUTINE_RESIDUAL, "residual",
                                         !builder->system->routines[ROUTINE_IMPROVE] || builder->system->has_guess),
                 *apply = new_routine(builder, ROUTINE_APPLY, "operator", !is_symmetric),
                 *combine = new_routine(builder, ROUTINE_COMBINE, "combination", !is_symmetric),
                 *dot = new_routine(builder, ROUTINE_DOT, "product", true),
                 *rounding = new_routine(builder, ROUTINE_ROUNDING, "rounding", false);
  for (int u = 0; u < builder->system->count; u++) {
    int right = vector_node(builder, VECTOR_RIGHT_SIDE, u), direction = vector_node(builder, VECTOR_DIRECTION, u),
        correction = vector_node(builder, VECTOR_CORRECTION, u);
    set_residual(builder, residual, u, build_subtract(graph, right, apply_to(builder, u, VECTOR_SOLUTION)));
    set_vector(builder, apply, VECTOR_IMAGE, u, apply_to(builder, u, VECTOR_CORRECTION));
    int sum = times_number(graph, NUMBER_C, vector_node(builder, VECTOR_IMAGE, u), 0);
    sum = times_number(graph, NUMBER_A, direction, times_number(graph, NUMBER_B, correction, sum));
    set_vector(builder, combine, VECTOR_IMAGE, u, sum);
    add_to_scalar(graph, dot, dot_product(builder, u, direction, correction, false));
    int rounded = build_fma(graph, row_size(builder, u), magnitude(graph, vector_node(builder, VECTOR_SOLUTION, u)),
                            magnitude(graph, right));
    add_to_scalar(graph, rounding, dot_product(builder, u, rounded, rounded, false));
  }
  if (is_symmetric) add_conjugate_gradients(builder);
}
