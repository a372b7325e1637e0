#include "pipelines/solves/network.h"

#include <stdlib.h>
#include <string.h>

enum { FARTHEST_LINK = 8 };

static int larger(struct graph *graph, int a, int b) {
  return a || b ? build_op(graph, OP_MAX, or_zero(graph, a), or_zero(graph, b), 0) : 0;
}

static int less(struct graph *graph, int a, int b) { return b ? build_subtract(graph, or_zero(graph, a), b) : a; }

static int is_positive(struct graph *graph, int a) {
  return build_op(graph, OP_LESS, build_constant(graph, 0), or_zero(graph, a), 0);
}

static int kept_unless_uniform(struct graph *graph, int grid, int node, const char *name) {
  return !node || node_is_uniform(graph, node) ? node : kept(graph, grid, node, name);
}

static int own_coefficient(const struct builder *builder, int equation, int unknown) {
  const term_list *terms = &builder->rows[equation].terms;
  for (const struct term *term = terms->at; term < terms->at + terms->count; term++)
    if (term->unknown == unknown && is_own_point(term)) return term->coefficient;
  return 0;
}

/* The sign of the diagonal, for a real equation. A symmetric one has one sign for all its points. */
static int sign_of_diagonal(const struct builder *builder, int unknown) {
  struct graph *graph = builder->graph;
  struct box box = unknown_box(builder, unknown);
  int diagonal = or_zero(graph, own_coefficient(builder, unknown, unknown));
  int64_t middle[AXES];
  for (int axis = 0; axis < AXES; axis++) middle[axis] = (box.lo[axis] + box.hi[axis]) / 2;
  if (is_piecewise_uniform(builder, diagonal)) diagonal = value_at_point(builder, diagonal, middle);
  else if (builder->system->is_symmetric) diagonal = reduce_over(builder, OP_SUM, unknown, diagonal);
  return choice_of(graph, build_with_number(graph, OP_LESS, diagonal, 0), build_constant(graph, -1),
                   build_constant(graph, 1));
}

/* They make the diagonal real and positive. */
static void find_factors(const struct builder *builder, int unknown, struct stand_in *stand_in) {
  struct graph *graph = builder->graph;
  int partner = builder->problem->is_complex ? unknown ^ 1 : unknown;
  int own = own_coefficient(builder, unknown, unknown), other = own_coefficient(builder, partner, unknown);
  stand_in->partner = partner;
  if (partner == unknown || !other || builder->system->is_symmetric) {
    stand_in->factors[0] = sign_of_diagonal(builder, unknown);
  } else {
    int size = sum_of(graph, magnitude(graph, own), magnitude(graph, other));
    stand_in->factors[0] =
        choice_of(graph, size, build_divide(graph, or_zero(graph, own), size), build_constant(graph, 1));
    stand_in->factors[1] = choice_of(graph, size, build_divide(graph, other, size), 0);
  }
  for (int i = 0; i < 2; i++)
    stand_in->factors[i] = product_of(graph, stand_in->factors[i], builder->rows[unknown].volume);
}

/* The two links that have the stencil's first and second moments along an axis. Neither may be negative, so a strong
 * drift gets more diffusion, and a stencil such as the biharmonic one gets some. */
static void find_links(const struct builder *builder, int unknown, const struct stand_in *stand_in, int axis,
                       int links[2]) {
  struct graph *graph = builder->graph;
  int sizes[2] = {0};
  for (int i = 0; i < 2 && stand_in->factors[i]; i++) {
    const term_list *terms = &builder->rows[i ? stand_in->partner : unknown].terms;
    for (const struct term *term = terms->at; term < terms->at + terms->count; term++) {
      double offset = (double)term->offset[axis];
      if (term->unknown != unknown || offset == 0 || llabs(term->offset[axis]) > FARTHEST_LINK) continue;
      int coefficient = build_multiply(graph, stand_in->factors[i], term->coefficient);
      for (int up = 0; up < 2; up++)
        links[up] = build_accumulate(graph, links[up], -offset * (offset + (up ? 1 : -1)) / 2, coefficient);
      sizes[offset > 0] = sum_of(graph, sizes[offset > 0], magnitude(graph, coefficient));
    }
  }
  if (!sizes[0] && !sizes[1]) return;
  int least = build_op(graph, OP_MIN, or_zero(graph, links[0]), or_zero(graph, links[1]), 0);
  int lack = builder->system->is_symmetric ? 0 : build_with_number(graph, OP_MIN, least, 0);
  for (int up = 0; up < 2; up++)
    links[up] = larger(graph, less(graph, links[up], lack), product_of(graph, build_constant(graph, 0.25), sizes[up]));
}

static bool has_ends(const struct graph *graph, int axis) {
  return axis < graph->domain.dimensions && !graph->domain.periodic[axis];
}

