/* What the files that write and that inspect a series share. */
#ifndef IO_SERIES_CONTENTS_H
#define IO_SERIES_CONTENTS_H

#include "io/journal/hdf_driver.h"
#include "io/series/series.h"

struct scale {
  const char *axis;
  hid_t id;
};

struct series {
  struct arena *arena;
  const char *path;
  struct series_header header;
  struct staged_file staged;
  hid_t file, time, *datasets;
  LIST(struct scale) scales;
  LIST(double) times; /* of the whole frames */
  bool is_repeatable;
};

#define REPEATABLE_ATTRIBUTE "stpipe_repeatable"

static inline const char *series_unused_name(const struct series *series, const char *name) {
  return unused_name(series->arena, &series->header, name);
}
struct box series_variable_box(const struct series *series, int variable);
/* HDF5 lists the slowest axis first. Entry 0 is time. */
void series_file_order(int dimensions, hsize_t *numbers, hsize_t time, const struct box *box, bool sizes);
/* Reads or writes a piece of a frame. */
herr_t series_move_piece(const struct series *series, int variable, hsize_t frame, struct box piece, void *values,
                         bool writes);

static inline hid_t series_number_type(const struct series *series) {
  return series->header.single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

/* series_inspect.c. Finds the datasets and the times in an open file. False if they are not those of the header. */
bool series_find_contents(struct series *series, struct arena *scratch);

/* series_realign.c. Replaces a series of stpipe 0.1 with a copy of its first frames. Clear `scratch` afterwards. */
void series_realign(struct arena *scratch, const char *path, const struct series_header *header, int frames);

#endif
