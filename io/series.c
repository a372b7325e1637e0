/* A time series in HDF5: a dataset of shape (time, z, y, x) for each variable, with coordinates as dimension scales.
 * A frame's time is NaN until its data are flushed, so the frames that have a time are whole. */
#include "config.h"
#include "io/output.h"
#include "io/safety.h"

#ifdef HAVE_HDF5
#include "io/hdf.h"
#include "io/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, FEWEST_IN_A_CHUNK = 256 };

struct scale {
  const char *axis;
  hid_t id;
};

struct series {
  struct arena *arena;
  const char *path;
  struct series_header header;
  int descriptor;
  hid_t file, time, *datasets;
  LIST(struct scale) scales;
  LIST(double) times;
};

const char *series_unavailable(void) { return NULL; }

bool series_is_thread_safe(void) {
  hbool_t safe = false;
  return H5is_library_threadsafe(&safe) >= 0 && safe;
}

static hid_t checked(const struct series *series, hid_t result) {
  if (result < 0) cannot_write(series->arena, series->path);
  return result;
}

static hid_t owned(const struct series *series, hid_t id) { return checked(series, hdf_own(series->arena, id)); }

static void close_descriptor(void *series) { close(((struct series *)series)->descriptor); }

/* Room is claimed first, so that a full disk is met before the work, and a limit on files' size raises no signal. */
static void reserve(const struct series *series, off_t bytes) {
  enum { BOOKKEEPING = 1 << 16 };
  struct rlimit limit;
  off_t size = lseek(series->descriptor, 0, SEEK_END);
  bytes += BOOKKEEPING;
  errno = EFBIG;
  if (!getrlimit(RLIMIT_FSIZE, &limit) && (rlim_t)size + bytes > limit.rlim_cur) checked(series, -1);
  if (fallocate(series->descriptor, FALLOC_FL_KEEP_SIZE, size, bytes) &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
    checked(series, -1);
  errno = 0;
}

/* HDF5 would truncate another run's file before noticing its lock. This one holds under any name of the file. */
static struct series *new_series(struct arena *arena, const char *path, const struct series_header *header) {
  struct series *series = NEW(arena, struct series, 1);
  *series = (struct series){arena, path, *header, .datasets = NEW(arena, hid_t, header->count)};
  series->descriptor = (int)checked(series, open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  arena_defer(arena, close_descriptor, series);
  lock_file(arena, series->descriptor, path);
  reserve(series, (off_t)strlen(header->pipeline));
  return series;
}

static void write_string(const struct series *series, const char *name, const char *value) {
  hid_t type = owned(series, H5Tcopy(H5T_C_S1)), space = owned(series, H5Screate(H5S_SCALAR));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  checked(series, H5Awrite(owned(series, H5Acreate2(series->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT)), type,
                           (const void *)&value));
}

/* Variables keep their names, so a coordinate that shares one gains underscores. */
static const char *unused_name(const struct series *series, const char *name) {
  for (int i = 0; i < series->header.count; i++)
    if (!strcmp(series->header.variables[i].name, name)) return unused_name(series, format(series->arena, "%s_", name));
  return name;
}

static struct box variable_box(const struct series *series, int variable) {
  struct box box = {{0}, {0}};
  for (int axis = 0; axis < series->header.dimensions; axis++)
    box.hi[axis] = series->header.variables[variable].axes[axis].count - 1;
  return box;
}

/* HDF5 lists the slowest axis first. Entry 0 is time. */
static void file_order(const struct series *series, hsize_t *numbers, hsize_t time, const struct box *box, bool sizes) {
  numbers[0] = time;
  for (int axis = 0; axis < series->header.dimensions; axis++)
    numbers[series->header.dimensions - axis] = sizes ? box_size(box, axis) : box->lo[axis];
}

static hid_t create_growing(const struct series *series, const char *name, hid_t type, int rank, struct box box) {
  hsize_t size[AXES + 1], most[AXES + 1], chunk[AXES + 1];
  struct box piece = EMPTY_BOX;
  next_piece(&box, &piece);
  file_order(series, size, 0, &box, true);
  file_order(series, most, H5S_UNLIMITED, &box, true);
  file_order(series, chunk, ceil_divide(FEWEST_IN_A_CHUNK, GREATER(box_volume(&piece), 1)), &piece, true);
  hid_t space = owned(series, H5Screate_simple(rank, size, most)),
        options = owned(series, H5Pcreate(H5P_DATASET_CREATE));
  checked(series, H5Pset_chunk(options, rank, chunk));
  checked(series, H5Pset_fill_value(options, H5T_NATIVE_DOUBLE, &(double){NAN}));
  return owned(series, H5Dcreate2(series->file, name, type, space, H5P_DEFAULT, options, H5P_DEFAULT));
}

/* The positions of an axis, or every `stride`th of the numbers given. */
static hid_t write_line(const struct series *series, const struct output_axis *axis, const char *name,
                        const double *numbers, int stride) {
  hsize_t count = axis->count;
  reserve(series, (off_t)(count * sizeof(double)));
  hid_t line =
      owned(series, H5Dcreate2(series->file, name, H5T_NATIVE_DOUBLE, owned(series, H5Screate_simple(1, &count, NULL)),
                               H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  double block[4096];
  for (hsize_t start = 0, size; start < count; start += size) {
    size = LESSER(count - start, (hsize_t)COUNT_OF(block));
    for (hsize_t i = 0; i < size; i++)
      block[i] = numbers ? numbers[(start + i) * stride] : axis_position(axis, (double)(start + i));
    checked(series, hdf_move_block(line, H5T_NATIVE_DOUBLE, 1, &start, &size, block, true));
  }
  return line;
}

static hid_t scale_of(struct series *series, const struct output_axis *axis) {
  for (int i = 0; i < series->scales.count; i++)
    if (!strcmp(series->scales.at[i].axis, axis->name)) return series->scales.at[i].id;
  const char *name = unused_name(series, axis->name);
  hid_t scale = write_line(series, axis, name, NULL, 0);
  checked(series, H5DSset_scale(scale, name));
  APPEND(series->arena, series->scales, (struct scale){axis->name, scale});
  return scale;
}

static hid_t number_type(const struct series *series) {
  return series->header.single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

static hid_t create_variable(struct series *series, int index) {
  const struct output_variable *variable = &series->header.variables[index];
  int dimensions = series->header.dimensions;
  hid_t dataset =
      create_growing(series, variable->name, number_type(series), dimensions + 1, variable_box(series, index));
  checked(series, H5DSattach_scale(dataset, series->time, 0));
  for (int axis = 0; axis < dimensions; axis++)
    checked(series, H5DSattach_scale(dataset, scale_of(series, &variable->axes[axis]), dimensions - axis));
  return dataset;
}

static void write_positions(struct series *series) {
  const struct series_header *header = &series->header;
  for (int axis = 0; axis < header->position_axes && header->positions && header->count; axis++) {
    const char *name = unused_name(series, format(series->arena, "%c", axis_letter(axis)));
    hid_t line = write_line(series, header->variables->axes, name, header->positions + axis, header->position_axes);
    checked(series, H5DSattach_scale(line, scale_of(series, header->variables->axes), 0));
  }
}

/* No variable's name has a hyphen. */
static void write_mesh(const struct series *series, struct arena *scratch, const struct mesh *mesh) {
  hsize_t nodes[] = {mesh->nodes.count, 2}, cells = xdmf_topology_size(mesh);
  reserve(series, (off_t)(nodes[0] * sizeof(struct vector2) + cells * sizeof(int)));
  checked(series, H5LTmake_dataset(series->file, "mesh-nodes", 2, nodes, H5T_NATIVE_DOUBLE, mesh->nodes.at));
  checked(series,
          H5LTmake_dataset(series->file, "mesh-cells", 1, &cells, H5T_NATIVE_INT, xdmf_topology(scratch, mesh)));
}

struct series *series_create(struct arena *arena, struct arena *scratch, const char *path,
                             const struct series_header *header) {
  hdf_hush(scratch);
  struct series *series = new_series(arena, path, header);
  series->file = owned(series, H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, hdf_journalled(arena, series->descriptor)));
  checked(series, H5LTset_attribute_int(series->file, "/", "stpipe_format", &(int){FORMAT_VERSION}, 1));
  write_string(series, "stpipe_version", header->version);
  write_string(series, "pipeline", header->pipeline);
  if (header->checkpoint) write_string(series, "checkpoint", header->checkpoint);
  const char *time = unused_name(series, "time");
  series->time = create_growing(series, time, H5T_NATIVE_DOUBLE, 1, (struct box){{0}, {0}});
  checked(series, H5DSset_scale(series->time, time));
  for (int i = 0; i < header->count; i++) series->datasets[i] = create_variable(series, i);
  write_positions(series);
  if (header->mesh) write_mesh(series, scratch, header->mesh);
  checked(series, H5Fflush(series->file, H5F_SCOPE_LOCAL));
  return series;
}

static bool set_frames(const struct series *series, hsize_t frames) {
  bool done = H5Dset_extent(series->time, &frames) >= 0;
  for (int i = 0; i < series->header.count && done; i++) {
    hsize_t size[AXES + 1];
    struct box box = variable_box(series, i);
    file_order(series, size, frames, &box, true);
    done = H5Dset_extent(series->datasets[i], size) >= 0;
  }
  return done;
}

static bool open_variable(struct series *series, int index) {
  hsize_t found[AXES + 1] = {0}, wanted[AXES + 1] = {0};
  struct box box = variable_box(series, index);
  hid_t dataset = series->datasets[index] =
      hdf_own(series->arena, H5Dopen2(series->file, series->header.variables[index].name, H5P_DEFAULT));
  if (dataset < 0 || hdf_shape(dataset, found) != series->header.dimensions + 1) return false;
  file_order(series, wanted, GREATER(found[0], (hsize_t)series->times.count), &box, true);
  return !memcmp(found, wanted, sizeof found) &&
         H5Tequal(hdf_own(series->arena, H5Dget_type(dataset)), number_type(series)) > 0;
}

/* Every variable is attached to the time, which keeps a list of them. */
static bool has_no_others(const struct series *series) {
  hid_t list = hdf_own(series->arena, H5Aopen(series->time, "REFERENCE_LIST", H5P_DEFAULT));
  return H5Sget_simple_extent_npoints(hdf_own(series->arena, H5Aget_space(list))) == series->header.count;
}

/* Opens the file, and finds its frames up to a time. */
static bool reopen(struct series *series, struct arena *scratch, double time) {
  series->file =
      hdf_own(series->arena, H5Fopen(series->path, H5F_ACC_RDWR, hdf_journalled(series->arena, series->descriptor)));
  if (series->file < 0 || H5Aexists(series->file, "stpipe_format") <= 0) return false;
  series->time = hdf_own(series->arena, H5Dopen2(series->file, unused_name(series, "time"), H5P_DEFAULT));
  int64_t count = 0;
  const double *times = hdf_whole_times(scratch, series->time, &count);
  for (int64_t i = 0; i < count && times[i] <= time; i++) APPEND(series->arena, series->times, times[i]);
  for (int i = 0; i < series->header.count; i++)
    if (!open_variable(series, i)) return false;
  return has_no_others(series);
}

/* The times go first, so that no frame keeps its time and loses its data. A file that shrinks has its own opening. */
static bool drop_later_frames(struct series series, struct arena *scratch, double time) {
  series.arena = arena_child(scratch);
  bool dropped = reopen(&series, scratch, time) && H5Dset_extent(series.time, &(hsize_t){series.times.count}) >= 0 &&
                 H5Fflush(series.file, H5F_SCOPE_LOCAL) >= 0 && set_frames(&series, series.times.count) &&
                 H5Fflush(series.file, H5F_SCOPE_LOCAL) >= 0;
  arena_clear(series.arena);
  return dropped;
}

struct series *series_continue(struct arena *arena, struct arena *scratch, const char *path,
                               const struct series_header *header, double time) {
  hdf_hush(scratch);
  struct arena *own = arena_child(arena);
  struct series *series = new_series(own, path, header);
  if (journal_recover(series->descriptor) && drop_later_frames(*series, scratch, time) && reopen(series, scratch, time))
    return series;
  arena_clear(own);
  return NULL;
}

const double *series_times(const struct series *series, int *count) {
  *count = series->times.count;
  return series->times.at;
}

/* A chunk takes its whole room, even at an array's end, and small frames share one. */
static int64_t chunked_points(const struct box *box) {
  struct box piece = EMPTY_BOX;
  int64_t points = 1;
  next_piece(box, &piece);
  for (int axis = 0; axis < AXES; axis++) points *= round_up(box_size(box, axis), GREATER(box_size(&piece, axis), 1));
  return points + FEWEST_IN_A_CHUNK;
}

void series_append(struct series *series, struct arena *scratch, double time, const struct array_source *sources) {
  hsize_t start[AXES + 1], size[AXES + 1], frame = series->times.count;
  off_t bytes = 0;
  hdf_hush(scratch);
  for (int i = 0; i < series->header.count; i++)
    bytes += chunked_points(&sources[i].box) * (series->header.single ? 4 : 8);
  reserve(series, bytes);
  if (!set_frames(series, frame + 1)) checked(series, -1);
  for (int i = 0; i < series->header.count; i++)
    for (struct box piece = EMPTY_BOX; next_piece(&sources[i].box, &piece);) {
      file_order(series, start, frame, &piece, false);
      file_order(series, size, 1, &piece, true);
      checked(series, hdf_move_block(series->datasets[i], number_type(series), series->header.dimensions + 1, start,
                                     size, (void *)sources[i].read(&sources[i], piece), true));
    }
  checked(series, H5Fflush(series->file, H5F_SCOPE_LOCAL));
  checked(series, hdf_move_block(series->time, H5T_NATIVE_DOUBLE, 1, &frame, &(hsize_t){1}, &time, true));
  checked(series, H5Fflush(series->file, H5F_SCOPE_LOCAL));
  APPEND(series->arena, series->times, time);
}

void series_sync(const struct series *series) { checked(series, fsync(series->descriptor)); }

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

const char *series_unavailable(void) { return "this stpipe was built without HDF5"; }
bool series_is_thread_safe(void) { return true; }

struct series *series_create(struct arena *arena, struct arena *scratch, const char *path,
                             const struct series_header *header) {
  fail(arena->error, FAULT_MACHINE, "cannot write %s: %s", path, series_unavailable());
}

struct series *series_continue(struct arena *arena, struct arena *scratch, const char *path,
                               const struct series_header *header, double time) {
  return series_create(arena, scratch, path, header);
}

const double *series_times(const struct series *series, int *count) { return NULL; }
void series_append(struct series *series, struct arena *scratch, double time, const struct array_source *sources) {}
void series_sync(const struct series *series) {}

#endif
