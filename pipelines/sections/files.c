/* The settings that name files to write: outputs and checkpoints. */
#include "pipelines/sections/sections.h"

#include <string.h>
#include <strings.h>

static enum output_kind kind_of(const char *path) {
  static const struct {
    const char *extension;
    enum output_kind kind;
  } kinds[] = {{".h5", OUTPUT_SERIES}, {".hdf5", OUTPUT_SERIES}, {".nc", OUTPUT_SERIES},   {".csv", OUTPUT_CSV},
               {".npy", OUTPUT_NPY},   {".png", OUTPUT_PICTURE}, {".svg", OUTPUT_PICTURE}, {".pdf", OUTPUT_PICTURE}};
  const char *extension = strrchr(path, '.');
  for (int i = 0; i < COUNT_OF(kinds) && extension; i++)
    if (!strcasecmp(extension, kinds[i].extension)) return kinds[i].kind;
  return OUTPUT_NONE;
}

static const char *without_dots(const char *path) {
  while (!strncmp(path, "./", 2)) path += 2;
  return path;
}

const char *read_output_path(struct lowering *lowering, struct setting *file, enum output_kind *kind) {
  const char *path = setting_string(file);
  *kind = kind_of(path);
  if (!*kind) setting_fail(file, "end the name in .h5, .nc, .csv, .npy, .png, .svg or .pdf, which says what to write");
  for (int i = 0; i < lowering->pipeline->outputs.count; i++) {
    const char *other = lowering->pipeline->outputs.at[i].file;
    if (other && !strcmp(without_dots(other), without_dots(path)))
      setting_fail(file, "two outputs write to '%s'", other);
  }
  return path;
}

void lower_checkpoint(struct lowering *lowering) {
  struct setting *group = setting_find(lowering->root, "checkpoint");
  if (!group) return;
  setting_expect_group(group, "file every minutes stop_after_minutes");
  struct setting *file = setting_require(group, "file"), *every = setting_find(group, "every"),
                 *minutes = setting_find(group, "minutes"), *limit = setting_find(group, "stop_after_minutes");
  enum output_kind kind;
  struct checkpointing *checkpoint = &lowering->pipeline->checkpoint;
  if (kind_of(setting_string(file)) != OUTPUT_SERIES)
    setting_fail(file, "a checkpoint is an HDF5 file: end the name in .h5");
  checkpoint->file = read_output_path(lowering, file, &kind);
  checkpoint->every = every ? read_positive(lowering, every) : 0;
  checkpoint->minutes = minutes ? read_positive(lowering, minutes) : 0;
  checkpoint->stop_after_minutes = limit ? read_positive(lowering, limit) : 0;
}
