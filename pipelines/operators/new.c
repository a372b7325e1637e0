/* new(f): a field after this step. */
#include "pipelines/lower/families.h"
#include "pipelines/operators/operators.h"

#include <string.h>

const struct argument *find_argument(const struct binding *bindings, const char *name) {
  while (bindings && strcmp(bindings->name, name) != 0) bindings = bindings->next;
  return (const struct argument *)bindings;
}

/* What a local name or a function's argument stands for. `scope` takes the arguments that it sees. */
static const struct expression *as_written(struct scope *scope, const struct expression *name) {
  if (name->kind != EXPRESSION_NAME) return name;
  if (name->local) return name->local->args.count ? as_written(scope, name->local->args.at[0]) : name;
  const struct argument *argument = find_argument(scope->arguments, name->name);
  if (!argument) return name;
  scope->arguments = argument->outer;
  return as_written(scope, argument->expression);
}

static bool names_field(const struct scope *scope, const struct expression *name) {
  while (name->kind == EXPRESSION_COMPONENT || name->kind == EXPRESSION_SUBSCRIPT) name = name->args.at[0];
  if (name->kind != EXPRESSION_NAME || name->local || find_argument(scope->arguments, name->name)) return false;
  const struct symbol *symbol = find_symbol(scope->lowering, name->name);
  const struct family *family = find_family(scope->lowering, name->name);
  return symbol ? symbol->kind == SYMBOL_FIELD : family && family->kind == SYMBOL_FIELD;
}

struct value lower_new(const struct scope *scope, const struct expression *call) {
  if (!scope->state || !scope->state->after || scope->wall)
    expression_fail(call, "new(...) may stand only in a `next`, or in a task that nothing but a `next` uses");
  struct scope later = *scope;
  const struct expression *field = as_written(&later, call->args.at[0]);
  if (!names_field(&later, field)) expression_fail(field, "new takes a field; write new(f) for each field in this");
  later.state = scope->state->after;
  return lower_complex(&later, field);
}
