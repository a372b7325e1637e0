/* The frames of a line or of receivers, kept in memory, and one picture of them against time. */
#ifndef IO_PICTURES_HISTORY_H
#define IO_PICTURES_HISTORY_H

#include "io/pictures/plot.h"
#include "io/series/series.h"

struct history_row {
  double time;
  double *values; /* by variable, and then by column */
};

/* One for a picture merges neighbouring points into columns. Once it is full it keeps only every other frame, and the
 * latest. Any other is exact. */
struct history {
  struct arena *arena;
  const struct series_header *header;
  int64_t columns, most_rows, stride, frames;
  LIST(struct history_row) rows; /* those past `count` are spare */
  int allocated;
};

struct history *history_new(struct arena *arena, const struct series_header *header, bool is_for_a_picture);
void history_append(struct history *history, double time, const struct array_source *sources);
void history_clear(struct history *history);

/* history_picture.c. A few points are curves, and more are a map. */
void write_history_picture(struct arena *scratch, const char *path, const struct history *history,
                           const struct picture_style *style);

static inline int64_t history_points(const struct series_header *header, int variable) {
  return variable_dimensions(header, variable) ? header->variables[variable].axes->count : 1;
}

/* The first of a column's points. */
static inline int64_t column_start(const struct history *history, int variable, int64_t column) {
  int64_t points = history_points(history->header, variable);
  return ceil_divide(column * points, LESSER(points, history->columns));
}

#endif
