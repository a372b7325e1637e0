/* What each rule makes of a ghost, and of a vertex on the wall: an expression of the mirror point, the edge point and
 * boundary data. */
#include "pipelines/lower/arithmetic.h"
#include "pipelines/lower/bent.h"
#include "pipelines/lower/closures.h"
#include "pipelines/lower/complex.h"
#include "pipelines/lower/mesh.h"
#include "pipelines/lower/side.h"

#include <inttypes.h>
#include <math.h>

/* Complex coefficients tie the two parts of a field together. */
static bool couples_parts(struct side *side) {
  return side->wall.part && (is_complex(side_whole_datum(side, 0)) || is_complex(side_whole_datum(side, 1)));
}

/* Of a vector, and else -1. */
static int turned_component(const struct side *side) {
  return side->wall.inner.count > 1 || side_is_normal(side) ? side->component : -1;
}

static struct wall_site site_of(const struct side *side) {
  return (struct wall_site){side->scope.lowering, side->scalar, side->wall.axis, side->wall.side};
}

int dirichlet_value(struct side *side) {
  if (side->rule->args.count <= 1) return side_datum(side, 0);
  if (couples_parts(side)) {
    struct value a = side_whole_datum(side, 0);
    return side_own_part(side, complex_quotient(side->scope.lowering, side_whole_datum(side, 2), a, side->rule));
  }
  int a = side_datum(side, 0);
  return build_divide(side->graph, side_datum(side, 2), a);
}

static int at_edge(const struct side *side, int node) {
  return build_map(side->graph, node, side->wall.axis, 0, side->edge);
}

static int at_mirror(const struct side *side, int node) {
  int beyond = side->on_vertices ? 0 : side->wall.side ? 1 : -1;
  return side_is_beside_edge(side) ? node : build_map(side->graph, node, side->wall.axis, -1, 2 * side->edge + beyond);
}

static struct value both_parts_at(const struct side *side, int (*read)(const struct side *, int node)) {
  struct value value = component_of(side->wall.whole, side->component);
  value.components[0].node = read(side, value.components[0].node);
  value.imaginary[0] = read(side, value.imaginary[0]);
  return value;
}

/* ghost = mirror + d (c - a f)/(b + a r), where f is the edge and r is 0 on vertices, and the mirror and d/2 on cells.
 */
static int coupled_robin_ghost(struct side *side, int mirror, int distance) {
  struct lowering *lowering = side->scope.lowering;
  const struct expression *at = side->rule;
  struct value a = side_whole_datum(side, 0), b = side_whole_datum(side, 1), c = side_whole_datum(side, 2);
  struct value near = complex_product(lowering, a, both_parts_at(side, side->on_vertices ? at_edge : at_mirror), at);
  struct value reach = complex_product(lowering, a, node_value(build_times(side->graph, 0.5, distance)), at);
  if (!side->on_vertices) b = complex_sum(lowering, OP_ADD, b, reach, at);
  struct value gain = complex_quotient(lowering, node_value(distance), b, at);
  struct value rise = complex_product(lowering, gain, complex_sum(lowering, OP_SUBTRACT, c, near, at), at);
  return build_add(side->graph, mirror, side_own_part(side, rise));
}

/* What the slopes along a bent wall add to the outward derivative, or 0. */
static int skew_of(const struct side *side) { return skew_slope(site_of(side), 2); }

static void check_robin(struct side *side) {
  if (coefficient_is_zero(side, 0) && coefficient_is_zero(side, 1))
    expression_fail(side->rule, "a and b cannot both be zero");
  if (couples_parts(side) && (side_is_smooth(side) || is_bent(side->scope.lowering, side->wall.axis)))
    expression_fail(side->rule, "a and b must be real at a bent wall, and with the accurate closure");
}

static int robin_ghost(struct side *side, int mirror, int edge, int distance) {
  struct graph *graph = side->graph;
  int a = side_datum(side, 0), b = side_datum(side, 1), c = side_datum(side, 2), skew = skew_of(side);
  check_robin(side);
  if (skew) c = build_subtract(graph, c, build_multiply(graph, b, skew));
  if (couples_parts(side)) return coupled_robin_ghost(side, mirror, distance);
  if (side->on_vertices)
    return build_fma(graph, build_divide(graph, distance, b), build_fma(graph, build_negate(graph, a), edge, c),
                     mirror);
  int reach = build_multiply(graph, build_times(graph, 0.5, a), distance), given = build_multiply(graph, c, distance);
  int sum = build_fma(graph, build_subtract(graph, b, reach), mirror, given);
  return build_multiply(graph, sum, build_inverse(graph, build_add(graph, b, reach)));
}

