#include "pipelines/lower/closures.h"

#include "pipelines/lower/bent.h"
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/extent.h"

static int outward(struct wall_site site) { return site.side ? 1 : -1; }

static bool is_on_vertices(struct wall_site site) { return site.f.location >> site.axis & 1; }

static double wall_steps(struct wall_site site) {
  return site.side * (double)site.lowering->graph->domain.cells[site.axis];
}

static int64_t edge_index(struct wall_site site) {
  return site.side ? grid_box(&site.lowering->graph->domain, site.f.location).hi[site.axis] : 0;
}

/* The point k inward from the edge, and a node's value there. */
static int steps_inward(struct wall_site site, int k) {
  double index = (double)(edge_index(site) - (int64_t)outward(site) * k);
  return build_constant(site.lowering->graph, index + (is_on_vertices(site) ? 0 : 0.5));
}

static int value_inward(struct wall_site site, int k) {
  return build_map(site.lowering->graph, site.f.node, site.axis, 0, edge_index(site) - (int64_t)outward(site) * k);
}

static int own_steps(struct wall_site site) {
  struct graph *graph = site.lowering->graph;
  return build_add(graph, build_index(graph, site.axis), build_constant(graph, is_on_vertices(site) ? 0 : 0.5));
}

/* How far the coordinate at so many steps lies from the wall's. */
static int beyond_wall(struct wall_site site, int steps) {
  struct graph *graph = site.lowering->graph;
  int wall = build_constant(graph, wall_steps(site));
  if (!is_stretched(site.lowering, site.axis)) return build_subtract(graph, steps, wall);
  int position = line_at(site.lowering, site.axis, steps);
  return build_subtract(graph, position, line_at(site.lowering, site.axis, wall));
}

/* The coordinate's change over the outermost cell, going out. */
static int outer_step(struct wall_site site) {
  struct graph *graph = site.lowering->graph;
  return build_negate(graph, beyond_wall(site, build_constant(graph, wall_steps(site) - outward(site))));
}

/* How far a point lies outside, in widths of that cell. */
static int depth_at(struct wall_site site, int steps) {
  int distance = beyond_wall(site, steps);
  return build_divide(site.lowering->graph, distance, outer_step(site));
}

static int metric_on_wall(struct wall_site site, enum bent_kind on_faces, int other) {
  struct lowering *lowering = site.lowering;
  struct bent_array array = {on_faces, site.axis, other, lowering->order, 0};
  if (on_faces == BENT_FACE_CONDUCTANCE) array.components = geometry_of(lowering)->bent;
  if (is_on_vertices(site) && on_faces == BENT_FACE_CONDUCTANCE) array.kind = BENT_CONDUCTANCE;
  if (is_on_vertices(site) && on_faces == BENT_FACE_AREA) array.kind = BENT_AREA;
  return build_map(lowering->graph, bent_node(lowering, array), site.axis, 0, (int64_t)wall_steps(site));
}

/* A wall may have shrunk to a point. */
static int quotient(struct graph *graph, int a, int b) {
  return build_op(graph, OP_SELECT, b, build_divide(graph, a, b), build_constant(graph, 0));
}

/* It is that of the area by which `div` takes the flux through the wall. */
int wall_normal(struct wall_site site, int component) {
  struct graph *graph = site.lowering->graph;
  int square = 0;
  FOR_BENT_AXES(c, site.lowering) {
    int area = metric_on_wall(site, BENT_FACE_AREA, c);
    square = build_accumulate(graph, square, 1, build_multiply(graph, area, area));
  }
  int size = build_op(graph, OP_SQRT, square, 0, 0);
  return quotient(graph, metric_on_wall(site, BENT_FACE_AREA, component), size);
}

/* The length along the normal that a depth of 1 stands for. */
static int depth_unit(struct wall_site site) {
  struct lowering *lowering = site.lowering;
  struct graph *graph = lowering->graph;
  if (is_bent(lowering, site.axis)) return metric_on_wall(site, BENT_WALL_DEPTH, 0);
  site.f.node = is_stretched(lowering, site.axis) ? build_op(graph, OP_ABS, outer_step(site), 0, 0)
                                                  : lowering->spacing[site.axis];
  return times_scale(lowering, site.f, site.axis);
}

