/* A mesh of polygons, in a plane or on a sphere: what a file says, and the neighbours, order and geometry that follow
 * from it. */
#ifndef SUPPORT_MESH_H
#define SUPPORT_MESH_H

#include "support/order.h"
#include "support/text.h"
#include "support/vector3.h"

#include <stdint.h>

enum {
  MOST_MESH_CELLS = 1 << 24, /* so that a float holds any cell's number */
  MOST_CELL_EDGES = 32
};

struct mesh_cell {
  int64_t label;     /* its number in the file, for complaints */
  int first, count;  /* of its corners, which mesh_prepare turns anticlockwise */
  int place;         /* in the arrays */
  bool needs_ghosts; /* its neighbours are too few to fix a gradient, as in a corner */
  double area;
  struct vector2 centre;
};

/* A corner, and the edge from it to the next. */
struct mesh_corner {
  int node;
  int beyond; /* a cell; or at a wall, -1 less the wall's side */
  int twin;   /* which of that cell's edges this is */
};

struct mesh_line {
  int nodes[2], group;
};

/* The walls that are in one set of groups: `group`, and those of the side `rest` unless that is -1. */
struct mesh_side {
  int group, rest;
  bool has_walls;
};

/* A node of a periodic curve, and the node that it copies. A curve of -1 stands for a lone point. */
struct mesh_copy {
  int curve, node, master;
};

/* An edge on a sphere, in the basis of its cell. */
struct arc {
  double length;
  struct vector2 normal, outward; /* the second leads from the centre to the midpoint */
};

struct mesh {
  const char *path;
  LIST(struct vector2) nodes;
  LIST(double) heights;         /* their third coordinates, if the file has any */
  LIST(struct mesh_cell) cells; /* in the file's order */
  LIST(struct mesh_corner) corners;
  LIST(struct mesh_line) lines;
  LIST(struct mesh_copy) copies;
  LIST(const char *) groups;    /* named as in the file; the first is for walls with no name */
  LIST(struct mesh_side) sides; /* each group alone, and then the larger sets */
  bool *is_wall;                /* by group */
  bool has_walls;
  int *order; /* the cell at each place */
  int most_edges, fewest_edges;
  int distance;                   /* the most places between two neighbours */
  const struct mesh_index *index; /* for finding cells; or NULL */
  /* On a sphere, all positions are longitudes and latitudes in degrees. */
  double radius;              /* 0 in a plane */
  double west;                /* the least longitude of a centre, as the file counts them: 0 or -180 */
  struct vector3 *directions; /* by node */
  struct arc *arcs;           /* by corner */
};

static inline bool is_sphere(const struct mesh *mesh) { return mesh->radius > 0; }

/* mesh.c. Refuses a broken mesh, and without `slits` one whose cells touch but are not joined. */
void mesh_prepare(struct arena *arena, struct mesh *mesh, bool slits);
uint64_t mesh_hash(const struct mesh *mesh);
_Noreturn void mesh_refuse(struct arena *arena, const struct mesh *mesh, const struct mesh_cell *cell,
                           const char *cause);

/* mesh_seams.c and mesh_overlaps.c: steps of mesh_prepare. */
void mesh_join_seams(struct arena *scratch, struct mesh *mesh);
void mesh_check_overlaps(struct arena *scratch, const struct mesh *mesh, bool slits);

/* mesh_sphere.c. Before mesh_prepare, puts the nodes on a sphere. They are points in space if any has a height. */
void mesh_wrap(struct arena *arena, struct mesh *mesh, double radius);
/* Steps of mesh_prepare. The first returns a number whose sign is that of the way round the corners. */
double sphere_measure_cell(struct arena *arena, const struct mesh *mesh, struct mesh_cell *cell);
void sphere_measure_edges(struct arena *arena, struct mesh *mesh);
void sphere_check_overlaps(struct arena *scratch, const struct mesh *mesh, bool slits);
double sphere_distance(const struct mesh *mesh, struct vector2 a, struct vector2 b);
/* Where a great circle from a cell's centre leads. The longitude is the one nearest to the centre's. */
struct vector2 sphere_point(const struct mesh *mesh, const struct mesh_cell *cell, struct vector2 way);
/* On any mesh: from a cell's centre to a position, in a plane in which its edges are straight; and the centre in one
 * plane for all cells, which keeps their shapes. */
