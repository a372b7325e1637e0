/* The coefficients of finite volumes. Beyond a wall lies the cell's mirror image. */
#include "support/mesh.h"

struct edge {
  double length;
  struct vector2 middle, normal;
  struct vector2 outward, step; /* from the cell's centre to the middle, and to the centre beyond */
};

static struct vector2 middle_of(const struct mesh *mesh, const struct mesh_cell *cell, int index) {
  return vector_times(0.5, vector_sum(corner_position(mesh, cell, index), corner_position(mesh, cell, index + 1)));
}

static struct vector2 along_edge(const struct mesh *mesh, const struct mesh_cell *cell, int index) {
  return vector_difference(corner_position(mesh, cell, index + 1), corner_position(mesh, cell, index));
}

static const struct arc *arc_of(const struct mesh *mesh, const struct mesh_cell *cell, int index) {
  return &mesh->arcs[cell->first + index % cell->count];
}

/* It takes the other cell's inward normal to this one's outward. */
static struct vector2 turn_of(const struct mesh *mesh, const struct mesh_cell *cell, int index) {
  const struct mesh_corner *corner = corner_of(mesh, cell, index);
  if (corner->beyond < 0) return (struct vector2){1, 0};
  struct vector2 own = arc_of(mesh, cell, index)->normal,
                 other = arc_of(mesh, &mesh->cells.at[corner->beyond], corner->twin)->normal;
  return (struct vector2){-vector_dot(other, own), -vector_cross(other, own)};
}

static struct edge edge_on_sphere(const struct mesh *mesh, const struct mesh_cell *cell, int index) {
  const struct mesh_corner *corner = corner_of(mesh, cell, index);
  const struct arc *arc = arc_of(mesh, cell, index);
  struct edge edge = {arc->length, .normal = arc->normal, arc->outward,
                      vector_times(2 * vector_dot(arc->outward, arc->normal), arc->normal)};
  if (corner->beyond < 0) return edge;
  struct vector2 turn = turn_of(mesh, cell, index),
                 back = arc_of(mesh, &mesh->cells.at[corner->beyond], corner->twin)->outward;
  edge.step = vector_difference(arc->outward,
                                (struct vector2){turn.x * back.x - turn.y * back.y, turn.x * back.y + turn.y * back.x});
  return edge;
}

/* A seam's two copies differ by rounding. Both cells take the mean, so that what leaves one enters the other. */
static struct edge edge_of(const struct mesh *mesh, const struct mesh_cell *cell, int index) {
  if (is_sphere(mesh)) return edge_on_sphere(mesh, cell, index);
  const struct mesh_corner *corner = corner_of(mesh, cell, index);
  const struct mesh_cell *other = corner->beyond < 0 ? cell : &mesh->cells.at[corner->beyond];
  struct edge edge = {.middle = middle_of(mesh, cell, index), .step = vector_difference(other->centre, cell->centre)};
  struct vector2 along = along_edge(mesh, cell, index), outward = vector_difference(edge.middle, cell->centre);
  if (is_seam(mesh, cell, index)) {
    along = vector_times(0.5, vector_difference(along, along_edge(mesh, other, corner->twin)));
    edge.step = vector_sum(outward, vector_difference(other->centre, middle_of(mesh, other, corner->twin)));
  }
  edge.outward = outward;
  edge.length = vector_length(along);
  edge.normal = (struct vector2){along.y / edge.length, -along.x / edge.length};
  if (corner->beyond < 0) edge.step = vector_times(2 * vector_dot(outward, edge.normal), edge.normal);
  return edge;
}

static bool is_wall(const struct mesh *mesh, const struct mesh_cell *cell, int index) {
  return corner_of(mesh, cell, index)->beyond < 0;
}

