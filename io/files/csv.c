/* The monitors as comma-separated values. A name starts with a letter, so a spreadsheet takes none for a formula.
 */
#include "io/files/csv.h"
#include "io/files/growing.h"
#include "io/files/safety.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct csv {
  struct growing *file;
  int count;
  uint64_t digest; /* of all its lines */
};

static const char *titles(struct arena *arena, const char *const *names, int count) {
  struct text line = text_new(arena);
  text_print(&line, "time,step");
  for (int i = 0; i < count; i++)
    text_print(&line, ",%s%s", names[i], !strcmp(names[i], "time") || !strcmp(names[i], "step") ? "_" : "");
  text_print(&line, "\n");
  return line.chars;
}

struct csv *csv_continue(struct arena *arena, const char *path, int count, const struct csv_start *start) {
  return arena_copy(arena, &(struct csv){growing_open(arena, path, start->bytes, ""), count, start->digest},
                    sizeof(struct csv));
}

static void add_line(struct csv *csv, const char *line) {
  growing_add(csv->file, line);
  csv->digest = hash_string(csv->digest, line);
}

struct csv *csv_create(struct arena *arena, const char *path, const char *const *names, int count) {
  struct csv *csv = csv_continue(arena, path, count, &(struct csv_start){0});
  add_line(csv, titles(arena, names, count));
  return csv;
}

struct csv_start csv_inspect(struct arena *scratch, const char *path, const char *const *names, int count,
                             int64_t rows) {
  const char *first_line = titles(scratch, names, count);
  struct csv_start start = {.rows = -1};
  FILE *file = fopen(path, "re");
  char *line = NULL;
  size_t room = 0;
  for (ssize_t length; file && (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';) {
    const char *comma = strchr(line, ',');
    start.has_more = start.rows == rows;
    if (start.has_more || !comma || (start.rows < 0 && strcmp(line, first_line) != 0)) break;
    start = (struct csv_start){start.rows + 1,
                               start.bytes + length,
                               strtoll(comma + 1, NULL, 10),
                               hash_bytes(start.digest, line, length),
                               false,
                               length};
  }
  free(line);
  if (file) fclose(file);
  return start;
}

const double *csv_last_monitors(struct arena *scratch, const char *path, const struct csv_start *start, int count) {
  char *row = NEW(scratch, char, start->last_length + 1);
  double *numbers = NEW(scratch, double, 2 + count);
  if (!read_at(open_owned(scratch, path, O_RDONLY), start->bytes - start->last_length, row, start->last_length))
    return NULL;
  const char *at = row;
  for (int i = 0; i < 2 + count; i++, at += *at == ',') numbers[i] = parse_number(at, &at);
  return numbers + 2;
}

void csv_append(struct csv *csv, struct arena *scratch, double time, int64_t step, const double *values) {
  struct text row = text_new(scratch);
  text_print(&row, "%.17g,%" PRId64, time, step);
  for (int i = 0; i < csv->count; i++) text_print(&row, ",%.17g", values[i]);
  text_print(&row, "\n");
  add_line(csv, row.chars);
}

uint64_t csv_digest(const struct csv *csv) { return csv->digest; }
