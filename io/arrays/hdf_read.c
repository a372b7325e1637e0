/* Reads arrays from HDF5 files, which those of NetCDF 4 and MATLAB 7.3 are too. */
#include "config.h"
#include "io/arrays/array.h"

#ifdef HAVE_HDF5
#include "io/hdf/hdf.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_NAME = 1024 };

struct reader {
  struct arena *arena;
  const char *place, *path;
  hid_t file, dataset;
  hid_t parts[2]; /* the types that read each part of complex numbers */
};

static _Noreturn void refuse(const struct reader *reader, const char *cause) {
  fail(reader->arena->error, FAULT_INPUT, "%scannot read %s: %s", reader->place, reader->path, cause);
}

static struct reader *open_file(struct arena *arena, const char *place, const char *path) {
  struct reader *reader = arena_copy(arena, &(struct reader){arena, place, path, -1, -1, {0}}, sizeof *reader);
  if (access(path, R_OK)) refuse(reader, strerror(errno));
  hdf_hush(arena);
  reader->file = hdf_own(arena, H5Fopen(path, H5F_ACC_RDONLY, hdf_unlocked(arena)));
  if (reader->file < 0) refuse(reader, "it is damaged or cut short, or is from a later HDF5 than this stpipe has");
  return reader;
}

static void read_block(const struct array_file *file, const int64_t *start, const int64_t *size, double *numbers) {
  const struct reader *reader = file->context;
  hsize_t first[MOST_FILE_AXES] = {0}, count[MOST_FILE_AXES] = {0};
  for (int axis = 0; axis < file->rank; axis++) {
    first[axis] = start[axis];
    count[axis] = size[axis];
  }
  hid_t type = file->is_complex ? reader->parts[file->reads_imaginary] : H5T_NATIVE_DOUBLE;
  if (hdf_move_block(reader->dataset, type, file->rank, first, count, numbers, false) < 0)
    refuse(reader, "its data are damaged, or compressed with a filter that this HDF5 lacks; gzip works");
}

static void free_text(void *text) { H5free_memory(text); }

static const char *read_text(struct arena *arena, hid_t attribute, hid_t type) {
  bool is_variable = H5Tis_variable_str(type) > 0;
  char *text = is_variable ? NULL : NEW(arena, char, H5Tget_size(type) + 1);
  if (H5Aread(attribute, type, is_variable ? (void *)&text : text) < 0 || !text) return "";
  if (is_variable) arena_defer(arena, free_text, text);
  return text;
}

static struct attribute attribute_at(struct arena *arena, hid_t owner, const char *name) {
  struct attribute found = {.text = ""};
  if (H5Aexists(owner, name) <= 0) return found;
  hid_t attribute = hdf_own(arena, H5Aopen(owner, name, H5P_DEFAULT)), type = hdf_own(arena, H5Aget_type(attribute));
  hssize_t count = H5Sget_simple_extent_npoints(hdf_own(arena, H5Aget_space(attribute)));
  H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_STRING && count == 1) found.text = read_text(arena, attribute, type);
  if ((kind != H5T_FLOAT && kind != H5T_INTEGER) || count < 1 || count > LONGEST_ATTRIBUTE) return found;
  double *numbers = NEW(arena, double, count);
  if (H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers) < 0) return found;
  return (struct attribute){"", numbers, (int)count, kind == H5T_FLOAT};
}

/* What HDF5 gives where nothing was written, if the writer chose it. Zero is data, as it is by default. */
static struct attribute own_fill(const struct array_file *file, hid_t dataset) {
  double *fill = NEW(file->arena, double, 1);
  hid_t options = hdf_own(file->arena, H5Dget_create_plist(dataset));
  bool is_chosen = H5Pget_fill_value(options, H5T_NATIVE_DOUBLE, fill) >= 0 && *fill != 0;
  return (struct attribute){"", fill, is_chosen, file->kind == 'f'};
}

static struct attribute attribute_of(const struct array_file *file, const char *name) {
  hid_t dataset = ((const struct reader *)file->context)->dataset;
  struct attribute found = attribute_at(file->arena, dataset, name);
  bool lacks_fill = !strcmp(name, "_FillValue") && !found.count && !*found.text;
  return lacks_fill && file->origin == FROM_ELSEWHERE ? own_fill(file, dataset) : found;
}

