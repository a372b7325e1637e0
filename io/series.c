/* A time series in HDF5: a dataset of shape (time, z, y, x) for each variable, with coordinates as dimension scales.
 * A frame's time is written only after its data are flushed, so the frames that have a time are whole. */
#include "config.h"
#include "io/array.h"

#ifdef HAVE_HDF5
#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <hdf5_hl.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1 };

struct series {
  struct arena *arena;
  const char *path;
  struct series_header header;
  int lock;
  hid_t file, times, scales[AXES][2], *datasets;
  hsize_t frames;
  H5E_auto2_t reporter; /* the host program's, silenced meanwhile */
  void *reporter_data;
};

const char *series_unavailable(void) { return NULL; }

static hid_t checked(const struct series *series, hid_t result) {
  if (result < 0)
    fail(series->arena->error, FAULT_MACHINE, "cannot write %s: %s", series->path,
         errno ? strerror(errno) : "HDF5 failed");
  return result;
}

static void release_id(void *id) { H5Idec_ref(*(hid_t *)id); }

/* An HDF5 object that is closed with the arena. */
static hid_t owned(const struct series *series, struct arena *arena, hid_t id) {
  checked(series, id);
  arena_defer(arena, release_id, arena_copy(arena, &id, sizeof id));
  return id;
}

static void finish(void *context) {
  struct series *series = context;
  H5Eset_auto2(H5E_DEFAULT, series->reporter, series->reporter_data);
  close(series->lock);
}

