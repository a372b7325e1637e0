/* A plane mesh of polygons: what a file says, and the neighbours, order and geometry that follow from it. */
#ifndef SUPPORT_MESH_H
#define SUPPORT_MESH_H

#include "support/order.h"
#include "support/text.h"

#include <stdint.h>

enum { MOST_MESH_CELLS = 1 << 24 }; /* so that a float holds any cell's number */

struct vector2 {
  double x, y;
};

struct mesh_cell {
  int64_t label;    /* its number in the file, for complaints */
  int first, count; /* of its corners, which mesh_prepare turns anticlockwise */
  int place;        /* in the arrays */
  double area;
  struct vector2 centre;
};

/* A corner, and the edge from it to the next. */
struct mesh_corner {
  int node;
  int beyond; /* a cell; or at a wall, -1 less the wall's group */
};

struct mesh_line {
  int nodes[2], group;
};

struct mesh {
  const char *path;
  LIST(struct vector2) nodes;
  LIST(struct mesh_cell) cells; /* in the file's order */
  LIST(struct mesh_corner) corners;
  LIST(struct mesh_line) lines;
  LIST(const char *) groups; /* the first is for walls with no name */
  bool *is_wall;             /* by group */
  int *order;                /* the cell at each place */
  int most_edges, fewest_edges;
  int distance; /* the most places between two neighbours */
};

/* mesh.c. Refuses a broken mesh. */
void mesh_prepare(struct arena *arena, struct mesh *mesh);
uint64_t mesh_hash(const struct mesh *mesh);

/* mesh_order.c */
void mesh_order(struct arena *arena, struct mesh *mesh, enum storage storage);
/* The place of the cell beyond an edge. At a wall, or if the cell lacks that edge, it is the cell's own. */
int mesh_beyond(const struct mesh *mesh, int place, int edge);

static inline struct mesh_corner *corner_of(const struct mesh *mesh, const struct mesh_cell *cell, int corner) {
  return &mesh->corners.at[cell->first + corner % cell->count];
}

static inline struct vector2 corner_position(const struct mesh *mesh, const struct mesh_cell *cell, int corner) {
  return mesh->nodes.at[corner_of(mesh, cell, corner)->node];
}

/* mesh_geometry.c. A quantity of a vector has its y component next. */
enum mesh_quantity {
  CELL_X,
  CELL_Y,
  CELL_AREA,
  CELL_NUMBER,
  EDGE_WALL,   /* 1 more than the wall's group; 0 between cells */
  EDGE_LENGTH, /* 0 where a cell has no such edge */
  EDGE_DISTANCE,
  EDGE_X,
  EDGE_Y,
  EDGE_NORMAL_X,
  EDGE_NORMAL_Y,
  EDGE_GRADIENT_X, /* the weight of the difference across it, in the gradient of least squares */
  EDGE_GRADIENT_Y,
  EDGE_CONDUCTANCE, /* the flux of a gradient is this times the difference across the edge, */
  EDGE_SKEW_X,      /* plus this times the sum of the two cells' gradients */
  EDGE_SKEW_Y,
  EDGE_DRIFT_X, /* half the way from between the two centres to the edge's midpoint; 0 at a wall */
  EDGE_DRIFT_Y,
  MESH_QUANTITIES
};
double mesh_measure(const struct mesh *mesh, const struct mesh_cell *cell, enum mesh_quantity quantity, int edge);

/* One number stands for a quantity and an edge. */
static inline int mesh_column(enum mesh_quantity quantity, int edge) { return edge * MESH_QUANTITIES + (int)quantity; }
/* Positions are double in any precision, since a map's coordinates can be far larger than its cells. */
static inline bool mesh_column_is_position(int column) {
  enum mesh_quantity quantity = column % MESH_QUANTITIES;
  return quantity <= CELL_Y || quantity == EDGE_X || quantity == EDGE_Y;
}
static inline double mesh_column_at(const struct mesh *mesh, int column, int place) {
  return mesh_measure(mesh, &mesh->cells.at[mesh->order[place]], column % MESH_QUANTITIES, column / MESH_QUANTITIES);
}

#endif
