/* What a series that exists already holds, and whose it is. */
#include "config.h"
#include "io/series/series.h"

#ifdef HAVE_HDF5
#include "io/series/contents.h"
#include "support/hash.h"

#include <string.h>

static bool open_variable(struct series *series, int index) {
  hsize_t found[AXES + 1] = {0}, wanted[AXES + 1] = {0};
  struct box box = series_variable_box(series, index);
  hid_t dataset = series->datasets[index] =
      hdf_own(series->arena, H5Dopen2(series->file, series->header.variables[index].name, H5P_DEFAULT));
  if (dataset < 0 || hdf_shape(dataset, found) != variable_dimensions(&series->header, index) + 1) return false;
  series_file_order(variable_dimensions(&series->header, index), wanted,
                    GREATER(found[0], (hsize_t)series->times.count), &box, true);
  return !memcmp(found, wanted, sizeof found) &&
         H5Tequal(hdf_own(series->arena, H5Dget_type(dataset)), series_number_type(series)) > 0;
}

/* Every variable is attached to the time, which keeps a list of them. */
static bool has_no_others(const struct series *series) {
  hid_t list = hdf_own(series->arena, H5Aopen(series->time, "REFERENCE_LIST", H5P_DEFAULT));
  return H5Sget_simple_extent_npoints(hdf_own(series->arena, H5Aget_space(list))) == series->header.count;
}

bool series_find_contents(struct series *series, struct arena *scratch) {
  if (series->file < 0 || H5Aexists(series->file, "stpipe_format") <= 0) return false;
  int repeatable = 0;
  int64_t count = 0;
  hid_t flag = hdf_own(series->arena, H5Aopen(series->file, REPEATABLE_ATTRIBUTE, H5P_DEFAULT));
  series->is_repeatable =
      H5Aget_storage_size(flag) == sizeof(int) && H5Aread(flag, H5T_NATIVE_INT, &repeatable) >= 0 && repeatable;
  series->time = hdf_own(series->arena, H5Dopen2(series->file, series_unused_name(series, "time"), H5P_DEFAULT));
  const double *times = hdf_whole_times(scratch, series->time, &count);
  for (int64_t i = 0; i < count; i++) APPEND(series->arena, series->times, times[i]);
  for (int i = 0; i < series->header.count; i++)
    if (!open_variable(series, i)) return false;
  return has_no_others(series);
}

static bool has_the_receivers(const struct series *series, struct arena *scratch) {
  const struct series_header *header = &series->header;
  for (int axis = 0; axis < header->position_axes && header->positions && header->count && !header->mesh; axis++) {
    const char *name = series_unused_name(series, format(scratch, "%c", axis_letter(axis)));
    hsize_t count = header->variables->axes->count;
    double *found = NEW(scratch, double, count);
    hid_t line = hdf_own(scratch, H5Dopen2(series->file, name, H5P_DEFAULT));
    if (hdf_move_block(line, H5T_NATIVE_DOUBLE, 1, &(hsize_t){0}, &count, found, false) < 0) return false;
    for (hsize_t i = 0; i < count; i++)
      if (found[i] != header->positions[i * header->position_axes + axis]) return false;
  }
  return true;
}

struct series *series_inspect(struct arena *arena, const char *path, const struct series_header *header) {
  hdf_hush(arena);
  struct series *series = NEW(arena, struct series, 1);
  *series = (struct series){arena, path, *header, .datasets = NEW(arena, hid_t, header->count)};
  series->file = hdf_own(arena, H5Fopen(path, H5F_ACC_RDONLY, hdf_unlocked(arena)));
  return series_find_contents(series, arena) && has_the_receivers(series, arena) ? series : NULL;
}

static bool has_text(const struct series *series, const char *name, const char *text) {
  const char *found = hdf_text(series->arena, series->file, name);
  return found && !strcmp(found, text);
}

const char *series_pipeline(const struct series *series) { return hdf_text(series->arena, series->file, "pipeline"); }

bool series_may_be_repeated(const struct series *series) {
  return series->is_repeatable && has_text(series, "stpipe_version", series->header.version) &&
         has_text(series, "pipeline", series->header.pipeline);
}

bool series_is_untouched(const struct series *series) { return series->is_repeatable; }

static int64_t frame_points(const struct series *series) {
  int64_t points = 0;
  for (int i = 0; i < series->header.count; i++) {
    struct box box = series_variable_box(series, i);
    points += box_volume(&box);
  }
  return points;
}

static void *room_for_a_piece(const struct series *series, struct arena *scratch) {
  return NEW(scratch, double, LESSER(frame_points(series), PIECE_ELEMENTS));
}

/* The order of the variables makes no difference. False if the frame cannot be read. */
static bool hash_frame(const struct series *series, int frame, void *room, uint64_t *hash) {
  uint64_t before = *hash;
  for (int i = 0; i < series->header.count; i++) {
    uint64_t own = hash_string(before, series->header.variables[i].name);
    struct box box = series_variable_box(series, i);
    for (struct box piece = EMPTY_BOX; next_piece(&box, &piece);) {
      if (series_move_piece(series, i, frame, piece, room, false) < 0) return false;
      own = hash_bytes(own, room, box_volume(&piece) * (series->header.single ? 4 : 8));
    }
    *hash += own;
  }
  return true;
}

/* To read a whole series at each checkpoint and restart would take too long. So after the last frame, they are taken
 * ever further apart, and only up to a size. */
uint64_t series_digest(const struct series *series, struct arena *scratch, int frames) {
  enum { MOST_POINTS = 1 << 22 };
  hdf_hush(scratch);
  void *room = room_for_a_piece(series, scratch);
  uint64_t hash = hash_bytes(0, series->times.at, frames * sizeof(double));
  for (int64_t back = 1, points = 0; back / 2 < frames && points < MOST_POINTS;
       back *= 2, points += frame_points(series))
    if (!hash_frame(series, (int)GREATER(frames - back, 0), room, &hash)) return 0;
  return hash;
}

static herr_t pass_over(hid_t object, const char *name, const H5A_info_t *facts, void *unused) {
  (void)object, (void)name, (void)facts, (void)unused;
  return 0;
}

/* Users add datasets and attributes of their own. */
static hsize_t count_members(const struct series *series) {
  H5G_info_t group = {0};
  hsize_t attributes = 0;
  H5Gget_info(series->file, &group);
  H5Aiterate2(series->file, H5_INDEX_NAME, H5_ITER_NATIVE, &attributes, pass_over, NULL);
  return group.nlinks + attributes;
}

bool series_holds_all_of(const struct series *series, const struct series *other, struct arena *scratch) {
  hdf_hush(scratch);
  void *room = room_for_a_piece(series, scratch);
  if (other->times.count > series->times.count || count_members(other) != count_members(series)) return false;
  for (int frame = 0; frame < other->times.count; frame++) {
    uint64_t own = 0, others = 0;
    if (series->times.at[frame] != other->times.at[frame] || !hash_frame(series, frame, room, &own) ||
        !hash_frame(other, frame, room, &others) || own != others)
      return false;
  }
  return true;
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct series *series_inspect(struct arena *arena, const char *path, const struct series_header *header) {
  return NULL;
}
const char *series_pipeline(const struct series *series) { return NULL; }
bool series_may_be_repeated(const struct series *series) { return false; }
bool series_is_untouched(const struct series *series) { return false; }
uint64_t series_digest(const struct series *series, struct arena *scratch, int frames) { return 0; }
bool series_holds_all_of(const struct series *series, const struct series *other, struct arena *scratch) {
  return false;
}

#endif
