/* Functions that are given by their values at some points. */
#include "pipelines/lower/data.h"

#include <math.h>

struct named_file read_data_path(struct lowering *lowering, struct setting *file) {
  struct named_file named = read_input_path(lowering, file);
  APPEND(lowering->arena, lowering->pipeline->data_files, named.path);
  return named;
}

static struct rows read_lists(struct lowering *lowering, struct setting *table) {
  struct setting *at = setting_require(table, "at"), *values = setting_require(table, "values");
  struct rows rows = {NEW(lowering->arena, double, 2 * (size_t)setting_count(at)), .count = setting_count(at)};
  if (setting_count(values) != rows.count)
    setting_fail(values, "there are %d values for %d points", setting_count(values), rows.count);
  for (int i = 0; i < 2 * rows.count; i++) rows.at[i] = read_number(lowering, setting_item(i % 2 ? values : at, i / 2));
  return rows;
}

static const char *row_phrase(struct arena *arena, const struct rows *rows, const char *path, int row) {
  if (rows->lines) return format(arena, "line %d of %s", rows->lines[row], path);
  return path ? format(arena, "row %d of %s", row, path) : format(arena, "entry %d", row + 1);
}

static void check_rows(const struct setting *table, const struct rows *rows, const char *path) {
  if (rows->count < 2 || rows->count > MOST_TABLE_POINTS)
    setting_fail(table, "a table has from 2 to %d points, each with a value, and %s has %d", MOST_TABLE_POINTS,
                 path ? path : "this one", rows->count);
  for (int i = 0; i < rows->count; i++) {
    const double *row = &rows->at[2 * (size_t)i];
    if (!isfinite(row[0]) || !isfinite(row[1]))
      setting_fail(table, "%s has a number that is not finite", row_phrase(table->arena, rows, path, i));
    if (i && row[0] <= row[-2])
      setting_fail(table, "a table's points must ascend, but at %s, %.12g follows %.12g",
                   row_phrase(table->arena, rows, path, i), row[0], row[-2]);
  }
}

int table_data(struct lowering *lowering, struct setting *table) {
  int known = table_get(&lowering->read_data, (const void *)&table, sizeof(struct setting *));
  if (known >= 0) return known;
  struct setting *file = setting_find(table, "file");
  setting_expect_group(table, "at values file");
  if (file && table->items.count > 1) setting_fail(table, "a table has either a `file`, or `at` and `values`");
  struct named_file named = file ? read_data_path(lowering, file) : (struct named_file){0};
  enter_definition(lowering, table, 0);
  struct rows rows = file ? lowering->hosting->readers->table(lowering->arena, named) : read_lists(lowering, table);
  leave_definition(lowering);
  check_rows(table, &rows, named.path);
  double *columns = NEW(lowering->arena, double, 2 * (size_t)rows.count);
  for (int i = 0; i < 2 * rows.count; i++) columns[i % 2 * rows.count + i / 2] = rows.at[i];
  int data = graph_add_data(lowering->graph, columns, rows.count, 2);
  table_put(&lowering->read_data, (const void *)&table, sizeof(struct setting *), data);
  return data;
}

int build_on_data(struct graph *graph, enum op op, int data, int argument) {
  return graph_intern(graph, (struct node){.op = op, .args = {build_convert(graph, argument, false)}, .data = data});
}

/* It is read in double, since its points may lie closer together than floats do. */
int build_table(struct graph *graph, int data, int argument) {
  bool single = node_at(graph, argument)->single;
  return build_convert(graph, build_on_data(graph, OP_TABLE, data, argument), single);
}
