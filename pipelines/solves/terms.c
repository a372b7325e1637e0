/* Reads off an equation's stencil: the coefficient of each shifted unknown, boundary rules included. A mirror is a
 * different shift at each index, so its terms apply at one index each. */
#include "pipelines/lower/boundary.h"
#include "pipelines/solves/builder.h"

#include <string.h>

enum { DEEPEST_MIRROR = 256, MOST_TERMS = 2048 };

struct reader {
  struct builder *builder;
  struct graph *graph;
  bool imports;
  struct table known;
  LIST(term_list) lists;
};

bool is_own_point(const struct term *term) {
  return !term->edge && !term->offset[0] && !term->offset[1] && !term->offset[2];
}

int row_size(const struct builder *builder, int equation) {
  const term_list *terms = &builder->rows[equation].terms;
  int size = 0;
  for (int t = 0; t < terms->count; t++)
    size = sum_of(builder->graph, size, magnitude(builder->graph, terms->at[t].coefficient));
  return or_zero(builder->graph, size);
}

static struct term *find_like(const term_list *terms, const struct term *term) {
  for (struct term *other = terms->at; other < terms->at + terms->count; other++)
    if (other->unknown == term->unknown && other->edge == term->edge &&
        !memcmp(other->offset, term->offset, sizeof term->offset))
      return other;
  return NULL;
}

static void add_term(const struct reader *reader, term_list *terms, struct term term) {
  struct term *like = find_like(terms, &term);
  if (like) like->coefficient = sum_of(reader->graph, like->coefficient, term.coefficient);
  else if (term.coefficient) APPEND(reader->builder->scratch, *terms, term);
  if (terms->count > MOST_TERMS)
    expression_fail(reader->builder->problem->at, "the equation has more than %d terms at a point", MOST_TERMS);
}

static term_list terms_of(struct reader *reader, int id, struct box range);

static int factor_of(const struct reader *reader, int id) {
  const struct node *node = node_at(reader->graph, id);
  if (node->variation == LITERAL && node->value == 0) return 0;
  return reader->imports ? import_node(reader->builder, id) : id;
}

/* Adds the terms of a node, each times a factor. */
static void add_scaled(struct reader *reader, term_list *sum, int factor, int id, struct box range) {
  term_list terms = terms_of(reader, id, range);
  for (int t = 0; t < terms.count; t++) {
    struct term term = terms.at[t];
    term.coefficient = product_of(reader->graph, factor, term.coefficient);
    add_term(reader, sum, term);
  }
}

/* Adds the terms of a node as they are seen from `shift` points before, where that lies in `range`. */
static void add_shifted(struct reader *reader, term_list *sum, int id, struct box range, int axis, int64_t shift) {
  if (!reader->graph->domain.periodic[axis]) {
    range.lo[axis] += shift;
    range.hi[axis] += shift;
  }
  term_list terms = terms_of(reader, id, range);
  for (int t = 0; t < terms.count; t++) {
    struct term term = terms.at[t];
    term.offset[axis] += shift;
    term.coefficient = build_shift(reader->graph, term.coefficient, axis, shift);
    add_term(reader, sum, term);
  }
}

static term_list terms_of_map(struct reader *reader, const struct node *map, struct box range) {
  term_list sum = {0};
  int axis = map->axis;
  if (map->scale == 1) add_shifted(reader, &sum, map->args[0], range, axis, map->lo);
  else if (box_size(&range, axis) > DEEPEST_MIRROR)
    expression_fail(reader->builder->problem->at, "the equation reads its unknown too far beyond a wall");
  for (int64_t i = range.lo[axis]; i <= range.hi[axis] && map->scale != 1; i++) {
    term_list here = {0};
    add_shifted(reader, &here, map->args[0], box_clip(range, axis, i, i), axis, (map->scale - 1) * i + map->lo);
    for (struct term *term = here.at; term < here.at + here.count; term++) {
      if (box_size(&range, axis) > 1)
        term->coefficient = bounded(reader->graph, OP_PIN, 0, axis, i, i, term->coefficient, 0);
      add_term(reader, &sum, *term);
    }
  }
  return sum;
}

static int coefficient_in(const term_list *terms, const struct term *term) {
  const struct term *like = find_like(terms, term);
  return like ? like->coefficient : 0;
}

