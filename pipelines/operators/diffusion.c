/* diffuse(k, f): a difference of fluxes, each of them the k of a face times the slope of f across it. */
#include "pipelines/graph/factors.h"
#include "pipelines/lower/bent.h"
#include "pipelines/lower/closures.h"
#include "pipelines/operators/fluxes.h"
#include "pipelines/operators/ingredients.h"
#include "pipelines/operators/operators.h"

/* How the flux meets a wall. Where f is made of several fields, the last of their kinds counts. */
enum wall_flux {
  FLUX_OPEN,     /* f has no wall, or goes on smoothly beyond it */
  FLUX_ODD,      /* the rule gives the flux, which goes on oddly about that value: the sum changes by it alone */
  FLUX_MIRRORED, /* k is mirrored, and the slope comes from the ghosts of f */
  FLUX_DIRICHLET /* so too, but on cells the wall's own k does not come from a ghost */
};

/* One component along one axis. Face i lies above point i, or else below it. */
struct line {
  const struct call *call;
  struct graph *graph;
  struct arena *scratch;
  struct lowering *lowering;
  int k, f, location, axis, order;
  int components; /* of the gradient that count, as bits */
  bool harmonic, on_vertices, above;
  enum wall_flux walls[2];
  bool clamped[2];
  int64_t ends[2]; /* the outermost faces */
};

static int beside_face(const struct line *line, int node, int side, int distance) {
  return build_shift(line->graph, node, line->axis, side ? distance - 1 + line->above : line->above - distance);
}

static int_list ingredients(const struct line *line, int value, bool in_corners) {
  return ingredients_of(line->scratch, line->graph, value, line->axis, in_corners);
}

static struct scalar at_points(const struct line *line, int node) {
  return (struct scalar){node, .located = (1 << AXES) - 1, .location = line->location};
}

/* A rule on a bent wall is about the whole gradient's flux. */
static bool rules_flux(const struct line *line) {
  return !is_bent(line->lowering, line->axis) || !(geometry_of(line->lowering)->bent & ~line->components);
}

static enum wall_flux flux_by_rule(const struct line *line, struct wall_rule rule) {
  enum rule_kind kind = rule.kind;
  bool is_uniform = node_is_uniform(line->graph, line->k);
  /* In these cases the ghosts of f do it all. */
  if (rule.is_smooth || (is_uniform && !has_varying_area(line->lowering, line->axis))) return FLUX_OPEN;
  bool gives_flux =
      kind == RULE_NEUMANN || kind == RULE_ROBIN || kind == RULE_CHOSEN || (kind == RULE_CLAMP && !line->on_vertices);
  if (gives_flux && rules_flux(line)) return FLUX_ODD;
  if (is_uniform) return FLUX_OPEN;
  return kind == RULE_DIRICHLET && !line->on_vertices ? FLUX_DIRICHLET : FLUX_MIRRORED;
}

static void find_walls(const struct line *line, int value, enum wall_flux walls[2]) {
  int_list leaves = ingredients(line, value, false);
  for (int i = 0; i < leaves.count; i++) {
    if (is_formula(line->graph, leaves.at[i])) continue;
    for (int side = 0; side < 2; side++) {
      enum wall_flux flux = flux_by_rule(line, rule_of_wall(line->call->lowering, leaves.at[i], side));
      walls[side] = GREATER(walls[side], flux);
    }
  }
}

static bool is_level(const struct line *line, int id) {
  return is_formula(line->graph, id) && !(node_at(line->graph, id)->varies >> line->axis & 1);
}

static bool is_clamped(const struct line *line, int side) {
  int_list leaves = ingredients(line, line->f, false);
  for (int i = 0; i < leaves.count; i++) {
    if (!is_level(line, leaves.at[i]) && rule_of_wall(line->call->lowering, leaves.at[i], side).kind != RULE_CLAMP)
      return false;
  }
  return true;
}