/* The steps to two neighbours must span a fair part of the cell's area, which stretching does not change. */
bool mesh_needs_ghosts(const struct mesh *mesh, const struct mesh_cell *cell) {
  struct vector2 steps[MOST_CELL_EDGES];
  int count = 0;
  for (int i = 0; i < cell->count; i++) {
    if (is_wall(mesh, cell, i)) continue;
    steps[count] = edge_of(mesh, cell, i).step;
    for (int j = 0; j < count; j++)
      if (fabs(vector_cross(steps[j], steps[count])) > 0.15 * cell->area) return false;
    count++;
  }
  return count < cell->count;
}

/* Each direction counts alike, however far its neighbour is. */
static struct vector2 least_squares_weight(const struct mesh *mesh, const struct mesh_cell *cell, int index,
                                           bool ghosts) {
  if (!ghosts && is_wall(mesh, cell, index)) return (struct vector2){0, 0};
  double xx = 0, xy = 0, yy = 0;
  for (int i = 0; i < cell->count; i++) {
    if (!ghosts && is_wall(mesh, cell, i)) continue;
    struct vector2 step = edge_of(mesh, cell, i).step;
    xx += step.x * step.x / vector_dot(step, step);
    xy += step.x * step.y / vector_dot(step, step);
    yy += step.y * step.y / vector_dot(step, step);
  }
  struct vector2 own = edge_of(mesh, cell, index).step;
  return vector_times(1 / ((xx * yy - xy * xy) * vector_dot(own, own)),
                      (struct vector2){yy * own.x - xy * own.y, xx * own.y - xy * own.x});
}

/* In a triangle with two walls, the slope along each wall comes from its own ghost and the one neighbour, so that the
 * other wall's rule has no part in it. Returns false for any other cell, and if the corner is too flat for that. */
static bool corner_weight(const struct mesh *mesh, const struct mesh_cell *cell, int index, struct vector2 *weight) {
  int inner = 0;
  while (inner < cell->count && is_wall(mesh, cell, inner)) inner++;
  if (cell->count != 3 || inner == 3 || !is_wall(mesh, cell, inner + 1) || !is_wall(mesh, cell, inner + 2))
    return false;
  struct vector2 step = edge_of(mesh, cell, inner).step;
  *weight = (struct vector2){0, 0};
  for (int i = 1; i <= 2; i++) {
    struct edge wall = edge_of(mesh, cell, inner + i), other = edge_of(mesh, cell, inner + 3 - i);
    double run = vector_cross(wall.normal, step), sine = vector_cross(wall.normal, other.normal);
    if (fabs(run) < 0.1 * wall.length) return false;
    double rise = index == inner             ? 1
                  : index == (inner + i) % 3 ? -vector_dot(step, wall.normal) / vector_length(wall.step)
                                             : 0;
    *weight = vector_sum(*weight, vector_times(rise / (run * sine), other.normal));
  }
  return true;
}

static struct vector2 gradient_weight(const struct mesh *mesh, const struct mesh_cell *cell, int index, bool ghosts) {
  struct vector2 weight;
  if (!ghosts && corner_weight(mesh, cell, index, &weight)) return weight;
  return least_squares_weight(mesh, cell, index, ghosts || cell->needs_ghosts);
}

/* An edge's value is corrected by the mean of its two cells' gradients. If only one of them can be had without
 * ghosts, that one counts in full. */
static double drift_share(const struct mesh *mesh, const struct mesh_cell *cell, int beyond) {
  if (beyond < 0 || mesh->cells.at[beyond].needs_ghosts == cell->needs_ghosts) return 0.5;
  return !cell->needs_ghosts;
}