static herr_t note_scale(hid_t dataset, unsigned axis, hid_t scale, void *found) {
  (void)dataset, (void)axis;
  *(hid_t *)found = scale;
  return H5Iinc_ref(scale) > 0;
}

/* The first scale that is attached to an axis, or an error. */
static hid_t scale_of(const struct reader *reader, int axis) {
  hid_t scale = -1;
  H5DSiterate_scales(reader->dataset, axis, NULL, note_scale, &scale);
  return hdf_own(reader->arena, scale);
}

static const char *path_of(struct arena *arena, hid_t object) {
  char path[LONGEST_NAME] = "";
  H5Iget_name(object, path, sizeof path);
  return format(arena, "%s", path);
}

static const char *last_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* NetCDF keeps a dimension without coordinates as a scale that holds nothing. */
static bool is_bare_dimension(struct arena *arena, hid_t scale) {
  return strstr(attribute_at(arena, scale, "NAME").text, "but not a netCDF variable");
}

static void name_axis(const struct reader *reader, struct array_file *file, int axis) {
  struct arena *arena = reader->arena;
  char label[LONGEST_NAME] = "";
  if (H5DSget_label(reader->dataset, axis, label, sizeof label) > 0)
    file->dimensions[axis] = file->coordinates[axis] = format(arena, "%s", label);
  hid_t scale = !axis && H5DSis_scale(reader->dataset) > 0 ? reader->dataset : scale_of(reader, axis);
  if (scale < 0) return;
  const char *path = path_of(arena, scale), *name = attribute_at(arena, scale, "NAME").text;
  bool is_bare = is_bare_dimension(arena, scale);
  if (!*label) file->dimensions[axis] = *name && !is_bare ? name : last_name(path);
  file->coordinates[axis] = is_bare ? NULL : path;
  if (!file->origin && (is_bare || H5Aexists(scale, "_Netcdf4Dimid") > 0)) file->origin = FROM_NETCDF;
}

/* A series of ours that another program has saved again keeps our mark, but need not keep our order of axes. */
static void find_origin(const struct reader *reader, struct array_file *file) {
  if (H5Aexists(reader->dataset, "MATLAB_class") > 0) file->origin = FROM_MATLAB;
  else if (H5Aexists(reader->file, "_NCProperties") > 0) file->origin = FROM_NETCDF;
  else if (H5Aexists(reader->file, "stpipe_format") > 0) file->origin = FROM_STPIPE;
}

/* A series of ours that was killed may end with a frame that has no time. */
static int64_t count_frames(const struct reader *reader, int64_t frames) {
  hid_t times = scale_of(reader, 0);
  int64_t whole = frames;
  if (times >= 0) hdf_whole_times(reader->arena, times, &whole);
  return LESSER(whole, frames);
}

/* Programs store a complex number as two members, named r and i, re and im, or real and imag. */
static bool find_parts(struct reader *reader, hid_t type) {
  static const char *const words[] = {"real", "imaginary"};
  int found = 0;
  for (int member = 0; member < 2 && H5Tget_nmembers(type) == 2 && H5Tget_member_class(type, member) == H5T_FLOAT;
       member++) {
    char *name = H5Tget_member_name(type, member);
    arena_defer(reader->arena, free_text, name);
    for (int part = 0; part < 2 && name; part++) {
      if (strncasecmp(name, words[part], strlen(name)) != 0) continue;
      reader->parts[part] = hdf_own(reader->arena, H5Tcreate(H5T_COMPOUND, sizeof(double)));
      found |= (H5Tinsert(reader->parts[part], name, 0, H5T_NATIVE_DOUBLE) >= 0) << part;
    }
  }
  return found == 3;
}

static void read_layout(struct reader *reader, struct array_file *file) {
  hid_t type = hdf_own(reader->arena, H5Dget_type(reader->dataset)),
        space = hdf_own(reader->arena, H5Dget_space(reader->dataset));
  hsize_t sizes[H5S_MAX_RANK] = {0};
  int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
  H5T_class_t kind = H5Tget_class(type);
  if (rank < 0 || rank > MOST_FILE_AXES || H5Sget_simple_extent_type(space) == H5S_NULL) return;
  file->is_complex = kind == H5T_COMPOUND && find_parts(reader, type);
  if (kind == H5T_FLOAT || file->is_complex) file->kind = 'f';
  if (kind == H5T_INTEGER || kind == H5T_ENUM) file->kind = H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i';
  file->bytes = (int)H5Tget_size(type) / (1 + file->is_complex);
  file->rank = rank;
  for (int axis = 0; axis < rank; axis++) file->shape[axis] = (int64_t)sizes[axis];
}