/* `clamp` insulates half a step beyond the edge. Its deeper ghosts would leak, so f is mirrored there instead. */
static void mirror_clamps(struct line *line) {
  struct node wall = {
      .op = OP_WALL, .args = {line->f}, .axis = line->axis, .wall = -1, .lo = -UNBOUNDED, .hi = UNBOUNDED};
  for (int side = 0; side < 2; side++) {
    if (!(line->clamped[side] = is_clamped(line, side))) continue;
    int64_t edge = side ? grid_box(&line->graph->domain, line->location).hi[line->axis] : 0;
    wall.args[1 + side] = build_map(line->graph, line->f, line->axis, -1, 2 * edge + (side ? 1 : -1));
    *(side ? &wall.hi : &wall.lo) = edge;
  }
  if (wall.args[1] || wall.args[2]) line->f = choose_by_index(line->graph, wall);
}

/* `inner` from face `depth` inward, and nearer to a wall what is given for that side, if anything. */
static int choose(const struct line *line, enum op op, int inner, const int outer[2], int depth) {
  if (!outer[0] && !outer[1]) return inner;
  return choose_by_index(line->graph, (struct node){.op = op,
                                                    .args = {inner, outer[0], outer[1]},
                                                    .axis = line->axis,
                                                    .wall = op == OP_WALL ? -1 : 0,
                                                    .lo = outer[0] ? line->ends[0] + depth : -UNBOUNDED,
                                                    .hi = outer[1] ? line->ends[1] - depth : UNBOUNDED});
}

static int arithmetic_mean(struct graph *graph, int a, int b) {
  return build_times(graph, 0.5, build_add(graph, a, b));
}

/* Nothing here overflows or underflows before the result does, and a NaN is passed on. */
static int harmonic_mean(struct graph *graph, int a, int b) {
  int zero = build_constant(graph, 0), share = build_op(graph, OP_DIVIDE, b, build_add(graph, a, b), 0);
  int signed_b = build_op(graph, OP_MULTIPLY, build_op(graph, OP_SIGN, a, 0, 0), b, 0);
  return build_op(graph, OP_SELECT, build_op(graph, OP_AT_MOST, signed_b, zero, 0), zero,
                  build_op(graph, OP_MULTIPLY, build_add(graph, a, a), share, 0));
}

int mean_conductivity(struct graph *graph, bool is_harmonic, int a, int b) {
  return (is_harmonic ? harmonic_mean : arithmetic_mean)(graph, a, b);
}

static int mean_of(const struct line *line, int a, int b) {
  return mean_conductivity(line->graph, line->harmonic, a, b);
}

/* Layers of unlike thickness resist in series too: each k counts as if its layer took half of the way. */
static int mean_on_faces(const struct line *line, const int beside[2]) {
  struct graph *graph = line->graph;
  if (!line->harmonic || line->on_vertices || !is_stretched(line->lowering, line->axis))
    return mean_of(line, beside[0], beside[1]);
  int face = build_constant(graph, 0), way = staggered_step(line->lowering, line->axis, face, 2), weighted[2];
  for (int side = 0; side < 2; side++) {
    int upper = line_position(line->lowering, line->axis, face, side / 2.0);
    int part = build_subtract(graph, upper, line_position(line->lowering, line->axis, face, (side - 1) / 2.0));
    weighted[side] = build_multiply(graph, build_divide(graph, way, build_times(graph, 2, part)), beside[side]);
  }
  return harmonic_mean(graph, weighted[0], weighted[1]);
}

/* Across a jump the interpolation overshoots, and could turn k negative. */
static int limited_interpolation(const struct line *line, int mean) {
  struct graph *graph = line->graph;
  int sum = 0;
  for (int m = line->order / 2; m >= 1; m--) {
    int below = beside_face(line, line->k, 0, m);
    sum = build_accumulate(graph, sum, midpoint_weight(line->order, m),
                           build_add(graph, beside_face(line, line->k, 1, m), below));
  }
  int less = build_times(graph, 8.0 / 9, mean), more = build_times(graph, 9.0 / 8, mean);
  sum = build_op(graph, OP_MIN, sum, build_op(graph, OP_MAX, less, more, 0), 0);
  return build_op(graph, OP_MAX, sum, build_op(graph, OP_MIN, less, more, 0), 0);
}

