/* Reads the plans that `plan --json` and `tune` write. */
#include "runtime/device/executor.h"

/* Plans are checked as settings are, so that a complaint names the path to its place. */
static struct setting *as_setting(struct arena *arena, const char *path, struct setting *parent, const char *name,
                                  json_t *value) {
  struct setting *setting = NEW(arena, struct setting, 1);
  *setting = (struct setting){arena, .name = name, .place.file = path, .truth = json_is_true(value), .parent = parent};
  setting->kind = json_is_object(value)    ? SETTING_GROUP
                  : json_is_array(value)   ? SETTING_LIST
                  : json_is_string(value)  ? SETTING_STRING
                  : json_is_boolean(value) ? SETTING_BOOLEAN
                                           : SETTING_NUMBER;
  setting->text = json_is_string(value) ? json_string_value(value)
                                        : format(arena, "%.17g", json_is_real(value) ? json_real_value(value) : NAN);
  for (size_t i = 0; i < json_array_size(value); i++)
    APPEND(arena, setting->items, as_setting(arena, path, setting, NULL, json_array_get(value, i)));
  for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
    APPEND(arena, setting->items,
           as_setting(arena, path, setting, json_object_iter_key(member), json_object_iter_value(member)));
  return setting;
}

static struct setting *read_object(struct arena *arena, const char *path, const char *json) {
  struct setting *root = as_setting(arena, path, NULL, NULL, parse_json(arena, path, json));
  if (root->kind != SETTING_GROUP) setting_fail(root, "expected a JSON object");
  return root;
}

static int read_integer(struct setting *setting) {
  const char *end = NULL;
  double number = setting->kind == SETTING_NUMBER ? parse_number(setting->text, &end) : NAN;
  if (!(fabs(number) <= 0x1p30) || number != floor(number)) setting_fail(setting, "expected a whole number");
  return (int)number;
}

static const char *group_members(struct arena *arena, const knob_list *knobs) {
  struct text names = text_new(arena);
  text_print(&names, "stages strategy");
  for (int k = 0; k < knobs->count; k++) text_print(&names, " %s", knobs->at[k].name);
  text_print(&names, " predicted");
  return names.chars;
}

/* Axes that are left out count as 1. */
static struct knob_choice read_knob(const struct knob *knob, struct setting *setting) {
  struct knob_choice choice = {.name = knob->name};
  if (setting_count(setting) > knob->count) setting_fail(setting, "expected at most %d numbers", knob->count);
  for (int i = 0; i < knob->count; i++)
    choice.numbers[i] = i < setting_count(setting) ? read_integer(setting_item(setting, i)) : 1;
  return choice;
}

static struct group_choice read_group(struct setting *group) {
  knob_list knobs = known_knobs(group->arena);
  setting_expect_group(group, group_members(group->arena, &knobs));
  struct group_choice choice = {.stages = read_integer(setting_require(group, "stages")),
                                .strategy = setting_string(setting_require(group, "strategy"))};
  for (const struct knob *knob = knobs.at; knob < knobs.at + knobs.count; knob++) {
    struct setting *setting = setting_find(group, knob->name);
    if (setting) APPEND(group->arena, choice.knobs, read_knob(knob, setting));
  }
  return choice;
}

static struct plan plan_of(struct arena *arena, const struct request *request, const char *path, struct setting *root) {
  struct setting *version = setting_require(root, "version");
  if (read_integer(version) != PLAN_VERSION)
    setting_fail(version, "this stpipe reads plans of version %d", PLAN_VERSION);
  setting_expect_group(root, "version steps share parts reuse groups predicted backend device origin measured");
  struct setting *groups = setting_require(root, "groups"), *reuse = setting_require(root, "reuse");
  if (reuse->kind != SETTING_BOOLEAN) setting_fail(reuse, "expected true or false");
  struct plan_choices choices = {.steps = read_integer(setting_require(root, "steps")),
                                 .splits = read_integer(setting_require(root, "parts")),
                                 .reuses = reuse->truth};
  struct text sharings = text_new(arena);
  for (int i = 0; i < SHARINGS; i++) text_print(&sharings, "%s%s", i ? " " : "", sharing_names[i]);
  choices.sharing = setting_keyword(setting_require(root, "share"), sharings.chars);
  for (int g = 0; g < setting_count(groups); g++) APPEND(arena, choices.groups, read_group(setting_item(groups, g)));
  struct plan plan;
  const char *why = plan_from_choices(arena, request, &choices, &plan);
  if (why) fail(arena->error, FAULT_INPUT, "%s: the plan cannot run: %s", path, why);
  return plan;
}

struct plan read_plan(struct arena *arena, const struct request *request, const char *path, const char *json) {
  return plan_of(arena, request, path, read_object(arena, path, json));
}

plan_list read_candidates(struct arena *arena, const struct request *request, const char *path, const char *json) {
  struct setting *root = read_object(arena, path, json), *trials = setting_find(root, "trials");
  plan_list plans = {0};
  if (!trials) APPEND(arena, plans, plan_of(arena, request, path, root));
  for (int i = 0; i < setting_count(trials); i++)
    APPEND(arena, plans, plan_of(arena, request, format(arena, "%s, trial %d", path, i + 1), setting_item(trials, i)));
  if (!plans.count) setting_fail(trials, "expected at least one plan");
  return plans;
}
