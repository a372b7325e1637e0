/* Refuses cells that overlap, or touch without being joined. All cells turn the same way and inner edges cancel, so any
 * doubly covered patch is bounded by the mesh's outline. Each cell is therefore compared only with the edges of the
 * outline that come near it, which a tree of rectangles finds. */
#include "support/mesh.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

/* As a part of the cells' thickness: a smaller gap is none, and a smaller overlap is a contact. */
static const double NEGLIGIBLE = 1e-3;

enum { LEAF_EDGES = 4 };

struct segment {
  struct vector2 from, along;
  int cell, edge;
};

/* It is turned to follow its longest edge, so that long slanted edges do not make it large. */
struct rectangle {
  struct vector2 centre, direction;
  double half[2]; /* along the direction, and across it */
};

struct branch {
  struct rectangle bounds;
  int first, count; /* of the outline's segments */
  int next;         /* the first branch that is not beneath this one */
};

struct checker {
  struct arena *arena;
  const struct mesh *mesh;
  bool slits;
  LIST(struct segment) outline;
  LIST(struct branch) tree; /* each branch is followed by those beneath it */
};

static struct segment segment_of(const struct mesh *mesh, const struct mesh_cell *cell, int edge) {
  struct vector2 from = corner_position(mesh, cell, edge);
  return (struct segment){from, vector_difference(corner_position(mesh, cell, edge + 1), from),
                          (int)(cell - mesh->cells.at), edge};
}

static struct vector2 point_on(const struct segment *segment, double share) {
  return vector_sum(segment->from, vector_times(share, segment->along));
}

static struct vector2 to_the_left(struct vector2 a) { return (struct vector2){-a.y, a.x}; }

static struct rectangle enclose(const struct segment *segments, int count) {
  struct vector2 longest = segments->along;
  for (int i = 1; i < count; i++)
    if (vector_dot(segments[i].along, segments[i].along) > vector_dot(longest, longest)) longest = segments[i].along;
  struct rectangle bounds = {segments->from, .direction = vector_times(1 / vector_length(longest), longest)};
  for (int axis = 0; axis < 2; axis++) {
    struct vector2 unit = axis ? to_the_left(bounds.direction) : bounds.direction;
    double lo = 0, hi = 0;
    for (int i = 0; i < count; i++) {
      double start = vector_dot(vector_difference(segments[i].from, segments->from), unit),
             end = start + vector_dot(segments[i].along, unit);
      lo = LESSER(lo, LESSER(start, end));
      hi = GREATER(hi, GREATER(start, end));
    }
    bounds.centre = vector_sum(bounds.centre, vector_times((lo + hi) / 2, unit));
    bounds.half[axis] = (hi - lo) / 2;
  }
  return bounds;
}

/* Whether the line of one of a's sides parts the two. */
static bool keeps_out(const struct rectangle *a, const struct rectangle *b) {
  struct vector2 apart = vector_difference(b->centre, a->centre);
  double cosine = fabs(vector_dot(a->direction, b->direction)), sine = fabs(vector_cross(a->direction, b->direction));
  return fabs(vector_dot(a->direction, apart)) > a->half[0] + cosine * b->half[0] + sine * b->half[1] ||
         fabs(vector_cross(a->direction, apart)) > a->half[1] + sine * b->half[0] + cosine * b->half[1];
}

/* Brings to the front the segments whose midpoints lie in the lower half of their longer span, and counts them. */
static int split(struct segment *segments, int count) {
  double lo[] = {INFINITY, INFINITY}, hi[] = {-INFINITY, -INFINITY};
  for (int i = 0; i < count; i++)
    for (int axis = 0; axis < 2; axis++) {
      double at = vector_component(point_on(&segments[i], 0.5), axis);
      lo[axis] = LESSER(lo[axis], at);
      hi[axis] = GREATER(hi[axis], at);
    }
  int axis = hi[1] - lo[1] > hi[0] - lo[0], early = 0;
  for (int i = 0; i < count; i++) {
    struct segment segment = segments[i];
    if (!(vector_component(point_on(&segment, 0.5), axis) < (lo[axis] + hi[axis]) / 2)) continue;
    segments[i] = segments[early];
    segments[early++] = segment;
  }
  return early && early < count ? early : count / 2;
}

