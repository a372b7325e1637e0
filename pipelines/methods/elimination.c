#include "pipelines/methods/elimination.h"

#include <limits.h>

/* Markowitz's rule: the pivot that can fill in the fewest entries. */
static int sparsest_pivot(int *const *rows, const bool *is_done, int count) {
  int best = 0, fewest = INT_MAX;
  for (int k = 0; k < count; k++) {
    int across = 0, down = 0;
    for (int i = 0; i < count && !is_done[k]; i++) {
      across += i != k && !is_done[i] && rows[k][i];
      down += i != k && !is_done[i] && rows[i][k];
    }
    if (is_done[k] || across * down >= fewest) continue;
    best = k;
    fewest = across * down;
  }
  return best;
}

/* c - a b */
static int less_product(struct graph *graph, int c, int a, int b) {
  if (!a || !b) return c;
  return c ? build_fma(graph, build_negate(graph, a), b, c) : build_multiply(graph, build_negate(graph, a), b);
}

static int magnitude(struct graph *graph, int a) { return build_op(graph, OP_ABS, a, 0, 0); }

/* Trades two rows at the points where the second has a much better pivot. */
static void trade_rows(struct graph *graph, int *first, int *second, int count, int pivot) {
  int zero = build_constant(graph, 0), worth = build_times(graph, 8, magnitude(graph, first[pivot])),
      trades = build_op(graph, OP_LESS, worth, magnitude(graph, second[pivot]), 0);
  for (int j = 0; j <= count; j++) {
    if (!first[j] && !second[j]) continue;
    int a = first[j] ? first[j] : zero, b = second[j] ? second[j] : zero;
    first[j] = build_op(graph, OP_SELECT, trades, b, a);
    second[j] = build_op(graph, OP_SELECT, trades, a, b);
  }
}

/* Scales the pivot's row so that the pivot is 1, and leaves it out of that row. */
static void clear_column(struct graph *graph, int *const *rows, const bool *is_done, int count, int pivot) {
  int *row = rows[pivot], inverse = build_inverse(graph, row[pivot]);
  row[pivot] = 0;
  for (int j = 0; j <= count; j++) row[j] = row[j] ? build_multiply(graph, inverse, row[j]) : 0;
  for (int i = 0; i < count; i++) {
    if (is_done[i] || !rows[i][pivot]) continue;
    for (int j = 0; j <= count; j++) rows[i][j] = less_product(graph, rows[i][j], rows[i][pivot], row[j]);
    rows[i][pivot] = 0;
  }
}

int *eliminate(struct arena *arena, struct graph *graph, int *const *rows, int count, bool trades_rows) {
  bool *is_done = NEW(arena, bool, count);
  int *order = NEW(arena, int, count), *solution = NEW(arena, int, count);
  for (int k = 0; k < count; k++) {
    order[k] = sparsest_pivot(rows, is_done, count);
    is_done[order[k]] = true;
    for (int i = 0; i < count && trades_rows; i++)
      if (!is_done[i] && rows[i][order[k]]) trade_rows(graph, rows[order[k]], rows[i], count, order[k]);
    clear_column(graph, rows, is_done, count, order[k]);
  }
  for (int k = count - 1; k >= 0; k--) {
    const int *row = rows[order[k]];
    int value = row[count];
    for (int j = 0; j < count; j++) value = less_product(graph, value, row[j], solution[j]);
    solution[order[k]] = value;
  }
  return solution;
}
