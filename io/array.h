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

/* For an array that is whole in `context`. */
const void *read_memory(const struct array_source *source, struct box piece);

static inline struct array_source memory_source(int dimensions, struct box box, bool single, void *values) {
  return (struct array_source){dimensions, box, single, read_memory, .context = values};
}

static inline double array_element(const void *data, bool single, int64_t index) {
  return single ? ((const float *)data)[index] : ((const double *)data)[index];
}

/* npy.c. The file appears whole, or not at all. */
void write_npy(struct arena *arena, const char *path, const struct array_source *source);

/* An array in a file, of any real type. It is closed with the arena. */
struct array_file {
  int rank;
  int64_t shape[AXES + 1]; /* the slowest axis first */
  int64_t frames;          /* if its first axis is time: those that are whole */
  /* Reads a block as doubles, with the last axis fastest. */
  void (*read)(const struct array_file *file, const int64_t *start, const int64_t *size, double *numbers);
  void *context;
};

/* npy_read.c and hdf_read.c. Their complaints begin with `place`. */
struct array_file open_npy(struct arena *arena, const char *place, const char *path);
struct array_file open_hdf_array(struct arena *arena, const char *place, const char *path, const char *dataset);
/* A text attribute of the whole file, or NULL. */
const char *read_hdf_text(struct arena *arena, const char *place, const char *path, const char *name);

#endif
