/* What names mean: local names and arguments, then the user's definitions, then the built-in values. */
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/data.h"
#include "pipelines/lower/families.h"
#include "pipelines/lower/mesh.h"
#include "pipelines/lower/metric.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { LONGEST_CHAIN = 20000 };

struct symbol *find_symbol(const struct lowering *lowering, const char *name) {
  int index = table_get(&lowering->symbol_index, name, strlen(name));
  return index < 0 ? NULL : &lowering->symbols.at[index];
}

const struct setting *find_definition(const struct lowering *lowering, const char *name) {
  const struct symbol *symbol = find_symbol(lowering, name);
  const struct family *family = find_family(lowering, name);
  const struct index *index = find_index(lowering, name);
  return symbol ? symbol->setting : family ? family->setting : index ? index->setting : NULL;
}

void expect_free_name(const struct lowering *lowering, const struct setting *setting) {
  const struct setting *earlier = find_definition(lowering, setting->name);
  if (earlier) setting_fail(setting, "the name '%s' is also taken by %s", setting->name, setting_path(earlier));
  for (const char *c = setting->name; *c; c++)
    if (!isalnum((unsigned char)*c) && *c != '_') setting_fail(setting, "a name may hold only letters, digits and _");
}

static void declare(struct lowering *lowering, struct setting *setting, enum symbol_kind kind) {
  expect_free_name(lowering, setting);
  if (kind == SYMBOL_FIELD)
    setting_expect_group(setting, "initial rate implicit solenoidal solid rtol noise next series boundary location "
                                  "over complex axes within units description");
  if (kind == SYMBOL_TASK && setting->kind == SETTING_GROUP)
    setting_expect_group(setting, "value solve rtol boundary like time location over complex units description");
  if (kind != SYMBOL_PARAMETER && declare_family(lowering, setting, kind)) return;
  int index = lowering->symbols.count;
  table_put(&lowering->symbol_index, setting->name, strlen(setting->name), index);
  APPEND(lowering->arena, lowering->symbols,
         (struct symbol){.kind = kind, .name = setting->name, .setting = setting, .index = index});
}

static bool mentions(const struct setting *setting, const char *word) {
  bool found = setting->kind == SETTING_STRING && strstr(setting->text, word);
  for (int i = 0; i < setting->items.count && !found; i++) found = mentions(setting->items.at[i], word);
  return found;
}

/* It makes values on faces where no setting does. Coordinates must know that before any expression is lowered. */
static bool uses_face_grad(const struct setting *root) {
  return !setting_find(setting_find(root, "functions"), "face_grad") &&
         (mentions(root, "face_grad(") || mentions(root, "face_grad ("));
}

static void declare_lagged_pressures(struct lowering *lowering) {
  for (int i = 0, count = lowering->symbols.count; i < count; i++) {
    struct symbol field = lowering->symbols.at[i];
    if (field.kind != SYMBOL_FIELD || !is_solenoidal(&field) || !setting_find(field.setting, "implicit")) continue;
    const char *text = format(lowering->arena, "%s_lagged_pressure = { location = \"cell\"; };", field.name);
    lowering->symbols.at[i].lagged_pressure = lowering->symbols.count;
    declare(lowering, settings_parse(lowering->arena, field.setting->place.file, text)->items.at[0], SYMBOL_FIELD);
    lowering->symbols.at[lowering->symbols.count - 1].is_lagged_pressure = true;
  }
}

void declare_symbols(struct lowering *lowering) {
  static const char *const sections[] = {
      [SYMBOL_PARAMETER] = "parameters", [SYMBOL_FIELD] = "fields", [SYMBOL_TASK] = "tasks"};
  lowering->symbol_index.arena = lowering->arena;
  /* An index may count on the grid, whose reading depends on this. */
  lowering->staggered = uses_face_grad(lowering->root);
  for (int kind = SYMBOL_FIELD; kind <= SYMBOL_TASK; kind++) {
    const struct setting *section = setting_find(lowering->root, sections[kind]);
    for (int i = 0; section && i < section->items.count; i++)
      lowering->staggered |= setting_find(section->items.at[i], "location") != NULL;
  }
  for (int kind = 0; kind < COUNT_OF(sections); kind++) {
    struct setting *section = setting_find(lowering->root, sections[kind]);
    setting_expect_group(section, NULL);
    for (int i = 0; section && i < section->items.count; i++) declare(lowering, section->items.at[i], kind);
    if (kind == SYMBOL_PARAMETER) declare_indices(lowering);
    if (kind == SYMBOL_FIELD) declare_lagged_pressures(lowering);
  }
}