/* No link leaves the box, or leads back to its own point. */
static void close_ends(struct graph *graph, struct network *network, int axis, bool is_symmetric) {
  int *links = network->links[axis];
  if (is_symmetric || box_size(&network->box, axis) == 1) links[0] = 0;
  if (box_size(&network->box, axis) == 1) links[1] = 0;
  if (!has_ends(graph, axis)) return;
  if (links[0])
    links[0] = bounded(graph, OP_PIN, network->grid, axis, network->box.lo[axis] + 1, UNBOUNDED, links[0], 0);
  if (links[1])
    links[1] = bounded(graph, OP_PIN, network->grid, axis, -UNBOUNDED, network->box.hi[axis] - 1, links[1], 0);
}

/* What the mass of an end has more than that of the next point is the wall's. */
static void part_walls_from_mass(struct graph *graph, struct network *network) {
  int whole = network->mass;
  for (int axis = 0; axis < AXES && !node_is_uniform(graph, whole); axis++) {
    int64_t lo = network->box.lo[axis], hi = network->box.hi[axis];
    if (!has_ends(graph, axis) || hi - lo < 2) continue;
    int lower = larger(graph, build_subtract(graph, whole, build_shift(graph, whole, axis, 1)), 0);
    int upper = larger(graph, build_subtract(graph, whole, build_shift(graph, whole, axis, -1)), 0);
    network->walls[axis] = bounded(graph, OP_PIN, 0, axis, -UNBOUNDED, hi - 1,
                                   bounded(graph, OP_PIN, 0, axis, lo + 1, UNBOUNDED, 0, lower), upper);
    network->mass = build_subtract(graph, network->mass, network->walls[axis]);
  }
  if (network->mass != whole) network->mass = larger(graph, network->mass, 0);
}

int link_down(struct graph *graph, const struct network *network, int axis) {
  const int *links = network->links[axis];
  return links[0] ? links[0] : neighbour(graph, network->grid, network->box, links[1], axis, -1);
}

static int sum_of_links(struct graph *graph, const struct network *network) {
  int sum = 0;
  for (int axis = 0; axis < AXES; axis++)
    sum = sum_of(graph, sum, sum_of(graph, link_down(graph, network, axis), network->links[axis][1]));
  return sum;
}

int network_diagonal(struct graph *graph, const struct network *network) {
  int sum = sum_of(graph, sum_of_links(graph, network), network->mass);
  for (int axis = 0; axis < AXES; axis++) sum = sum_of(graph, sum, network->walls[axis]);
  return or_zero(graph, sum);
}

/* A point with no links of its own holds its value, so a link to it is one to a wall. */
static void leave_out_lone_points(struct graph *graph, struct stand_in *stand_in) {
  struct network *network = &stand_in->network;
  int is_linked = stand_in->is_linked = kept(graph, 0, is_positive(graph, sum_of_links(graph, network)), "linked");
  for (int axis = 0; axis < AXES; axis++) {
    int *links = network->links[axis];
    for (int up = links[0] ? 0 : 2; up < 2; up++) {
      int leads_on = neighbour(graph, 0, network->box, is_linked, axis, up ? 1 : -1);
      network->walls[axis] = sum_of(graph, network->walls[axis], choice_of(graph, leads_on, 0, links[up]));
      links[up] = choice_of(graph, leads_on, links[up], 0);
    }
    network->walls[axis] = choice_of(graph, is_linked, network->walls[axis], 0);
  }
  network->mass = choice_of(graph, is_linked, network->mass, 0);
}

struct stand_in find_stand_in(struct builder *builder, int unknown) {
  struct graph *graph = builder->graph;
  struct stand_in stand_in = {.network.box = unknown_box(builder, unknown)};
  struct network *network = &stand_in.network;
  int volume = builder->rows[unknown].volume;
  find_factors(builder, unknown, &stand_in);
  stand_in.lone_size = build_multiply(graph, volume, row_size(builder, unknown));
  if (graph->domain.mesh || graph->domain.storage) return stand_in;
  bool is_plain = is_piecewise_uniform(builder, stand_in.lone_size);
  for (int u = 0; u < builder->problem->count; u++)
    network->mass = sum_of(graph, network->mass, product_of(graph, volume, row_excess(builder, unknown, u)));
  if (!is_plain) network->mass = kept_unless_uniform(graph, 0, network->mass, "mass");
  part_walls_from_mass(graph, network);
  for (int axis = 0; axis < AXES; axis++) {
    find_links(builder, unknown, &stand_in, axis, network->links[axis]);
    close_ends(graph, network, axis, builder->system->is_symmetric);
    for (int up = 0; up < 2 && !is_plain; up++)
      network->links[axis][up] = kept_unless_uniform(graph, 0, network->links[axis][up], "link");
  }
  if (!is_plain) leave_out_lone_points(graph, &stand_in);
  return stand_in;
}

