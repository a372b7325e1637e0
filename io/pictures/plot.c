#include "io/pictures/plot.h"

#include <string.h>
#include <strings.h>

enum { SHORTEST_SIDE = 96, CURVE_HEIGHT = 320, MOST_STRETCHES = 2048 };

const char *label_of(struct arena *arena, const char *name, const char *units) {
  return units ? format(arena, "%s (%s)", name, units) : name;
}

const char *heading_of(struct arena *arena, const struct output_variable *variable) {
  return format(arena, "%s%s", variable->is_mean ? "mean of " : "",
                variable->description ? variable->description : variable->name);
}

/* SVG and PDF are looked at enlarged. */
static int density_of(const char *path) { return strcasecmp(strrchr(path, '.'), ".png") != 0 ? 2 : 1; }

struct raster *raster_of_size(struct arena *arena, const char *path, const struct span extent[2], const int size[2]) {
  return raster_new(arena, (struct span[]){widened(extent[0]), widened(extent[1])},
                    (int[]){size[0] * density_of(path), size[1] * density_of(path)});
}

struct raster *raster_in_proportion(struct arena *arena, const char *path, const struct span extent[2]) {
  int size[2];
  for (int axis = 0; axis < 2; axis++) {
    double aspect = (extent[axis].hi - extent[axis].lo) / (extent[!axis].hi - extent[!axis].lo);
    size[axis] = (int)fmax(round(LONGER_SIDE * fmin(aspect, 1)), SHORTEST_SIDE);
  }
  return raster_of_size(arena, path, extent, size);
}

static bool has_range(const struct picture_style *style) { return style->range[0] < style->range[1]; }

struct chart map_chart(struct arena *arena, const char *path, struct raster *raster, const char *const labels[2],
                       const struct output_variable *variable, const struct picture_style *style) {
  struct span values = raster->values;
  if (is_signed(values)) values = (struct span){-fmax(-values.lo, values.hi), fmax(-values.lo, values.hi)};
  if (has_range(style)) values = (struct span){style->range[0], style->range[1]};
  return (struct chart){.size = {raster->size[0] / density_of(path), raster->size[1] / density_of(path)},
                        {{raster->extent[0], labels[0], false}, {raster->extent[1], labels[1], style->points_down}},
                        raster,
                        {widened(values), label_of(arena, variable->name, variable->units), false}};
}

struct tracer tracer_new(struct arena *arena, struct curve *curve, int64_t points) {
  return (struct tracer){arena, curve, .stride = GREATER(ceil_divide(points, MOST_STRETCHES), 1)};
}

/* The stretch at hand always has the curve's last two points. */
void trace_point(struct tracer *tracer, double x, double y) {
  struct vector2 point = {x, y};
  bool is_first = tracer->seen++ % tracer->stride == 0;
  for (int i = 0; i < 2 && is_first; i++) APPEND(tracer->arena, tracer->curve->points, point);
  if (is_first || y < tracer->lowest.y || isnan(y)) tracer->lowest = point;
  if (is_first || y > tracer->highest.y) tracer->highest = point;
  struct vector2 *last = &tracer->curve->points.at[tracer->curve->points.count - 2];
  bool rises = tracer->lowest.x < tracer->highest.x;
  last[!rises] = tracer->lowest;
  last[rises] = tracer->highest;
}

struct chart curve_chart(struct arena *arena, const struct curve *curves, int count, struct scale across,
                         const struct output_variable *variable, const struct picture_style *style) {
  struct span values = EMPTY_SPAN;
  for (int c = 0; c < count; c++)
    for (int i = 0; i < curves[c].points.count; i++) values = span_with(values, curves[c].points.at[i].y);
  values = widened(values);
  double margin = values.hi / 25 - values.lo / 25;
  values = span_with(span_with(values, values.lo - margin), values.hi + margin);
  if (has_range(style)) values = widened((struct span){style->range[0], style->range[1]});
  across.span = widened(across.span);
  return (struct chart){.size = {LONGER_SIDE, CURVE_HEIGHT},
                        {across, {values, label_of(arena, variable->name, variable->units), style->points_down}},
                        .curves = curves,
                        count};
}

double axis_end(const struct output_axis *axis, int side) {
  double half = axis->count > 1 ? fmod(axis->offset, 1) : 0.5;
  return axis_position(axis, side ? (double)axis->count - 1 + half : -half);
}

struct span axis_span(const struct output_axis *axis) {
  return span_with(span_with(EMPTY_SPAN, axis_end(axis, 0)), axis_end(axis, 1));
}

double *axis_edges(struct arena *arena, const struct output_axis *axis) {
  double *edges = NEW(arena, double, axis->count + 1);
  for (int64_t i = 1; i < axis->count; i++) edges[i] = axis_position(axis, (double)i - 0.5);
  edges[0] = axis_end(axis, 0);
  edges[axis->count] = axis_end(axis, 1);
  return edges;
}
