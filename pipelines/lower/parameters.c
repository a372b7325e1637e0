/* Parameters. A number reaches the kernels when they run; the entries of a list are compiled in. */
#include "pipelines/lower/complex.h"
#include "pipelines/lower/lower.h"

#include <string.h>

/* A list of one number is that number. */
static bool is_list(struct setting *setting) {
  return setting->kind == SETTING_LIST && (setting->items.count != 1 || is_list(setting->items.at[0]));
}

static struct entry read_one_number(struct lowering *lowering, struct setting *setting) {
  struct scope scope = {.lowering = lowering};
  const struct expression *at = setting_expression(setting);
  struct value value = lower_complex(&scope, at);
  struct entry number = {.is_complex = is_complex(value),
                         .real = expect_constant(&scope, real_part(lowering, value), at)};
  if (number.is_complex) number.imaginary = expect_constant(&scope, imaginary_part(lowering, value), at);
  return number;
}

static int add_weight_table(struct lowering *lowering, const struct entry *entries, int count) {
  for (int i = 0; i < count; i++)
    if (entries[i].is_list || entries[i].is_complex) return -1;
  double *weights = NEW(lowering->arena, double, count);
  for (int i = 0; i < count; i++) weights[i] = entries[i].real;
  APPEND(lowering->arena, lowering->graph->tables, (struct weights){weights, count});
  return lowering->graph->tables.count - 1;
}

static struct entry read_entry(struct lowering *lowering, struct setting *setting) {
  if (!is_list(setting)) return read_one_number(lowering, setting);
  int count = setting->items.count;
  struct entry *entries = NEW(lowering->arena, struct entry, count);
  for (int i = 0; i < count; i++) entries[i] = read_entry(lowering, setting->items.at[i]);
  return (struct entry){
      .is_list = true, .count = count, .entries = entries, .table = add_weight_table(lowering, entries, count)};
}

/* The file's expression is lowered in any case, so that the graph's form does not depend on the host's value. */
static struct value number_value(struct lowering *lowering, const struct symbol *symbol) {
  struct entry number = read_one_number(lowering, symbol->setting);
  for (int i = 0; i < lowering->hosting->values.count; i++) {
    if (strcmp(lowering->hosting->values.at[i].name, symbol->name) != 0) continue;
    number.real = lowering->hosting->values.at[i].value;
    number.imaginary = 0;
  }
  struct value value = node_value(build_parameter(lowering->graph, number.real));
  name_node(lowering->graph, value.components[0].node, symbol->name, false);
  if (number.is_complex) value.imaginary[0] = build_parameter(lowering->graph, number.imaginary);
  return value;
}

struct value parameter_value(struct lowering *lowering, struct symbol *symbol) {
  if (symbol->known) return symbol->value;
  enter_definition(lowering, symbol->setting, 0);
  if (is_list(symbol->setting)) {
    struct entry list = read_entry(lowering, symbol->setting);
    symbol->value = (struct value){.list = arena_copy(lowering->arena, &list, sizeof list)};
  } else {
    symbol->value = number_value(lowering, symbol);
  }
  leave_definition(lowering);
  symbol->known = true;
  return symbol->value;
}

struct value entry_value(struct lowering *lowering, const struct entry *entry) {
  if (entry->is_list) return (struct value){.list = entry};
  note_choice(lowering, entry->real);
  note_choice(lowering, entry->imaginary);
  struct value real = scalar_value(listed_number(lowering, entry->real));
  if (!entry->is_complex) return real;
  return complex_value(lowering, real, scalar_value(listed_number(lowering, entry->imaginary)), NULL);
}

struct value list_as_vector(struct lowering *lowering, const struct entry *list, const struct expression *at) {
  struct value entries[AXES];
  bool fits = list->count >= 2 && list->count <= AXES;
  for (int i = 0; fits && i < list->count; i++) {
    entries[i] = entry_value(lowering, &list->entries[i]);
    fits = !entries[i].list;
  }
  if (!fits)
    expression_fail(at, "this list is no vector of two or three numbers; pick an entry, as in w{0}, or give it to "
                        "correlate_x as a weight table");
  return vector_of(lowering, entries, list->count);
}
