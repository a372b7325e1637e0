/* The settings that name files: initial values, outputs and checkpoints. */
#include "pipelines/lower.h"

#include <string.h>
#include <strings.h>

bool names_files(struct setting *initial) {
  return setting_count(initial) && setting_item(initial, 0)->kind == SETTING_GROUP;
}

/* A path on the command line, which has no lines, is relative to the working directory. */
struct named_file read_input_path(struct lowering *lowering, struct setting *file) {
  const char *path = setting_string(file),
             *slash = file->place.line && *path != '/' ? strrchr(file->place.file, '/') : NULL;
  return (struct named_file){
      format(lowering->arena, "%.*s%s", slash ? (int)(slash + 1 - file->place.file) : 0, file->place.file, path),
      format(lowering->arena, "%s%s: ", place_prefix(lowering->arena, file->place), setting_path(file->parent))};
}

/* The fields' own slots are not known yet, so inputs take slots beyond any that they could have. */
struct value lower_input(struct lowering *lowering, const struct symbol *field, struct setting *initial) {
  struct pipeline *pipeline = lowering->pipeline;
  struct value value = {.count = setting_count(initial)};
  if (value.count > AXES) setting_fail(initial, "a vector has at most three components");
  for (int c = 0; c < value.count; c++) {
    struct setting *group = setting_item(initial, c), *dataset = setting_find(group, "dataset"),
                   *frame = setting_find(group, "frame");
    setting_expect_group(group, "file dataset frame");
    int location = declared_location(lowering, field, c, value.count);
    struct input input = {read_input_path(lowering, setting_require(group, "file")),
                          dataset ? setting_string(dataset) : component_name(lowering, field, c, value.count),
                          frame ? read_whole(lowering, frame, -INT32_MAX, INT32_MAX) : -1,
                          frame != NULL,
                          AXES * lowering->symbols.count + pipeline->inputs.count,
                          location < 0 ? pipeline->location : location};
    APPEND(lowering->arena, pipeline->inputs, input);
    value.parts[c] = (struct part){.node = build_field(lowering->graph, input.slot)};
  }
  return value;
}

static enum output_kind kind_of(const char *path) {
  static const struct {
    const char *extension;
    enum output_kind kind;
  } kinds[] = {{".h5", OUTPUT_SERIES},
               {".hdf5", OUTPUT_SERIES},
               {".csv", OUTPUT_CSV},
               {".npy", OUTPUT_NPY},
               {".png", OUTPUT_PNG}};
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
  if (!*kind) setting_fail(file, "end the name in .h5, .csv, .npy or .png, which says what to write");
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
  setting_expect_group(group, "file every minutes");
  struct setting *file = setting_require(group, "file"), *every = setting_find(group, "every"),
                 *minutes = setting_find(group, "minutes");
  enum output_kind kind;
  struct checkpointing *checkpoint = &lowering->pipeline->checkpoint;
  if (kind_of(setting_string(file)) != OUTPUT_SERIES)
    setting_fail(file, "a checkpoint is an HDF5 file: end the name in .h5");
  checkpoint->file = read_output_path(lowering, file, &kind);
  checkpoint->every = every ? read_positive(lowering, every) : 0;
  checkpoint->minutes = minutes ? read_positive(lowering, minutes) : 0;
}