static int neumann_ghost(struct side *side, int mirror, int edge, int distance) {
  (void)edge;
  int slope = side_datum(side, 0), skew = skew_of(side);
  return build_fma(side->graph, distance, skew ? build_subtract(side->graph, slope, skew) : slope, mirror);
}

/* For the first ghost, which is the only one that most stencils read, the distance is a constant. Its coefficients
 * are then uniform, and cost a kernel neither time nor registers. At a bent wall they never are. */
static int by_distance(struct side *side, int (*formula)(struct side *, int, int, int), int mirror, int edge) {
  struct graph *graph = side->graph;
  int axis = side->wall.axis, outward = side->wall.side ? 1 : -1, spacing = side->scope.lowering->spacing[axis];
  if (is_bent(side->scope.lowering, axis)) return formula(side, mirror, edge, mirror_distance(site_of(side), false));
  int64_t twice_the_wall = 2 * side->edge + (side->on_vertices ? 0 : outward);
  int steps = build_accumulate(graph, build_constant(graph, (double)(-outward * twice_the_wall)), 2 * outward,
                               build_index(graph, axis));
  struct node choice = {.op = OP_PIN,
                        .axis = axis,
                        .lo = side->wall.side ? -UNBOUNDED : -1,
                        .hi = side->wall.side ? side->edge + 1 : UNBOUNDED};
  bool is_even = !has_metric(side->scope.lowering);
  choice.args[0] =
      formula(side, mirror, edge,
              is_even ? build_times(graph, 1 + side->on_vertices, spacing) : mirror_distance(site_of(side), true));
  choice.args[1 + side->wall.side] = formula(
      side, mirror, edge, is_even ? build_multiply(graph, steps, spacing) : mirror_distance(site_of(side), false));
  return choose_by_index(graph, choice);
}

static void expect_points(const struct side *side, int needed) {
  int64_t count = grid_box(&side->graph->domain, side->scalar.location).hi[side->wall.axis] + 1;
  if (count < needed)
    expression_fail(side->rule, "the grid is too small: this rule needs %d points along %c, and there are %" PRId64,
                    needed, axis_letter(side->wall.axis), count);
}

static int continued(const struct side *side, int degree) {
  expect_points(side, degree + 1);
  return extrapolated_ghost(site_of(side), degree);
}

static int read_degree(const struct side *side) {
  const struct expression *at = side->rule->args.at[0];
  struct scope constant = {.lowering = side->scope.lowering};
  double degree = expect_constant(&constant, lower_expression(&constant, at), at);
  if (degree != floor(degree) || degree < 0 || degree > HIGHEST_ORDER)
    expression_fail(at, "the degree is a whole number from 0 to %d", HIGHEST_ORDER);
  return (int)degree;
}

static int smooth_ghost(struct side *side) {
  int order = side->scope.lowering->order, zero = build_constant(side->graph, 0), one = build_constant(side->graph, 1);
  if (side->kind == RULE_DIRICHLET && side->on_vertices) return continued(side, order);
  expect_points(side, order);
  if (side->kind != RULE_ROBIN) {
    bool gives_value = side->kind == RULE_DIRICHLET;
    return accurate_ghost(site_of(side), gives_value ? one : zero, gives_value ? zero : one, side_datum(side, 0));
  }
  check_robin(side);
  int a = side_datum(side, 0), b = side_datum(side, 1);
  return accurate_ghost(site_of(side), a, b, side_datum(side, 2));
}

static struct side other_component(const struct side *side, int component) {
  struct side other = *side;
  other.component = component;
  other.scalar = side->wall.inner.components[component];
  return other;
}

/* This component of a vector's part along a bent wall's normal. */
static int along_normal(const struct side *side, int (*vector)(struct side *)) {
  int outward = 0;
  FOR_BENT_AXES(c, side->scope.lowering) {
    if (c >= side->wall.inner.count) continue;
    struct side other = other_component(side, c);
    int term = vector(&other);
    outward =
        build_accumulate(side->graph, outward, 1, build_multiply(side->graph, wall_normal(site_of(side), c), term));
  }
  return build_multiply(side->graph, wall_normal(site_of(side), side->component), outward);
}