int mirror_distance(struct wall_site site, bool is_first) {
  struct graph *graph = site.lowering->graph;
  int ghost = is_first ? steps_inward(site, -1) : own_steps(site);
  int mirror = build_subtract(graph, build_constant(graph, 2 * wall_steps(site)), ghost), far = depth_at(site, ghost);
  int depth = build_subtract(graph, far, depth_at(site, mirror));
  return build_multiply(graph, depth, depth_unit(site));
}

/* A polynomial's value and slope at one depth. */
struct pair {
  int value, slope;
};

/* Of the polynomial that is 0 at the nearest `count` points but for one, and whose highest term is 1. */
static struct pair with_roots(struct wall_site site, int count, int but, int depth) {
  struct graph *graph = site.lowering->graph;
  struct pair product = {build_constant(graph, 1), build_constant(graph, 0)};
  for (int k = 0; k < count; k++) {
    if (k == but) continue;
    int factor = build_subtract(graph, depth, depth_at(site, steps_inward(site, k)));
    product.slope = build_fma(graph, product.slope, factor, product.value);
    product.value = build_multiply(graph, product.value, factor);
  }
  return product;
}

static int add_product(struct graph *graph, int sum, int weight, int value) {
  return sum ? build_fma(graph, weight, value, sum) : build_multiply(graph, weight, value);
}

/* Of the polynomial through those points. It is taken of their differences from the edge, to keep a constant exact. */
static struct pair through_points(struct wall_site site, int count, int depth) {
  struct graph *graph = site.lowering->graph;
  int edge = value_inward(site, 0);
  struct pair sum = {edge, count == 1 ? build_constant(graph, 0) : 0};
  for (int k = 1; k < count; k++) {
    int size = with_roots(site, count, k, depth_at(site, steps_inward(site, k))).value;
    int rise = build_subtract(graph, value_inward(site, k), edge);
    struct pair weights = with_roots(site, count, k, depth);
    sum.value = add_product(graph, sum.value, build_divide(graph, weights.value, size), rise);
    sum.slope = add_product(graph, sum.slope, build_divide(graph, weights.slope, size), rise);
  }
  return sum;
}

int extrapolated_ghost(struct wall_site site, int degree) {
  return through_points(site, degree + 1, depth_at(site, own_steps(site))).value;
}

/* The slope at point `own` of the polynomial through `degree` + 1 points in a row. */
static int slope_among(struct graph *graph, int f, int axis, int degree, int own) {
  int sum = 0;
  for (int k = 0; k <= degree; k++) {
    if (k == own) continue;
    int rise = build_subtract(graph, build_shift(graph, f, axis, k - own), f);
    sum = build_accumulate(graph, sum, lagrange_slope(degree, k, own), rise);
  }
  return sum;
}

/* A central difference, which leans inward beside a wall. */
static int slope_inside(struct graph *graph, struct scalar f, int axis, int order) {
  int64_t last = grid_box(&graph->domain, f.location).hi[axis];
  bool periodic = graph->domain.periodic[axis];
  int degree = (int)(periodic ? order : LESSER(order, last)),
      slope = slope_among(graph, f.node, axis, degree, degree / 2);
  for (int k = (degree + 1) / 2 - 1; k >= 0 && !periodic; k--) {
    struct node ends = {.op = OP_PIN, .args = {slope}, .axis = axis, .lo = k + 1, .hi = last - k - 1};
    for (int side = 0; side < 2; side++)
      ends.args[1 + side] = slope_among(graph, f.node, axis, degree, side ? degree - k : k);
    slope = choose_by_index(graph, ends);
  }
  return slope;
}

static int skew_on_wall(struct wall_site site, int order) {
  struct graph *graph = site.lowering->graph;
  int count = (int)LESSER(order == 2 ? 2 : order + 1, graph->domain.cells[site.axis]), sum = 0;
  struct scalar on_wall = site.f;
  on_wall.node = through_points(site, is_on_vertices(site) ? 1 : count, build_constant(graph, 0)).value;
  FOR_BENT_AXES(other, site.lowering) {
    if (other == site.axis) continue;
    int slope = slope_inside(graph, on_wall, other, order);
    sum = add_product(graph, sum, metric_on_wall(site, BENT_FACE_CONDUCTANCE, other), slope);
  }
  int factor = quotient(graph, build_constant(graph, outward(site)), metric_on_wall(site, BENT_WALL_AREA, 0));
  return build_multiply(graph, factor, sum);
}

