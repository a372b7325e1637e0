#include "pipelines/graph/factors.h"

#include <float.h>
#include <math.h>

enum { DEEPEST_SEARCH = 8 };

/* The step's size is not known while the graph is built, so a fixed factor must leave it fourteen decades. */
static const double LEAST_BESIDE_DT = 1e-24;

static bool is_outside(double number, double least) {
  return number != 0 && isfinite(number) && (fabs(number) < least || fabs(number) > 1 / least);
}

static bool leaves_no_room(const struct graph *graph, int fixed, int changing) {
  return node_at(graph, changing)->variation == UNIFORM && node_at(graph, fixed)->variation <= FIXED &&
         is_outside(node_at(graph, fixed)->value, LEAST_BESIDE_DT);
}

static bool search(const struct graph *graph, int id, int depth) {
  const struct node *node = node_at(graph, id);
  const int *args = node->args;
  if (node->single || node->variation == VARYING) return false;
  if (node->variation <= FIXED) return is_outside(node->value, FLT_MIN);
  if (!depth--) return false;
  switch (node->op) {
  case OP_NEGATE:
  case OP_MAP: return search(graph, args[0], depth);
  case OP_ADD:
  case OP_SUBTRACT: return search(graph, args[0], depth) && search(graph, args[1], depth);
  case OP_SELECT: return search(graph, args[1], depth) || search(graph, args[2], depth);
  case OP_MULTIPLY:
  case OP_DIVIDE:
    return leaves_no_room(graph, args[0], args[1]) || leaves_no_room(graph, args[1], args[0]) ||
           search(graph, args[0], depth) || search(graph, args[1], depth);
  default: return false;
  }
}

bool exceeds_float(const struct graph *graph, int id) {
  return graph->domain.single && search(graph, id, DEEPEST_SEARCH);
}

int unrounded_product(const struct graph *graph, int id) {
  const struct node *node = node_at(graph, id), *inner = node_at(graph, node->args[0]);
  bool is_product = inner->op == OP_MULTIPLY || inner->op == OP_SCALE || inner->op == OP_DIVIDE;
  return node->op == OP_CONVERT && node->single && node->variation == VARYING && is_product ? node->args[0] : id;
}

bool product_needs_double(const struct graph *graph, int a, int b) {
  if (!node_at(graph, a)->single && !node_at(graph, b)->single) return false;
  return exceeds_float(graph, a) || exceeds_float(graph, b) || unrounded_product(graph, a) != a ||
         unrounded_product(graph, b) != b;
}

bool merger_needs_double(const struct graph *graph, int a, int b) {
  const struct node *first = node_at(graph, a), *second = node_at(graph, b);
  if (first->variation <= FIXED && second->variation <= FIXED && is_outside(first->value * second->value, FLT_MIN))
    return true;
  return exceeds_float(graph, a) || exceeds_float(graph, b) || leaves_no_room(graph, a, b) ||
         leaves_no_room(graph, b, a);
}