static void grow_tree(struct checker *checker, int first, int count) {
  int index = checker->tree.count;
  APPEND(checker->arena, checker->tree, (struct branch){enclose(&checker->outline.at[first], count), first, count, 0});
  if (count > LEAF_EDGES) {
    int early = split(&checker->outline.at[first], count);
    grow_tree(checker, first, early);
    grow_tree(checker, first + early, count - early);
  }
  checker->tree.at[index].next = checker->tree.count;
}

/* A cell's edges, and the distance that counts as none beside it. */
struct polygon {
  struct segment edges[MOST_CELL_EDGES];
  int count;
  double tolerance;
};

static void trace(const struct mesh *mesh, const struct mesh_cell *cell, struct polygon *polygon) {
  double square = 0;
  polygon->count = 0;
  do {
    struct segment edge = polygon->edges[polygon->count] = segment_of(mesh, cell, polygon->count);
    square = GREATER(square, vector_dot(edge.along, edge.along));
  } while (++polygon->count < cell->count);
  double rounding = 8 * DBL_EPSILON * (fabs(cell->centre.x) + fabs(cell->centre.y));
  polygon->tolerance = NEGLIGIBLE * cell->area / sqrt(square) + rounding;
}

static bool lies_deep_in(const struct polygon *polygon, struct vector2 point, double depth) {
  bool inside = false;
  for (int i = 0; i < polygon->count; i++) {
    const struct segment *edge = &polygon->edges[i];
    struct vector2 way = vector_difference(point, edge->from), end = polygon->edges[(i + 1) % polygon->count].from;
    double share = vector_dot(way, edge->along) / vector_dot(edge->along, edge->along);
    struct vector2 rest = vector_difference(way, vector_times(LESSER(GREATER(share, 0), 1), edge->along));
    if (vector_dot(rest, rest) < depth * depth) return false;
    if ((edge->from.y <= point.y) != (end.y <= point.y))
      inside ^= (vector_cross(edge->along, way) > 0) == (edge->along.y > 0);
  }
  return inside;
}

static _Noreturn void refuse_pair(const struct checker *checker, int cell, const char *verb, int other,
                                  struct vector2 point, const char *advice) {
  const struct mesh *mesh = checker->mesh;
  if (is_sphere(mesh)) point = mesh->cells.at[cell].centre; /* since the nodes here are those of a projection */
  mesh_refuse(checker->arena, mesh, &mesh->cells.at[cell],
              format(checker->arena, "%s element %" PRId64 " near (%.10g, %.10g)%s", verb, mesh->cells.at[other].label,
                     point.x, point.y, advice));
}

