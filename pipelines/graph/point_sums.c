#include "pipelines/graph/point_sums.h"

#include "pipelines/graph/build.h"

/* How far a product is taken apart, and how many terms back a point looks for its like. */
enum { DEEPEST_PRODUCT = 6, RECENT_TERMS = 8 };

int build_place(struct graph *graph, const int steps[AXES]) {
  return graph_intern(graph, (struct node){.op = OP_PLACE, .args = {steps[0], steps[1], steps[2]}});
}

int build_points(struct graph *graph, int place, int data, int weight, int others) {
  return graph_intern(graph, (struct node){.op = OP_POINTS, .args = {place, weight, others}, .data = data});
}

int build_spread(struct graph *graph, int points, int location, int record) {
  bool single = record && graph_is_single(graph);
  return graph_intern(graph, (struct node){.op = OP_SPREAD, .args = {points, location, record}, .single = single});
}

static bool is_product(const struct graph *graph, const struct node *node) {
  return node->op == OP_MULTIPLY || node->op == OP_NEGATE || node->op == OP_CONVERT ||
         (node->op == OP_DIVIDE && node_at(graph, node->args[1])->variation <= FIXED);
}

static int count_spreads(const struct graph *graph, int id, int depth) {
  const struct node *node = node_at(graph, id);
  if (node->op == OP_SPREAD) return !node->args[2];
  if (!depth || node->variation <= UNIFORM || !is_product(graph, node)) return 0;
  return count_spreads(graph, node->args[0], depth - 1) + count_spreads(graph, node->args[1], depth - 1);
}

/* A product of a number that is fixed in time, a spread, and all else. */
struct term {
  int weight, spread, factor;
};

static struct term unit_term(struct graph *graph) {
  int one = build_constant(graph, 1);
  return (struct term){one, 0, one};
}

/* A float that was made of a double counts as that double. */
static int unrounded(struct graph *graph, int id) {
  return build_convert(graph, node_at(graph, id)->op == OP_CONVERT ? node_at(graph, id)->args[0] : id, false);
}

static void take_factors(struct graph *graph, int id, int depth, struct term *term) {
  struct node node = *node_at(graph, id);
  if (node.variation <= FIXED) {
    term->weight = build_multiply(graph, term->weight, unrounded(graph, id));
  } else if (node.op == OP_SPREAD && !node.args[2]) {
    term->spread = id;
  } else if (!depth || !is_product(graph, &node) || node.is_state) {
    term->factor = build_multiply(graph, term->factor, id);
  } else {
    take_factors(graph, node.args[0], depth - 1, term);
    if (node.op == OP_MULTIPLY) take_factors(graph, node.args[1], depth - 1, term);
    if (node.op == OP_DIVIDE) term->weight = build_divide(graph, term->weight, unrounded(graph, node.args[1]));
    if (node.op == OP_NEGATE) term->weight = build_negate(graph, term->weight);
  }
}

/* The product of a and b, of which b may be absent. It has no spread unless it has just one. */
static struct term split_term(struct graph *graph, int a, int b, bool is_negative) {
  if (count_spreads(graph, a, DEEPEST_PRODUCT) + count_spreads(graph, b, DEEPEST_PRODUCT) != 1) return (struct term){0};
  struct term term = unit_term(graph);
  take_factors(graph, a, DEEPEST_PRODUCT, &term);
  if (b) take_factors(graph, b, DEEPEST_PRODUCT, &term);
  if (is_negative) term.weight = build_negate(graph, term.weight);
  return term;
}

/* A term's points with its weight, and then the `others`. It is 0 where each of a long list would need changing. */
static int weighted_points(struct graph *graph, struct term term, int others) {
  int points = node_at(graph, term.spread)->args[0];
  struct node first = *node_at(graph, points);
  if (!others && term.weight == build_constant(graph, 1)) return points;
  if (first.args[2]) return 0;
  return build_points(graph, first.args[0], first.data, build_multiply(graph, term.weight, first.args[1]), others);
}

static int join_terms(struct graph *graph, struct term earlier, struct term later) {
  if (!earlier.spread || earlier.factor != later.factor) return 0;
  int location = node_at(graph, later.spread)->args[1];
  int points = node_at(graph, earlier.spread)->args[1] == location ? weighted_points(graph, earlier, 0) : 0;
  points = points ? weighted_points(graph, later, points) : 0;
  return points ? build_multiply(graph, later.factor, build_spread(graph, points, location, 0)) : 0;
}

/* The sum with the term joined to one of its last few, or 0. */
static int join_sum(struct graph *graph, int sum, struct term term, int depth) {
  struct node node = *node_at(graph, sum);
  if (node.is_state) return 0;
  if (node.op == OP_CONVERT && node.single && depth) return join_sum(graph, node.args[0], term, depth - 1);
  if (node.op != OP_ADD && node.op != OP_SUBTRACT && node.op != OP_FMA)
    return join_terms(graph, split_term(graph, sum, 0, false), term);
  int rest = node.op == OP_FMA ? 2 : 0;
  struct term last = split_term(graph, node.args[1], node.op == OP_FMA ? node.args[0] : 0, node.op == OP_SUBTRACT);
  int joined = join_terms(graph, last, term);
  if (joined) return build_add(graph, node.args[rest], joined);
  node.args[rest] = depth ? join_sum(graph, node.args[rest], term, depth - 1) : 0;
  return node.args[rest] ? build_op(graph, node.op, node.args[0], node.args[1], node.args[2]) : 0;
}

int add_point_term(struct graph *graph, int a, int b, bool subtracts) {
  struct term term = split_term(graph, b, 0, subtracts);
  return term.spread ? join_sum(graph, a, term, RECENT_TERMS) : 0;
}
