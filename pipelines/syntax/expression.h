/* The syntax of expressions. */
#ifndef PIPELINES_SYNTAX_EXPRESSION_H
#define PIPELINES_SYNTAX_EXPRESSION_H

#include "pipelines/syntax/settings.h"

enum expression_kind {
  EXPRESSION_NUMBER,
  EXPRESSION_IMAGINARY, /* `number` times the imaginary unit */
  EXPRESSION_NAME,
  EXPRESSION_CALL,      /* name(args...) */
  EXPRESSION_AXIS_CALL, /* name{axes...}(args...) */
  EXPRESSION_FOLD,      /* name{args[0]}(args[1]), a block whose one local name is the index */
  EXPRESSION_SUBSCRIPT, /* args[0]{args[1]...} */
  EXPRESSION_SHIFT,     /* args[0][args[1]...] */
  EXPRESSION_COMPONENT, /* args[0].name */
  EXPRESSION_OPERATOR,  /* `name` is its spelling; "?" has three arguments */
  EXPRESSION_CHAIN,     /* a < b < c: a comparison, then further ones that each hold their right side alone */
  EXPRESSION_BLOCK,     /* local names, then the expression that sees them */
  EXPRESSION_LOCAL,     /* name = args[0]; or with no argument, a fold's index */
  EXPRESSION_FUNCTION   /* (args...) -> the last argument */
};

struct expression {
  enum expression_kind kind;
  const char *name;
  double number;
  LIST(const struct expression *) args;
  const struct setting *setting;
  int column;                     /* in the setting's text */
  const struct expression *axes;  /* of an axis call: its name with the subscripts */
  const struct expression *local; /* the definition of a name, if that is local */
  const struct expression *block; /* that holds a local name, */
  int position;                   /* and where */
};

/* The expression after any local names. */
static inline const struct expression *past_locals(const struct expression *expression) {
  while (expression->kind == EXPRESSION_BLOCK) expression = expression->args.at[expression->args.count - 1];
  return expression;
}

/* Parses a string or a number, once. */
const struct expression *setting_expression(struct setting *setting);
const struct expression *setting_function(struct setting *setting);

/* "file:line: cause", then the expression with a caret beneath it. */
const char *expression_message(const struct expression *at, const char *cause);
_Noreturn void expression_fail(const struct expression *at, const char *format, ...) PRINTF_LIKE(2);

#endif
