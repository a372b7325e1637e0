/* HDF5's own driver flushes in the order of addresses, so that a kill can leave the index of chunks pointing at nodes
 * that were never written, and lose earlier frames. Its mode for live readers does keep an order, but leaves a killed
 * run's file refusing to open.
 *
 * Here, numbers and new structures go straight to the file, where no reader reaches them. Changes to the structures
 * that readers do reach are held until a commit, which makes them in an order that is safe at every point. */
#include "config.h"

#ifdef HAVE_HDF5
#include "io/journal/hdf_driver.h"
#include "support/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What a held change is. Object headers hold the shapes, and so show the new frames; theirs are phases too. */
enum { REFUSED, SUPERBLOCK, NODE, HEADERS = NODE_PHASES, LAST_HEADERS, SHRUNK_SUPERBLOCK };

struct driven {
  H5FD_t base;
  struct staged_file *file;
  haddr_t allocated;
};

static struct staged_file *staged(const H5FD_t *base) { return ((const struct driven *)base)->file; }

/* False in a forked child. */
static bool lock(struct staged_file *file) { return file->process == getpid() && !pthread_mutex_lock(&file->lock); }

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t greatest) {
  (void)name, (void)greatest;
  struct staged_file *file = *(struct staged_file *const *)H5Pget_driver_info(access);
  if (flags & H5F_ACC_TRUNC && ftruncate(file->held.file, 0)) return NULL;
  off_t size = lseek(file->held.file, 0, SEEK_END);
  struct driven *driven = size < 0 ? NULL : malloc(sizeof *driven);
  if (driven) *driven = (struct driven){.file = file};
  file->size = file->committed = size;
  return (H5FD_t *)driven;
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

/* No number of a structure spans two sectors, nor does the start of a node. */
static haddr_t allocate(H5FD_t *base, H5FD_mem_t type, hid_t transfer, hsize_t size) {
  (void)transfer;
  struct driven *driven = (struct driven *)base;
  haddr_t unit = type == H5FD_MEM_BTREE ? SECTOR : sizeof(uint64_t), at = (driven->allocated + unit - 1) / unit * unit;
  driven->allocated = at + size;
  return at;
}

static haddr_t get_size(const H5FD_t *base, H5FD_mem_t type) {
  (void)type;
  return staged(base)->size;
}

static herr_t fit_size(H5FD_t *base, hid_t transfer, hbool_t closing) {
  (void)transfer, (void)closing;
  staged(base)->size = ((struct driven *)base)->allocated;
  return 0;
}

static herr_t read_bytes(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t at, size_t size, void *bytes) {
  (void)type, (void)transfer;
  struct staged_file *file = staged(base);
  bool is_locked = lock(file), found = journal_read(&file->held, at, bytes, size);
  if (is_locked) pthread_mutex_unlock(&file->lock);
  return found ? 0 : -1;
}

static int kind_of(const struct staged_file *file, H5FD_mem_t type, const void *bytes, size_t size) {
  if (type == H5FD_MEM_SUPER) return SUPERBLOCK;
  if (is_btree_node(bytes, size)) return NODE;
  return file->headers_last ? LAST_HEADERS : HEADERS;
}

static void write_or_hold(struct staged_file *file, H5FD_mem_t type, haddr_t at, size_t size, const void *bytes) {
  bool is_direct = type == H5FD_MEM_DRAW || at >= file->committed;
  file->size = GREATER(file->size, at + size);
  file->is_changed |= is_direct;
  file->is_torn |= type != H5FD_MEM_DRAW;
  if (is_direct && !file->refusal) {
    if (write_at(file->held.file, at, bytes, size)) return;
    file->refusal = errno ? errno : EIO;
  }
  if (!journal_add(&file->held, is_direct ? REFUSED : kind_of(file, type, bytes, size), at, bytes, size))
    file->held.lost = ENOMEM;
}

/* HDF5 is told of no failure, since it cannot go on from one, and 1.10 crashes at exit if a file would not close. */
static herr_t write_bytes(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t at, size_t size, const void *bytes) {
  (void)transfer;
  if (!lock(staged(base))) return 0;
  write_or_hold(staged(base), type, at, size, bytes);
  pthread_mutex_unlock(&staged(base)->lock);
  return 0;
}

static herr_t flush_file(H5FD_t *base, hid_t transfer, hbool_t closing) {
  (void)transfer, (void)closing;
  staged(base)->is_torn = false;
  return 0;
}

/* The superblock holds the file's end, which must cover all that is pointed at. */
static bool add_steps(const struct staged_file *file, struct journal *steps, const struct change *change) {
  uint64_t at = change->place.offset, size = change->place.size;
  if (change->phase == REFUSED) return write_at(steps->file, at, change->bytes, size);
  int phase = change->phase != SUPERBLOCK ? change->phase : file->size < file->committed ? SHRUNK_SUPERBLOCK : 0;
  unsigned char *old = malloc(size);
  bool added = old && read_at(steps->file, at, old, size) &&
               (!memcmp(old, change->bytes, size) ||
                (change->phase == NODE ? add_node_steps(steps, at, old, change->bytes, size)
                                       : journal_add(steps, phase, at, change->bytes, size)));
  free(old);
  return added;
}

static bool commit(struct staged_file *file) {
  struct journal steps = {.file = file->held.file};
  errno = file->held.lost;
  if (file->held.lost || file->is_torn) return !file->held.lost;
  bool done = true;
  for (size_t i = 0; i < file->held.count && done; i++) done = add_steps(file, &steps, file->held.changes[i]);
  if (steps.count || file->is_changed || file->size != file->committed)
    done = done && journal_commit(&steps, file->size);
  int cause = errno;
  journal_forget(&steps);
  file->held.lost = steps.lost;
  errno = cause;
  if (!done) return false;
  journal_forget(&file->held);
  file->committed = file->size;
  file->is_changed = false;
  file->refusal = 0;
  return true;
}

bool hdf_commit(struct staged_file *file) {
  if (!lock(file)) return true;
  bool done = commit(file);
  pthread_mutex_unlock(&file->lock);
  return done;
}

static herr_t close_file(H5FD_t *base) {
  struct staged_file *file = staged(base);
  if (lock(file)) {
    file->is_torn = false;
    commit(file);
    journal_forget(&file->held);
    pthread_mutex_unlock(&file->lock);
  }
  free(base);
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
    .fapl_size = sizeof(struct staged_file *),
    .open = open_file,
    .close = close_file,
    .alloc = allocate,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_size,
    .read = read_bytes,
    .write = write_bytes,
    .flush = flush_file,
    .truncate = fit_size,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

/* The earliest format has no checksums, which a torn write would spoil. HDF5 2 chooses a later one by default. */
hid_t hdf_staged(struct arena *arena, struct staged_file *file) {
  pthread_mutex_init(&file->lock, NULL);
  file->process = getpid();
  hid_t driver = hdf_own(arena, H5FDregister(&DRIVER)), access = hdf_own(arena, H5Pcreate(H5P_FILE_ACCESS));
  bool set = H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST) >= 0 &&
             H5Pset_driver(access, driver, (const void *)&file) >= 0;
  return set ? access : -1;
}

#endif
