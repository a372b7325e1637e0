/* An array that a writer draws piece by piece, so that it never has to be whole in the host's memory. */
#ifndef IO_ARRAY_H
#define IO_ARRAY_H

#include "support/box.h"
#include "support/text.h"

struct array_source {
  int dimensions;
  struct box box; /* it starts at 0 */
  bool single;
  /* Returns the points of `piece`, packed in memory order, valid until the next call. */
  const void *(*read)(const struct array_source *source, struct box piece);
  void *context;
  int slot;
};

enum { PIECE_ELEMENTS = 1 << 19 };

/* Steps through pieces that follow each other in memory order. Start from an empty piece. */
bool next_piece(const struct box *box, struct box *piece);

/* npy.c. The file appears whole, or not at all. */
void write_npy(struct arena *arena, const char *path, const struct array_source *source);

/* series.c: a time series in HDF5. */
struct series_variable {
  const char *name;
  struct box box;
  int location; /* a bit for each axis along which it lies on vertices */
};

struct series_header {
  const char *pipeline, *version;
  int dimensions, location;
  bool single;
  double lower[AXES], spacing[AXES];
  const struct series_variable *variables;
  int count;
};

/* Why this build cannot write a series, or NULL. */
const char *series_unavailable(void);
/* The file is closed with the arena. */
struct series *series_create(struct arena *arena, const char *path, const struct series_header *header);
void series_append(struct series *series, double time, const struct array_source *sources);

#endif
