#include "io/pictures/picture.h"

#include "io/arrays/shape.h"
#include "io/pictures/shapes.h"

static struct chart line_chart(struct arena *arena, const struct output_variable *variable,
                               const struct picture_style *style, const struct array_source *source) {
  const struct output_axis *axis = variable->axes;
  struct curve *curve = NEW(arena, struct curve, 1);
  struct tracer tracer = tracer_new(arena, curve, box_volume(&source->box));
  struct scale across = {source->dimensions ? axis_span(axis) : EMPTY_SPAN, source->dimensions ? axis->name : "",
                         false};
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);) {
    const void *values = source->read(source, piece);
    for (int64_t i = piece.lo[0]; i <= piece.hi[0]; i++)
      trace_point(&tracer, axis_position(axis, (double)i), array_element(values, source->single, i - piece.lo[0]));
  }
  if (box_volume(&source->box) == 1) {
    curve->points.at[0].x = widened(across.span).lo;
    curve->points.at[1].x = widened(across.span).hi;
  }
  return curve_chart(arena, curve, 1, across, variable, style);
}

static struct raster *paint_grid(struct arena *arena, const char *path, const struct output_axis *axes,
                                 const struct array_source *source) {
  struct raster *raster = raster_in_proportion(arena, path, (struct span[]){axis_span(axes), axis_span(axes + 1)});
  raster_paint_cells(arena, raster, (const double *[]){axis_edges(arena, axes), axis_edges(arena, axes + 1)}, source);
  return raster;
}

static struct raster *paint_mesh(struct arena *arena, const char *path, const struct mesh *mesh,
                                 const struct array_source *source) {
  struct span extent[] = {EMPTY_SPAN, EMPTY_SPAN};
  for (int i = 0; i < mesh->corners.count; i++)
    for (int axis = 0; axis < 2; axis++)
      extent[axis] = span_with(extent[axis], vector_component(mesh->nodes.at[mesh->corners.at[i].node], axis));
  struct raster *raster = raster_in_proportion(arena, path, extent);
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);) {
    const void *values = source->read(source, piece);
    for (int64_t c = piece.lo[0]; c <= piece.hi[0]; c++) {
      const struct mesh_cell *cell = &mesh->cells.at[c];
      struct vector2 corners[MOST_CELL_EDGES];
      for (int i = 0; i < cell->count; i++) corners[i] = corner_position(mesh, cell, i);
      raster_paint_polygon(raster, corners, cell->count, array_element(values, source->single, c - piece.lo[0]));
    }
  }
  return raster;
}

static struct chart frame_chart(struct arena *arena, const char *path, const struct mesh *mesh,
                                const struct output_variable *variable, const struct picture_style *style,
                                const struct array_source *source) {
  const struct output_axis *axes = variable->axes;
  if (mesh && is_sphere(mesh))
    return map_chart(arena, path, paint_globe(arena, path, mesh, source), (const char *[]){"longitude", "latitude"},
                     variable, style);
  if (has_plan_view(variable))
    return map_chart(arena, path, paint_plan(arena, path, variable, source), plan_labels(variable), variable, style);
  if (mesh)
    return map_chart(arena, path, paint_mesh(arena, path, mesh, source), (const char *[]){"x", "y"}, variable, style);
  if (source->dimensions < 2) return line_chart(arena, variable, style, source);
  return map_chart(arena, path, paint_grid(arena, path, axes, source), (const char *[]){axes[0].name, axes[1].name},
                   variable, style);
}

void write_picture(struct arena *scratch, const char *path, const struct series_header *header, int variable,
                   double time, const struct picture_style *style, const struct array_source *source) {
  const struct output_variable *shown = &header->variables[variable];
  struct chart chart = frame_chart(scratch, path, header->mesh, shown, style, source);
  chart.title = format(scratch, "%s %s t = %.6g", heading_of(scratch, shown), shown->is_mean ? "up to" : "at", time);
  write_charts(scratch, path, format(scratch, "%s at t = %.17g", shown->name, time), &chart, 1);
}