static int coarser_grid(struct graph *graph, const struct network *fine, int halved) {
  struct grid grid = *grid_at(graph, fine->grid);
  grid.finer = fine->grid;
  grid.covers = fine->box;
  grid.halved = halved;
  for (int axis = 0; axis < AXES; axis++)
    grid.cells[axis] = ceil_divide(box_size(&fine->box, axis), 1 + (halved >> axis & 1));
  for (int number = 1; number < grid_count(graph); number++) {
    const struct grid *other = grid_at(graph, number);
    if (other->finer == grid.finer && other->halved == halved && !memcmp(&other->covers, &fine->box, sizeof fine->box))
      return number;
  }
  return graph_add_grid(graph, grid);
}

/* `node` where a point has two children along an axis, and otherwise 0. */
static int in_whole_pairs(struct graph *graph, int grid, int axis, int node) {
  const struct grid *coarse = grid_at(graph, grid);
  if (!node || box_size(&coarse->covers, axis) % 2 == 0) return node;
  int index = graph_intern(graph, (struct node){.op = OP_INDEX, .axis = axis, .grid = grid});
  return choice_of(graph, build_with_number(graph, OP_LESS, index, (double)coarse->cells[axis] - 1), node, 0);
}

/* Over the children that differ along the axes from `next` on. A lone child lies on both sides. */
static int sum_of_children(struct graph *graph, struct node read, int next, int axis, int side) {
  if (next == AXES) return node_is_uniform(graph, read.args[0]) ? read.args[0] : graph_intern(graph, read);
  if (!(grid_at(graph, read.grid)->halved >> next & 1)) return sum_of_children(graph, read, next + 1, axis, side);
  int lower = next == axis && side ? 0 : sum_of_children(graph, read, next + 1, axis, side);
  read.child |= 1 << next;
  int upper = next == axis && !side ? 0 : sum_of_children(graph, read, next + 1, axis, side);
  return sum_of(graph, lower, next == axis ? upper : in_whole_pairs(graph, read.grid, next, upper));
}

int restricted(struct graph *graph, int grid, int node, int axis, int side) {
  if (!node) return 0;
  node = kept_unless_uniform(graph, grid_at(graph, grid)->finer, node, NULL);
  struct node read = {.op = OP_RESTRICT, .args = {node}, .grid = grid, .single = graph_is_single(graph)};
  return kept_unless_uniform(graph, grid, sum_of_children(graph, read, 0, axis, side), NULL);
}

/* What is left of a conductance in series with a resistance. To leave less than half would be unsafe beside a mask. */
static int in_series(struct graph *graph, int conductance, int resistance) {
  if (!conductance || !resistance) return conductance;
  int slowing = build_fma(graph, conductance, resistance, build_constant(graph, 1));
  return build_divide(graph, conductance, build_with_number(graph, OP_MIN, slowing, 2));
}

/* From the middle of a pair to either of its points. */
static int inner_resistance(struct graph *graph, const struct network *fine, int grid, int axis) {
  const int *links = fine->links[axis];
  int inner = restricted(graph, grid, links[1], axis, 0);
  inner = sum_of(graph, inner, links[0] ? restricted(graph, grid, links[0], axis, 1) : inner);
  inner = in_whole_pairs(graph, grid, axis, inner);
  if (!inner) return 0;
  int resistance = choice_of(graph, is_positive(graph, inner), build_inverse(graph, inner), 0);
  return kept_unless_uniform(graph, grid, resistance, "resistance");
}

/* Diffusion meets the resistance within both pairs; a drift, which is what one way has more than the other, does not.
 */
static void lengthen_links(struct graph *graph, struct network *coarse, int axis, int resistance) {
  int links[] = {coarse->links[axis][0], coarse->links[axis][1]};
  for (int up = 0; up < 2; up++) {
    if (!links[up]) continue;
    int step = up ? 1 : -1, back = neighbour(graph, coarse->grid, coarse->box, links[!up], axis, step);
    int way = sum_of(graph, resistance, neighbour(graph, coarse->grid, coarse->box, resistance, axis, step));
    int shared = back ? build_op(graph, OP_MIN, links[up], back, 0) : links[up];
    int link = sum_of(graph, in_series(graph, shared, way), back ? build_subtract(graph, links[up], shared) : 0);
    coarse->links[axis][up] = kept_unless_uniform(graph, coarse->grid, link, "link");
  }
  coarse->walls[axis] = in_series(graph, coarse->walls[axis], resistance);
}

struct network coarser_network(const struct builder *builder, const struct network *fine, int halved) {
  struct graph *graph = builder->graph;
  int grid = coarser_grid(graph, fine, halved);
  struct network coarse = {grid, grid_box(grid_at(graph, grid), 0), .mass = restricted(graph, grid, fine->mass, -1, 0)};
  for (int axis = 0; axis < AXES; axis++) {
    for (int up = 0; up < 2 && box_size(&coarse.box, axis) > 1; up++)
      coarse.links[axis][up] = restricted(graph, grid, fine->links[axis][up], axis, up);
    coarse.walls[axis] = restricted(graph, grid, fine->walls[axis], -1, 0);
    if (halved >> axis & 1) lengthen_links(graph, &coarse, axis, inner_resistance(graph, fine, grid, axis));
  }
  return coarse;
}