static double measure_edge(const struct mesh *mesh, const struct mesh_cell *cell, enum mesh_quantity quantity,
                           int index, bool ghosts) {
  struct edge edge = edge_of(mesh, cell, index);
  int beyond = corner_of(mesh, cell, index)->beyond;
  double depth = vector_dot(edge.step, edge.normal);
  switch (quantity) {
  case EDGE_WALL: return GREATER(-beyond, 0);
  case EDGE_LENGTH: return edge.length;
  case EDGE_DISTANCE: return vector_length(edge.step);
  case EDGE_X:
  case EDGE_Y: return vector_component(edge.middle, quantity == EDGE_Y);
  case EDGE_NORMAL_X:
  case EDGE_NORMAL_Y: return vector_component(edge.normal, quantity == EDGE_NORMAL_Y);
  case EDGE_GRADIENT_X:
  case EDGE_GRADIENT_Y:
    return vector_component(gradient_weight(mesh, cell, index, ghosts), quantity == EDGE_GRADIENT_Y);
  case EDGE_CONDUCTANCE: return edge.length / depth;
  case EDGE_SKEW_X:
  case EDGE_SKEW_Y: {
    struct vector2 skew = vector_difference(edge.normal, vector_times(1 / depth, edge.step));
    return beyond < 0 ? 0 : edge.length / 2 * vector_component(skew, quantity == EDGE_SKEW_Y);
  }
  default: {
    struct vector2 way = vector_difference(edge.outward, vector_times(0.5, edge.step));
    return drift_share(mesh, cell, beyond) * vector_component(way, quantity == EDGE_DRIFT_Y);
  }
  }
}

static double own_skews(const struct mesh *mesh, const struct mesh_cell *cell, int index) {
  struct vector2 skews = {0, 0};
  for (int i = 0; i < cell->count; i++)
    skews = vector_sum(skews, (struct vector2){measure_edge(mesh, cell, EDGE_SKEW_X, i, true),
                                               measure_edge(mesh, cell, EDGE_SKEW_Y, i, true)});
  return vector_dot(skews, gradient_weight(mesh, cell, index, true));
}

static double measure_on_sphere(const struct mesh *mesh, const struct mesh_cell *cell, enum mesh_quantity quantity,
                                int index, int flags) {
  int beyond = corner_of(mesh, cell, index)->beyond;
  if (flags & AS_TURN) return vector_component(turn_of(mesh, cell, index), quantity == EDGE_NORMAL_Y);
  if (quantity == EDGE_DISTANCE && beyond >= 0)
    return sphere_distance(mesh, cell->centre, mesh->cells.at[beyond].centre);
  if (quantity == EDGE_X || quantity == EDGE_Y) {
    struct edge edge = edge_of(mesh, cell, index);
    struct vector2 way =
        flags & (AT_FOOT | AT_IMAGE) ? vector_times(flags & AT_FOOT ? 0.5 : 1, edge.step) : edge.outward;
    return vector_component(sphere_point(mesh, cell, way), quantity == EDGE_Y);
  }
  double measure = measure_edge(mesh, cell, quantity, index, !(flags & WITHOUT_GHOSTS));
  return flags & REVERSED ? -measure : flags & WITH_OWN_SKEWS ? measure + own_skews(mesh, cell, index) : measure;
}

double mesh_measure(const struct mesh *mesh, const struct mesh_cell *cell, enum mesh_quantity quantity, int edge) {
  int index = edge % MOST_CELL_EDGES;
  if (edge & FROM_BEYOND && index < cell->count && !is_wall(mesh, cell, index)) {
    const struct mesh_corner *corner = corner_of(mesh, cell, index);
    cell = &mesh->cells.at[corner->beyond];
    index = corner->twin;
  }
  switch (quantity) {
  case CELL_X:
  case CELL_Y: return vector_component(cell->centre, quantity == CELL_Y);
  case CELL_AREA: return cell->area;
  case CELL_NUMBER: return (double)(cell - mesh->cells.at);
  default:
    if (index >= cell->count) return edge & AS_TURN && quantity == EDGE_NORMAL_X;
    if (is_sphere(mesh)) return measure_on_sphere(mesh, cell, quantity, index, edge);
    return measure_edge(mesh, cell, quantity, index, !(edge & WITHOUT_GHOSTS));
  }
}
