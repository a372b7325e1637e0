#include "io/pictures/shapes.h"

#include "io/arrays/shape.h"

enum { PIECES = 4, MOST_POINTS = MOST_CELL_EDGES * (PIECES + 1) + 3 };

static void take_in(struct span extent[2], struct vector2 point) {
  for (int axis = 0; axis < 2; axis++) extent[axis] = span_with(extent[axis], vector_component(point, axis));
}

struct raster *paint_plan(struct arena *arena, const char *path, const struct output_variable *variable,
                          const struct array_source *source) {
  struct layout layout = layout_dense(box_sum(source->box, (struct box){{0}, {1, 1}}));
  struct vector2 *corners = NEW(arena, struct vector2, layout.elements);
  struct span extent[] = {EMPTY_SPAN, EMPTY_SPAN};
  FOR_POINTS(corner, layout.box)
    take_in(extent, corners[layout_offset(&layout, corner)] = corner_in_plan(variable, corner[0], corner[1]));
  struct raster *raster = raster_in_proportion(arena, path, extent);
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);) {
    const void *values = source->read(source, piece);
    int64_t index = 0;
    FOR_POINTS(point, piece) {
      const struct vector2 *below = &corners[layout_offset(&layout, point)], *above = below + layout.stride[1];
      raster_paint_polygon(raster, (struct vector2[]){below[0], below[1], above[1], above[0]}, 4,
                           array_element(values, source->single, index++));
    }
  }
  return raster;
}

static double near_longitude(double longitude, double other) {
  return longitude + 360 * round((other - longitude) / 360);
}

/* A cell's edges in short pieces, with no jump in longitude. A corner may be a pole, which has none, so the pieces stop
 * just short of it. A cell around a pole reaches up to the map's edge. */
static int trace_cell(const struct mesh *mesh, const struct mesh_cell *cell, struct vector2 *outline) {
  int count = 0;
  for (int i = 0; i < cell->count; i++)
    for (int piece = 0; piece <= PIECES; piece++, count++) {
      double share = fmin(fmax((double)piece / PIECES, 1e-6), 1 - 1e-6);
      outline[count] = angles_of(space_sum(space_times(1 - share, mesh->directions[corner_of(mesh, cell, i)->node]),
                                           share, mesh->directions[corner_of(mesh, cell, i + 1)->node]));
      outline[count].x = near_longitude(outline[count].x, count ? outline[count - 1].x : cell->centre.x);
    }
  if (!count) return 0;
  double end = near_longitude(outline[0].x, outline[count - 1].x), pole = copysign(90, cell->centre.y);
  if (fabs(end - outline[0].x) < 180) return count;
  outline[count] = (struct vector2){end, outline[0].y};
  outline[count + 1] = (struct vector2){end, pole};
  outline[count + 2] = (struct vector2){outline[0].x, pole};
  return count + 3;
}

struct raster *paint_globe(struct arena *arena, const char *path, const struct mesh *mesh,
                           const struct array_source *source) {
  struct span extent[] = {EMPTY_SPAN, EMPTY_SPAN};
  struct vector2 outline[MOST_POINTS];
  for (int c = 0; c < mesh->cells.count; c++)
    for (int i = trace_cell(mesh, &mesh->cells.at[c], outline) - 1; i >= 0; i--) take_in(extent, outline[i]);
  bool goes_round = extent[0].hi - extent[0].lo > 359.99;
  if (goes_round) extent[0] = (struct span){mesh->west, mesh->west + 360};
  struct raster *raster = raster_in_proportion(arena, path, extent);
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);) {
    const void *values = source->read(source, piece);
    for (int64_t c = piece.lo[0]; c <= piece.hi[0]; c++) {
      int count = trace_cell(mesh, &mesh->cells.at[c], outline);
      for (int turn = -goes_round; turn <= goes_round; turn++) {
        struct vector2 moved[MOST_POINTS];
        for (int i = 0; i < count; i++) moved[i] = (struct vector2){outline[i].x + 360 * turn, outline[i].y};
        raster_paint_polygon(raster, moved, count, array_element(values, source->single, c - piece.lo[0]));
      }
    }
  }
  return raster;
}
