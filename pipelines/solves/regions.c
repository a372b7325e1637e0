/* The programs that find where a constant may be added to an unknown, and that take one away. */
#include "pipelines/solves/builder.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

int row_excess(struct builder *builder, int equation, int unknown) {
  struct graph *graph = builder->graph;
  int *values = NEW(builder->scratch, int, builder->problem->count);
  values[unknown] = build_convert(graph, build_constant(graph, 1), graph_is_single(graph));
  int size = magnitude(graph, linear_part(builder, builder->rows[equation].residual, values, true));
  int rounding =
      build_times(graph, 2 * (graph_is_single(graph) ? FLT_EPSILON : DBL_EPSILON), row_size(builder, equation));
  return size ? choice_of(graph, build_op(graph, OP_AT_MOST, size, rounding, 0), 0, size) : 0;
}

static int is_nonzero(struct graph *graph, int node) {
  return build_with_number(graph, OP_UNEQUAL, or_zero(graph, node), 0);
}

/* Whether any equation at a point would notice a constant added to the unknown. */
static int anchoring(struct builder *builder, int unknown) {
  struct box box = unknown_box(builder, unknown);
  int excess = 0;
  for (int e = 0; e < builder->problem->count; e++)
    if (!memcmp(&builder->system->unknowns[e].box, &box, sizeof box))
      excess = sum_of(builder->graph, excess, row_excess(builder, e, unknown));
  return is_nonzero(builder->graph, excess);
}

static int64_t length_of(const struct term *term) {
  return (term->edge > 0) + llabs(term->offset[0]) + llabs(term->offset[1]) + llabs(term->offset[2]);
}

/* The shortest ones, whichever unknown they lead to. A coefficient is then the sum of their magnitudes. */
static term_list list_links(const struct builder *builder, int unknown) {
  struct graph *graph = builder->graph;
  const term_list *terms = &builder->rows[unknown].terms;
  term_list links = {0};
  for (int64_t last = 0, length = 1; length > last;) {
    int64_t next = last = length;
    for (const struct term *term = terms->at; term < terms->at + terms->count; term++) {
      if (length_of(term) > length && (next == length || length_of(term) < next)) next = length_of(term);
      if (length_of(term) != length) continue;
      struct term *link = links.at;
      while (link < links.at + links.count &&
             (link->edge != term->edge || memcmp(link->offset, term->offset, sizeof term->offset) != 0))
        link++;
      struct term own = *term;
      own.coefficient = magnitude(graph, term->coefficient);
      if (link < links.at + links.count) link->coefficient = sum_of(graph, link->coefficient, own.coefficient);
      else if (links.count < MOST_LINKS) APPEND(graph->arena, links, own);
    }
    length = next;
  }
  return links;
}

/* 1 at a point that is not linked to the next one along some axis. Only the pattern can tell that of a mesh. */
static int breaking(const struct builder *builder, const struct unknown *own) {
  struct graph *graph = builder->graph;
  int broken = build_constant(graph, 0);
  for (int axis = 0; axis < AXES; axis++) {
    if (box_size(&own->box, axis) == 1) continue;
    int link = 0;
    for (const struct term *term = own->links.at; term < own->links.at + own->links.count; term++)
      if (length_of(term) == 1 && term->offset[axis] == 1) link = term->coefficient;
    int is_cut = build_with_number(graph, OP_EQUAL, or_zero(graph, link), 0);
    if (!graph->domain.periodic[axis])
      is_cut = bounded(graph, OP_PIN, 0, axis, -UNBOUNDED, own->box.hi[axis] - 1, is_cut, 0);
    broken = build_op(graph, OP_OR, broken, is_cut, 0);
  }
  return broken;
}

