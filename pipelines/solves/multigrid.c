/* Multigrid cycles, each as one program. They smooth by a Chebyshev polynomial of Jacobi steps, which is the same on
 * every cut, and which makes each level's work a chain of stencils for the scheduler to fuse.
 *
 * Within a Krylov method a cycle smooths on its way down and up, and so is symmetric. Where the network is the equation
 * itself, another kind can do alone: it smooths only on the way up, and the solution rather than a correction. That
 * moves half the bytes, in fewer launches and with one sum. */
#include "pipelines/solves/network.h"

#include <math.h>
#include <stdlib.h>

enum { COARSEST_STEPS = 6, COARSEST_SIZE = 4 };

/* A level as the cycle reads it. */
struct level {
  struct network network;
  int diagonal, inverse; /* the latter is negative at a point with no links */
  bool has_lone_points;
  int halved;    /* for the next level; 0 on the last */
  double lowest; /* the eigenvalue of Jacobi's matrix, of at most 2, down to which this level smooths */
};

struct cycle {
  struct builder *builder;
  struct graph *graph;
  int unknown;
  LIST(struct level) levels;
};

/* Smoothing evens the error out only along strong links, so only those axes are halved. */
static void choose_halving(struct level *level, const double strengths[AXES]) {
  const double nearly_as_strong = 0.45;
  double strongest = 0, weakest = INFINITY, total = 0, longest = 1;
  for (int axis = 0; axis < AXES; axis++) {
    if (box_size(&level->network.box, axis) == 1 || !level->network.links[axis][1]) continue;
    strongest = fmax(strongest, strengths[axis]);
    total += strengths[axis];
    if (strengths[axis] > 0) longest = fmax(longest, (double)box_size(&level->network.box, axis));
  }
  for (int axis = 0; axis < AXES && longest > COARSEST_SIZE; axis++) {
    if (box_size(&level->network.box, axis) == 1 || !level->network.links[axis][1] ||
        strengths[axis] < nearly_as_strong * strongest)
      continue;
    level->halved |= 1 << axis;
    weakest = fmin(weakest, strengths[axis]);
  }
  level->lowest = level->halved ? weakest / total : 1.5 / (longest * longest);
}

static int inverse_or_zero(struct graph *graph, int node) {
  return choice_of(graph, node, build_inverse(graph, node), 0);
}

static int set_aside_on(const struct cycle *cycle, const struct network *network, int node, const char *name) {
  if (!network->grid) return set_aside_pieces(cycle->builder, cycle->unknown, node, name);
  return set_aside(cycle->builder, cycle->unknown, network->grid, network->box, node, name);
}

/* `stand_in` is NULL below the finest level. */
static struct level store_level(const struct cycle *cycle, const struct network *network,
                                const struct stand_in *stand_in) {
  struct graph *graph = cycle->graph;
  struct level level = {{network->grid, .box = network->box}, .has_lone_points = stand_in && stand_in->is_linked};
  int diagonal = network_diagonal(graph, network), inverse = inverse_or_zero(graph, diagonal);
  if (stand_in && stand_in->is_linked)
    inverse = choice_of(graph, stand_in->is_linked, inverse,
                        build_negate(graph, inverse_or_zero(graph, stand_in->lone_size)));
  for (int axis = 0; axis < AXES; axis++)
    for (int up = 0; up < 2; up++)
      level.network.links[axis][up] = set_aside_on(cycle, network, network->links[axis][up], "link");
  level.diagonal = set_aside_on(cycle, network, diagonal, "diagonal");
  level.inverse = set_aside_on(cycle, network, inverse, "inverse diagonal");
  return level;
}

static void store_levels(struct cycle *cycle, const struct stand_in *stand_in, const double finest[AXES]) {
  double strengths[AXES] = {finest[0], finest[1], finest[2]};
  for (struct network network = stand_in->network;; stand_in = NULL) {
    struct level level = store_level(cycle, &network, stand_in);
    choose_halving(&level, strengths);
    APPEND(cycle->builder->scratch, cycle->levels, level);
    APPEND(cycle->graph->arena, cycle->builder->system->unknowns[cycle->unknown].levels, network.grid);
    if (!level.halved) return;
    network = coarser_network(cycle->builder, &network, level.halved);
    for (int axis = 0; axis < AXES; axis++) strengths[axis] /= level.halved >> axis & 1 ? 4 : 1;
  }
}

