/* Finds slabs that cover a condition: the box around it, less one box within that. Interval arithmetic shows whole
 * boxes to be clear of the condition, so the time does not grow with the grid. Where it cannot tell, the cover is only
 * larger than it might be. */
#include "pipelines/graph/packing.h"

#include <math.h>

enum { DEEPEST_SPLIT = 8, GROWTH_STEPS = 1024 };

struct interval {
  double lo, hi; /* NaN if nothing is known */
};

static const struct interval UNKNOWN = {NAN, NAN}, EITHER = {0, 1};

struct search {
  const struct graph *graph;
  struct arena *arena;
  int_list nodes; /* each after its arguments; the condition is the last */
  struct table places;
  struct interval *intervals;
};

static int place_of(const struct search *search, int id) { return table_get(&search->places, &id, sizeof id); }

static void list_nodes(struct search *search, int id) {
  const struct node *node = node_at(search->graph, id);
  if (place_of(search, id) >= 0) return;
  for (int a = 0; a < 3 && node->op >= OP_CONVERT; a++) list_nodes(search, node->args[a]);
  table_put(&search->places, &id, sizeof id, search->nodes.count);
  APPEND(search->arena, search->nodes, id);
}

static bool is_zero(struct interval a) { return a.lo == 0 && a.hi == 0; }
static bool avoids_zero(struct interval a) { return a.lo > 0 || a.hi < 0; }
static struct interval truth(bool always, bool never) {
  return always || never ? (struct interval){always, always} : EITHER;
}

static struct interval magnitude(struct interval a) {
  return (struct interval){avoids_zero(a) ? fmin(fabs(a.lo), fabs(a.hi)) : 0, fmax(fabs(a.lo), fabs(a.hi))};
}

/* For an operation that is monotonic in each argument, as rounding is too. Maths libraries differ in the last bits. */
static struct interval at_corners(const struct node *node, const struct interval args[3]) {
  struct interval result = {INFINITY, -INFINITY};
  for (int corner = 0; corner < 8; corner++) {
    double value = op_apply(node->op, node->single, corner & 1 ? args[0].hi : args[0].lo,
                            corner & 2 ? args[1].hi : args[1].lo, corner & 4 ? args[2].hi : args[2].lo);
    if (!isfinite(value)) return UNKNOWN;
    double slack = node->op >= OP_CBRT ? fabs(value) * (node->single ? 1e-6 : 1e-14) : 0;
    result = (struct interval){fmin(result.lo, value - slack), fmax(result.hi, value + slack)};
  }
  return result;
}

static struct interval bound_logic(enum op op, struct interval a, struct interval b) {
  bool apart = a.hi < b.lo || b.hi < a.lo, same = a.lo == b.hi && a.hi == b.lo;
  switch (op) {
  case OP_LESS: return truth(a.hi < b.lo, a.lo >= b.hi);
  case OP_AT_MOST: return truth(a.hi <= b.lo, a.lo > b.hi);
  case OP_EQUAL: return truth(same, apart);
  case OP_UNEQUAL: return truth(apart, same);
  case OP_AND: return truth(avoids_zero(a) && avoids_zero(b), is_zero(a) || is_zero(b));
  default: return truth(avoids_zero(a) || avoids_zero(b), is_zero(a) && is_zero(b));
  }
}

static bool is_monotonic(enum op op, const struct interval args[3]) {
  switch (op) {
  case OP_DIVIDE: return avoids_zero(args[1]);
  case OP_POW: return args[0].lo > 0;
  case OP_RANDOM:
  case OP_MOD:
  case OP_SIN:
  case OP_COS:
  case OP_TAN:
  case OP_ATAN2:
  case OP_COSH: return args[0].lo == args[0].hi && args[1].lo == args[1].hi;
  default: return true;
  }
}

static struct interval bound(const struct node *node, struct interval args[3]) {
  if (node->op >= OP_LESS && node->op <= OP_OR) return bound_logic(node->op, args[0], args[1]);
  if (node->op == OP_SELECT && (is_zero(args[0]) || avoids_zero(args[0]))) return args[1 + is_zero(args[0])];
  if (isnan(args[0].lo + args[1].lo + args[2].lo)) return UNKNOWN;
  if (node->op == OP_SELECT) return (struct interval){fmin(args[1].lo, args[2].lo), fmax(args[1].hi, args[2].hi)};
  if (node->op == OP_SIN || node->op == OP_COS) return (struct interval){-1, 1};
  bool is_even =
      node->op == OP_ABS || node->op == OP_HYPOT || (node->op == OP_MULTIPLY && node->args[0] == node->args[1]);
  for (int a = 0; a < 2 && is_even; a++) args[a] = magnitude(args[a]);
  return is_monotonic(node->op, args) ? at_corners(node, args) : UNKNOWN;
}

static struct interval bound_condition(const struct search *search, const struct box *box) {
  for (int i = 0; i < search->nodes.count; i++) {
    const struct node *node = node_at(search->graph, search->nodes.at[i]);
    struct interval args[3], *result = &search->intervals[i];
    for (int a = 0; a < 3 && node->op >= OP_CONVERT; a++) args[a] = search->intervals[place_of(search, node->args[a])];
    if (node->variation <= FIXED) *result = (struct interval){node->value, node->value};
    else if (node->op == OP_INDEX)
      *result = (struct interval){(double)box->lo[node->axis], (double)box->hi[node->axis]};
    else *result = node->op >= OP_CONVERT ? bound(node, args) : UNKNOWN;
  }
  return search->intervals[search->nodes.count - 1];
}

