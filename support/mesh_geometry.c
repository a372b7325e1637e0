/* The coefficients of finite volumes. Beyond a wall lies the cell's mirror image. */
#include "support/mesh.h"

#include <math.h>

struct edge {
  double length;
  struct vector2 middle, normal;
  struct vector2 step; /* from the cell's centre to the one beyond */
};

static double dot(struct vector2 a, struct vector2 b) { return a.x * b.x + a.y * b.y; }
static struct vector2 minus(struct vector2 a, struct vector2 b) { return (struct vector2){a.x - b.x, a.y - b.y}; }
static struct vector2 times(double factor, struct vector2 a) { return (struct vector2){factor * a.x, factor * a.y}; }
static double component(struct vector2 a, int axis) { return axis ? a.y : a.x; }

static struct edge edge_of(const struct mesh *mesh, const struct mesh_cell *cell, int index) {
  struct vector2 a = corner_position(mesh, cell, index), b = corner_position(mesh, cell, index + 1),
                 along = minus(b, a);
  struct edge edge = {sqrt(dot(along, along)), .middle = {(a.x + b.x) / 2, (a.y + b.y) / 2}};
  int beyond = corner_of(mesh, cell, index)->beyond;
  edge.normal = (struct vector2){along.y / edge.length, -along.x / edge.length};
  edge.step = beyond < 0 ? times(2 * dot(minus(edge.middle, cell->centre), edge.normal), edge.normal)
                         : minus(mesh->cells.at[beyond].centre, cell->centre);
  return edge;
}

/* Each direction counts alike, however far its neighbour is. */
static struct vector2 gradient_weight(const struct mesh *mesh, const struct mesh_cell *cell, struct vector2 own) {
  double xx = 0, xy = 0, yy = 0;
  for (int i = 0; i < cell->count; i++) {
    struct vector2 step = edge_of(mesh, cell, i).step;
    xx += step.x * step.x / dot(step, step);
    xy += step.x * step.y / dot(step, step);
    yy += step.y * step.y / dot(step, step);
  }
  return times(1 / ((xx * yy - xy * xy) * dot(own, own)),
               (struct vector2){yy * own.x - xy * own.y, xx * own.y - xy * own.x});
}

static double measure_edge(const struct mesh *mesh, const struct mesh_cell *cell, enum mesh_quantity quantity,
                           int index) {
  struct edge edge = edge_of(mesh, cell, index);
  int beyond = corner_of(mesh, cell, index)->beyond;
  double depth = dot(edge.step, edge.normal);
  switch (quantity) {
  case EDGE_WALL: return GREATER(-beyond, 0);
  case EDGE_LENGTH: return edge.length;
  case EDGE_DISTANCE: return sqrt(dot(edge.step, edge.step));
  case EDGE_X:
  case EDGE_Y: return component(edge.middle, quantity == EDGE_Y);
  case EDGE_NORMAL_X:
  case EDGE_NORMAL_Y: return component(edge.normal, quantity == EDGE_NORMAL_Y);
  case EDGE_GRADIENT_X:
  case EDGE_GRADIENT_Y: return component(gradient_weight(mesh, cell, edge.step), quantity == EDGE_GRADIENT_Y);
  case EDGE_CONDUCTANCE: return edge.length / depth;
  case EDGE_SKEW_X:
  case EDGE_SKEW_Y:
    return beyond < 0
               ? 0
               : edge.length / 2 * component(minus(edge.normal, times(1 / depth, edge.step)), quantity == EDGE_SKEW_Y);
  default:
    return beyond < 0
               ? 0
               : component(minus(minus(edge.middle, cell->centre), times(0.5, edge.step)), quantity == EDGE_DRIFT_Y) /
                     2;
  }
}

double mesh_measure(const struct mesh *mesh, const struct mesh_cell *cell, enum mesh_quantity quantity, int edge) {
  switch (quantity) {
  case CELL_X:
  case CELL_Y: return component(cell->centre, quantity == CELL_Y);
  case CELL_AREA: return cell->area;
  case CELL_NUMBER: return (double)(cell - mesh->cells.at);
  default: return edge < cell->count ? measure_edge(mesh, cell, quantity, edge) : 0;
  }
}
