/* Changes to a file that take effect together. They wait in memory; then they are noted at the file's end, made one
 * by one, and the note is cut off. Whoever finds a note after a kill makes them again.
 * HDF5 calls these, so they return false with errno set rather than unwind through it. */
#ifndef IO_JOURNAL_H
#define IO_JOURNAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct journal {
  int file;
  struct change **changes;
  size_t count, capacity;
};

/* Changes are made by rising `turn`. One replaces an earlier one of the same place and size; others that overlap must
 * agree. */
bool journal_add(struct journal *journal, int turn, uint64_t offset, const void *bytes, size_t size);

/* Reads the file as the changes will leave it. */
bool journal_read(const struct journal *journal, uint64_t offset, void *bytes, size_t size);

/* Makes the changes, gives the file its size, and forgets them. */
bool journal_commit(struct journal *journal, uint64_t size);
void journal_forget(struct journal *journal);

/* Finishes a commit that was cut short. A file that does not end with a whole note is left alone. */
bool journal_recover(int file);

#endif
