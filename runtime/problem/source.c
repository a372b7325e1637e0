#include "runtime/problem/source.h"

#include "io/meshes/mesh_read.h"
#include "runtime/input/data_files.h"

#include <string.h>

static const char OVERRIDE_MARK[] = "\n# --set ";

static struct setting *parse_text(struct arena *arena, const struct source *source) {
  return settings_parse(arena, source->path ? source->path : "the pipeline", source->text ? source->text : "");
}

struct setting *source_settings(struct arena *arena, const struct source *source) {
  struct setting *root = parse_text(arena, source);
  for (int i = 0; i < source->overrides.count; i++) settings_override(root, source->overrides.at[i]);
  return root;
}

struct pipeline *source_lower(struct arena *arena, const struct source *source) {
  struct setting *root = source_settings(arena, source);
  struct hosting hosting = source->hosting;
  hosting.read_mesh = read_mesh;
  hosting.readers = &DATA_READERS;
  return pipeline_lower(arena, root, &hosting);
}

const char *source_record(struct arena *arena, const struct source *source) {
  struct text record = text_new(arena);
  text_print(&record, "%s", source->text ? source->text : "");
  for (int i = 0; i < source->overrides.count; i++) text_print(&record, "%s%s", OVERRIDE_MARK, source->overrides.at[i]);
  return record.chars;
}

struct source recorded_source(struct arena *arena, const struct source *like, const char *record) {
  struct source source = {like->path, record, .hosting = {like->hosting.function, .open_ended = true}};
  for (const char *at = record; (at = strstr(at, OVERRIDE_MARK));) {
    at += strlen(OVERRIDE_MARK);
    APPEND(arena, source.overrides, arena_string(arena, at, strcspn(at, "\n")));
  }
  return source;
}

static const char *nearest_parameter(struct arena *arena, const struct setting *declared, const char *name) {
  struct suggestion nearest = {.word = name};
  struct text names = text_new(arena);
  for (int i = 0; declared && i < declared->items.count; i++) {
    suggestion_consider(&nearest, declared->items.at[i]->name);
    text_print(&names, "%s %s", i ? "" : "; the pipeline's own are:", declared->items.at[i]->name);
  }
  const char *hint = suggestion_phrase(arena, &nearest);
  return *hint ? hint : names.chars;
}

static void drop_overrides(struct source *source, const char *path) {
  int kept = 0;
  for (int i = 0; i < source->overrides.count; i++) {
    const char *override = source->overrides.at[i];
    bool matches = !strncmp(override, path, strlen(path)) && strchr(" =", override[strlen(path)]);
    if (!matches) source->overrides.at[kept++] = override;
  }
  source->overrides.count = kept;
}

void expect_used_parameters(struct arena *arena, struct source *source, const struct pipeline *pipeline) {
  const struct setting *declared = NULL;
  for (int i = 0; i < pipeline->parameters.count; i++) {
    const struct named_parameter *parameter = &pipeline->parameters.at[i];
    const struct setting *setting = parameter->setting;
    if (parameter->is_used || setting->place.line) continue;
    if (!declared) declared = setting_find(parse_text(arena, source), "parameters");
    if (setting_find(declared, setting->name)) continue;
    const char *hint = nearest_parameter(arena, declared, setting->name);
    drop_overrides(source, setting_path(setting));
    setting_fail(setting, "this adds a parameter that nothing uses%s", hint);
  }
}

override_list parameter_overrides(struct arena *arena, const struct pipeline *pipeline) {
  override_list overrides = {0};
  for (int i = 0; i < pipeline->parameters.count; i++) {
    const struct named_parameter *parameter = &pipeline->parameters.at[i];
    APPEND(
        arena, overrides,
        format(arena, "parameters.%s=%s", parameter->setting->name, parameter_text(arena, pipeline->graph, parameter)));
  }
  return overrides;
}
