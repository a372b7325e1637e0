/* What the HDF5 reader and writer share. */
#ifndef IO_HDF_HDF_H
#define IO_HDF_HDF_H

#include "support/text.h"

#include <hdf5.h>
#include <hdf5_hl.h>

/* Stops HDF5 from printing in this thread, until the arena is cleared. */
void hdf_hush(struct arena *arena);

/* Has an object closed with the arena, unless it is an error. Returns it. */
hid_t hdf_own(struct arena *arena, hid_t id);

/* Properties for opening a file without HDF5's own lock, which would keep readers and writers apart. */
hid_t hdf_unlocked(struct arena *arena);

/* A text attribute of an object, or NULL. */
const char *hdf_text(struct arena *arena, hid_t object, const char *name);

/* Returns the rank, and the sizes if there are no more than four. */
int hdf_shape(hid_t dataset, hsize_t sizes[4]);

/* Reads or writes a block of a dataset. */
herr_t hdf_move_block(hid_t dataset, hid_t type, int rank, const hsize_t *start, const hsize_t *size, void *data,
                      bool writes);

/* The times of a series' whole frames, which come first. */
double *hdf_whole_times(struct arena *arena, hid_t times, int64_t *count);

#endif