/* b, and what the links bring from the neighbours. */
static int with_neighbours(struct graph *graph, const struct network *network, int b, int x) {
  for (int axis = 0; axis < AXES; axis++) {
    int links[] = {link_down(graph, network, axis), network->links[axis][1]};
    if (!links[1]) continue;
    int below = neighbour(graph, network->grid, network->box, x, axis, -1),
        above = neighbour(graph, network->grid, network->box, x, axis, 1);
    if (links[0] == links[1]) b = build_op(graph, OP_FMA, links[0], build_add(graph, below, above), b);
    else b = build_op(graph, OP_FMA, links[1], above, build_op(graph, OP_FMA, links[0], below, b));
  }
  return b;
}

/* A drift makes the eigenvalues complex, and only steps of at most 1 are then safe. */
static double step_weight(const struct cycle *cycle, const struct level *level, int step, int steps) {
  if (!cycle->builder->system->is_symmetric) return step % 2 ? 0.7 : 1;
  /* Long and short steps alternate, and the last is the shortest, so that rounding is not amplified. */
  int left = steps - 1 - step, root = left % 2 ? steps - 1 - left / 2 : left / 2;
  return 2 / (2 + level->lowest + (2 - level->lowest) * cos(M_PI * (root + 0.5) / steps));
}

static const char *level_name(const struct cycle *cycle, const struct level *level, const char *noun) {
  return format(cycle->graph->arena, "%s on level %d", noun, (int)(level - cycle->levels.at) + 1);
}

/* As a number that kernels receive, so that a compiler finds a level's steps to be one function. */
static int times_weight(struct graph *graph, double weight, int node) {
  return build_multiply(graph, build_parameter(graph, weight), node);
}

/* An x of 0 is absent. */
static int smooth(const struct cycle *cycle, const struct level *level, int b, int x, int steps) {
  struct graph *graph = cycle->graph;
  for (int step = 0; step < steps; step++) {
    double weight = step_weight(cycle, level, step, steps);
    int gain = times_weight(graph, weight, level->inverse);
    if (!x) {
      x = build_multiply(graph, gain, b);
      if (node_at(graph, gain)->variation != VARYING) continue;
    } else {
      int rest = times_weight(graph, 1 - weight, x);
      x = build_op(graph, OP_FMA, gain, with_neighbours(graph, &level->network, b, x), rest);
    }
    if (step + 1 < steps) x = kept(graph, level->network.grid, x, level_name(cycle, level, "smoothed"));
  }
  return x;
}

/* In three dimensions a third Chebyshev step widens the halos of a tile, and saves hardly an iteration. */
static int smoothing_steps(const struct cycle *cycle) {
  return cycle->graph->domain.dimensions == AXES && cycle->builder->system->is_symmetric ? 2 : 3;
}

static int restrict_from(const struct cycle *cycle, const struct level *level, int residual) {
  int coarse = level[1].network.grid;
  return kept(cycle->graph, coarse, restricted(cycle->graph, coarse, residual, -1, 0),
              level_name(cycle, level + 1, "right side"));
}

static int prolong_to(const struct cycle *cycle, const struct level *level, int correction) {
  struct graph *graph = cycle->graph;
  correction = kept(graph, level[1].network.grid, correction, level_name(cycle, level + 1, "correction"));
  return graph_intern(graph, (struct node){.op = OP_PROLONG,
                                           .args = {correction},
                                           .grid = level->network.grid,
                                           .single = graph_is_single(graph)});
}

static int descend(const struct cycle *cycle, const struct level *level, int b) {
  struct graph *graph = cycle->graph;
  int grid = level->network.grid;
  if (!level->halved) return smooth(cycle, level, b, 0, COARSEST_STEPS);
  int x = kept(graph, grid, smooth(cycle, level, b, 0, smoothing_steps(cycle)), level_name(cycle, level, "smoothed"));
  int residual =
      build_op(graph, OP_FMA, build_negate(graph, level->diagonal), x, with_neighbours(graph, &level->network, b, x));
  if (level->has_lone_points) residual = choice_of(graph, level->diagonal, residual, 0);
  residual = kept(graph, grid, residual, level_name(cycle, level, "residual"));
  int correction = prolong_to(cycle, level, descend(cycle, level + 1, restrict_from(cycle, level, residual)));
  x = kept(graph, grid, build_add(graph, x, correction), level_name(cycle, level, "corrected"));
  return smooth(cycle, level, b, x, smoothing_steps(cycle));
}

static int rising_steps(const struct cycle *cycle) { return cycle->graph->domain.dimensions == AXES ? 5 : 4; }

/* The correction that a level gets from those below it, which smooth only on the way up. */
static int correction_from_below(const struct cycle *cycle, const struct level *level, int residual, int scale) {
  const struct level *below = level + 1;
  int b = restrict_from(cycle, level, residual), x = 0;
  if (scale) b = build_multiply(cycle->graph, scale, b);
  if (below->halved)
    x = kept(cycle->graph, below->network.grid, correction_from_below(cycle, below, b, 0),
             level_name(cycle, below, "corrected"));
  return prolong_to(cycle, level, smooth(cycle, below, b, x, below->halved ? rising_steps(cycle) : COARSEST_STEPS));
}