/* Of a choice by index, or by a condition. Only the arms that `range` meets count. */
static term_list terms_of_choice(struct reader *reader, struct node choice, struct box range) {
  struct graph *graph = reader->graph;
  int axis = choice.axis, arms = 0;
  struct box ranges[] = {box_clip(range, axis, choice.lo, choice.hi),
                         box_clip(range, axis, -2 * UNBOUNDED, choice.lo - 1),
                         box_clip(range, axis, choice.hi + 1, 2 * UNBOUNDED)};
  if (choice.op == OP_SELECT) ranges[1] = ranges[2] = range, ranges[0] = EMPTY_BOX;
  term_list lists[3] = {0}, sum = {0};
  for (int a = 0; a < 3; a++) {
    if (!box_is_empty(&ranges[a])) lists[a] = terms_of(reader, choice.args[a], ranges[a]);
    arms += !box_is_empty(&ranges[a]);
  }
  for (int a = 0; a < 3; a++)
    for (const struct term *term = lists[a].at; term < lists[a].at + lists[a].count; term++) {
      if (find_like(&sum, term)) continue;
      struct term merged = *term;
      struct node pin = {.op = OP_PIN, .axis = axis, .lo = choice.lo, .hi = choice.hi};
      for (int b = 0; b < 3; b++) pin.args[b] = or_zero(graph, coefficient_in(&lists[b], term));
      if (choice.op == OP_SELECT)
        merged.coefficient =
            choice_of(graph, or_zero(graph, factor_of(reader, choice.args[0])), pin.args[1], pin.args[2]);
      else if (arms > 1) merged.coefficient = choose_by_index(graph, pin);
      add_term(reader, &sum, merged);
    }
  return sum;
}

/* Only the cell beyond the edge is told, and with a coefficient of 1 unless that is uniform. That is enough, since an
 * equation that crosses edges is never solved from its terms. */
static term_list terms_of_gather(struct reader *reader, const struct node *gather, struct box range) {
  term_list terms = terms_of(reader, gather->args[0], range), sum = {0};
  for (int t = 0; t < terms.count; t++) {
    struct term term = terms.at[t];
    if (term.edge) continue;
    term.edge = gather->edge + 1;
    if (!node_is_uniform(reader->graph, term.coefficient)) term.coefficient = build_constant(reader->graph, 1);
    add_term(reader, &sum, term);
  }
  return sum;
}

static term_list terms_of_weights(struct reader *reader, const struct node *loop, struct box range) {
  struct weights weights = reader->graph->tables.at[loop->table];
  term_list sum = {0};
  for (int m = 0; m < weights.count; m++) {
    term_list terms = {0};
    add_shifted(reader, &terms, loop->args[0], range, loop->axis, m - weights.count / 2);
    for (struct term *term = terms.at; term < terms.at + terms.count; term++) {
      term->coefficient = build_times(reader->graph, weights.at[m], term->coefficient);
      add_term(reader, &sum, *term);
    }
  }
  return sum;
}

static term_list terms_of_arithmetic(struct reader *reader, const struct node *node, struct box range) {
  struct graph *graph = reader->graph;
  const unsigned char *degrees = reader->builder->degrees;
  const int *args = node->args;
  int one = build_constant(graph, 1), minus_one = build_constant(graph, -1), varied = degrees[args[1]] != DEGREE_NONE;
  term_list sum = {0};
  if (node->op == OP_DIVIDE || node->op == OP_QUOTIENT) {
    add_scaled(reader, &sum, build_inverse(graph, or_zero(graph, factor_of(reader, args[1]))), args[0], range);
  } else if (node->op >= OP_MULTIPLY) {
    if (terms_of(reader, args[varied], range).count)
      add_scaled(reader, &sum, factor_of(reader, args[!varied]), args[varied], range);
    add_scaled(reader, &sum, one, args[2], range);
  } else {
    add_scaled(reader, &sum, node->op == OP_NEGATE ? minus_one : one, args[0], range);
    add_scaled(reader, &sum, node->op == OP_SUBTRACT ? minus_one : one, args[1], range);
  }
  return sum;
}

static term_list new_terms(struct reader *reader, int id, struct box range) {
  const struct problem *problem = reader->builder->problem;
  struct node node = *node_at(reader->graph, id);
  term_list terms = {0};
  for (int u = 0; u < problem->count; u++)
    if (problem->equations[u].unknown == id)
      add_term(reader, &terms, (struct term){u, .coefficient = build_constant(reader->graph, 1)});
  switch (node.op) {
  case OP_UNKNOWN: return terms;
  case OP_MAP: return terms_of_map(reader, &node, range);
  case OP_WALL:
  case OP_PIN:
  case OP_SELECT: return terms_of_choice(reader, node, range);
  case OP_GATHER: return terms_of_gather(reader, &node, range);
  case OP_CORRELATE: return terms_of_weights(reader, &node, range);
  default: return terms_of_arithmetic(reader, &node, range);
  }
}

/* They hold at the points of `range`. */
static term_list terms_of(struct reader *reader, int id, struct box range) {
  if (!reader->builder->degrees[id]) return (term_list){0};
  struct {
    int64_t id;
    struct box range;
  } key = {id, range};
  int known = table_get(&reader->known, &key, sizeof key);
  if (known >= 0 && known < reader->lists.count) return reader->lists.at[known];
  term_list terms = new_terms(reader, id, range);
  table_put(&reader->known, &key, sizeof key, reader->lists.count);
  APPEND(reader->builder->scratch, reader->lists, terms);
  return terms;
}

term_list read_terms(struct builder *builder, int equation, bool imports) {
  struct reader reader = {builder, builder->graph, imports, .known.arena = builder->scratch};
  return terms_of(&reader, builder->rows[equation].residual, unknown_box(builder, equation));
}
