/* A pipeline's settings as JSON, for programs that edit them. */
#include "runtime/api/solver.h"
#include "support/json.h"

#include <string.h>

static json_t *number_as_written(struct arena *arena, const char *text) {
  double number = parse_number(text, &(const char *){NULL});
  bool is_whole = !text[strspn(text, "+-0123456789")] && fabs(number) <= 0x1p53;
  return is_whole ? pack_json(arena, "I", (json_int_t)number) : number_json(arena, number);
}

/* A file to read is named from the folder of the file that names it. */
static const char *string_as_used(struct arena *arena, const struct setting *setting) {
  const struct setting *section = setting;
  while (section->parent->parent) section = section->parent;
  bool is_input =
      setting->name && !strcmp(setting->name, "file") && setting->parent != section->parent &&
      (setting->parent != section || !strcmp(section->name, "mesh")) &&
      (strcmp(section->name, "output") != 0 || (setting->parent->name && !strcmp(setting->parent->name, "points")));
  const char *slash =
      is_input && setting->place.line && *setting->text != '/' ? strrchr(setting->place.file, '/') : NULL;
  return format(arena, "%.*s%s", slash ? (int)(slash + 1 - setting->place.file) : 0, setting->place.file,
                setting->text);
}

static json_t *setting_json(struct arena *arena, const struct setting *setting) {
  if (setting->kind == SETTING_BOOLEAN) return pack_json(arena, "b", setting->truth);
  if (setting->kind == SETTING_NUMBER) return number_as_written(arena, setting->text);
  if (setting->kind == SETTING_STRING) return string_json(arena, string_as_used(arena, setting));
  json_t *whole = pack_json(arena, setting->kind == SETTING_GROUP ? "{}" : "[]");
  for (int i = 0; i < setting->items.count; i++) {
    const struct setting *item = setting->items.at[i];
    if (item->name) set_json(arena, whole, item->name, setting_json(arena, item));
    else append_json(arena, whole, setting_json(arena, item));
  }
  return whole;
}

static void print_settings(stpipe_solver *solver, const void *answer) {
  require(&solver->context, solver->source.pipeline && answer,
          "this needs a loaded pipeline, and a place for the text");
  arena_clear(&solver->text);
  struct text text = text_new(&solver->text);
  print_json(&text, setting_json(&solver->text, source_settings(&solver->text, &solver->source)), JSON_EXACT_LINE);
  *(const char **)answer = text.chars;
}

stpipe_status stpipe_settings_json(stpipe_solver *solver, const char **text) {
  return guarded(solver, print_settings, (const void *)text);
}
