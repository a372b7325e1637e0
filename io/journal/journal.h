/* Changes to a file that take effect together. They wait in memory; then they are noted at the file's end, made in
 * order, and the note is cut off. Whoever finds a note after a kill or a power failure makes them again.
 * HDF5 calls these, so they return false with errno set rather than unwind through it. */
#ifndef IO_JOURNAL_JOURNAL_H
#define IO_JOURNAL_JOURNAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct place_in_file {
  uint64_t offset, size;
};

struct change {
  int phase;
  struct place_in_file place;
  unsigned char bytes[];
};

struct journal {
  int file;
  struct change **changes; /* the latest last */
  size_t count, capacity;
  int lost; /* the errno of a sync that failed. The system may have dropped the data, so no retry can be trusted */
};

/* A change replaces an earlier one of the same place and size. */
bool journal_add(struct journal *journal, int phase, uint64_t offset, const void *bytes, size_t size);

/* Reads the file as the changes will leave it. */
bool journal_read(const struct journal *journal, uint64_t offset, void *bytes, size_t size);

/* Brings the file to the disk, makes the changes by rising phase, and gives the file its size. Each phase is on the
 * disk before the next begins, and the note by the end of phase 0. */
bool journal_commit(struct journal *journal, uint64_t size);
void journal_forget(struct journal *journal);

/* Finishes a commit that was cut short. A file that does not end with a whole note is left alone. */
bool journal_recover(int file);

#endif
