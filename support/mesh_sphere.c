/* A mesh on a sphere. Each cell sees its surroundings as a plane, whose axes point east and north. Vectors pass between
 * two cells along the great circles through their edge's midpoint, so both find the same flux there. */
#include "support/mesh.h"

#include <string.h>

/* At a cell's centre. */
struct basis {
  struct vector3 east, north, up;
};

static struct basis basis_of(const struct mesh_cell *cell) {
  struct vector3 up = direction_of(cell->centre), east = direction_of((struct vector2){cell->centre.x + 90, 0});
  return (struct basis){east, space_cross(up, east), up};
}

static struct vector2 in_basis(const struct basis *basis, struct vector3 a) {
  return (struct vector2){space_dot(a, basis->east), space_dot(a, basis->north)};
}

/* The difference keeps the digits of two that lie close together. */
static struct vector3 normal_of(struct vector3 a, struct vector3 b) { return space_cross(a, space_sum(b, -1, a)); }

static double angle_between(struct vector3 a, struct vector3 b) {
  return atan2(space_length(normal_of(a, b)), space_dot(a, b));
}

static struct vector3 corner_direction(const struct mesh *mesh, const struct mesh_cell *cell, int corner) {
  return mesh->directions[corner_of(mesh, cell, corner)->node];
}

static struct vector2 in_own_range(const struct mesh *mesh, struct vector3 direction) {
  struct vector2 angles = angles_of(direction);
  angles.x += angles.x < mesh->west ? 360 : 0;
  return angles;
}

void mesh_wrap(struct arena *arena, struct mesh *mesh, double radius) {
  bool in_space = false;
  for (int i = 0; i < mesh->heights.count; i++) in_space |= mesh->heights.at[i] != 0;
  mesh->radius = radius;
  mesh->west = -180;
  mesh->copies.count = 0;
  mesh->directions = NEW(arena, struct vector3, mesh->nodes.count);
  for (int i = 0; i < mesh->nodes.count; i++) {
    struct vector2 *node = &mesh->nodes.at[i];
    if (!in_space && (fabs(node->y) > 90 + 1e-5 || fabs(node->x) > 720))
      fail(arena->error, FAULT_INPUT,
           "%s: the node at (%.10g, %.10g) is no longitude and latitude in degrees; a mesh in a plane has no `radius`",
           mesh->path, node->x, node->y);
    if (!in_space && node->x > 180 + 1e-5) mesh->west = 0;
    mesh->directions[i] =
        in_space ? space_unit((struct vector3){node->x, node->y, mesh->heights.at[i]}) : direction_of(*node);
    if (in_space) *node = angles_of(mesh->directions[i]);
  }
}

/* The area is that of a fan of triangles, each by the formula of Van Oosterom and Strackee. */
double sphere_measure_cell(struct arena *arena, const struct mesh *mesh, struct mesh_cell *cell) {
  struct vector3 first = corner_direction(mesh, cell, 0), moment = {0, 0, 0};
  double area = 0, squares = 0;
  for (int i = 0; i < cell->count; i++) {
    struct vector3 a = corner_direction(mesh, cell, i), b = corner_direction(mesh, cell, i + 1);
    double angle = angle_between(a, b),
           volume = space_dot(first, space_cross(space_sum(a, -1, first), space_sum(b, -1, first)));
    if (!(angle > 1e-14))
      mesh_refuse(arena, mesh, cell, "has two corners at one point of the sphere, or one at its centre");
    area += 2 * atan2(volume, 1 + space_dot(first, a) + space_dot(a, b) + space_dot(b, first));
    squares += angle * angle;
    moment = space_sum(moment, angle, space_unit(normal_of(a, b)));
  }
  if (!(fabs(area) > 1e-10 * squares)) mesh_refuse(arena, mesh, cell, "has no area");
  cell->area = fabs(area) * mesh->radius * mesh->radius;
  cell->centre = in_own_range(mesh, space_times(area, moment));
  return area;
}

static struct vector3 middle_direction(const struct mesh *mesh, const struct mesh_cell *cell, int edge) {
  return space_unit(space_sum(corner_direction(mesh, cell, edge), 1, corner_direction(mesh, cell, edge + 1)));
}