static bool is_clear(const struct search *search, struct box box, int splits) {
  struct interval condition = bound_condition(search, &box);
  if (is_zero(condition) || avoids_zero(condition) || !splits) return is_zero(condition);
  int varies = node_at(search->graph, search->nodes.at[search->nodes.count - 1])->varies, longest = -1;
  for (int axis = 0; axis < AXES; axis++)
    if (varies >> axis & 1 && box_size(&box, axis) > (longest < 0 ? 1 : box_size(&box, longest))) longest = axis;
  if (longest < 0) return false;
  int64_t middle = floor_divide(box.lo[longest] + box.hi[longest], 2);
  return is_clear(search, box_clip(box, longest, -UNBOUNDED, middle), splits - 1) &&
         is_clear(search, box_clip(box, longest, middle + 1, UNBOUNDED), splits - 1);
}

static int64_t *end_of(struct box *box, int side) { return side % 2 ? &box->hi[side / 2] : &box->lo[side / 2]; }

/* Moves one side of a box from `good` toward `farthest`, as far as the box stays clear. */
static int64_t push_side(const struct search *search, struct box box, int side, int64_t good, int64_t farthest) {
  int64_t step = side % 2 ? 1 : -1;
  for (int64_t bad = farthest + step; (bad - good) * step > 1;) {
    *end_of(&box, side) = good + (bad - good) / 2;
    *(is_clear(search, box, DEEPEST_SPLIT) ? &good : &bad) = *end_of(&box, side);
  }
  return good;
}

/* It keeps at least one point. */
static struct box hull_of(const struct search *search, struct box hull) {
  for (int side = 0; side < 2 * AXES; side++) {
    int64_t inward = side % 2 ? -1 : 1, *end = end_of(&hull, side);
    *end = push_side(search, hull, side ^ 1, *end - inward, *end_of(&hull, side ^ 1) - inward) + inward;
  }
  return hull;
}

static struct box about_centre(struct box hull, int steps) {
  for (int axis = 0; axis < AXES; axis++) {
    int64_t centre = (hull.lo[axis] + hull.hi[axis]) / 2;
    hull.lo[axis] = centre - (centre - hull.lo[axis]) * steps / GROWTH_STEPS;
    hull.hi[axis] = centre + (hull.hi[axis] - centre) * steps / GROWTH_STEPS;
  }
  return hull;
}

/* It grows from the centre, evenly at first and then side by side. */
static struct box hollow_of(const struct search *search, struct box hull) {
  int good = -1;
  for (int bad = GROWTH_STEPS + 1; bad - good > 1;) {
    int middle = (good + bad) / 2;
    *(is_clear(search, about_centre(hull, middle), DEEPEST_SPLIT) ? &good : &bad) = middle;
  }
  if (good < 0) return EMPTY_BOX;
  struct box hollow = about_centre(hull, good);
  for (int side = 0; side < 2 * AXES; side++)
    *end_of(&hollow, side) = push_side(search, hollow, side, *end_of(&hollow, side), *end_of(&hull, side));
  return hollow;
}

/* A side that has reached the end of `limit` goes on for ever; on an axis that `wraps`, only if both have. */
static struct box opened(struct box box, struct box limit, const bool wraps[AXES]) {
  for (int axis = 0; axis < AXES; axis++) {
    bool below = box.lo[axis] <= limit.lo[axis], above = box.hi[axis] >= limit.hi[axis];
    if (below && (above || !wraps[axis])) box.lo[axis] = -UNBOUNDED;
    if (above && (below || !wraps[axis])) box.hi[axis] = UNBOUNDED;
  }
  return box;
}

static void add_slab(struct packing *packing, struct box slab, struct box whole) {
  if (!box_is_empty(&slab)) packing->slabs[packing->count++] = opened(slab, whole, (bool[AXES]){true, true, true});
}

/* The largest of the hollow, drawn out where it is open, and the boxes beside the hull. */
static struct box largest_hole(struct box whole, struct box hull, struct box hollow) {
  struct box hole = hollow;
  for (int side = 0; side < 2 * AXES && !box_is_empty(&hollow); side++)
    if (*end_of(&hollow, side) == *end_of(&hull, side)) *end_of(&hole, side) = *end_of(&whole, side);
  for (int side = 0; side < 2 * AXES; side++) {
    struct box beside = whole;
    *end_of(&beside, side ^ 1) = *end_of(&hull, side) + (side % 2 ? 1 : -1);
    if (box_volume(&beside) > box_volume(&hole)) hole = beside;
  }
  return hole;
}

struct packing cover_condition(const struct graph *graph, int condition, struct box box, int lacks) {
  struct arena *scratch = arena_child(graph->arena);
  struct search search = {graph, scratch, .places.arena = scratch};
  list_nodes(&search, condition);
  search.intervals = NEW(scratch, struct interval, search.nodes.count);
  struct box whole = box_without(box, lacks), hull = hull_of(&search, whole), hollow = hollow_of(&search, hull),
             rest = hull;
  arena_clear(scratch);
  if (box_volume(&hollow) < box_volume(&hull) / 4 || box_volume(&hollow) == box_volume(&hull)) hollow = EMPTY_BOX;
  struct packing packing = {lacks, .hole = largest_hole(whole, hull, hollow)};
  packing.hole = box_is_empty(&packing.hole) ? EMPTY_BOX : opened(packing.hole, whole, graph->domain.periodic);
  if (box_is_empty(&hollow)) add_slab(&packing, hull, whole);
  for (int axis = AXES - 1; axis >= 0 && !box_is_empty(&hollow); axis--) {
    add_slab(&packing, box_clip(rest, axis, -UNBOUNDED, hollow.lo[axis] - 1), whole);
    add_slab(&packing, box_clip(rest, axis, hollow.hi[axis] + 1, UNBOUNDED), whole);
    rest = box_clip(rest, axis, hollow.lo[axis], hollow.hi[axis]);
  }
  return packing;
}
