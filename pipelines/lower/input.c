/* The settings that name files to read. */
#include "pipelines/lower/extent.h"
#include "pipelines/lower/families.h"
#include "pipelines/lower/lower.h"

#include <ctype.h>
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

/* "yx", "(y, x)" and ["y", "x"] are all the same. */
static void read_dimensions(struct setting *setting, char *letters) {
  int count = 0;
  for (int i = 0; i < setting_count(setting); i++)
    for (const char *c = setting_string(setting_item(setting, i)); *c; c++) {
      char letter = (char)tolower((unsigned char)*c);
      if (strchr(" ,()", letter)) continue;
      if (!strchr("xyzt", letter) || strchr(letters, letter))
        setting_fail(setting,
                     "expected one of x, y, z and t for each axis of the array, each at most once, as in \"tyx\"");
      letters[count++] = letter;
    }
}

struct input_choices read_input_choices(struct lowering *lowering, struct setting *group) {
  struct setting *frame = setting_find(group, "frame"), *missing = setting_find(group, "missing");
  struct input_choices choices = {.decoded = true, .frame_count = setting_count(frame), .replaces_missing = missing};
  if (choices.frame_count > MOST_FRAMES) setting_fail(frame, "at most %d axes can be cut", MOST_FRAMES);
  for (int i = 0; i < choices.frame_count; i++)
    choices.frames[i] = read_whole(lowering, setting_item(frame, i), -INT32_MAX, INT32_MAX);
  if (missing) choices.missing = read_number(lowering, missing);
  read_dimensions(setting_find(group, "dimensions"), choices.dimensions);
  return choices;
}

/* A `dataset` takes the place of the field's own name, and keeps the endings of a member and of a part. */
static void name_input(struct lowering *lowering, const struct symbol *field, struct setting *dataset, int component,
                       int count, struct input *input) {
  struct arena *arena = lowering->arena;
  const char *stem = dataset ? setting_string(dataset) : field->setting->name,
             *ending = field->name + strlen(field->setting->name),
             *axis = dataset || count == 1 ? "" : format(arena, "_%c", axis_letter(component));
  input->dataset = format(arena, "%s%s%s", stem, ending, axis);
  if (!field->family) return;
  input->member = (struct input_member){.rank = field->family->rank, .is_imaginary = field->part == PART_IMAGINARY};
  for (int i = 0; i < field->family->rank; i++) {
    input->member.subscripts[i] = field->setting->member->subscripts[i];
    input->member.counts[i] = field->family->indices[i]->count;
  }
  if (field->part)
    input->member.both_parts = format(arena, "%s%.*s%s", stem, (int)(strrchr(ending, '_') - ending), ending, axis);
}

struct input read_input(struct lowering *lowering, const struct symbol *field, struct setting *group, int component,
                        int count, int slot) {
  int location = declared_location(lowering, field, component, count);
  struct input input = {.file = read_input_path(lowering, setting_require(group, "file")),
                        .slot = slot,
                        .location = location < 0 ? lowering->pipeline->location : location,
                        .choices = read_input_choices(lowering, group)};
  name_input(lowering, field, setting_find(group, "dataset"), component, count, &input);
  pack_slot(lowering->graph, slot, packing_without(lowering->graph, lacking_axes(lowering, field)));
  return input;
}

/* The fields' own slots are not known yet, so inputs take slots beyond any that they could have. */
struct value lower_input(struct lowering *lowering, const struct symbol *field, struct setting *initial) {
  struct pipeline *pipeline = lowering->pipeline;
  struct value value = {.count = setting_count(initial)};
  if (value.count > AXES) setting_fail(initial, "a vector has at most three components");
  for (int c = 0; c < value.count; c++) {
    struct setting *group = setting_item(initial, c);
    setting_expect_group(group, "file dataset frame dimensions missing");
    struct input input =
        read_input(lowering, field, group, c, value.count, AXES * lowering->symbols.count + pipeline->inputs.count);
    APPEND(lowering->arena, pipeline->inputs, input);
    value.components[c] = (struct scalar){.node = build_field(lowering->graph, input.slot)};
  }
  return value;
}

static const double *given_values(const struct hosting *hosting, const char *name) {
  for (int i = 0; i < hosting->given.count; i++)
    if (!strcmp(hosting->given.at[i].name, name)) return hosting->given.at[i].values;
  return NULL;
}

struct value with_given_arrays(struct lowering *lowering, const struct symbol *field, struct value value,
                               bool from_files) {
  struct pipeline *pipeline = lowering->pipeline;
  for (int c = 0; c < value.count && lowering->hosting->given.count; c++) {
    int location = declared_location(lowering, field, c, value.count),
        position = pipeline->inputs.count - (from_files ? value.count - c : 0);
    struct input input = {.slot = AXES * lowering->symbols.count + position,
                          .location = location < 0 ? pipeline->location : location,
                          .given = given_values(lowering->hosting, component_name(lowering, field, c, value.count))};
    if (!input.given) continue;
    if (from_files) pipeline->inputs.at[position] = input;
    else APPEND(lowering->arena, pipeline->inputs, input);
    pack_slot(lowering->graph, input.slot, packing_without(lowering->graph, lacking_axes(lowering, field)));
    value.components[c] = (struct scalar){.node = build_field(lowering->graph, input.slot)};
  }
  return value;
}
