/* The monitors as comma-separated values. A name starts with a letter, so a spreadsheet takes none for a formula.
 */
#include "io/growing.h"
#include "io/output.h"
#include "io/safety.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct csv {
  struct growing *file;
  int count;
};

static const char *titles(struct arena *arena, const char *const *names, int count) {
  struct text line = text_new(arena);
  text_print(&line, "time,step");
  for (int i = 0; i < count; i++)
    text_print(&line, ",%s%s", names[i], !strcmp(names[i], "time") || !strcmp(names[i], "step") ? "_" : "");
  text_print(&line, "\n");
  return line.chars;
}

static struct csv *open_at(struct arena *arena, const char *path, int count, off_t size) {
  return arena_copy(arena, &(struct csv){growing_open(arena, path, size, ""), count}, sizeof(struct csv));
}

struct csv *csv_create(struct arena *arena, const char *path, const char *const *names, int count) {
  struct csv *csv = open_at(arena, path, count, 0);
  growing_add(csv->file, titles(arena, names, count));
  return csv;
}

/* The length of the whole rows up to a step, with their titles; 0 if the titles are others. */
static off_t kept_length(const char *path, const char *first_line, int64_t step) {
  FILE *file = fopen(path, "re");
  char *line = NULL;
  size_t room = 0;
  off_t kept = 0;
  for (ssize_t length; file && (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n'; kept += length) {
    const char *comma = strchr(line, ',');
    if (kept ? !comma || strtoll(comma + 1, NULL, 10) > step : strcmp(line, first_line) != 0) break;
  }
  free(line);
  if (file) fclose(file);
  return kept;
}

struct csv *csv_continue(struct arena *arena, const char *path, const char *const *names, int count, int64_t step) {
  off_t kept = kept_length(path, titles(arena, names, count), step);
  return kept ? open_at(arena, path, count, kept) : NULL;
}

void csv_append(struct csv *csv, struct arena *scratch, double time, int64_t step, const double *values) {
  struct text row = text_new(scratch);
  text_print(&row, "%.17g,%" PRId64, time, step);
  for (int i = 0; i < csv->count; i++) text_print(&row, ",%.17g", values[i]);
  text_print(&row, "\n");
  growing_add(csv->file, row.chars);
}

void csv_sync(const struct csv *csv) {
  if (fsync(csv->file->file)) cannot_write(csv->file->arena, csv->file->path);
}
