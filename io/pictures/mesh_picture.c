/* Turns values on a mesh into a grid of pixels, which is drawn as any other grid is. */
#include "io/pictures/picture.h"

#include <math.h>

enum { PIXELS = 512, FEWEST_PIXELS = 64 };

static void choose_axes(const struct mesh *mesh, struct output_axis *axes) {
  double lo[] = {INFINITY, INFINITY}, hi[] = {-INFINITY, -INFINITY};
  for (int i = 0; i < mesh->corners.count; i++)
    for (int axis = 0; axis < 2; axis++) {
      lo[axis] = fmin(lo[axis], vector_component(mesh->nodes.at[mesh->corners.at[i].node], axis));
      hi[axis] = fmax(hi[axis], vector_component(mesh->nodes.at[mesh->corners.at[i].node], axis));
    }
  for (int axis = 0; axis < 2; axis++) {
    double extent = hi[axis] - lo[axis],
           count = fmax(round(PIXELS * fmin(extent / (hi[!axis] - lo[!axis]), 1)), FEWEST_PIXELS);
    axes[axis] = (struct output_axis){axis ? "y" : "x", (int64_t)count, lo[axis], 0.5, extent / count};
  }
}

/* An edge is taken from its lower end, so that its two cells agree on who has a pixel. */
static bool holds(const struct mesh *mesh, const struct mesh_cell *cell, double x, double y) {
  bool inside = false;
  for (int i = 0; i < cell->count; i++) {
    bool rises = corner_position(mesh, cell, i).y < corner_position(mesh, cell, i + 1).y;
    struct vector2 a = corner_position(mesh, cell, i + !rises), b = corner_position(mesh, cell, i + rises);
    inside ^= a.y <= y && y < b.y && x < a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x);
  }
  return inside;
}

static struct box pixels_near(const struct mesh *mesh, const struct mesh_cell *cell, const struct output_axis *axes) {
  struct box near = EMPTY_BOX;
  for (int i = 0; i < cell->count; i++) {
    struct box pixel = {{0}, {0}};
    for (int axis = 0; axis < 2; axis++)
      pixel.lo[axis] = pixel.hi[axis] = LESSER(
          (int64_t)((vector_component(corner_position(mesh, cell, i), axis) - axes[axis].lower) / axes[axis].spacing),
          axes[axis].count - 1);
    near = box_hull(near, pixel);
  }
  return near;
}

void write_mesh_picture(struct arena *scratch, const char *path, const struct mesh *mesh, const char *name, double time,
                        const double range[2], const struct array_source *source) {
  struct output_variable variable = {.name = name, .has_gaps = true};
  const struct output_axis *axes = variable.axes;
  choose_axes(mesh, variable.axes);
  double *pixels = NEW(scratch, double, axes[0].count *axes[1].count);
  for (int64_t i = 0; i < axes[0].count * axes[1].count; i++) pixels[i] = NAN;
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);) {
    const void *values = source->read(source, piece);
    for (int64_t c = piece.lo[0]; c <= piece.hi[0]; c++) {
      struct box near = pixels_near(mesh, &mesh->cells.at[c], axes);
      FOR_POINTS(pixel, near)
        if (holds(mesh, &mesh->cells.at[c], axis_position(&axes[0], (double)pixel[0]),
                  axis_position(&axes[1], (double)pixel[1])))
          pixels[pixel[1] * axes[0].count + pixel[0]] = array_element(values, source->single, c - piece.lo[0]);
    }
  }
  struct array_source image =
      memory_source(2, (struct box){{0}, {axes[0].count - 1, axes[1].count - 1}}, false, pixels);
  write_picture(scratch, path, &variable, time, range, &image);
}