static bool neighbour_of(const struct array_file *file, const char *name, struct array_file *neighbour);

static bool open_dataset(struct reader reader, const char *name, struct array_file *file) {
  enum { CACHED_CHUNKS = 10007, CACHED_BYTES = 1 << 28 }; /* so that a compressed chunk is unpacked once */
  struct arena *arena = reader.arena;
  hid_t access = hdf_own(arena, H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, CACHED_CHUNKS, CACHED_BYTES, 1);
  reader.dataset = hdf_own(arena, H5Dopen2(reader.file, name, access));
  if (reader.dataset < 0 || is_bare_dimension(arena, reader.dataset)) return false;
  *file = (struct array_file){arena,
                              reader.place,
                              reader.path,
                              last_name(name),
                              .read = read_block,
                              .attribute = attribute_of,
                              .neighbour = neighbour_of,
                              .context = arena_copy(arena, &reader, sizeof reader)};
  read_layout(file->context, file);
  find_origin(&reader, file);
  if (file->origin == FROM_STPIPE && file->rank) file->frames = count_frames(&reader, file->shape[0]);
  for (int axis = 0; axis < file->rank && file->origin != FROM_STPIPE; axis++) name_axis(&reader, file, axis);
  return true;
}

/* A plain name is looked for in the array's own group, and then in those above it. */
static bool neighbour_of(const struct array_file *file, const char *name, struct array_file *neighbour) {
  const struct reader *reader = file->context;
  if (*name == '/') return open_dataset(*reader, name, neighbour);
  const char *own = path_of(file->arena, reader->dataset);
  for (int length = (int)strlen(own); length > 0; length--)
    if (own[length - 1] == '/' && open_dataset(*reader, format(file->arena, "%.*s%s", length, own, name), neighbour))
      return true;
  return false;
}

/* NetCDF puts this before the name of a variable that has a dimension's name and is not its coordinate. */
#define RENAMED "_nc4_non_coord_"

/* Nothing is allocated while HDF5 is walking, since no failure may unwind through it. */
struct listing {
  char names[4 * MOST_LISTED_NAMES][LONGEST_NAME];
  int count;
};

static herr_t note_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
  (void)group;
  struct listing *listing = context;
  if (link->type == H5L_TYPE_HARD) strncpy(listing->names[listing->count++], name, LONGEST_NAME - 1);
  return listing->count == COUNT_OF(listing->names);
}

static const char *list_datasets(const struct reader *reader) {
  struct listing *listing = NEW(reader->arena, struct listing, 1);
  struct text names = text_new(reader->arena);
  H5Lvisit(reader->file, H5_INDEX_NAME, H5_ITER_INC, note_link, listing);
  for (int i = 0, shown = 0; i < listing->count && shown < MOST_LISTED_NAMES; i++) {
    const char *path = listing->names[i], *name = last_name(path);
    struct array_file file;
    if (open_dataset(*reader, path, &file))
      text_print(&names, "%s%.*s%s", shown++ ? ", " : "; it has ", (int)(name - path), path,
                 strstr(name, RENAMED) == name ? name + strlen(RENAMED) : name);
  }
  return names.chars;
}

struct array_file open_hdf_array(struct arena *arena, const char *place, const char *path, const char *dataset) {
  const struct reader *reader = open_file(arena, place, path);
  const char *name = last_name(dataset);
  struct array_file file;
  if (!open_dataset(*reader, format(arena, "%.*s" RENAMED "%s", (int)(name - dataset), dataset, name), &file) &&
      !open_dataset(*reader, dataset, &file))
    refuse(reader, format(arena, "it has no dataset '%s'%s", dataset, list_datasets(reader)));
  return file;
}

const char *read_hdf_text(struct arena *arena, const char *place, const char *path, const char *name) {
  const char *text = attribute_at(arena, open_file(arena, place, path)->file, name).text;
  return *text ? text : NULL;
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