static struct program *pattern_program(const struct builder *builder, int unknown, int anchored) {
  struct graph *graph = builder->graph;
  const struct unknown *own = &builder->system->unknowns[unknown];
  struct program *program = system_program(builder, "pattern", false);
  int pattern = build_accumulate(graph, anchored, PATTERN_HAS_EQUATION, is_nonzero(graph, row_size(builder, unknown)));
  int place = build_constant(graph, 0);
  for (int i = 0; i < own->links.count; i++)
    pattern =
        build_accumulate(graph, pattern, 1 << (FIRST_LINK_BIT + i), is_nonzero(graph, own->links.at[i].coefficient));
  for (int axis = graph->domain.dimensions - 1; axis >= 0; axis--)
    place = build_accumulate(graph, build_index(graph, axis), (double)graph->domain.cells[axis] + 1, place);
  set_vector(builder, program, VECTOR_IMAGE, unknown, pattern);
  set_vector(builder, program, VECTOR_CORRECTION, unknown, builder->rows[unknown].volume);
  int draw = build_op(graph, OP_RANDOM, place, build_convert(graph, pattern, false), 0);
  APPEND(graph->arena, program->scalars, reduce_over(builder, OP_SUM, unknown, draw));
  return program;
}

static void add_levelling(const struct builder *builder, int unknown, bool has_members, bool is_usual) {
  struct graph *graph = builder->graph;
  struct unknown *own = &builder->system->unknowns[unknown];
  int image = vector_node(builder, VECTOR_IMAGE, unknown), one = build_constant(graph, 1);
  int members = has_members ? vector_node(builder, VECTOR_MEMBERS, unknown) : one;
  int floats = build_with_number(graph, OP_MAX, members, 0), is_void = build_with_number(graph, OP_LESS, members, 0);
  struct program *mean = own->mean[has_members] = system_program(builder, "mean", is_usual);
  APPEND(graph->arena, mean->scalars, dot_product(builder, unknown, floats, image, true));
  APPEND(graph->arena, mean->scalars, dot_product(builder, unknown, floats, one, true));
  APPEND(graph->arena, mean->scalars, dot_product(builder, unknown, image, image, false));
  struct program *lower = own->lower[has_members] = system_program(builder, "levelling", is_usual);
  int gone = choice_of(graph, is_void, image, build_multiply(graph, floats, number_node(graph, NUMBER_A)));
  int rest = build_subtract(graph, image, gone);
  set_vector(builder, lower, VECTOR_IMAGE, unknown, rest);
  APPEND(graph->arena, lower->scalars, dot_product(builder, unknown, rest, rest, false));
  APPEND(graph->arena, lower->scalars, dot_product(builder, unknown, gone, gone, false));
}

/* Whether a condition is known to hold in a corner of an unknown's points. */
static bool holds_in_a_corner(const struct builder *builder, int unknown, int condition) {
  struct box box = unknown_box(builder, unknown);
  if (!is_piecewise_uniform(builder, condition)) return false;
  int lower = value_at_point(builder, condition, box.lo), upper = value_at_point(builder, condition, box.hi);
  return node_at(builder->graph, lower)->value != 0 || node_at(builder->graph, upper)->value != 0;
}

void build_regions(struct builder *builder, int unknown) {
  struct graph *graph = builder->graph;
  struct unknown *own = &builder->system->unknowns[unknown];
  own->links = list_links(builder, unknown);
  int anchored = anchoring(builder, unknown);
  int facts[SETUP_FACTS] = {anchored, build_with_number(graph, OP_EQUAL, anchored, 0), breaking(builder, own)};
  for (int i = 0; i < SETUP_FACTS; i++) {
    if (!node_is_uniform(graph, facts[i])) facts[i] = reduce_over(builder, OP_LARGEST, unknown, facts[i]);
    APPEND(graph->arena, own->setup->scalars, facts[i]);
  }
  builder->system->numbers += SETUP_FACTS;
  own->pattern = pattern_program(builder, unknown, anchored);
  add_levelling(builder, unknown, false, !holds_in_a_corner(builder, unknown, anchored));
  add_levelling(builder, unknown, true, false);
}
