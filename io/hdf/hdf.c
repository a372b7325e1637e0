#include "config.h"

#ifdef HAVE_HDF5
#include "io/hdf/hdf.h"

#include <math.h>

struct reporter {
  H5E_auto2_t function;
  void *data;
};

static void restore(void *context) {
  const struct reporter *reporter = context;
  H5Eset_auto2(H5E_DEFAULT, reporter->function, reporter->data);
}

static void silence(struct reporter *reporter) {
  H5Eget_auto2(H5E_DEFAULT, &reporter->function, &reporter->data);
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void hdf_hush(struct arena *arena) {
  struct reporter *reporter = NEW(arena, struct reporter, 1);
  silence(reporter);
  arena_defer(arena, restore, reporter);
}

static void release_id(void *id) {
  struct reporter reporter;
  silence(&reporter);
  H5Idec_ref((hid_t)(intptr_t)id);
  restore(&reporter);
}

/* The number takes the pointer's place, since an allocation that failed here would leave the object open. */
hid_t hdf_own(struct arena *arena, hid_t id) {
  _Static_assert(sizeof id <= sizeof(void *), "an identifier fits in a pointer");
  if (id >= 0) arena_defer(arena, release_id, (void *)(intptr_t)id); /* NOLINT(performance-no-int-to-ptr) */
  return id;
}

hid_t hdf_unlocked(struct arena *arena) {
  hid_t access = hdf_own(arena, H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7)
  H5Pset_file_locking(access, false, true);
#endif
  return access;
}

static void free_text(void *text) { H5free_memory(text); }

const char *hdf_text(struct arena *arena, hid_t object, const char *name) {
  hid_t attribute = hdf_own(arena, H5Aopen(object, name, H5P_DEFAULT)), type = hdf_own(arena, H5Aget_type(attribute));
  char *text = NULL;
  if (H5Tis_variable_str(type) <= 0 || H5Aread(attribute, type, (void *)&text) < 0 || !text) return NULL;
  arena_defer(arena, free_text, text);
  return text;
}

int hdf_shape(hid_t dataset, hsize_t sizes[4]) {
  hid_t space = H5Dget_space(dataset);
  int rank = H5Sget_simple_extent_ndims(space);
  if (rank <= 4) H5Sget_simple_extent_dims(space, sizes, NULL);
  H5Sclose(space);
  return rank;
}

herr_t hdf_move_block(hid_t dataset, hid_t type, int rank, const hsize_t *start, const hsize_t *size, void *data,
                      bool writes) {
  hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(rank, size, NULL);
  if (rank) H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, size, NULL);
  herr_t result = writes ? H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, data)
                         : H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, data);
  H5Sclose(in_memory);
  H5Sclose(in_file);
  return result;
}

double *hdf_whole_times(struct arena *arena, hid_t times, int64_t *count) {
  hsize_t size[4] = {0};
  if (hdf_shape(times, size) != 1) size[0] = 0;
  double *numbers = NEW(arena, double, size[0] + 1);
  if (size[0] && hdf_move_block(times, H5T_NATIVE_DOUBLE, 1, &(hsize_t){0}, size, numbers, false) < 0) size[0] = 0;
  for (*count = 0; *count < (int64_t)size[0] && !isnan(numbers[*count]);) ++*count;
  return numbers;
}

#endif