/* A function may be called again by a task or a `next` that it reads. A cycle through those is found at them. */
static bool closes_cycle(const struct lowering *lowering, int first) {
  const struct setting *functions = setting_find(lowering->root, "functions");
  if (lowering->visits.at[first].setting->parent != functions) return true;
  for (int i = first; i < lowering->visits.count; i++)
    if (lowering->visits.at[i].setting->parent != functions) return false;
  return true;
}

void enter_definition(struct lowering *lowering, const struct setting *setting, int layer) {
  uintptr_t key[] = {(uintptr_t)setting, layer};
  int first = table_get(&lowering->last_visits, key, sizeof key);
  if (first >= 0 && first < lowering->visits.count && lowering->visits.at[first].setting == setting &&
      lowering->visits.at[first].layer == layer && closes_cycle(lowering, first)) {
    struct text cycle = text_new(lowering->arena);
    for (int i = first; i < lowering->visits.count; i++)
      text_print(&cycle, "%s -> ", setting_path(lowering->visits.at[i].setting));
    setting_fail(setting, "these definitions form a cycle: %s%s", cycle.chars, setting_path(setting));
  }
  if (lowering->visits.count == LONGEST_CHAIN)
    setting_fail(setting, "more than %d definitions depend on each other in a chain", LONGEST_CHAIN);
  table_put(&lowering->last_visits, key, sizeof key, lowering->visits.count);
  APPEND(lowering->arena, lowering->visits, (struct visit){.setting = setting, .layer = layer});
}

void leave_definition(struct lowering *lowering) { lowering->visits.count--; }

struct value symbol_value(const struct scope *scope, struct symbol *symbol) {
  if (symbol->kind == SYMBOL_PARAMETER) return parameter_value(scope->lowering, symbol);
  if (scope->wall && (symbol->kind == SYMBOL_FIELD || symbol == scope->wall->owner))
    return value_at_wall(scope, symbol);
  if (symbol->kind == SYMBOL_TASK) return task_value(scope, symbol);
  return field_layer(scope->lowering, scope->state, symbol, scope->ghostless ? LAYER_PINNED : LAYER_EXTENDED);
}

void expect_changing(const struct scope *scope, const struct expression *name) {
  if (!scope->state) expression_fail(name, "a constant belongs here, and '%s' is not one", name->name);
}

/* The first five rows of `built_in_names` have a name for each axis. */
enum { NAME_COORDINATE, NAME_INDEX, NAME_WIDTH, NAME_SPACING, NAME_COUNT, NAME_OTHER };
static const char *const built_in_names[][AXES] = {
    {"x", "y", "z"},    {"i", "j", "k"},    {"width_x", "width_y", "width_z"},
    {"dx", "dy", "dz"}, {"nx", "ny", "nz"}, {"t", "dt", "pi"}};

static int position_node(const struct scope *scope, int row, int axis) {
  struct lowering *lowering = scope->lowering;
  const struct wall_scope *wall = scope->wall;
  int fixed = wall && row == NAME_COORDINATE ? wall_coordinate(lowering, axis, wall->axis, wall->side) : 0;
  if (fixed) return fixed;
  if (row == NAME_WIDTH) return named_width(scope, axis);
  if (!wall || wall->axis != axis)
    return row == NAME_INDEX ? build_index(lowering->graph, axis) : grid_coordinate(lowering, axis);
  struct box box = grid_box(&lowering->graph->domain, wall->inner.components[0].location);
  return build_constant(lowering->graph, wall->side ? (double)box.hi[axis] : 0);
}

