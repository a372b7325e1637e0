#include "io/pictures/history.h"

#include <string.h>

enum { MOST_COLUMNS = 1024, MOST_VALUES = 1 << 22, MOST_ROWS = 1 << 18 };

struct history *history_new(struct arena *arena, const struct series_header *header, bool is_for_a_picture) {
  struct history history = {arena, header, 1, INT32_MAX, .stride = 1};
  for (int i = 0; i < header->count; i++) history.columns = GREATER(history.columns, history_points(header, i));
  if (is_for_a_picture) {
    history.columns = LESSER(history.columns, MOST_COLUMNS);
    history.most_rows = LESSER(MOST_VALUES / history.columns, MOST_ROWS) / 2 * 2;
  }
  return arena_copy(arena, &history, sizeof history);
}

void history_clear(struct history *history) {
  history->rows.count = 0;
  history->frames = 0;
  history->stride = 1;
}

static void read_columns(const struct history *history, int variable, const struct array_source *source,
                         double *columns) {
  int64_t column = -1, start = 0, end = 0;
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);) {
    const void *values = source->read(source, piece);
    for (int64_t i = piece.lo[0]; i <= piece.hi[0]; i++) {
      if (i == end) {
        start = end;
        end = column_start(history, variable, ++column + 1);
      }
      double share = array_element(values, source->single, i - piece.lo[0]) / (double)(end - start);
      columns[column] = i == start ? share : columns[column] + share;
    }
  }
}

static void trade_rows(struct history *history, int a, int b) {
  struct history_row row = history->rows.at[a];
  history->rows.at[a] = history->rows.at[b];
  history->rows.at[b] = row;
}

/* The frame is read into a spare row first, so a failure changes nothing. */
void history_append(struct history *history, double time, const struct array_source *sources) {
  int spare = history->rows.count;
  if (spare == history->allocated) {
    MAKE_ROOM(history->arena, history->rows);
    history->rows.at[spare].values = NEW(history->arena, double, history->header->count * history->columns);
    history->allocated++;
  }
  history->rows.at[spare].time = time;
  for (int i = 0; i < history->header->count; i++)
    read_columns(history, i, &sources[i], history->rows.at[spare].values + i * history->columns);
  int place = (int)ceil_divide(history->frames++, history->stride);
  trade_rows(history, spare, place);
  history->rows.count = place + 1;
  if (place < history->most_rows) return;
  for (int row = 2; row <= place; row += 2) trade_rows(history, row, row / 2);
  history->rows.count = place / 2 + 1;
  history->stride *= 2;
}