/* HDF5 would truncate another run's file before noticing its lock, and would keep readers out. */
static void open_file(struct series *series) {
  struct error *error = series->arena->error;
  series->lock = open(series->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  checked(series, series->lock);
  H5Eget_auto2(H5E_DEFAULT, &series->reporter, &series->reporter_data);
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  arena_defer(series->arena, finish, series);
  if (fcntl(series->lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) && (errno == EAGAIN || errno == EACCES))
    fail(error, FAULT_MACHINE, "cannot write %s: another run is writing it", series->path);
  hid_t access = owned(series, series->arena, H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7)
  H5Pset_file_locking(access, false, true);
#endif
  series->file = owned(series, series->arena, H5Fcreate(series->path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

static void write_string(const struct series *series, const char *name, const char *value) {
  hid_t type = owned(series, series->arena, H5Tcopy(H5T_C_S1)),
        space = owned(series, series->arena, H5Screate(H5S_SCALAR));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  checked(series,
          H5Awrite(owned(series, series->arena, H5Acreate2(series->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT)),
                   type, (const void *)&value));
}

/* Variables keep their names, so a coordinate that shares one gains underscores. */
static const char *unused_name(const struct series *series, const char *name) {
  for (int i = 0; i < series->header.count; i++)
    if (!strcmp(series->header.variables[i].name, name)) return unused_name(series, format(series->arena, "%s_", name));
  return name;
}

/* HDF5 lists the slowest axis first. Entry 0 is time. */
static void file_order(const struct series *series, hsize_t *numbers, hsize_t time, const struct box *box, bool sizes) {
  numbers[0] = time;
  for (int axis = 0; axis < series->header.dimensions; axis++)
    numbers[series->header.dimensions - axis] = sizes ? box_size(box, axis) : box->lo[axis];
}

static hid_t create_growing(const struct series *series, const char *name, hid_t type, int rank,
                            const struct box *box) {
  enum { FEWEST_IN_A_CHUNK = 256 };
  hsize_t size[AXES + 1], most[AXES + 1], chunk[AXES + 1];
  struct box piece = EMPTY_BOX;
  next_piece(box, &piece);
  file_order(series, size, 0, box, true);
  file_order(series, most, H5S_UNLIMITED, box, true);
  file_order(series, chunk, ceil_divide(FEWEST_IN_A_CHUNK, GREATER(box_volume(&piece), 1)), &piece, true);
  hid_t space = owned(series, series->arena, H5Screate_simple(rank, size, most)),
        options = owned(series, series->arena, H5Pcreate(H5P_DATASET_CREATE));
  checked(series, H5Pset_chunk(options, rank, chunk));
  return owned(series, series->arena, H5Dcreate2(series->file, name, type, space, H5P_DEFAULT, options, H5P_DEFAULT));
}

static void write_block(const struct series *series, hid_t dataset, hid_t type, int rank, const hsize_t *start,
                        const hsize_t *size, const void *data) {
  hid_t target = H5Dget_space(dataset), source = H5Screate_simple(rank, size, NULL);
  H5Sselect_hyperslab(target, H5S_SELECT_SET, start, NULL, size, NULL);
  herr_t result = H5Dwrite(dataset, type, source, target, H5P_DEFAULT, data);
  H5Sclose(source);
  H5Sclose(target);
  checked(series, result);
}

static hid_t coordinates(struct series *series, int axis, bool on_vertices, hsize_t count) {
  const struct series_header *header = &series->header;
  if (series->scales[axis][on_vertices]) return series->scales[axis][on_vertices];
  bool usual = on_vertices == (header->location >> axis & 1);
  const char *name = unused_name(series, format(series->arena, "%c%s", axis_letter(axis),
                                                usual         ? ""
                                                : on_vertices ? "_vertex"
                                                              : "_cell"));
  hid_t space = owned(series, series->arena, H5Screate_simple(1, &count, NULL));
  hid_t scale = owned(series, series->arena,
                      H5Dcreate2(series->file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  double block[4096];
  for (hsize_t start = 0, size; start < count; start += size) {
    size = LESSER(count - start, (hsize_t)COUNT_OF(block));
    for (hsize_t i = 0; i < size; i++)
      block[i] = header->lower[axis] + ((double)(start + i) + (on_vertices ? 0 : 0.5)) * header->spacing[axis];
    write_block(series, scale, H5T_NATIVE_DOUBLE, 1, &start, &size, block);
  }
  checked(series, H5DSset_scale(scale, name));
  return series->scales[axis][on_vertices] = scale;
}

static hid_t number_type(const struct series *series) {
  return series->header.single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

static hid_t create_variable(struct series *series, const struct series_variable *variable) {
  int dimensions = series->header.dimensions;
  hid_t dataset = create_growing(series, variable->name, number_type(series), dimensions + 1, &variable->box);
  checked(series, H5DSattach_scale(dataset, series->times, 0));
  for (int axis = 0; axis < dimensions; axis++)
    checked(series,
            H5DSattach_scale(dataset,
                             coordinates(series, axis, variable->location >> axis & 1, box_size(&variable->box, axis)),
                             dimensions - axis));
  return dataset;
}

struct series *series_create(struct arena *arena, const char *path, const struct series_header *header) {
  struct series *series = NEW(arena, struct series, 1);
  *series = (struct series){arena, path, *header, .datasets = NEW(arena, hid_t, header->count)};
  open_file(series);
  errno = 0;
  checked(series, H5LTset_attribute_int(series->file, "/", "stpipe_format", &(int){FORMAT_VERSION}, 1));
  write_string(series, "stpipe_version", header->version);
  write_string(series, "pipeline", header->pipeline);
  const char *time = unused_name(series, "time");
  series->times = create_growing(series, time, H5T_NATIVE_DOUBLE, 1, &(struct box){{0}, {0}});
  checked(series, H5DSset_scale(series->times, time));
  for (int i = 0; i < header->count; i++) series->datasets[i] = create_variable(series, &header->variables[i]);
  checked(series, H5Fflush(series->file, H5F_SCOPE_LOCAL));
  return series;
}

/* On a full disk HDF5 may report success and damage earlier frames, so the room is claimed first. */
static void reserve_frame(const struct series *series) {
  enum { BOOKKEEPING = 1 << 16 };
  off_t bytes = BOOKKEEPING;
  for (int i = 0; i < series->header.count; i++)
    bytes += box_volume(&series->header.variables[i].box) * (series->header.single ? 4 : 8);
  if (fallocate(series->lock, FALLOC_FL_KEEP_SIZE, lseek(series->lock, 0, SEEK_END), bytes) &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
    checked(series, -1);
  errno = 0;
}

void series_append(struct series *series, double time, const struct array_source *sources) {
  hsize_t start[AXES + 1], size[AXES + 1], frames = series->frames + 1;
  reserve_frame(series);
  for (int i = 0; i < series->header.count; i++) {
    file_order(series, size, frames, &sources[i].box, true);
    checked(series, H5Dset_extent(series->datasets[i], size));
    for (struct box piece = EMPTY_BOX; next_piece(&sources[i].box, &piece);) {
      file_order(series, start, series->frames, &piece, false);
      file_order(series, size, 1, &piece, true);
      write_block(series, series->datasets[i], number_type(series), series->header.dimensions + 1, start, size,
                  sources[i].read(&sources[i], piece));
    }
  }
  checked(series, H5Fflush(series->file, H5F_SCOPE_LOCAL));
  checked(series, H5Dset_extent(series->times, &frames));
  write_block(series, series->times, H5T_NATIVE_DOUBLE, 1, &series->frames, &(hsize_t){1}, &time);
  checked(series, H5Fflush(series->file, H5F_SCOPE_LOCAL));
  series->frames = frames;
}

#else

const char *series_unavailable(void) { return "this stpipe was built without HDF5"; }

struct series *series_create(struct arena *arena, const char *path, const struct series_header *header) {
  (void)header;
  fail(arena->error, FAULT_MACHINE, "cannot write %s: %s", path, series_unavailable());
}

void series_append(struct series *series, double time, const struct array_source *sources) {
  (void)series, (void)time, (void)sources;
}

#endif
