/* Reads arrays from HDF5 files. */
#include "config.h"
#include "io/array.h"

#ifdef HAVE_HDF5
#include "io/hdf.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct reader {
  struct arena *arena;
  const char *place, *path;
  hid_t file, dataset;
};

static _Noreturn void refuse(const struct reader *reader, const char *cause) {
  fail(reader->arena->error, FAULT_INPUT, "%scannot read %s: %s", reader->place, reader->path, cause);
}

static struct reader *open_file(struct arena *arena, const char *place, const char *path) {
  struct reader *reader = arena_copy(arena, &(struct reader){arena, place, path, -1, -1}, sizeof *reader);
  if (access(path, R_OK)) refuse(reader, strerror(errno));
  hdf_hush(arena);
  reader->file = hdf_own(arena, H5Fopen(path, H5F_ACC_RDONLY, hdf_unlocked(arena)));
  if (reader->file < 0) refuse(reader, "it is not an HDF5 file, or is damaged; a NumPy file's name ends in .npy");
  return reader;
}

static const char *list_members(const struct reader *reader) {
  enum { MOST_LISTED = 12 };
  struct text names = text_new(reader->arena);
  char name[256];
  for (int i = 0; i < MOST_LISTED && H5Lget_name_by_idx(reader->file, ".", H5_INDEX_NAME, H5_ITER_INC, i, name,
                                                        sizeof name, H5P_DEFAULT) > 0;
       i++)
    text_print(&names, "%s%s", i ? ", " : "; it has ", name);
  return names.chars;
}

static void read_block(const struct array_file *file, const int64_t *start, const int64_t *size, double *numbers) {
  const struct reader *reader = file->context;
  hsize_t first[AXES + 1] = {0}, count[AXES + 1] = {0};
  for (int axis = 0; axis < file->rank; axis++) {
    first[axis] = start[axis];
    count[axis] = size[axis];
  }
  if (hdf_move_block(reader->dataset, H5T_NATIVE_DOUBLE, file->rank, first, count, numbers, false) < 0)
    refuse(reader, "its data are damaged, or compressed with a filter that this HDF5 lacks; gzip works");
}

static herr_t note_scale(hid_t dataset, unsigned axis, hid_t scale, void *times) {
  (void)dataset, (void)axis;
  *(hid_t *)times = scale;
  return H5Iinc_ref(scale) > 0;
}

/* A series of ours that was killed may end with a frame that has no time. */
static int64_t count_frames(const struct reader *reader, int64_t frames) {
  hid_t times = -1;
  int64_t whole = frames;
  if (H5Aexists(reader->file, "stpipe_format") > 0) H5DSiterate_scales(reader->dataset, 0, NULL, note_scale, &times);
  if (hdf_own(reader->arena, times) >= 0) hdf_whole_times(reader->arena, times, &whole);
  return LESSER(whole, frames);
}

struct array_file open_hdf_array(struct arena *arena, const char *place, const char *path, const char *dataset) {
  enum { CACHED_CHUNKS = 10007, CACHED_BYTES = 1 << 28 }; /* so that a compressed chunk is unpacked once */
  struct reader *reader = open_file(arena, place, path);
  hid_t access = hdf_own(arena, H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, CACHED_CHUNKS, CACHED_BYTES, 1);
  reader->dataset = hdf_own(arena, H5Dopen2(reader->file, dataset, access));
  if (reader->dataset < 0) refuse(reader, format(arena, "it has no dataset '%s'%s", dataset, list_members(reader)));
  H5T_class_t kind = H5Tget_class(hdf_own(arena, H5Dget_type(reader->dataset)));
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) refuse(reader, "its elements are not real numbers");
  hsize_t sizes[AXES + 1] = {0};
  struct array_file file = {hdf_shape(reader->dataset, sizes), .read = read_block, .context = reader};
  if (file.rank < 0 || file.rank > AXES + 1) refuse(reader, "it has more than four axes");
  for (int axis = 0; axis < file.rank; axis++) file.shape[axis] = (int64_t)sizes[axis];
  file.frames = file.rank ? count_frames(reader, file.shape[0]) : 0;
  return file;
}

static void free_text(void *text) { H5free_memory(text); }

const char *read_hdf_text(struct arena *arena, const char *place, const char *path, const char *name) {
  hid_t attribute = hdf_own(arena, H5Aopen(open_file(arena, place, path)->file, name, H5P_DEFAULT));
  hid_t type = hdf_own(arena, H5Aget_type(attribute));
  char *text = NULL;
  if (H5Tis_variable_str(type) <= 0 || H5Aread(attribute, type, (void *)&text) < 0 || !text) return NULL;
  arena_defer(arena, free_text, text);
  return text;
}

#else

const char *read_hdf_text(struct arena *arena, const char *place, const char *path, const char *name) {
  (void)name;
  fail(arena->error, FAULT_MACHINE, "%scannot read %s: this stpipe was built without HDF5", place, path);
}

struct array_file open_hdf_array(struct arena *arena, const char *place, const char *path, const char *dataset) {
  return (struct array_file){.context = (void *)read_hdf_text(arena, place, path, dataset)};
}

#endif
