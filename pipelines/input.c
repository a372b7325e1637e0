/* The settings that name files to read. */
#include "pipelines/lower.h"

#include <string.h>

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
