/* Finds when a switch changes. Interval arithmetic shows that a stretch of time has no change, however short a pulse
 * may be; where it cannot show that, the stretch is halved. */
#include "pipelines/product/timing.h"

#include <math.h>

/* Bounds on something like sin(t)^2 + cos(t)^2 never get tight, so after this many only a stretch's ends count. */
enum { MOST_BOUNDS = 4096 };

static const struct interval ANY = {-INFINITY, INFINITY};

static bool passes(struct interval x, double phase, double period) {
  return floor((x.hi - phase) / period) > floor((x.lo - phase) / period);
}

static bool is_point(struct interval x) { return !(x.lo < x.hi); }

/* Most operations are monotonic in each argument on either side of zero, so their extremes lie at these values. */
static int landmarks(struct interval x, double *values) {
  values[0] = x.lo, values[1] = x.hi, values[2] = -0.0, values[3] = 0.0;
  return is_point(x) ? 1 : x.lo <= 0 && x.hi >= 0 ? 4 : 2;
}

static struct interval at_landmarks(const struct graph *graph, const struct node *node, const struct interval *args) {
  double values[3][4];
  int counts[3], undefined = 0;
  for (int i = 0; i < 3; i++) counts[i] = landmarks(args[i], values[i]);
  struct interval hull = {NAN, NAN};
  for (int i = 0; i < counts[0] * counts[1] * counts[2]; i++) {
    double value = node_apply(graph, node, values[0][i % counts[0]], values[1][i / counts[0] % counts[1]],
                              values[2][i / counts[0] / counts[1]]);
    undefined += isnan(value) != 0;
    hull = (struct interval){fmin(hull.lo, value), fmax(hull.hi, value)};
  }
  return undefined && !isnan(hull.lo) ? ANY : hull;
}

static struct interval bound(const struct graph *graph, const struct node *node, const struct interval *args) {
  struct interval hull = at_landmarks(graph, node, args), a = args[0], b = args[1];
  if (is_point(a) && is_point(b)) return hull;
  double crest = node->op == OP_SIN ? M_PI / 2 : 0;
  switch (node->op) {
  case OP_SIN:
  case OP_COS:
    return (struct interval){passes(a, crest + M_PI, 2 * M_PI) ? -1 : hull.lo,
                             passes(a, crest, 2 * M_PI) ? 1 : hull.hi};
  case OP_TAN: return passes(a, M_PI / 2, M_PI) ? ANY : hull;
  case OP_MOD:
    if (floor(a.lo / b.lo) == floor(a.hi / b.hi) && floor(a.lo / b.hi) == floor(a.hi / b.lo)) return hull;
    return (struct interval){fmin(b.lo, 0), fmax(b.hi, 0)};
  case OP_EQUAL:
  case OP_UNEQUAL: return a.lo <= b.hi && b.lo <= a.hi ? (struct interval){0, 1} : hull;
  default: return hull;
  }
}

struct search {
  const struct graph *graph;
  const struct timing *timing;
  struct interval *bounds; /* by node */
  int spent;
};

/* Bounds the switches between two times, and returns whether each has one value there. */
static bool are_steady(struct search *search, double from, double to) {
  struct interval *bounds = search->bounds;
  for (int i = 0; i < search->timing->switch_terms.count; i++) {
    int id = search->timing->switch_terms.at[i];
    const struct node *node = node_at(search->graph, id);
    struct interval args[] = {bounds[node->args[0]], bounds[node->args[1]], bounds[node->args[2]]};
    bounds[id] = node->variation <= FIXED ? (struct interval){node->value, node->value}
                 : node->op != OP_CLOCK   ? bound(search->graph, node, args)
                 : node->entry == CLOCK_T ? (struct interval){from, to}
                                          : (struct interval){0, 0};
  }
  for (int i = 0; i < search->timing->switches.count; i++)
    if (!is_point(bounds[search->timing->switches.at[i]])) return false;
  return true;
}

static uint64_t setting_at(struct search *search, double time) {
  uint64_t hash = 0;
  are_steady(search, time, time);
  for (int i = 0; i < search->timing->switches.count; i++)
    hash = hash_bytes(hash, &(double){search->bounds[search->timing->switches.at[i]].lo + 0.0}, sizeof(double));
  return hash;
}

static double first_change(struct search *search, double from, double to) {
  double middle = from + (to - from) / 2;
  bool is_last = middle <= from || middle >= to, by_ends = is_last || search->spent++ >= MOST_BOUNDS;
  if (by_ends ? setting_at(search, from) == setting_at(search, to) : are_steady(search, from, to)) return INFINITY;
  if (is_last) return to;
  double early = first_change(search, from, middle);
  return isinf(early) ? first_change(search, middle, to) : early;
}

double next_switch(const struct graph *graph, const struct timing *timing, struct interval *room, double from,
                   double to) {
  return from < to ? first_change(&(struct search){graph, timing, room, 0}, from, to) : INFINITY;
}