/* `mean` is that of the two points beside a face. */
static int k_on_faces(const struct line *line, int mean) {
  if (line->order == 2 || node_is_uniform(line->graph, line->k)) return mean;
  enum wall_flux walls[] = {line->walls[0], line->walls[1]};
  if (!line->graph->domain.periodic[line->axis]) find_walls(line, line->k, walls);
  int crossing = line->order / 2 - line->on_vertices; /* faces on each side whose stencil crosses the wall */
  if (walls[0] && line->ends[0] + crossing > line->ends[1] - crossing) return mean;
  return choose(line, OP_PIN, limited_interpolation(line, mean), (int[]){walls[0] ? mean : 0, walls[1] ? mean : 0},
                crossing);
}

static int ingredient_on_wall(const struct line *line, int id, int side) {
  struct graph *graph = line->graph;
  const struct node *node = node_at(graph, id);
  if (is_level(line, id)) return id;
  struct wall_rule rule = rule_of_wall(line->call->lowering, id, side);
  bool single = node->single;
  if (rule.kind == RULE_DIRICHLET && rule.value) return build_convert(graph, rule.value, single);
  int below = beside_face(line, id, 0, 1);
  return arithmetic_mean(graph, beside_face(line, id, 1, 1), below);
}

/* The formula of k, taken of the values on a wall. That of the ghosts may be negative, or no number. */
static int k_on_wall(const struct line *line, int side) {
  struct lowering *lowering = line->call->lowering;
  struct table on_wall = {.arena = line->scratch};
  int_list leaves = ingredients(line, line->k, true);
  for (int i = 0; i < leaves.count; i++)
    graph_replace(&on_wall, leaves.at[i], ingredient_on_wall(line, leaves.at[i], side));
  for (int axis = 0; axis < AXES; axis++) {
    int fixed = wall_coordinate(lowering, axis, line->axis, side);
    if (!fixed) continue;
    struct scalar coordinate = {.node = grid_coordinate(lowering, axis)};
    graph_replace(&on_wall, locate(lowering, coordinate, ~0, line->location, line->call->at).node, fixed);
  }
  return graph_rewrite(line->graph, line->k, &on_wall);
}

/* Where k vanishes on an insulated wall, as the radius does on an axis, the harmonic mean would cut its vertex off. */
static int k_beside_vertex(const struct line *line, int on_wall, int inner, int mean) {
  struct graph *graph = line->graph;
  int negligible = build_times(graph, 1e-6, build_op(graph, OP_ABS, inner, 0, 0));
  int vanishes = build_op(graph, OP_LESS, build_op(graph, OP_ABS, on_wall, 0, 0), negligible, 0);
  return build_op(graph, OP_SELECT, vanishes, arithmetic_mean(graph, on_wall, inner), mean);
}

static bool k_uses_position(const struct line *line) {
  int_list leaves = ingredients(line, line->k, false);
  for (int i = 0; i < leaves.count; i++)
    if (is_formula(line->graph, leaves.at[i]) && !is_level(line, leaves.at[i])) return true;
  return false;
}

/* The k of the outermost face, or 0 if that is the `mean` of the values `beside` it. */
static int k_at_end(const struct line *line, const int beside[2], int mean, int side) {
  struct graph *graph = line->graph;
  int outer = beside[side], inner = beside[!side];
  if (line->walls[side] == FLUX_OPEN || node_is_uniform(graph, line->k)) return 0;
  if (line->walls[side] == FLUX_DIRICHLET) return mean_of(line, inner, k_on_wall(line, side));
  if (line->on_vertices) {
    bool is_free = line->walls[side] == FLUX_ODD || line->clamped[side] || is_clamped(line, side);
    return line->harmonic && is_free ? k_beside_vertex(line, outer, inner, mean) : 0;
  }
  if (!k_uses_position(line)) return 0;
  /* A formula such as sqrt(x) need not hold beyond the wall. */
  int signed_ghost = build_op(graph, OP_MULTIPLY, build_op(graph, OP_SIGN, inner, 0, 0), outer, 0);
  int holds = build_op(graph, OP_LESS, build_constant(graph, 0), signed_ghost, 0);
  return build_op(graph, OP_SELECT, holds, mean, k_on_wall(line, side));
}

