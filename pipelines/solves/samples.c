/* Guesses at an operator, from its coefficients at a few points. The guesses choose the method and the levels, so a
 * wrong one costs time and no accuracy. What is not known before the run is taken as 1, or drawn at random. */
#include "pipelines/solves/builder.h"

#include <math.h>
#include <string.h>

struct sampler {
  struct builder *builder;
  bool draws; /* also the outcome of each comparison, so that no branch hides between the points */
  struct table known;
  LIST(double) values;
};

static double sample(struct sampler *sampler, int id, const int64_t point[AXES]);

static double unknown_value(const struct sampler *sampler, int id, const int64_t point[AXES]) {
  uint64_t hash = hash_bytes(hash_bytes(0, &id, sizeof id), point, AXES * sizeof *point);
  return sampler->draws ? 1 + ldexp((double)(hash >> 11), -53) : 1;
}

static double evaluate(struct sampler *sampler, int id, const int64_t point[AXES]) {
  const struct graph *graph = sampler->builder->graph;
  const struct node *node = node_at(graph, id);
  int64_t index = point[node->axis], moved[AXES] = {point[0], point[1], point[2]};
  moved[node->axis] = node->scale * index + node->lo;
  if (node->op == OP_INDEX) return (double)index;
  if (node->op == OP_MAP) return sample(sampler, node->args[0], moved);
  if (node->op == OP_WALL || (node->op == OP_PIN && !node->is_state))
    return sample(sampler, node->args[index < node->lo ? 1 : index > node->hi ? 2 : 0], point);
  if (node->op < OP_CONVERT || (node->is_state && node->variation == VARYING)) return unknown_value(sampler, id, point);
  if (sampler->draws && (node->op == OP_LESS || node->op == OP_AT_MOST)) return unknown_value(sampler, id, point) < 1.5;
  double args[3];
  for (int a = 0; a < 3; a++) args[a] = sample(sampler, node->args[a], point);
  return node_apply(graph, node, args[0], args[1], args[2]);
}

static double sample(struct sampler *sampler, int id, const int64_t point[AXES]) {
  const struct graph *graph = sampler->builder->graph;
  const struct node *node = node_at(graph, id);
  if (node->variation <= FIXED) return node->value;
  int64_t key[AXES + 1] = {0, 0, 0, id};
  for (int axis = 0; axis < AXES; axis++)
    if (node->varies >> axis & 1)
      key[axis] = graph->domain.periodic[axis] ? wrap_index(point[axis], graph->domain.cells[axis]) : point[axis];
  int known = table_get(&sampler->known, key, sizeof key);
  if (known >= 0 && known < sampler->values.count) return sampler->values.at[known];
  double value = evaluate(sampler, id, key);
  table_put(&sampler->known, key, sizeof key, sampler->values.count);
  APPEND(sampler->builder->scratch, sampler->values, value);
  return value;
}

/* The coefficient of an unknown at an offset. */
static double entry(struct sampler *sampler, const term_list *terms, int unknown, const int64_t offset[AXES],
                    const int64_t point[AXES]) {
  for (const struct term *term = terms->at; term < terms->at + terms->count; term++)
    if (term->unknown == unknown && !memcmp(term->offset, offset, sizeof term->offset))
      return sample(sampler, term->coefficient, point);
  return 0;
}

static bool is_symmetric_at(struct sampler *sampler, const term_list *terms, const int *volumes, int e,
                            const int64_t point[AXES]) {
  const struct grid *domain = &sampler->builder->graph->domain;
  double volume = sample(sampler, volumes[e], point), size = 0, misfit = 0;
  for (const struct term *term = terms[e].at; term < terms[e].at + terms[e].count; term++) {
    struct box other;
    int64_t back[AXES];
    for (int axis = 0; axis < AXES; axis++) {
      int64_t index = point[axis] + term->offset[axis];
      other.lo[axis] = other.hi[axis] = domain->periodic[axis] ? wrap_index(index, domain->cells[axis]) : index;
      back[axis] = -term->offset[axis];
    }
    if (!box_holds(unknown_box(sampler->builder, term->unknown), other)) continue;
    double own = volume * sample(sampler, term->coefficient, point);
    misfit += fabs(own - sample(sampler, volumes[term->unknown], other.lo) *
                             entry(sampler, &terms[term->unknown], e, back, other.lo));
    size += fabs(own);
  }
  return !(misfit > (domain->single ? 1e-6 : 1e-10) * size);
}

bool seems_symmetric(struct builder *builder, const term_list *terms, const int *volumes) {
  const struct box picks = {{0, 0, 0}, {4, 4, 4}};
  struct sampler sampler = {builder, true, .known.arena = builder->scratch};
  if (builder->graph->domain.mesh) return false;
  for (int e = 0; e < builder->problem->count; e++) {
    struct box box = unknown_box(builder, e);
    FOR_POINTS(pick, picks) {
      int64_t point[AXES];
      for (int axis = 0; axis < AXES; axis++) {
        int64_t lo = box.lo[axis], hi = box.hi[axis], indices[] = {lo, lo + 1, (lo + hi) / 2, hi - 1, hi};
        point[axis] = LESSER(GREATER(indices[pick[axis]], lo), hi);
      }
      if (!is_symmetric_at(&sampler, terms, volumes, e, point)) return false;
    }
  }
  return true;
}

/* Those links count that follow one axis. */
static void add_shares(struct sampler *sampler, const term_list *terms, const int64_t point[AXES],
                       double shares[AXES]) {
  double sizes[AXES] = {0}, total = 0;
  for (const struct term *term = terms->at; term < terms->at + terms->count; term++)
    for (int axis = 0; axis < AXES; axis++)
      if (term->offset[axis] && !term->offset[(axis + 1) % AXES] && !term->offset[(axis + 2) % AXES])
        sizes[axis] += fabs(sample(sampler, term->coefficient, point));
  for (int axis = 0; axis < AXES; axis++) total += sizes[axis];
  for (int axis = 0; axis < AXES && total > 0 && isfinite(total); axis++) shares[axis] += sizes[axis] / total;
}

void estimate_strengths(struct builder *builder, int unknown, const term_list *terms, double strengths[AXES]) {
  enum { PICKS = 4 };
  const struct box picks = {{0, 0, 0}, {PICKS - 1, PICKS - 1, PICKS - 1}};
  struct sampler sampler = {builder, false, .known.arena = builder->scratch};
  struct box box = unknown_box(builder, unknown);
  memset(strengths, 0, AXES * sizeof *strengths);
  FOR_POINTS(pick, picks) {
    int64_t point[AXES];
    for (int axis = 0; axis < AXES; axis++)
      point[axis] = box.lo[axis] + box_size(&box, axis) * (pick[axis] + 1) / (PICKS + 1);
    add_shares(&sampler, terms, point, strengths);
  }
  if (strengths[0] + strengths[1] + strengths[2] > 0) return;
  for (int axis = 0; axis < builder->graph->domain.dimensions; axis++)
    strengths[axis] = pow(builder->lowering->pipeline->spacing[axis], -2);
}
