/* The programs of a solve along one axis. */
#include "pipelines/solves/builder.h"

#include <stdlib.h>

int only_axis(const struct builder *builder, const term_list *terms) {
  int axes = 0;
  for (int e = 0; e < builder->system->count; e++)
    for (const struct term *term = terms[e].at; term < terms[e].at + terms[e].count; term++)
      for (int axis = 0; axis < AXES; axis++) axes |= (term->offset[axis] || term->edge) << axis;
  if (!axes) return GREATER(builder->graph->domain.dimensions - 1, 0);
  return __builtin_popcount(axes) == 1 ? __builtin_ctz(axes) : -1;
}

bool is_tridiagonal(const struct builder *builder, const term_list *terms) {
  const struct linear_system *system = builder->system;
  if (system->axis < 0 || system->count > 1 || box_size(&system->unknowns->box, system->axis) < 3) return false;
  for (int t = 0; t < terms->count; t++)
    if (llabs(terms->at[t].offset[system->axis]) > 1) return false;
  return true;
}

static int diagonal_of(const struct builder *builder, enum diagonal diagonal) {
  const term_list *terms = &builder->rows->terms;
  for (int t = 0; t < terms->count; t++)
    if (terms->at[t].offset[builder->system->axis] == (int)diagonal - DIAGONAL_MAIN) return terms->at[t].coefficient;
  return 0;
}

static void build_elimination(const struct builder *builder) {
  static const enum vector places[DIAGONALS] = {VECTOR_DIRECTION, VECTOR_CORRECTION, VECTOR_IMAGE, VECTOR_SOLUTION};
  static const char *const names[DIAGONALS] = {"lower diagonal", "main diagonal", "upper diagonal", "solution"};
  struct graph *graph = builder->graph;
  struct program *program = builder->system->elimination = system_program(builder, "elimination", true);
  program->eliminates = 1 + builder->system->axis;
  for (int d = 0; d < DIAGONALS; d++) {
    int value = or_zero(graph, d == DIAGONAL_RIGHT ? builder->rows->right : diagonal_of(builder, d));
    /* Its slot keeps it apart from a diagonal with the same values. */
    struct node held = {OP_HOLD,
                        {build_convert(graph, value, graph_is_single(graph))},
                        .slot = 1 + d,
                        .single = graph_is_single(graph),
                        .name = names[d]};
    APPEND(graph->arena, program->results,
           (struct result){graph_intern(graph, held), places[d], unknown_box(builder, 0)});
  }
  APPEND(graph->arena, program->scalars,
         build_reduction(graph, OP_LARGEST, build_constant(graph, 0), builder->problem->equations->location));
}

void build_direct(const struct builder *builder, int e) {
  struct unknown *own = &builder->system->unknowns[e];
  for (int t = 0; t < builder->rows[e].terms.count; t++) {
    struct term term = builder->rows[e].terms.at[t];
    term.coefficient = set_aside(builder, e, 0, own->box, term.coefficient, "coefficient");
    APPEND(builder->graph->arena, own->terms, term);
  }
  own->volume = set_aside(builder, e, 0, own->box, builder->rows[e].volume, "volume");
  if (!builder->is_tridiagonal) return;
  set_vector(builder, own->setup, VECTOR_RIGHT_SIDE, e, builder->rows[e].right);
  build_elimination(builder);
}