static int mirrored(const struct line *line, int node, int side) {
  int half_steps = line->on_vertices ? 1 + line->clamped[side] : 0; /* from the outermost face to the wall */
  return build_map(line->graph, node, line->axis, -1, 2 * line->ends[side] + (side ? half_steps : -half_steps));
}

/* The flux for a k of 1, but for those factors that do not vary along the axis. */
static int conduction(const struct line *line, int order) {
  struct lowering *lowering = line->lowering;
  struct scalar f = at_points(line, line->f);
  if (is_bent(lowering, line->axis)) return bent_conduction(lowering, f, line->axis, line->components, order);
  int slope = staggered_slope(lowering, f, line->axis, order, line->above);
  int face = moved_half(line->graph, half_of(lowering, f, line->axis), line->above ? 0.5 : -0.5);
  return build_multiply(line->graph, arm_of(lowering, line->axis, face, arm_power(lowering, line->axis)), slope);
}

/* The same on a wall, by the very differences of which the rule has made its ghost. */
static int wall_conduction(const struct line *line, int side) {
  struct lowering *lowering = line->lowering;
  struct graph *graph = line->graph;
  struct scalar f = at_points(line, line->f);
  int axis = line->axis;
  if (!is_bent(lowering, axis) && !line->on_vertices) return conduction(line, 2);
  if (!is_bent(lowering, axis))
    return build_multiply(graph, arm_of(lowering, axis, half_of(lowering, f, axis), arm_power(lowering, axis)),
                          first_difference(line->call, f, axis, 2).node);
  struct bent_array array = {line->on_vertices ? BENT_CONDUCTANCE : BENT_FACE_CONDUCTANCE, axis, axis, lowering->order,
                             geometry_of(lowering)->bent};
  int rise =
      build_subtract(graph, build_shift(graph, f.node, axis, line->on_vertices), build_shift(graph, f.node, axis, -1));
  int conductance = build_times(graph, line->on_vertices ? 0.5 : 1, bent_node(lowering, array));
  return build_fma(graph, conductance, rise, skew_flux((struct wall_site){lowering, f, axis, side}));
}

/* The flux through the wall itself. On vertices that lies between two faces. */
static int wall_flux(const struct line *line, int flux, int side) {
  struct graph *graph = line->graph;
  if (!line->on_vertices) return build_map(graph, flux, line->axis, 0, line->ends[side]);
  int slope = wall_conduction(line, side);
  return build_map(graph, build_multiply(graph, line->k, slope), line->axis, 0, line->ends[side] + side);
}

static int flux_beyond(const struct line *line, int k, int slope, int flux, int side) {
  struct graph *graph = line->graph;
  if (line->walls[side] == FLUX_OPEN) return 0;
  if (line->walls[side] != FLUX_ODD) return build_multiply(graph, mirrored(line, k, side), slope);
  int twice = build_times(graph, 2, wall_flux(line, flux, side));
  return build_subtract(graph, twice, mirrored(line, flux, side));
}

static int flux_on_faces(const struct line *line) {
  struct graph *graph = line->graph;
  int beside[2], wall_k[2], by_rule[2] = {0}, beyond[2];
  for (int side = 0; side < 2; side++) beside[side] = beside_face(line, line->k, side, 1);
  int mean = node_is_uniform(graph, line->k) ? line->k : mean_on_faces(line, beside);
  for (int side = 0; side < 2; side++) {
    wall_k[side] = k_at_end(line, beside, mean, side);
    if (line->walls[side] == FLUX_ODD && !line->on_vertices && (line->order > 2 || is_bent(line->lowering, line->axis)))
      by_rule[side] = build_multiply(graph, wall_k[side] ? wall_k[side] : mean, wall_conduction(line, side));
    if (geometry_of(line->lowering)->poles[line->axis][side] && !line->on_vertices && line->order == 2)
      by_rule[side] = build_constant(graph, 0);
  }
  int k = choose(line, OP_PIN, k_on_faces(line, mean), wall_k, 1);
  int slope = conduction(line, line->order);
  int flux = choose(line, OP_PIN, build_multiply(graph, k, slope), by_rule, 1);
  for (int side = 0; side < 2; side++) beyond[side] = flux_beyond(line, k, slope, flux, side);
  return choose(line, OP_WALL, flux, beyond, 0);
}

