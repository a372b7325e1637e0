/* A table of the time, the step and the monitors. It is closed with the arena, and `scratch` is for one call. */
#ifndef IO_FILES_CSV_H
#define IO_FILES_CSV_H

#include "support/arena.h"

#include <stdint.h>

struct csv *csv_create(struct arena *arena, const char *path, const char *const *names, int count);
/* The titles and the first rows of a file. */
struct csv_start {
  int64_t rows; /* fewer than were asked for if it lacks them, and -1 if it has other titles */
  int64_t bytes, last_step;
  uint64_t digest;
  bool has_more; /* whole rows */
  int64_t last_length;
};
struct csv_start csv_inspect(struct arena *scratch, const char *path, const char *const *names, int count,
                             int64_t rows);
/* Those of the last row of `start`, or NULL if it cannot be read. */
const double *csv_last_monitors(struct arena *scratch, const char *path, const struct csv_start *start, int count);
/* Drops all that follows `start`. */
struct csv *csv_continue(struct arena *arena, const char *path, int count, const struct csv_start *start);
void csv_append(struct csv *csv, struct arena *scratch, double time, int64_t step, const double *values);
uint64_t csv_digest(const struct csv *csv);

#endif
