/* Reads a field's numbers from an array in a file, a piece at a time. */
#ifndef RUNTIME_INPUT_READING_H
#define RUNTIME_INPUT_READING_H

#include "io/arrays/cf.h"
#include "pipelines/pipeline.h"

/* axes.c: where a field lies in an array. */
struct arrangement {
  int axes[AXES];                /* the array's axis for each of the field's, or -1 where that has one point */
  bool reversed[AXES];           /* by the field's axes */
  int64_t start[MOST_FILE_AXES]; /* by the array's: where those that the field lacks are cut */
  int time;                      /* of a series: the array's axis that counts its records */
};
struct arrangement arrange_axes(const struct graph *graph, const struct input *input, const struct array_file *file);

static inline int mesh_rank(const struct grid *domain) { return LESSER(domain->dimensions, 2); }

/* members.c */
struct array_file open_input(struct arena *arena, const struct input *input);

/* reading.c. The file is closed with the arena. A source's points are read as a field on a line would be. */
struct reading {
  const struct input *input;
  const struct graph *graph;
  struct array_file file;
  struct arrangement arrangement;
  struct cf_coding coding;
  struct box box;  /* the whole field */
  int order[AXES]; /* the field's axes, with the fastest in the file first */
  double *stored;  /* room for a piece */
};
struct reading open_reading(struct arena *arena, const struct graph *graph, const struct input *input);
/* Goes to the record of a series that has this position in time. */
void seek_record(struct reading *reading, const struct time_series *series, int position);

/* Steps through `box` in pieces that follow the file's order, so that a transposed file too is read in long runs.
 * Start with `cursor` empty. */
bool next_in_file(const struct reading *reading, struct box box, struct box *cursor, struct box *piece);
/* Reads a piece into its place among `values`, which hold the box `whole` with x fastest. */
void read_piece(struct reading *reading, struct box piece, double *values, struct box whole);
double *room_for_piece(const struct reading *reading);

#endif