static int along_axis(struct line line) {
  const struct grid *domain = &line.graph->domain;
  line.on_vertices = line.location >> line.axis & 1;
  line.ends[1] = grid_box(domain, line.location ^ 1 << line.axis).hi[line.axis];
  bool walled = !domain->periodic[line.axis];
  if (walled) find_walls(&line, line.f, line.walls);
  if (walled && line.order > 2) mirror_clamps(&line);
  /* Where walls are looked for, faces are numbered from 0, as the other location is. */
  bool from_zero =
      line.lowering->staggered || has_metric(line.lowering) || (walled && !node_is_uniform(line.graph, line.k));
  line.above = line.on_vertices || !from_zero;
  struct scalar outflow =
      at_points(&line, staggered_sum(line.graph, flux_on_faces(&line), line.axis, line.order, !line.above));
  outflow.node = over_scale(line.lowering, outflow, line.axis);
  return per_volume(line.lowering, outflow, line.axis, line.order);
}

/* On a bent grid, one component of the gradient has a flux across every bent axis. */
static int sum_of_axes(struct line line) {
  int sum = 0, bent = geometry_of(line.lowering)->bent, axes = line.components | (line.components & bent ? bent : 0);
  line.components &= bent;
  for (line.axis = 0; line.axis < line.graph->domain.dimensions; line.axis++)
    if (axes >> line.axis & 1) sum = build_accumulate(line.graph, sum, 1, along_axis(line));
  return sum;
}

static struct line new_line(const struct call *call, int components, int order) {
  return (struct line){call,           call->graph,    arena_child(call->lowering->arena),
                       call->lowering, .order = order, .components = components};
}

static struct line unit_line(const struct call *call, struct scalar f, int components, int order) {
  struct line line = new_line(call, components, order);
  line.k = build_constant(call->graph, 1);
  line.f = f.node;
  line.location = f.location;
  return line;
}

int spreading_along(const struct call *call, struct scalar f, int axis, int order) {
  struct line line = unit_line(call, f, geometry_of(call->lowering)->bent, order);
  line.axis = axis;
  int spreading = along_axis(line);
  arena_clear(line.scratch);
  return spreading;
}

struct scalar bent_second_difference(const struct call *call, struct scalar f, int axis, int order) {
  f = locate_anywhere(call->lowering, f);
  struct line line = unit_line(call, f, 1 << axis, order);
  f.node = sum_of_axes(line);
  arena_clear(line.scratch);
  return f;
}

static struct scalar diffusion(struct line line, struct scalar k, struct scalar f) {
  struct lowering *lowering = line.call->lowering;
  struct scalar operands[] = {k, f};
  locate_together(lowering, operands, 2, line.call->at);
  f = locate_anywhere(lowering, operands[1]);
  line.k = locate_anywhere(lowering, operands[0]).node;
  line.f = f.node;
  line.location = f.location;
  /* A formula of position is a double, whose means would be dear on a GPU. */
  if (!node_is_uniform(line.graph, line.k) && node_at(line.graph, line.f)->single && !exceeds_float(line.graph, line.k))
    line.k = build_convert(line.graph, line.k, true);
  return mend_poles(lowering, (struct scalar){sum_of_axes(line), .located = f.located, .location = f.location}, -1);
}

struct value lower_diffuse(const struct call *call) {
  struct scalar k = call_scalar(call, 0);
  struct line line = new_line(call, call->variant ? 1 << call->axis : (1 << AXES) - 1, call_order(call, 2));
  line.harmonic = !depends_on_solution(call->scope, call->at->args.at[0]);
  struct value f = call->args[1];
  for (int i = 0; i < f.count; i++) f.components[i] = diffusion(line, k, f.components[i]);
  arena_clear(line.scratch);
  return f;
}
