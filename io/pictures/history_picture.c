#include "io/pictures/history.h"

static double *values_of(const struct history *history, int row, int variable) {
  return history->rows.at[row].values + variable * history->columns;
}

static struct span time_span(const struct history *history) {
  return widened((struct span){history->rows.at[0].time, history->rows.at[history->rows.count - 1].time});
}

static double receiver_position(const struct series_header *header, int64_t point, int axis) {
  return header->positions[point * header->position_axes + axis];
}

static const char *point_name(struct arena *arena, const struct series_header *header, int variable, int point) {
  const struct output_axis *axis = header->variables[variable].axes;
  if (!variable_dimensions(header, variable)) return NULL;
  if (!header->positions) return format(arena, "%s = %g", axis->name, axis_position(axis, point));
  struct text name = text_new(arena);
  for (int i = 0; i < header->position_axes; i++)
    text_print(&name, "%s%c = %g", i ? ", " : "", axis_letter(i), receiver_position(header, point, i));
  return name.chars;
}

static struct chart curves_against_time(struct arena *arena, const struct history *history, int variable,
                                        const struct picture_style *style) {
  int count = (int)history_points(history->header, variable);
  struct curve *curves = NEW(arena, struct curve, count);
  for (int point = 0; point < count; point++) {
    struct tracer tracer = tracer_new(arena, &curves[point], history->rows.count);
    curves[point].name = point_name(arena, history->header, variable, point);
    for (int row = 0; row < history->rows.count; row++)
      trace_point(&tracer, history->rows.at[row].time, values_of(history, row, variable)[point]);
  }
  return curve_chart(arena, curves, count, (struct scale){time_span(history), "t", false},
                     &history->header->variables[variable], style);
}

/* Receivers that are evenly spaced along some axis are shown along it, and others by their numbers. */
static struct output_axis axis_across(struct arena *arena, const struct series_header *header, int variable) {
  struct output_axis own = header->variables[variable].axes[0];
  for (int axis = 0; axis < header->position_axes && header->positions; axis++) {
    double first = receiver_position(header, 0, axis),
           spacing = (receiver_position(header, own.count - 1, axis) - first) / (double)(own.count - 1);
    bool is_even = spacing > 0;
    for (int64_t i = 0; i < own.count && is_even; i++)
      is_even = fabs(receiver_position(header, i, axis) - first - (double)i * spacing) < 0.01 * spacing;
    if (is_even)
      return (struct output_axis){format(arena, "%c", axis_letter(axis)), own.count, first, .spacing = spacing};
  }
  return own;
}

static double *column_edges(struct arena *arena, const struct history *history, int variable,
                            const struct output_axis *axis, int64_t columns) {
  double *edges = NEW(arena, double, columns + 1);
  for (int64_t i = 1; i < columns; i++)
    edges[i] = axis_position(axis, (double)column_start(history, variable, i) - 0.5);
  edges[0] = axis_end(axis, 0);
  edges[columns] = axis_end(axis, 1);
  return edges;
}

static struct chart map_against_time(struct arena *arena, const char *path, const struct history *history, int variable,
                                     const struct picture_style *style) {
  struct output_axis axis = axis_across(arena, history->header, variable);
  int64_t columns = LESSER(axis.count, history->columns);
  int rows = history->rows.count;
  struct span times = time_span(history);
  double *values = NEW(arena, double, columns *rows), *moments = NEW(arena, double, rows + 1);
  for (int row = 0; row < rows; row++) {
    for (int64_t i = 0; i < columns; i++) values[row * columns + i] = values_of(history, row, variable)[i];
    moments[row] = row ? (history->rows.at[row - 1].time + history->rows.at[row].time) / 2 : times.lo;
  }
  moments[rows] = times.hi;
  struct raster *raster =
      raster_of_size(arena, path, (struct span[]){axis_span(&axis), times}, (int[]){LONGER_SIDE, LONGER_SIDE});
  struct array_source source = memory_source(2, (struct box){{0}, {columns - 1, rows - 1}}, false, values);
  raster_paint_cells(arena, raster, (const double *[]){column_edges(arena, history, variable, &axis, columns), moments},
                     &source);
  return map_chart(arena, path, raster, (const char *[]){axis.name, "t"}, &history->header->variables[variable], style);
}

void write_history_picture(struct arena *scratch, const char *path, const struct history *history,
                           const struct picture_style *style) {
  const struct series_header *header = history->header;
  struct chart *charts = NEW(scratch, struct chart, header->count);
  struct text title = text_new(scratch);
  for (int i = 0; i < header->count; i++) {
    charts[i] = history_points(header, i) <= MOST_CURVES ? curves_against_time(scratch, history, i, style)
                                                         : map_against_time(scratch, path, history, i, style);
    charts[i].title = heading_of(scratch, &header->variables[i]);
    text_print(&title, "%s%s", i ? ", " : "", header->variables[i].name);
  }
  write_charts(scratch, path, format(scratch, "%s against time", title.chars), charts, header->count);
}