static int own_value(struct side *side) { return side->scalar.node; }

static int level_ghost(struct side *side) {
  return by_distance(side, neumann_ghost, at_mirror(side, side->scalar.node), 0);
}

static int ghost_and_mirror(struct side *side) {
  int level = level_ghost(side);
  return build_add(side->graph, level, at_mirror(side, side->scalar.node));
}

int ghost_beyond_side(struct side *side) {
  struct graph *graph = side->graph;
  int edge = at_edge(side, side->scalar.node), mirror = at_mirror(side, side->scalar.node);
  if (side->kind <= RULE_ROBIN && side_is_smooth(side)) return smooth_ghost(side);
  switch (side->kind) {
  case RULE_CHOSEN: return side_by_branch(side, ghost_beyond_side);
  case RULE_EXTRAPOLATE: return continued(side, read_degree(side));
  case RULE_POLE:
    return across_pole(side->scope.lowering, (struct scalar){mirror, .location = side->scalar.location},
                       side->wall.axis, turned_component(side));
  case RULE_REFLECT: {
    int level = level_ghost(side);
    return build_subtract(graph, level, along_normal(side, ghost_and_mirror));
  }
  case RULE_DIRICHLET:
    return build_subtract(graph, build_times(graph, 2, side->on_vertices ? edge : side_datum(side, 0)), mirror);
  case RULE_NEUMANN:
    if (is_zero(graph, side_datum(side, 0), LITERAL) && !is_bent(side->scope.lowering, side->wall.axis)) return mirror;
    return by_distance(side, neumann_ghost, mirror, edge);
  case RULE_ROBIN: return by_distance(side, robin_ghost, mirror, edge);
  case RULE_CONSTANT: return side_datum(side, 0);
  default: return edge; /* with no rule, program_finish sees to it that nothing reads this */
  }
}

int vertex_value(struct side *side) {
  switch (side->kind) {
  case RULE_DIRICHLET: return dirichlet_value(side);
  case RULE_CHOSEN: return side_by_branch(side, vertex_value);
  case RULE_REFLECT: return build_subtract(side->graph, side->scalar.node, along_normal(side, own_value));
  case RULE_POLE: return on_pole(side->scope.lowering, side->scalar, side->wall.axis, side->wall.side, side->component);
  default: return side->scalar.node;
  }
}

/* The vector less twice its component along the normal. */
static int reflected(const struct side *side, int edge) {
  struct lowering *lowering = side->scope.lowering;
  const struct scalar *scalars = side->wall.inner.components;
  if (side->wall.inner.count == 1 || side->component == 2) return side->scalar.node;
  int normal[2];
  for (int axis = 0; axis < 2; axis++) normal[axis] = mesh_table(lowering, EDGE_NORMAL_X + axis, edge);
  int outward =
      build_fma(side->graph, normal[1], scalars[1].node, build_multiply(side->graph, normal[0], scalars[0].node));
  return build_fma(side->graph, build_times(side->graph, -2, outward), normal[side->component], side->scalar.node);
}

static int ghost_beyond_edge(struct side *side) {
  struct graph *graph = side->graph;
  int own = side->scalar.node, distance = mesh_table(side->scope.lowering, EDGE_DISTANCE, side->scope.edge->index);
  switch (side->kind) {
  case RULE_DIRICHLET: return build_subtract(graph, build_times(graph, 2, side_datum(side, 0)), own);
  case RULE_NEUMANN:
    return is_zero(graph, side_datum(side, 0), LITERAL) ? own : neumann_ghost(side, own, own, distance);
  case RULE_ROBIN: return robin_ghost(side, own, own, distance);
  case RULE_CONSTANT: return side_datum(side, 0);
  case RULE_REFLECT: return reflected(side, side->scope.edge->index);
  case RULE_CHOSEN: return side_by_branch(side, ghost_beyond_edge);
  case RULE_EXTRAPOLATE: expression_fail(side->rule, "on a mesh only the levels can be extrapolated; use clamp");
  default: return own;
  }
}

struct side_rule edge_rule(const struct mark *mark, struct setting *rule) {
  struct side side = new_side(&mark->scope, mark->wall, mark->component);
  side_read_rule(&side, rule);
  return (struct side_rule){rule, ghost_beyond_edge(&side), side.kind == RULE_DIRICHLET};
}
