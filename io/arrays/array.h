/* An array that a writer draws piece by piece, so that it never has to be whole in the host's memory. */
#ifndef IO_ARRAYS_ARRAY_H
#define IO_ARRAYS_ARRAY_H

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

enum { MOST_FILE_AXES = 8, LONGEST_ATTRIBUTE = 1 << 16, MOST_LISTED_NAMES = 20 };

/* Text or numbers. One that is absent has neither. */
struct attribute {
  const char *text;
  const double *numbers;
  int count;
  bool is_float;
};

/* An array in a file. It is closed with the arena. */
struct array_file {
  struct arena *arena;
  const char *place, *path, *name; /* complaints begin with `place` */
  enum { FROM_ELSEWHERE, FROM_STPIPE, FROM_NETCDF, FROM_MATLAB } origin;
  char kind;                        /* 'f', 'i' or 'u' as in NumPy, or 0 if it cannot be read as real numbers */
  bool is_complex, reads_imaginary; /* `kind` and `bytes` are then those of one part */
  int bytes, rank;
  int64_t shape[MOST_FILE_AXES];           /* the slowest axis first */
  const char *dimensions[MOST_FILE_AXES];  /* their names, or NULL */
  const char *coordinates[MOST_FILE_AXES]; /* the neighbours that may hold their coordinates, or NULL */
  int64_t frames;                          /* of a series of ours: those that are whole */
  /* Reads a block as it is stored, in doubles, with the last axis fastest. */
  void (*read)(const struct array_file *file, const int64_t *start, const int64_t *size, double *numbers);
  /* Either may be NULL; see read_attribute and open_neighbour. */
  struct attribute (*attribute)(const struct array_file *file, const char *name);
  bool (*neighbour)(const struct array_file *file, const char *name, struct array_file *neighbour);
  void *context;
};

/* array_open.c */
struct array_file open_array(struct arena *arena, const char *place, const char *path, const char *dataset);
/* The same, but the array may be complex. */
struct array_file open_complex_array(struct arena *arena, const char *place, const char *path, const char *dataset);
struct attribute read_attribute(const struct array_file *file, const char *name);
/* Another array of the same file, if there is one of that name. */
bool open_neighbour(const struct array_file *file, const char *name, struct array_file *neighbour);
_Noreturn void refuse_array(const struct array_file *file, const char *cause);

/* array_parts.c. A position along the first axis of a NumPy array; and a part, which of real numbers may be zeros. */
struct array_file array_member(struct array_file file, int64_t position);
struct array_file array_part(struct array_file file, bool imaginary);

/* npy_read.c, netcdf_read.c and hdf_read.c, which also reads NetCDF 4. */
struct array_file open_npy(struct arena *arena, const char *place, const char *path);
struct array_file open_complex_npy(struct arena *arena, const char *place, const char *path);
struct array_file open_netcdf_array(struct arena *arena, const char *place, const char *path, const char *dataset);
struct array_file open_hdf_array(struct arena *arena, const char *place, const char *path, const char *dataset);
/* A text attribute of the whole file, or NULL. */
const char *read_hdf_text(struct arena *arena, const char *place, const char *path, const char *name);

#endif