struct vector2 mesh_offset(const struct mesh *mesh, const struct mesh_cell *cell, struct vector2 position);
struct vector2 mesh_flat_centre(const struct mesh *mesh, const struct mesh_cell *cell);

/* mesh_search.c. The second needs the first, and returns NULL outside the mesh. */
void mesh_index_cells(struct arena *arena, struct mesh *mesh);
const struct mesh_cell *mesh_find_cell(const struct mesh *mesh, struct vector2 position);

/* mesh_order.c */
int *mesh_order_by_centres(struct arena *arena, const struct mesh *mesh, enum storage storage);
void mesh_order(struct arena *arena, struct mesh *mesh, enum storage storage);
/* The place of the cell beyond an edge. At a wall, or if the cell lacks that edge, it is the cell's own. */
int mesh_beyond(const struct mesh *mesh, int place, int edge);

static inline struct mesh_corner *corner_of(const struct mesh *mesh, const struct mesh_cell *cell, int corner) {
  return &mesh->corners.at[cell->first + corner % cell->count];
}

static inline struct vector2 corner_position(const struct mesh *mesh, const struct mesh_cell *cell, int corner) {
  return mesh->nodes.at[corner_of(mesh, cell, corner)->node];
}

/* Whether an edge joins periodic sides, so that the cell beyond it lies elsewhere in the plane. */
static inline bool is_seam(const struct mesh *mesh, const struct mesh_cell *cell, int edge) {
  const struct mesh_corner *own = corner_of(mesh, cell, edge);
  if (own->beyond < 0 || !mesh->copies.count) return false;
  const struct mesh_cell *other = &mesh->cells.at[own->beyond];
  return corner_of(mesh, other, own->twin + 1)->node != own->node ||
         corner_of(mesh, other, own->twin)->node != corner_of(mesh, cell, edge + 1)->node;
}

/* mesh_geometry.c. A quantity of a vector has its y component next. */
enum mesh_quantity {
  CELL_X,
  CELL_Y,
  CELL_AREA,
  CELL_NUMBER,
  EDGE_WALL,   /* 1 more than the wall's side; 0 between cells */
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
  EDGE_DRIFT_X, /* this cell's share of the way from between the two centres to the edge's midpoint */
  EDGE_DRIFT_Y,
  MESH_QUANTITIES
};

/* Flags that may be added to the number of an edge. */
enum {
  FROM_BEYOND = MOST_CELL_EDGES,        /* as the cell beyond has it; at a wall, that is the cell itself */
  WITHOUT_GHOSTS = 2 * MOST_CELL_EDGES, /* a gradient from real neighbours alone, unless the cell needs ghosts */
  /* The rest are for spheres. */
  REVERSED = 4 * MOST_CELL_EDGES, /* with the other sign */
  WITH_OWN_SKEWS =
      8 * MOST_CELL_EDGES, /* a conductance, with its difference's part in all the cell's skews times its gradient */
  AS_TURN = 16 * MOST_CELL_EDGES,  /* for a normal: the cosine and sine that turn the vectors beyond into this basis */
  AT_FOOT = 32 * MOST_CELL_EDGES,  /* for a midpoint: the point opposite the centre, */
  AT_IMAGE = 64 * MOST_CELL_EDGES, /* or the centre's mirror image */
  LAST_EDGE_FLAG = AT_IMAGE
};
double mesh_measure(const struct mesh *mesh, const struct mesh_cell *cell, enum mesh_quantity quantity, int edge);
bool mesh_needs_ghosts(const struct mesh *mesh, const struct mesh_cell *cell);

/* One number stands for a quantity and an edge. The keys in checkpoints and of tuning files depend on it. */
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
