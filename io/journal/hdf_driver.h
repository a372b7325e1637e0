/* A file driver under which a growing HDF5 file can be read whenever a kill or a power failure stops it. */
#ifndef IO_JOURNAL_HDF_DRIVER_H
#define IO_JOURNAL_HDF_DRIVER_H

#include "io/hdf/hdf.h"
#include "io/journal/journal.h"

#include <pthread.h>
#include <sys/types.h>

/* What HDF5 has written. Readers see it from the next commit on. */
struct staged_file {
  /* When a program exits, HDF5 closes the file: perhaps during a commit, or in a forked child, which must not write. */
  pthread_mutex_t lock;
  pid_t process;
  struct journal held; /* its owner sets the descriptor */
  uint64_t size;
  uint64_t committed;       /* nothing on the disk points beyond this */
  bool headers_last;        /* the object headers that are written now will follow all others to the disk */
  bool is_changed, is_torn; /* since the last commit; and structures, since the last flush */
  int refusal;              /* the errno of a write that is held for another try */
};

/* Properties for opening the file. Between opening and closing, it may grow or shrink but not both: a structure in room
 * that was freed would not be known for new. */
hid_t hdf_staged(struct arena *arena, struct staged_file *file);

/* Brings what was flushed to the disk, or returns false with errno set; it may then be tried again. It calls nothing
 * of HDF5's, so any thread may do it. */
bool hdf_commit(struct staged_file *file);

/* hdf_btree.c. Adds the steps that change a node of a chunk index. They take phases up to NODE_PHASES. */
enum { SECTOR = 512, NODE_PHASES = 1024 };
bool is_btree_node(const unsigned char *bytes, size_t size);
bool add_node_steps(struct journal *steps, uint64_t at, const unsigned char *old, const unsigned char *node,
                    size_t size);

#endif