static bool is_own_network(const struct cycle *cycle) {
  const struct builder *builder = cycle->builder;
  const term_list *terms = &builder->rows->terms;
  bool is_so = builder->system->is_symmetric && builder->system->count == 1;
  for (const struct term *term = terms->at; term < terms->at + terms->count; term++)
    is_so &= llabs(term->offset[0]) + llabs(term->offset[1]) + llabs(term->offset[2]) <= 1;
  return is_so;
}

static int residual_of(const struct cycle *cycle, int x) {
  struct builder *builder = cycle->builder;
  return build_subtract(cycle->graph, vector_node(builder, VECTOR_RIGHT_SIDE, 0),
                        or_zero(cycle->graph, linear_part(builder, builder->rows->residual, &x, true)));
}

static void build_improvement(const struct cycle *cycle, const struct stand_in *stand_in) {
  struct builder *builder = cycle->builder;
  struct graph *graph = cycle->graph;
  const struct level *finest = cycle->levels.at;
  int scale = set_aside_pieces(builder, 0, stand_in->factors[0], "scale"),
      residual = vector_node(builder, VECTOR_RESIDUAL, 0);
  int correction = node_is_uniform(graph, scale)
                       ? correction_from_below(cycle, finest, residual, scale)
                       : correction_from_below(cycle, finest, build_multiply(graph, scale, residual), 0);
  int inverse = finest->inverse;
  if (finest->has_lone_points) {
    correction = choice_of(graph, build_with_number(graph, OP_AT_MOST, inverse, 0), 0, correction);
    inverse = magnitude(graph, inverse);
  }
  int x = build_op(graph, OP_FMA, number_node(graph, NUMBER_C), vector_node(builder, VECTOR_SOLUTION, 0), correction);
  for (int step = 0; step < rising_steps(cycle); step++) {
    int gain = build_multiply(graph, times_weight(graph, step_weight(cycle, finest, step, rising_steps(cycle)), scale),
                              inverse);
    x = kept(graph, 0, x, level_name(cycle, finest, step ? "smoothed" : "corrected"));
    x = build_op(graph, OP_FMA, gain, residual_of(cycle, x), x);
  }
  struct program *program = builder->system->routines[ROUTINE_IMPROVE] = system_program(builder, "iteration", true);
  set_vector(builder, program, VECTOR_SOLUTION, 0, x);
  residual = residual_of(cycle, x);
  set_vector(builder, program, VECTOR_RESIDUAL, 0, residual);
  APPEND(graph->arena, program->scalars, dot_product(builder, 0, residual, residual, false));
}

static int scaled_residual(const struct cycle *cycle, const struct stand_in *stand_in) {
  int sum = 0;
  for (int i = 0; i < 2; i++) {
    int factor = set_aside_pieces(cycle->builder, cycle->unknown, stand_in->factors[i], "scale");
    int residual = vector_node(cycle->builder, VECTOR_RESIDUAL, i ? stand_in->partner : cycle->unknown);
    sum = sum_of(cycle->graph, sum, product_of(cycle->graph, factor, residual));
  }
  return sum;
}

void build_cycle(struct builder *builder, int unknown, const double strengths[AXES]) {
  struct graph *graph = builder->graph;
  struct cycle cycle = {builder, graph, .unknown = unknown};
  struct stand_in stand_in = find_stand_in(builder, unknown);
  int b = scaled_residual(&cycle, &stand_in), x = 0;
  if (graph->domain.mesh || graph->domain.storage) {
    x = build_multiply(graph, b,
                       set_aside_pieces(builder, unknown, inverse_or_zero(graph, stand_in.lone_size), "scale"));
  } else {
    store_levels(&cycle, &stand_in, strengths);
    x = descend(&cycle, cycle.levels.at, b);
    int inverse = cycle.levels.at->inverse;
    if (stand_in.is_linked)
      x = choice_of(graph, build_with_number(graph, OP_AT_MOST, inverse, 0),
                    build_multiply(graph, build_negate(graph, inverse), b), x);
  }
  bool can_do_alone = cycle.levels.count > 1 && is_own_network(&cycle);
  if (can_do_alone) build_improvement(&cycle, &stand_in);
  struct program *program = builder->system->unknowns[unknown].cycle = system_program(builder, "cycle", !can_do_alone);
  set_vector(builder, program, VECTOR_CORRECTION, unknown, x);
  if (builder->system->is_symmetric)
    APPEND(graph->arena, program->scalars,
           dot_product(builder, unknown, vector_node(builder, VECTOR_RESIDUAL, unknown), x, true));
}