/* The same, by way of an array that holds it at the edge points of both walls. Otherwise every read of a ghost
 * would bring its own copy of those slopes. */
static int held_skew(struct wall_site site, int order) {
  struct graph *graph = site.lowering->graph;
  const struct box all = EVERYWHERE;
  int64_t edge = edge_index(site), last = grid_box(&graph->domain, site.f.location).hi[site.axis];
  struct packing edges = {.count = 2, .hole = box_clip(all, site.axis, 1, last - 1)};
  int skews[2];
  for (site.side = 0; site.side < 2; site.side++) {
    edges.slabs[site.side] = box_clip(all, site.axis, edge_index(site), edge_index(site));
    skews[site.side] = skew_on_wall(site, order);
  }
  int on_edges = pin_ends(graph, build_constant(graph, 0), site.axis, skews, last);
  return build_map(graph, build_packed(graph, on_edges, graph_add_packing(graph, &edges)), site.axis, 0, edge);
}

static bool is_worth_holding(struct wall_site site) {
  const struct graph *graph = site.lowering->graph;
  return can_pack(graph) && graph->domain.cells[site.axis] > 2 && node_at(graph, site.f.node)->variation == VARYING &&
         !derived_lacks(graph, site.f.node);
}

/* A value on a wall, continued by a polynomial to the corners with the ghosts of earlier axes. */
static int into_corners(struct wall_site wall, int node, int degree) {
  struct graph *graph = wall.lowering->graph;
  for (int axis = 0; axis < wall.axis; axis++) {
    if (graph->domain.periodic[axis]) continue;
    struct wall_site site = {wall.lowering, wall.f, axis, 0};
    struct node corners = {.op = OP_WALL, .args = {node}, .axis = axis, .wall = -1};
    corners.hi = grid_box(&graph->domain, wall.f.location).hi[axis];
    site.f.node = node;
    for (; site.side < 2; site.side++)
      corners.args[1 + site.side] = extrapolated_ghost(site, (int)LESSER(degree, corners.hi));
    node = choose_by_index(graph, corners);
  }
  return node;
}

/* It reads no ghost, since each of those would have slopes of its own. */
int skew_slope(struct wall_site site, int order) {
  if (!is_bent(site.lowering, site.axis)) return 0;
  site.f.node = without_ghosts(site.lowering->graph, site.f.node);
  int skew = is_worth_holding(site) ? held_skew(site, order) : skew_on_wall(site, order);
  return into_corners(site, skew, order - 1);
}

int skew_flux(struct wall_site site) {
  struct graph *graph = site.lowering->graph;
  int area = build_times(graph, outward(site), metric_on_wall(site, BENT_WALL_AREA, 0));
  return build_multiply(graph, area, skew_slope(site, 2));
}

/* a value + b slope, without the terms whose coefficient is a plain 0. */
static int condition_of(struct graph *graph, int a, int b, struct pair pair) {
  int zero = build_constant(graph, 0), sum = a == zero ? 0 : build_multiply(graph, a, pair.value);
  return b == zero ? sum : add_product(graph, sum, b, pair.slope);
}

/* The polynomial through the points, plus as much of one that vanishes at them as meets the condition. The condition is
 * multiplied by the depth's unit, which may be 0. */
int accurate_ghost(struct wall_site site, int a, int b, int c) {
  struct graph *graph = site.lowering->graph;
  int count = site.lowering->order, zero = build_constant(graph, 0), depth = depth_at(site, own_steps(site));
  if (b != zero) {
    int skew = skew_slope(site, count), unit = depth_unit(site);
    if (skew) c = build_subtract(graph, c, build_multiply(graph, b, skew));
    if (a != zero) a = build_multiply(graph, a, unit);
    c = build_multiply(graph, c, unit);
  }
  int missing = build_subtract(graph, c, condition_of(graph, a, b, through_points(site, count, zero)));
  int effect = condition_of(graph, a, b, with_roots(site, count, -1, zero));
  int share = build_divide(graph, with_roots(site, count, -1, depth).value, effect);
  return build_fma(graph, share, missing, through_points(site, count, depth).value);
}