static int built_in_node(const struct scope *scope, const struct expression *name, int row, int column) {
  struct lowering *lowering = scope->lowering;
  if (row == NAME_OTHER && column == 2) return build_constant(lowering->graph, M_PI);
  if (row != NAME_SPACING && row != NAME_COUNT) expect_changing(scope, name);
  lowering->walls_use_time |= row == NAME_OTHER && !column && scope->wall;
  if (row == NAME_OTHER) return column ? build_clock(lowering->graph, CLOCK_DT) : scope->time;
  grid_read_points(lowering);
  if (column >= lowering->graph->domain.dimensions)
    expression_fail(name, "'%s' is not defined, since the grid has no %c axis", name->name, axis_letter(column));
  if (row == NAME_COUNT) return build_constant(lowering->graph, (double)lowering->points[column]);
  grid_read_corners(lowering);
  if (row != NAME_SPACING) return position_node(scope, row, column);
  return lowering->least_width[column] ? lowering->least_width[column] : lowering->spacing[column];
}

static struct value family_value(const struct scope *scope, const struct family *family,
                                 const struct expression *name) {
  if (family->rank)
    expression_fail(name, "'%s' is an array; pick a member with a subscript, as in %s{%s}", name->name, name->name,
                    family->rank > 1 ? "0, 1" : "0");
  expect_changing(scope, name);
  return member_value(scope, &scope->lowering->symbols.at[family->first]);
}

static struct value index_value(struct lowering *lowering, const struct expression *name) {
  int position = index_in_member(name);
  if (position < 0)
    expression_fail(name,
                    "the index '%s' has no value here; it has one in a fold, such as sum{%s}(...), and in a field or "
                    "task that is `over` it. Pass it to a function as an argument",
                    name->name, name->name);
  return scalar_value(listed_number(lowering, position));
}

static _Noreturn void refuse_saved_name(const struct symbol *member, const struct expression *name) {
  static const char *const openings[] = {[PART_NONE] = "", [PART_REAL] = "re(", [PART_IMAGINARY] = "im("};
  expression_fail(name, "'%s' is a name in files; here, write %s%s%s%s", name->name, openings[member->part],
                  member->setting->name, member->setting->subscripts, member->part ? ")" : "");
}

struct value lower_name(const struct scope *scope, const struct expression *name) {
  struct lowering *lowering = scope->lowering;
  if (name->local) return local_value(scope, name->local);
  for (const struct binding *binding = scope->arguments; binding; binding = binding->next)
    if (!strcmp(binding->name, name->name)) return binding->value;
  struct symbol *symbol = find_symbol(lowering, name->name);
  if (symbol && symbol->kind != SYMBOL_PARAMETER) expect_changing(scope, name);
  if (symbol) symbol->is_used = true;
  if (symbol) return symbol_value(scope, symbol);
  const struct family *family = find_family(lowering, name->name);
  if (family) return family_value(scope, family, name);
  if (find_index(lowering, name->name)) return index_value(lowering, name);
  struct value source = source_value(scope, name);
  if (source.count) return source;
  int table = mesh_name(scope, name);
  if (table) return node_value(table);
  for (int row = 0; row < COUNT_OF(built_in_names); row++)
    for (int column = 0; column < AXES; column++)
      if (!strcmp(built_in_names[row][column], name->name)) return node_value(built_in_node(scope, name, row, column));
  int member = table_get(&lowering->member_names, name->name, strlen(name->name));
  if (member >= 0) refuse_saved_name(&lowering->symbols.at[member], name);
  struct suggestion nearest = {.word = name->name};
  for (int i = 0; i < lowering->symbols.count; i++)
    suggestion_consider(&nearest, lowering->symbols.at[i].setting->name);
  for (int i = 0; i < COUNT_OF(built_in_names) * AXES; i++)
    suggestion_consider(&nearest, built_in_names[i / AXES][i % AXES]);
  if (is_other_word_for(name->name, "1j")) suggestion_consider(&nearest, "1j");
  expression_fail(name, "unknown name '%s'%s", name->name, suggestion_phrase(lowering->arena, &nearest));
}

const char *component_name(struct lowering *lowering, const struct symbol *symbol, int component, int count) {
  return count == 1 ? symbol->name : format(lowering->arena, "%s_%c", symbol->name, axis_letter(component));
}
