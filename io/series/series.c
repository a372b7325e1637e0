/* A time series in HDF5: a dataset of shape (time, z, y, x) for each variable, with coordinates as dimension scales.
 * A frame's time reaches the disk after its data, so the frames that have a time are whole. */
#include "io/series/series.h"
#include "config.h"
#include "io/arrays/shape.h"
#include "io/files/safety.h"

#include <string.h>

const char *unused_name(struct arena *arena, const struct series_header *header, const char *name) {
  for (int i = 0; i < header->count; i++)
    if (!strcmp(header->variables[i].name, name)) return unused_name(arena, header, format(arena, "%s_", name));
  return name;
}

#ifdef HAVE_HDF5
#include "io/series/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, FEWEST_IN_A_CHUNK = 256 };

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

static void flush(const struct series *series) { checked(series, H5Fflush(series->file, H5F_SCOPE_LOCAL)); }

/* Room is claimed first, so that a full disk is met before the work, and a limit on files' size raises no signal. */
static void reserve(const struct series *series, off_t bytes) {
  enum { BOOKKEEPING = 1 << 16 };
  struct rlimit limit;
  off_t size = lseek(series->staged.held.file, 0, SEEK_END);
  bytes += BOOKKEEPING;
  errno = EFBIG;
  if (!getrlimit(RLIMIT_FSIZE, &limit) && (rlim_t)size + bytes > limit.rlim_cur) checked(series, -1);
  if (fallocate(series->staged.held.file, FALLOC_FL_KEEP_SIZE, size, bytes) &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
    checked(series, -1);
  errno = 0;
}

/* HDF5 would truncate another run's file before noticing its lock. This one holds under any name of the file. */
static struct series *new_series(struct arena *arena, const char *path, const struct series_header *header) {
  struct series *series = NEW(arena, struct series, 1);
  *series = (struct series){arena, path, *header, .datasets = NEW(arena, hid_t, header->count)};
  series->staged.held.file = (int)checked(series, open_owned(arena, path, O_RDWR | O_CREAT));
  lock_file(arena, series->staged.held.file, path);
  reserve(series, (off_t)strlen(header->pipeline));
  return series;
}

static void write_string(const struct series *series, const char *object, const char *name, const char *value) {
  hid_t type = owned(series, H5Tcopy(H5T_C_S1)), space = owned(series, H5Screate(H5S_SCALAR));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  checked(series, H5Awrite(owned(series, H5Acreate_by_name(series->file, object, name, type, space, H5P_DEFAULT,
                                                           H5P_DEFAULT, H5P_DEFAULT)),
                           type, (const void *)&value));
}

struct box series_variable_box(const struct series *series, int variable) {
  struct box box = {{0}, {0}};
  for (int axis = 0; axis < variable_dimensions(&series->header, variable); axis++)
    box.hi[axis] = series->header.variables[variable].axes[axis].count - 1;
  return box;
}

void series_file_order(int dimensions, hsize_t *numbers, hsize_t time, const struct box *box, bool sizes) {
  numbers[0] = time;
  for (int axis = 0; axis < dimensions; axis++)
    numbers[dimensions - axis] = sizes ? box_size(box, axis) : box->lo[axis];
}

static hid_t create_growing(const struct series *series, const char *name, hid_t type, int rank, struct box box) {
  hsize_t size[AXES + 1], most[AXES + 1], chunk[AXES + 1];
  struct box piece = EMPTY_BOX;
  next_piece(&box, &piece);
  series_file_order(rank - 1, size, 0, &box, true);
  series_file_order(rank - 1, most, H5S_UNLIMITED, &box, true);
  series_file_order(rank - 1, chunk, ceil_divide(FEWEST_IN_A_CHUNK, GREATER(box_volume(&piece), 1)), &piece, true);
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
  const char *name = series_unused_name(series, axis->name);
  hid_t scale = write_line(series, axis, name, NULL, 0);
  checked(series, H5DSset_scale(scale, name));
  if (axis->units) write_string(series, name, "units", axis->units);
  APPEND(series->arena, series->scales, (struct scale){axis->name, scale});
  return scale;
}

/* Whether the bent coordinates are known at each of a variable's points. A checkpoint does without them. */
static bool has_bent_coordinates(const struct series *series, const struct output_variable *variable) {
  int widest = 0;
  if (!variable->shape || series->header.checkpoint) return false;
  for (int i = 0; i < series->header.count; i++)
    widest |= spanned_axes(&series->header.variables[i]) & variable->shape->bent;
  return widest && (spanned_axes(variable) & widest) == widest;
}

/* By the CF conventions. */
static void describe_variable(const struct series *series, const struct output_variable *variable) {
  const struct series_header *header = &series->header;
  struct text places = text_new(series->arena);
  for (int axis = 0; axis < header->position_axes; axis++)
    if (header->positions || (is_bent_axis(variable, axis) && has_bent_coordinates(series, variable)))
      text_print(&places, "%s%s", places.length ? " " : "",
                 series_unused_name(series, format(series->arena, "%c", axis_letter(axis))));
  const char *const attributes[][2] = {
      {"units", variable->units},
      {"long_name", variable->description},
      {"coordinates", places.length ? places.chars : NULL},
      {"cell_methods",
       variable->is_mean ? format(series->arena, "%s: mean", series_unused_name(series, "time")) : NULL}};
  for (int i = 0; i < COUNT_OF(attributes); i++)
    if (attributes[i][1]) write_string(series, variable->name, attributes[i][0], attributes[i][1]);
}

static hid_t create_variable(struct series *series, int index) {
  const struct output_variable *variable = &series->header.variables[index];
  int dimensions = variable_dimensions(&series->header, index);
  hid_t dataset = create_growing(series, variable->name, series_number_type(series), dimensions + 1,
                                 series_variable_box(series, index));
  checked(series, H5DSattach_scale(dataset, series->time, 0));
  for (int axis = 0; axis < dimensions; axis++)
    checked(series, H5DSattach_scale(dataset, scale_of(series, &variable->axes[axis]), dimensions - axis));
  describe_variable(series, variable);
  return dataset;
}

static void write_positions(struct series *series) {
  const struct series_header *header = &series->header;
  for (int axis = 0; axis < header->position_axes && header->positions && header->count; axis++) {
    const char *name = series_unused_name(series, format(series->arena, "%c", axis_letter(axis)));
    hid_t line = write_line(series, header->variables->axes, name, header->positions + axis, header->position_axes);
    checked(series, H5DSattach_scale(line, scale_of(series, header->variables->axes), 0));
    if (header->mesh && is_sphere(header->mesh))
      write_string(series, name, "units", axis ? "degrees_north" : "degrees_east");
  }
}

static hid_t write_whole(const struct series *series, const char *name, int rank, const hsize_t *shape,
                         const void *numbers) {
  hid_t space = owned(series, H5Screate_simple(rank, shape, NULL));
  reserve(series, (off_t)(H5Sget_simple_extent_npoints(space) * sizeof(double)));
  hid_t dataset =
      owned(series, H5Dcreate2(series->file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  checked(series, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers));
  return dataset;
}

/* Over those bent axes that the variable spans. */
static void write_bent_coordinate(struct series *series, struct arena *scratch, const struct output_variable *variable,
                                  int own) {
  struct box box = {{0}, {0}};
  hsize_t shape[AXES];
  int rank = 0, axes[AXES];
  for (int axis = AXES - 1; axis >= 0; axis--) {
    if (!is_bent_axis(variable, axis) || !(spanned_axes(variable) >> axis & 1)) continue;
    box.hi[axis] = variable->space[axis].count - 1;
    shape[rank] = variable->space[axis].count;
    axes[rank++] = axis;
  }
  double *numbers = NEW(scratch, double, box_volume(&box)), *next = numbers;
  FOR_POINTS(point, box)
    *next++ = coordinate_at(variable, (double[]){(double)point[0], (double)point[1], (double)point[2]}, own);
  hid_t dataset =
      write_whole(series, series_unused_name(series, format(scratch, "%c", axis_letter(own))), rank, shape, numbers);
  for (int i = 0; i < rank; i++)
    checked(series, H5DSattach_scale(dataset, scale_of(series, &variable->space[axes[i]]), i));
}

static void write_corners(const struct series *series, struct arena *scratch, const struct output_variable *variable) {
  struct box box = corner_box(variable);
  struct vector3 *corners = NEW(scratch, struct vector3, box_volume(&box)), *next = corners;
  FOR_POINTS(corner, box) *next++ = corner_in_space(variable, corner);
  if (H5Lexists(series->file, CORNERS_GROUP, H5P_DEFAULT) <= 0)
    owned(series, H5Gcreate2(series->file, CORNERS_GROUP, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  write_whole(series, format(scratch, CORNERS_GROUP "/%s", variable->name), 2, (hsize_t[]){box_volume(&box), 3},
              corners);
}

static void write_shapes(struct series *series, struct arena *scratch) {
  const struct series_header *header = &series->header;
  struct arena *one = arena_child(scratch);
  bool has_coordinates = false;
  for (int i = 0; i < header->count && !header->checkpoint; i++, arena_clear(one)) {
    const struct output_variable *variable = &header->variables[i];
    if (has_corners(variable) && xdmf_grid_of(header, i) == i) write_corners(series, one, variable);
    if (has_coordinates || !has_bent_coordinates(series, variable)) continue;
    for (int axis = 0; axis < AXES; axis++)
      if (is_bent_axis(variable, axis)) write_bent_coordinate(series, one, variable, axis);
    has_coordinates = true;
  }
}

/* NetCDF's readers want every axis named. These words are their mark of a name that has no values. */
static void name_axis(const struct series *series, const char *dataset, int axis, const char *name, hsize_t count) {
  hid_t scale =
      owned(series, H5Dcreate2(series->file, name, H5T_NATIVE_FLOAT, owned(series, H5Screate_simple(1, &count, NULL)),
                               H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  checked(series,
          H5DSset_scale(
              scale, format(series->arena, "This is a netCDF dimension but not a netCDF variable.%10d", (int)count)));
  checked(series, H5DSattach_scale(owned(series, H5Dopen2(series->file, dataset, H5P_DEFAULT)), scale, axis));
}

/* No variable's name has a hyphen. */
static void write_mesh(const struct series *series, struct arena *scratch, const struct mesh *mesh) {
  hsize_t nodes[] = {mesh->nodes.count, 2 + is_sphere(mesh)}, cells = xdmf_topology_size(mesh);
  struct vector3 *in_space = is_sphere(mesh) ? NEW(scratch, struct vector3, nodes[0]) : NULL;
  for (int i = 0; i < mesh->nodes.count && in_space; i++) in_space[i] = space_times(mesh->radius, mesh->directions[i]);
  write_whole(series, "mesh-nodes", 2, nodes, in_space ? (const void *)in_space : mesh->nodes.at);
  reserve(series, (off_t)(cells * sizeof(int)));
  checked(series,
          H5LTmake_dataset(series->file, "mesh-cells", 1, &cells, H5T_NATIVE_INT, xdmf_topology(scratch, mesh)));
  name_axis(series, "mesh-nodes", 0, "mesh-node", nodes[0]);
  name_axis(series, "mesh-nodes", 1, "mesh-axis", nodes[1]);
  name_axis(series, "mesh-cells", 0, "mesh-entry", cells);
}

struct series *series_create(struct arena *arena, struct arena *scratch, const char *path,
                             const struct series_header *header) {
  hdf_hush(scratch);
  struct series *series = new_series(arena, path, header);
  series->file = owned(series, H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, hdf_staged(arena, &series->staged)));
  checked(series, H5LTset_attribute_int(series->file, "/", "stpipe_format", &(int){FORMAT_VERSION}, 1));
  series->is_repeatable = !header->is_altered;
  checked(series, H5LTset_attribute_int(series->file, "/", REPEATABLE_ATTRIBUTE, &(int){series->is_repeatable}, 1));
  write_string(series, "/", "Conventions", "CF-1.8");
  write_string(series, "/", "stpipe_version", header->version);
  write_string(series, "/", "pipeline", header->pipeline);
  if (header->checkpoint) write_string(series, "/", "checkpoint", header->checkpoint);
  const char *time = series_unused_name(series, "time");
  series->time = create_growing(series, time, H5T_NATIVE_DOUBLE, 1, (struct box){{0}, {0}});
  checked(series, H5DSset_scale(series->time, time));
  for (int i = 0; i < header->count; i++) series->datasets[i] = create_variable(series, i);
  write_positions(series);
  write_shapes(series, scratch);
  if (header->mesh) write_mesh(series, scratch, header->mesh);
  flush(series);
  return series;
}

/* Of the variables. */
static bool set_frames(const struct series *series, hsize_t frames) {
  bool done = true;
  for (int i = 0; i < series->header.count && done; i++) {
    hsize_t size[AXES + 1];
    struct box box = series_variable_box(series, i);
    series_file_order(variable_dimensions(&series->header, i), size, frames, &box, true);
    done = H5Dset_extent(series->datasets[i], size) >= 0;
  }
  return done;
}

static void reopen(struct series *series, struct arena *scratch) {
  series->file = owned(series, H5Fopen(series->path, H5F_ACC_RDWR, hdf_staged(series->arena, &series->staged)));
  if (!series_find_contents(series, scratch)) checked(series, -1);
}

void series_commit(struct series *series) {
  if (!hdf_commit(&series->staged)) checked(series, -1);
}

void series_mark_altered(struct series *series, struct arena *scratch) {
  if (!series->is_repeatable) return;
  hdf_hush(scratch);
  hid_t flag = hdf_own(scratch, H5Aopen(series->file, REPEATABLE_ATTRIBUTE, H5P_DEFAULT));
  checked(series, H5Awrite(flag, H5T_NATIVE_INT, &(int){0}));
  series->is_repeatable = false;
}

/* The times go first, so that no frame keeps its time and loses its data. A file that shrinks has its own opening. */
static void drop_later_frames(const struct series *whole, struct arena *scratch, hsize_t frames) {
  struct series *series = arena_copy(scratch, whole, sizeof *whole);
  series->arena = arena_child(scratch);
  reopen(series, series->arena);
  series_mark_altered(series, series->arena);
  checked(series, H5Dset_extent(series->time, &frames));
  flush(series);
  series_commit(series);
  if (!set_frames(series, frames)) checked(series, -1);
  flush(series);
  series_commit(series);
  arena_clear(series->arena);
}

struct series *series_continue(struct arena *arena, struct arena *scratch, const char *path,
                               const struct series_header *header, int frames) {
  hdf_hush(scratch);
  struct arena *passing = arena_child(scratch);
  series_realign(passing, path, header, frames);
  arena_clear(passing);
  struct series *series = new_series(arena, path, header);
  if (!journal_recover(series->staged.held.file)) checked(series, -1);
  drop_later_frames(series, scratch, frames);
  reopen(series, scratch);
  return series;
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

herr_t series_move_piece(const struct series *series, int variable, hsize_t frame, struct box piece, void *values,
                         bool writes) {
  hsize_t start[AXES + 1], size[AXES + 1];
  int dimensions = variable_dimensions(&series->header, variable);
  series_file_order(dimensions, start, frame, &piece, false);
  series_file_order(dimensions, size, 1, &piece, true);
  return hdf_move_block(series->datasets[variable], series_number_type(series), dimensions + 1, start, size, values,
                        writes);
}

static void expect_no_refusal(const struct series *series) {
  errno = series->staged.refusal;
  if (series->staged.refusal) checked(series, -1);
}

static void write_data(struct series *series, hsize_t frame, const struct array_source *sources) {
  for (int i = 0; i < series->header.count; i++)
    for (struct box piece = EMPTY_BOX; next_piece(&sources[i].box, &piece);) {
      checked(series, series_move_piece(series, i, frame, piece, (void *)sources[i].read(&sources[i], piece), true));
      expect_no_refusal(series);
    }
}

/* After a failure, the same frames are written to the same place. */
void series_append(struct series *series, struct arena *scratch, const double *times, int frames,
                   const struct array_source *sources) {
  hsize_t frame = series->times.count;
  off_t bytes = 0;
  hdf_hush(scratch);
  if (series->staged.refusal) {
    flush(series);
    series_commit(series);
  }
  for (int i = 0; i < series->header.count; i++)
    bytes += chunked_points(&sources[i].box) * (series->header.single ? 4 : 8);
  reserve(series, bytes * frames);
  for (int i = 0; i < frames; i++)
    series->times.at = arena_make_room(series->arena, series->times.at, series->times.count + i,
                                       &series->times.capacity, sizeof *times);
  series->staged.headers_last = false;
  if (!set_frames(series, frame + frames)) checked(series, -1);
  for (int i = 0; i < frames; i++) write_data(series, frame + i, sources + (size_t)i * series->header.count);
  flush(series);
  expect_no_refusal(series);
  series->staged.headers_last = true;
  checked(series, H5Dset_extent(series->time, &(hsize_t){frame + frames}));
  checked(series, hdf_move_block(series->time, H5T_NATIVE_DOUBLE, 1, &frame, &(hsize_t){frames}, (void *)times, true));
  flush(series);
  expect_no_refusal(series);
  for (int i = 0; i < frames; i++) series->times.at[series->times.count++] = times[i];
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

const char *series_unavailable(void) { return "this stpipe was built without HDF5"; }
bool series_is_thread_safe(void) { return true; }

struct series *series_create(struct arena *arena, struct arena *scratch, const char *path,
                             const struct series_header *header) {
  fail(arena->error, FAULT_MACHINE, "cannot write %s: %s", path, series_unavailable());
}

struct series *series_continue(struct arena *arena, struct arena *scratch, const char *path,
                               const struct series_header *header, int frames) {
  return series_create(arena, scratch, path, header);
}

const double *series_times(const struct series *series, int *count) { return NULL; }
void series_append(struct series *series, struct arena *scratch, const double *times, int frames,
                   const struct array_source *sources) {}
void series_commit(struct series *series) {}
void series_mark_altered(struct series *series, struct arena *scratch) {}

#endif