static struct arc measure_arc(const struct mesh *mesh, const struct mesh_cell *cell, const struct basis *basis,
                              int edge) {
  struct vector3 a = corner_direction(mesh, cell, edge), b = corner_direction(mesh, cell, edge + 1);
  struct vector3 middle = middle_direction(mesh, cell, edge), normal = space_unit(normal_of(b, a));
  /* Carried from the midpoint to the centre. */
  normal = space_sum(normal, -space_dot(normal, basis->up) / (1 + space_dot(middle, basis->up)),
                     space_sum(middle, 1, basis->up));
  struct vector2 way = in_basis(basis, space_sum(middle, -1, basis->up));
  return (struct arc){mesh->radius * angle_between(a, b), in_basis(basis, normal),
                      vector_times(mesh->radius * angle_between(basis->up, middle) / vector_length(way), way)};
}

void sphere_measure_edges(struct arena *arena, struct mesh *mesh) {
  mesh->arcs = NEW(arena, struct arc, mesh->corners.count);
  for (const struct mesh_cell *cell = mesh->cells.at; cell < mesh->cells.at + mesh->cells.count; cell++) {
    struct basis basis = basis_of(cell);
    for (int i = 0; i < cell->count; i++) mesh->arcs[cell->first + i] = measure_arc(mesh, cell, &basis, i);
  }
}

double sphere_distance(const struct mesh *mesh, struct vector2 a, struct vector2 b) {
  return mesh->radius * angle_between(direction_of(a), direction_of(b));
}

struct vector2 sphere_point(const struct mesh *mesh, const struct mesh_cell *cell, struct vector2 way) {
  struct basis basis = basis_of(cell);
  double length = vector_length(way), angle = length / mesh->radius;
  struct vector3 along = space_sum(space_times(way.x, basis.east), way.y, basis.north);
  struct vector2 point = angles_of(space_sum(space_times(cos(angle), basis.up), sin(angle) / length, along));
  point.x += 360 * round((cell->centre.x - point.x) / 360);
  return point;
}

struct vector2 mesh_offset(const struct mesh *mesh, const struct mesh_cell *cell, struct vector2 position) {
  if (!is_sphere(mesh)) return vector_difference(position, cell->centre);
  struct basis basis = basis_of(cell);
  struct vector3 direction = direction_of(position);
  return vector_times(mesh->radius / fmax(space_dot(direction, basis.up), 1e-9),
                      in_basis(&basis, space_sum(direction, -1, basis.up)));
}

/* The two hemispheres lie side by side, each in a projection that keeps angles. */
struct vector2 mesh_flat_centre(const struct mesh *mesh, const struct mesh_cell *cell) {
  if (!is_sphere(mesh)) return cell->centre;
  struct vector3 up = direction_of(cell->centre);
  double scale = 2 * mesh->radius / (1 + fabs(up.z));
  return (struct vector2){scale * up.x + (up.z < 0 ? 4 * mesh->radius : 0), scale * up.y};
}

/* Seen from the centre, the cells before one face of a cube have straight edges, as those of a plane do. */
static void check_face(struct arena *scratch, const struct mesh *mesh, bool slits, const struct basis *face) {
  struct mesh flat = *mesh;
  flat.nodes.at = NEW(scratch, struct vector2, mesh->nodes.count);
  memset(&flat.cells, 0, sizeof flat.cells);
  for (int i = 0; i < mesh->nodes.count; i++)
    flat.nodes.at[i] = vector_times(1 / space_dot(mesh->directions[i], face->up), in_basis(face, mesh->directions[i]));
  for (int c = 0; c < mesh->cells.count; c++) {
    struct mesh_cell cell = mesh->cells.at[c];
    bool is_before = true;
    for (int i = 0; i < cell.count; i++) is_before &= space_dot(corner_direction(mesh, &cell, i), face->up) > 0.3;
    cell.area /= mesh->radius * mesh->radius;
    if (is_before) APPEND(scratch, flat.cells, cell);
  }
  mesh_check_overlaps(scratch, &flat, slits);
}

void sphere_check_overlaps(struct arena *scratch, const struct mesh *mesh, bool slits) {
  static const struct vector3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  double area = 0;
  for (int c = 0; c < mesh->cells.count; c++) area += mesh->cells.at[c].area;
  if (area > (1 + 1e-6) * 4 * M_PI * mesh->radius * mesh->radius)
    fail(scratch->error, FAULT_INPUT, "%s: the cells overlap, since their area is more than the sphere's", mesh->path);
  for (int i = 0; i < 6 && mesh->has_walls; i++, arena_clear(scratch)) {
    struct vector3 up = space_times(i < 3 ? 1 : -1, axes[i % 3]), east = axes[(i + 1) % 3];
    check_face(scratch, mesh, slits, &(struct basis){east, space_cross(up, east), up});
  }
}
