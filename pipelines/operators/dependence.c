/* Tells coefficients from the solution. It reads what was written, since in the initial state both are mere formulas
 * of position. The expression has been lowered, but for the branches that constant conditions skip. */
#include "pipelines/lower/families.h"
#include "pipelines/operators/operators.h"

enum { DEEPEST_CALL = 20000 };

struct search {
  struct lowering *lowering;
  struct table cleared; /* the tasks and arguments that have been searched in vain */
  int depth;
};

static bool uses_solution(struct search *search, const struct expression *expression, const struct binding *bindings);

static bool is_first_visit(struct search *search, const void *definition) {
  if (table_get(&search->cleared, (const void *)&definition, sizeof definition) >= 0) return false;
  table_put(&search->cleared, (const void *)&definition, sizeof definition, 0);
  return true;
}

static bool task_uses_solution(struct search *search, struct setting *task) {
  struct setting *value = setting_find(task, "solve");
  if (!value) value = task->kind == SETTING_GROUP ? setting_require(task, "value") : task;
  for (int i = 0; i < setting_count(value); i++)
    if (uses_solution(search, setting_expression(setting_item(value, i)), NULL)) return true;
  return false;
}

static bool name_uses_solution(struct search *search, const char *name, const struct binding *bindings) {
  const struct argument *argument = find_argument(bindings, name);
  if (argument) return is_first_visit(search, argument) && uses_solution(search, argument->expression, argument->outer);
  const struct family *family = find_family(search->lowering, name);
  const struct symbol *symbol =
      family ? &search->lowering->symbols.at[family->first] : find_symbol(search->lowering, name);
  if (!symbol || symbol->kind == SYMBOL_PARAMETER) return false;
  if (symbol->kind == SYMBOL_TASK) return is_first_visit(search, symbol) && task_uses_solution(search, symbol->setting);
  return is_evolved(symbol) || search->lowering->graph->host.rates;
}

static bool function_uses_solution(struct search *search, const struct expression *function,
                                   const struct expression *call, const struct binding *outer) {
  if (call->args.count != function->args.count - 1 || search->depth == DEEPEST_CALL) return true;
  struct argument *arguments = NEW(search->cleared.arena, struct argument, call->args.count);
  const struct binding *inner = NULL;
  for (int i = 0; i < call->args.count; i++) {
    arguments[i] = (struct argument){{.name = function->args.at[i]->name, .next = inner}, call->args.at[i], outer};
    inner = &arguments[i].binding;
  }
  search->depth++;
  bool uses = uses_solution(search, function->args.at[call->args.count], inner);
  search->depth--;
  return uses;
}

static bool local_uses_solution(struct search *search, const struct expression *local, const struct binding *bindings) {
  const void *key[] = {local, bindings};
  if (!local->args.count || table_get(&search->cleared, (const void *)key, sizeof key) >= 0) return false;
  table_put(&search->cleared, (const void *)key, sizeof key, 0);
  return uses_solution(search, local->args.at[0], bindings);
}

static bool uses_solution(struct search *search, const struct expression *expression, const struct binding *bindings) {
  expression = past_locals(expression);
  if (expression->local) return local_uses_solution(search, expression->local, bindings);
  if (expression->kind == EXPRESSION_NAME) return name_uses_solution(search, expression->name, bindings);
  struct setting *function = expression->kind == EXPRESSION_CALL
                                 ? setting_find(setting_find(search->lowering->root, "functions"), expression->name)
                                 : NULL;
  if (function && function->kind != SETTING_GROUP)
    return function_uses_solution(search, setting_function(function), expression, bindings);
  for (int i = 0; i < expression->args.count; i++)
    if (uses_solution(search, expression->args.at[i], bindings)) return true;
  return false;
}

bool depends_on_solution(const struct scope *scope, const struct expression *expression) {
  struct search search = {scope->lowering, {.arena = arena_child(scope->lowering->arena)}, 0};
  bool depends = uses_solution(&search, expression, scope->arguments);
  arena_clear(search.cleared.arena);
  return depends;
}