static int compare_numbers(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Walks just inside an edge of the outline, in search of a point that lies in both its own cell and another. */
static void check_overlap(const struct checker *checker, struct segment path, const struct polygon *own,
                          const struct polygon *other, double tolerance) {
  path.from = vector_sum(path.from, vector_times(2 * tolerance / vector_length(path.along), to_the_left(path.along)));
  double crossings[MOST_CELL_EDGES + 2] = {0, 1};
  int count = 2;
  for (const struct segment *edge = other->edges; edge < other->edges + other->count; edge++) {
    double share =
        vector_cross(vector_difference(edge->from, path.from), edge->along) / vector_cross(path.along, edge->along);
    if (share > 0 && share < 1) crossings[count++] = share;
  }
  qsort(crossings, count, sizeof *crossings, compare_numbers);
  for (int i = 1; i < count; i++) {
    struct vector2 point = point_on(&path, (crossings[i - 1] + crossings[i]) / 2);
    if (lies_deep_in(other, point, tolerance) && lies_deep_in(own, point, tolerance))
      refuse_pair(checker, path.cell, "overlaps", other->edges->cell, point,
                  "; cut one surface out of the other, as Gmsh's BooleanFragments does");
  }
}

static int node_at_end(const struct mesh *mesh, const struct segment *segment, int end) {
  return corner_of(mesh, &mesh->cells.at[segment->cell], segment->edge + end)->node;
}

static bool starts_at_a_double_of_the_end(const struct mesh *mesh, const struct segment *a, const struct segment *b,
                                          double tolerance) {
  return node_at_end(mesh, a, 0) != node_at_end(mesh, b, 1) &&
         vector_length(vector_difference(a->from, point_on(b, 1))) <= tolerance;
}

/* Two walls touch if they face each other along a stretch with no gap. Where a curve was meshed twice, its chords part
 * a little, and are known by the node that comes twice. */
static void check_contact(const struct checker *checker, const struct segment *a, const struct segment *b,
                          double tolerance) {
  double length = vector_length(a->along), run = vector_dot(b->along, a->along) / length;
  struct vector2 way = vector_difference(b->from, a->from);
  double start = vector_dot(way, a->along) / length, lo = GREATER(start + run, 0), hi = LESSER(start, length);
  if (!(hi - lo > 10 * tolerance)) return;
  double gap = vector_cross(a->along, way) / length, slope = vector_cross(a->along, b->along) / (length * run);
  bool doubled = starts_at_a_double_of_the_end(checker->mesh, a, b, tolerance) ||
                 starts_at_a_double_of_the_end(checker->mesh, b, a, tolerance);
  double widest = GREATER(fabs(gap + slope * (lo - start)), fabs(gap + slope * (hi - start)));
  if (widest <= (doubled ? (hi - lo) / 4 : tolerance))
    refuse_pair(checker, a->cell, "touches", b->cell, point_on(a, (lo + hi) / (2 * length)),
                ", but they share no edge, so nothing would pass between them; join them, as Gmsh's BooleanFragments "
                "does, or set `mesh.slits = true` if a thin wall is meant");
}

static bool is_wall(const struct mesh *mesh, const struct segment *segment) {
  return corner_of(mesh, &mesh->cells.at[segment->cell], segment->edge)->beyond < 0;
}

static void check_pair(const struct checker *checker, const struct segment *segment, const struct polygon *other) {
  const struct mesh *mesh = checker->mesh;
  struct polygon own;
  trace(mesh, &mesh->cells.at[segment->cell], &own);
  double tolerance = LESSER(own.tolerance, other->tolerance);
  for (int i = 0; i < other->count && !checker->slits && is_wall(mesh, segment); i++)
    if (is_wall(mesh, &other->edges[i])) check_contact(checker, segment, &other->edges[i], tolerance);
  check_overlap(checker, *segment, &own, other, tolerance);
}

static void check_cell(const struct checker *checker, int index) {
  struct polygon polygon;
  trace(checker->mesh, &checker->mesh->cells.at[index], &polygon);
  struct rectangle near = enclose(polygon.edges, polygon.count);
  for (int axis = 0; axis < 2; axis++) near.half[axis] += 2 * polygon.tolerance;
  for (int b = 0; b < checker->tree.count;) {
    const struct branch *branch = &checker->tree.at[b];
    bool apart = keeps_out(&branch->bounds, &near) || keeps_out(&near, &branch->bounds);
    b = apart ? branch->next : b + 1;
    for (int i = 0; !apart && branch->count <= LEAF_EDGES && i < branch->count; i++) {
      const struct segment *segment = &checker->outline.at[branch->first + i];
      struct rectangle line = enclose(segment, 1);
      if (segment->cell != index && !keeps_out(&line, &near) && !keeps_out(&near, &line))
        check_pair(checker, segment, &polygon);
    }
  }
}

void mesh_check_overlaps(struct arena *scratch, const struct mesh *mesh, bool slits) {
  struct checker checker = {.arena = scratch, .mesh = mesh, .slits = slits};
  for (const struct mesh_cell *cell = mesh->cells.at; cell < mesh->cells.at + mesh->cells.count; cell++)
    for (int i = 0; i < cell->count; i++)
      if (corner_of(mesh, cell, i)->beyond < 0 || is_seam(mesh, cell, i))
        APPEND(scratch, checker.outline, segment_of(mesh, cell, i));
  if (checker.outline.count) grow_tree(&checker, 0, checker.outline.count);
  for (int c = 0; c < mesh->cells.count; c++) check_cell(&checker, c);
}
