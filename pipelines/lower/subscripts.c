/* Subscripts and folds. Both are resolved here, so that the graph holds only what a file written out would. */
#include "pipelines/lower/arithmetic.h"
#include "pipelines/lower/complex.h"
#include "pipelines/lower/families.h"
#include "pipelines/lower/lower.h"

#include <math.h>
#include <string.h>

int lower_position(const struct scope *scope, const struct expression *at, int count, const char *what) {
  double position = expect_constant(scope, lower_expression(scope, at), at);
  note_choice(scope->lowering, position);
  if (position == floor(position) && position >= 0 && position < count) return (int)position;
  if (scope->out_of_range && count) {
    *scope->out_of_range = true;
    return position > 0 ? count - 1 : 0;
  }
  if (position != floor(position)) expression_fail(at, "a subscript is a whole number, not %.17g", position);
  expression_fail(at, "the subscript %.17g is out of range: %s has %d, counted from 0", position, what, count);
}

int axis_count(struct lowering *lowering) {
  grid_read_points(lowering);
  const struct grid *domain = &lowering->graph->domain;
  return domain->mesh ? GREATER(domain->dimensions, 2) : domain->dimensions;
}

static bool is_hidden(const struct scope *scope, const struct expression *name) {
  for (const struct binding *binding = scope->arguments; binding; binding = binding->next)
    if (!strcmp(binding->name, name->name)) return true;
  return name->local;
}

static struct symbol *pick_member(const struct scope *scope, const struct family *family,
                                  const struct expression *subscript) {
  if (subscript->args.count - 1 < family->rank)
    expression_fail(subscript, "'%s' is an array over %d indices, and needs a subscript for each",
                    family->setting->name, family->rank);
  int number = 0;
  for (int i = 0; i < family->rank; i++) {
    int count = family->indices[i]->count;
    number = number * count + lower_position(scope, subscript->args.at[1 + i], count, family->setting->name);
  }
  return &scope->lowering->symbols.at[family->first + number * family->parts];
}

static struct value unit_vector(const struct scope *scope, const struct expression *at) {
  struct value unit = {.count = axis_count(scope->lowering)};
  int axis = lower_position(scope, at, unit.count, "the list of axes");
  for (int c = 0; c < unit.count; c++) unit.components[c] = listed_number(scope->lowering, c == axis);
  return unit;
}

/* A scalar serves as a vector of one. */
static struct value pick(const struct scope *scope, struct value from, const struct expression *at) {
  if (!from.list)
    return component_of(from, lower_position(scope, at, from.count, from.count > 1 ? "the vector" : "a scalar"));
  return entry_value(scope->lowering, &from.list->entries[lower_position(scope, at, from.list->count, "the list")]);
}

/* With no subscript, a list of one number is that number. */
static struct value as_list_of_one(struct lowering *lowering, const struct symbol *symbol, struct value value) {
  if (!symbol || symbol->kind != SYMBOL_PARAMETER || symbol->setting->kind != SETTING_LIST || value.list) return value;
  return entry_value(lowering, &(struct entry){.is_complex = is_complex(value),
                                               .real = node_at(lowering->graph, value.components[0].node)->value,
                                               .imaginary = node_at(lowering->graph, value.imaginary[0])->value});
}

struct value lower_subscript(const struct scope *scope, const struct expression *subscript) {
  struct lowering *lowering = scope->lowering;
  const struct expression *operand = subscript->args.at[0];
  bool is_global = operand->kind == EXPRESSION_NAME && !is_hidden(scope, operand);
  const struct family *family = is_global ? find_family(lowering, operand->name) : NULL;
  struct value value;
  int used = 0;
  if (family) {
    expect_changing(scope, operand);
    value = member_value(scope, pick_member(scope, family, subscript));
    used = family->rank;
  } else if (is_global && !strcmp(operand->name, "unit") && !find_definition(lowering, operand->name)) {
    value = unit_vector(scope, subscript->args.at[++used]);
  } else {
    value = as_list_of_one(lowering, is_global ? find_symbol(lowering, operand->name) : NULL,
                           lower_anything(scope, operand));
  }
  while (++used < subscript->args.count) value = pick(scope, value, subscript->args.at[used]);
  return value;
}

struct symbol_range named_symbols(struct lowering *lowering, struct setting *setting) {
  const char *name = setting_string(setting);
  const struct expression *subscript = strchr(name, '{') ? chosen_branch(lowering, setting_expression(setting)) : NULL;
  if (subscript && subscript->kind == EXPRESSION_SUBSCRIPT && subscript->args.at[0]->kind == EXPRESSION_NAME) {
    const struct family *array = find_family(lowering, subscript->args.at[0]->name);
    if (array && array->rank >= subscript->args.count - 1)
      return (struct symbol_range){pick_member(&(struct scope){.lowering = lowering}, array, subscript), array->parts};
  }
  struct symbol *symbol = find_symbol(lowering, name);
  if (symbol && symbol->kind != SYMBOL_PARAMETER) return (struct symbol_range){symbol, 1};
  const struct family *family = find_family(lowering, name);
  if (family) return (struct symbol_range){&lowering->symbols.at[family->first], family->count};
  int member = table_get(&lowering->member_names, name, strlen(name));
  return (struct symbol_range){member < 0 ? NULL : &lowering->symbols.at[member], member >= 0};
}

static struct value fold_term(const struct scope *scope, const struct expression *fold, int position) {
  struct frame frame;
  struct scope inner = open_block(scope, fold, &frame);
  define_local(&inner, scalar_value(listed_number(scope->lowering, position)));
  struct value term = lower_complex(&inner, fold->args.at[1]);
  close_block(&inner);
  return term;
}

static struct value fold_into_vector(const struct scope *scope, const struct expression *fold, int count) {
  struct value terms[AXES];
  if (count > AXES)
    expression_fail(fold->args.at[0], "a vector has at most three components, and this index counts %d", count);
  for (int i = 0; i < count; i++) {
    terms[i] = fold_term(scope, fold, i);
    expect_scalar(real_part(scope->lowering, terms[i]), fold->args.at[1]);
  }
  return vector_of(scope->lowering, terms, count);
}

static struct value fold_in(struct lowering *lowering, const struct expression *fold, struct term so_far,
                            struct value term) {
  const struct expression *body = fold->args.at[1];
  if (!strcmp(fold->name, "sum")) return add_terms_of_sum(lowering, OP_ADD, so_far, (struct term){term, body}, fold);
  if (!strcmp(fold->name, "product")) return multiply_values(lowering, OP_MULTIPLY, so_far.value, term, fold);
  enum op op = strcmp(fold->name, "min") ? OP_MAX : OP_MIN;
  return scalar_value(combine(lowering, op, expect_scalar(so_far.value, body), expect_scalar(term, body), fold));
}

struct value lower_fold(const struct scope *scope, const struct expression *fold) {
  const struct expression *name = fold->args.at[0];
  struct index *index = find_index(scope->lowering, name->name);
  if (!index)
    expression_fail(name, "'%s' is not an index; declare it as in indices = { %s = 3; }", name->name, name->name);
  int count = index_count(scope->lowering, index);
  if (!strcmp(fold->name, "vec")) return fold_into_vector(scope, fold, count);
  struct term so_far = {fold_term(scope, fold, 0), fold->args.at[1]};
  for (int i = 1; i < count; i++)
    so_far = (struct term){fold_in(scope->lowering, fold, so_far, fold_term(scope, fold, i)), NULL};
  return so_far.value;
}
