/* A file driver under which a growing file can be read after every write. HDF5's own flushes in the order of addresses,
 * so that a kill can leave the index of chunks pointing at nodes that were never written, and lose earlier frames.
 * Its mode for live readers does keep an order, but leaves a killed run's file refusing to open. */
#include "config.h"

#ifdef HAVE_HDF5
#include "io/hdf.h"
#include "io/journal.h"
#include "support/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Turns in the journal. A node above the leaves goes earlier by its level. */
enum { FIRST, LEAVES = 256, HEADERS, LAST };

struct driven {
  H5FD_t base;
  struct journal journal;
  haddr_t allocated, size;
  haddr_t committed; /* nothing on the disk points beyond this */
  int failure;       /* the errno of a write, after which the file is left as last committed */
};

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t greatest) {
  (void)name, (void)greatest;
  int descriptor = *(const int *)H5Pget_driver_info(access);
  if (flags & H5F_ACC_TRUNC && ftruncate(descriptor, 0)) return NULL;
  off_t size = lseek(descriptor, 0, SEEK_END);
  struct driven *file = size < 0 ? NULL : malloc(sizeof *file);
  if (file) *file = (struct driven){.journal.file = descriptor, .size = size, .committed = size};
  return (H5FD_t *)file;
}

static haddr_t get_allocated(const H5FD_t *base, H5FD_mem_t type) {
  (void)type;
  return ((const struct driven *)base)->allocated;
}

static herr_t set_allocated(H5FD_t *base, H5FD_mem_t type, haddr_t end) {
  (void)type;
  ((struct driven *)base)->allocated = end;
  return 0;
}

static haddr_t get_size(const H5FD_t *base, H5FD_mem_t type) {
  (void)type;
  return ((const struct driven *)base)->size;
}

static herr_t fit_size(H5FD_t *base, hid_t transfer, hbool_t closing) {
  (void)transfer, (void)closing;
  struct driven *file = (struct driven *)base;
  file->size = file->allocated;
  return 0;
}

static herr_t read_bytes(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t at, size_t size, void *bytes) {
  (void)type, (void)transfer;
  return journal_read(&((struct driven *)base)->journal, at, bytes, size) ? 0 : -1;
}

/* A kill can end a write between two pages. So the unused end of a node, which is zeros, gets its new entries before
 * the count at its start includes them. */
static bool hold_new_entries(struct journal *journal, haddr_t at, const unsigned char *node, size_t size) {
  unsigned char *old = malloc(size);
  bool found = old && read_at(journal->file, at, old, size);
  size_t used = size;
  while (found && used && !old[used - 1]) used--;
  free(old);
  return found && journal_add(journal, FIRST, at + used, node + used, size - used);
}

/* The superblock holds the file's end, which must cover all that is pointed at. A node that splits gives up entries
 * only once its parent leads to their new place. Object headers hold the shapes, and so show the new frame. */
static bool hold(struct driven *file, H5FD_mem_t type, haddr_t at, const unsigned char *bytes, size_t size) {
  enum { LEVEL_BYTE = 5 };
  struct journal *journal = &file->journal;
  if (type == H5FD_MEM_SUPER)
    return journal_add(journal, file->allocated < file->committed ? LAST : FIRST, at, bytes, size);
  if (size <= LEVEL_BYTE || memcmp(bytes, "TREE", 4) != 0) return journal_add(journal, HEADERS, at, bytes, size);
  return hold_new_entries(journal, at, bytes, size) &&
         journal_add(journal, LEAVES - bytes[LEVEL_BYTE], at, bytes, size);
}

/* Numbers and new structures go straight to the file. Changes to structures that a reader can reach wait for the
 * flush. */
static herr_t write_bytes(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t at, size_t size, const void *bytes) {
  (void)transfer;
  struct driven *file = (struct driven *)base;
  file->size = GREATER(file->size, at + size);
  bool is_direct = type == H5FD_MEM_DRAW || at >= file->committed;
  if (!file->failure &&
      !(is_direct ? write_at(file->journal.file, at, bytes, size) : hold(file, type, at, bytes, size)))
    file->failure = errno;
  return 0;
}

/* Failures are reported only here, and not on closing: HDF5 1.10 crashes at exit if a file would not close. */
static herr_t flush_file(H5FD_t *base, hid_t transfer, hbool_t closing) {
  (void)transfer;
  struct driven *file = (struct driven *)base;
  if (!file->failure && !journal_commit(&file->journal, file->size)) file->failure = errno;
  file->committed = file->size;
  errno = file->failure;
  return file->failure && !closing ? -1 : 0;
}

static herr_t close_file(H5FD_t *base) {
  struct driven *file = (struct driven *)base;
  flush_file(base, H5P_DEFAULT, true);
  journal_forget(&file->journal);
  free(file);
  return 0;
}

/* It claims none of HDF5's features, so that each structure arrives in a write of its own, and new ones at the end. */
static const H5FD_class_t DRIVER = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED,
#endif
    .name = "stpipe",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .fapl_size = sizeof(int),
    .open = open_file,
    .close = close_file,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_size,
    .read = read_bytes,
    .write = write_bytes,
    .flush = flush_file,
    .truncate = fit_size,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

hid_t hdf_journalled(struct arena *arena, int descriptor) {
  hid_t driver = hdf_own(arena, H5FDregister(&DRIVER)), access = hdf_own(arena, H5Pcreate(H5P_FILE_ACCESS));
  return H5Pset_driver(access, driver, &descriptor) < 0 ? -1 : access;
}

#endif
