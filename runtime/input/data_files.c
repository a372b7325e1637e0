#include "runtime/input/data_files.h"

#include "io/arrays/cf.h"
#include "io/files/columns.h"
#include "runtime/input/reading.h"
#include "support/files.h"

#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <string.h>

static struct rows read_whole_array(struct arena *arena, const struct array_file *file, int columns) {
  if (!file->kind) refuse_array(file, "its elements are not real numbers");
  struct rows rows = {NEW(arena, double, file->shape[0] * columns), .count = (int)file->shape[0]};
  file->read(file, (int64_t[MOST_FILE_AXES]){0}, file->shape, rows.at);
  return rows;
}

static struct rows read_points(struct arena *arena, struct named_file named, int dimensions) {
  struct arena *scratch = arena_child(arena);
  struct array_file file = open_npy(scratch, named.place, named.path);
  if (file.shape[0] < 1 || file.shape[0] > MOST_POINTS ||
      (file.rank == 1 ? dimensions != 1 : file.rank != 2 || file.shape[1] != dimensions))
    fail(arena->error, FAULT_INPUT, "%s%s must have the shape (points, %d), with x first and 1 to %d points",
         named.place, named.path, dimensions, MOST_POINTS);
  struct rows rows = read_whole_array(arena, &file, dimensions);
  arena_clear(scratch);
  return rows;
}

static struct rows read_npy_table(struct arena *arena, struct arena *scratch, struct named_file named) {
  struct array_file file = open_npy(scratch, named.place, named.path);
  if (file.rank != 2 || file.shape[1] != 2 || file.shape[0] > MOST_TABLE_POINTS)
    fail(arena->error, FAULT_INPUT, "%s%s must have the shape (points, 2), with at most %d points%s", named.place,
         named.path, MOST_TABLE_POINTS, file.rank == 2 && file.shape[0] == 2 ? "; transpose it" : "");
  return read_whole_array(arena, &file, 2);
}

static struct rows read_text_table(struct arena *arena, struct arena *scratch, struct named_file named) {
  text_row_list text = read_columns(scratch, named.place, named.path);
  int *lines = NEW(arena, int, text.count);
  struct rows rows = {NEW(arena, double, 2 * (size_t)text.count), text.count, lines};
  for (size_t i = 0; i < (size_t)text.count; i++) {
    memcpy(&rows.at[2 * i], text.at[i].numbers, sizeof text.at[i].numbers);
    lines[i] = text.at[i].line;
  }
  return rows;
}

static struct rows read_table(struct arena *arena, struct named_file named) {
  struct arena *scratch = arena_child(arena);
  char magic[6];
  bool is_npy = read_at(open_owned(scratch, named.path, O_RDONLY | O_NONBLOCK), 0, magic, sizeof magic) &&
                !memcmp(magic, "\x93NUMPY", sizeof magic);
  struct rows rows = (is_npy ? read_npy_table : read_text_table)(arena, scratch, named);
  arena_clear(scratch);
  return rows;
}

static double *read_times(struct arena *arena, const struct graph *graph, struct time_series *series, bool wanted) {
  struct arena *scratch = arena_child(arena);
  struct reading reading = open_reading(scratch, graph, &series->input);
  int axis = reading.arrangement.time;
  int64_t count = reading.file.origin == FROM_STPIPE && !axis ? reading.file.frames : reading.file.shape[axis];
  if (count < 1 || count > MOST_RECORDS)
    refuse_array(&reading.file,
                 format(scratch, "it has %" PRId64 " records, and a series has 1 to %d", count, MOST_RECORDS));
  bool are_floats = false;
  double *times = wanted ? axis_times(arena, &reading.file, axis, count, &are_floats) : NULL;
  series->count = (int)count;
  series->rounding = 4 * (are_floats ? FLT_EPSILON : DBL_EPSILON);
  arena_clear(scratch);
  return times;
}

static struct whole_array read_array(struct arena *arena, struct named_file named, const char *dataset, int64_t most) {
  struct arena *scratch = arena_child(arena);
  struct array_file file = open_array(scratch, named.place, named.path, dataset);
  if (!file.kind) refuse_array(&file, "its elements are not real numbers");
  struct whole_array array = {.rank = file.rank};
  double size = 1;
  for (int axis = 0; axis < LESSER(file.rank, AXES); axis++) size *= (double)(array.shape[axis] = file.shape[axis]);
  if (file.rank <= AXES && size <= (double)most) {
    struct cf_coding coding = read_coding(&file);
    array.at = NEW(arena, double, (size_t)size);
    file.read(&file, (int64_t[MOST_FILE_AXES]){0}, file.shape, array.at);
    for (int64_t i = 0; i < (int64_t)size; i++) array.at[i] = unpack(&coding, array.at[i]);
  }
  arena_clear(scratch);
  return array;
}

const struct data_readers DATA_READERS = {read_table, read_points, read_times, read_array};
