#include "pipelines/syntax/expression.h"

#include "support/hash.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { DEEPEST_NESTING = 200, SHOWN_AROUND_CARET = 70 };

struct visible {
  const struct expression *local;
  int hidden; /* an earlier one of that name, or -1 */
};

struct parser {
  const struct setting *setting;
  const char *at;
  int depth;
  LIST(struct visible) locals;
  struct table innermost; /* of each name among them */
};

const char *expression_message(const struct expression *at, const char *cause) {
  const struct setting *setting = at->setting;
  struct text message = text_new(setting->arena);
  struct place place = setting->place;
  for (int i = 0; i < at->column; i++) place.line += place.line && setting->text[i] == '\n';
  text_print(&message, "%s%s: %s\n    ", place_prefix(setting->arena, place), setting_path(setting), cause);
  int first = GREATER(at->column - SHOWN_AROUND_CARET, 0);
  for (int i = first; setting->text[i] && i < at->column + SHOWN_AROUND_CARET; i++)
    text_append(&message, (unsigned char)setting->text[i] < ' ' ? " " : &setting->text[i], 1);
  text_print(&message, "\n    %*s^", at->column - first, "");
  return message.chars;
}

void expression_fail(const struct expression *at, const char *format, ...) {
  struct text cause = text_new(at->setting->arena);
  va_list arguments;
  va_start(arguments, format);
  text_vprint(&cause, format, arguments);
  va_end(arguments);
  fail(at->setting->arena->error, FAULT_INPUT, "%s", expression_message(at, cause.chars));
}

static void skip_space(struct parser *parser) {
  while (isspace((unsigned char)*parser->at) || !strncmp(parser->at, "\xC2\xA0", 2))
    parser->at += *parser->at == '\xC2' ? 2 : 1;
}

/* A node that starts at the next token. */
static struct expression *begin(struct parser *parser, enum expression_kind kind) {
  skip_space(parser);
  struct expression *node = NEW(parser->setting->arena, struct expression, 1);
  *node = (struct expression){
      .kind = kind, .setting = parser->setting, .column = (int)(parser->at - parser->setting->text)};
  return node;
}

static _Noreturn void expected(struct parser *parser, const char *what) {
  const struct expression *here = begin(parser, EXPRESSION_NAME);
  if (!strncmp(parser->at, "\xE2\x88\x92", 3)) expression_fail(here, "write a minus sign as a plain hyphen (-)");
  if ((unsigned char)*parser->at > 127)
    expression_fail(here, "expressions are plain ASCII; names are letters, digits and _");
  if (*parser->at == ',' && isdigit((unsigned char)parser->at[1]))
    expression_fail(here, "write numbers with a decimal point, not a comma");
  if (*parser->at == '=') expression_fail(here, "expected %s; to compare, write ==", what);
  expression_fail(here, "expected %s", what);
}

static bool looking_at(struct parser *parser, const char *token) {
  skip_space(parser);
  return !strncmp(parser->at, token, strlen(token));
}

static bool take(struct parser *parser, const char *token) {
  if (!looking_at(parser, token)) return false;
  parser->at += strlen(token);
  return true;
}

static void expect(struct parser *parser, const char *token) {
  if (!take(parser, token)) expected(parser, format(parser->setting->arena, "'%s'", token));
}

static void add_argument(struct expression *node, const struct expression *argument) {
  APPEND(node->setting->arena, node->args, argument);
}

/* If the next token is `spelling`, takes it and returns its node, with `left` as first argument if there is one. */
static struct expression *take_operator(struct parser *parser, const char *spelling, const struct expression *left) {
  if (!looking_at(parser, spelling)) return NULL;
  struct expression *node = begin(parser, EXPRESSION_OPERATOR);
  node->name = spelling;
  parser->at += strlen(spelling);
  if (left) add_argument(node, left);
  return node;
}

static const char *past_name(const char *at) {
  while (*at == '_' || (*at > 0 && isalnum((unsigned char)*at))) at++;
  return at;
}

static struct expression *parse_name(struct parser *parser) {
  struct expression *node = begin(parser, EXPRESSION_NAME);
  const char *start = parser->at;
  parser->at = past_name(start);
  if (parser->at == start) expected(parser, "a number, a name or '('");
  node->name = arena_string(parser->setting->arena, start, parser->at - start);
  return node;
}

static const struct expression *parse_conditional(struct parser *parser);

static int find_local(const struct parser *parser, const char *name) {
  return table_get(&parser->innermost, name, strlen(name));
}

/* Adds a local name to its block. It is seen from here on. */
static void show_local(struct parser *parser, struct expression *block, struct expression *local) {
  local->kind = EXPRESSION_LOCAL;
  local->block = block;
  local->position = block->args.count;
  add_argument(block, local);
  APPEND(parser->setting->arena, parser->locals, (struct visible){local, find_local(parser, local->name)});
  table_put(&parser->innermost, local->name, strlen(local->name), parser->locals.count - 1);
}

static void hide_locals(struct parser *parser, int kept) {
  while (parser->locals.count > kept) {
    struct visible last = parser->locals.at[--parser->locals.count];
    table_put(&parser->innermost, last.local->name, strlen(last.local->name), last.hidden);
  }
}

static bool defines_local(struct parser *parser) {
  skip_space(parser);
  struct parser ahead = *parser;
  ahead.at = past_name(parser->at);
  return ahead.at != parser->at && !isdigit((unsigned char)*parser->at) && take(&ahead, "=") && *ahead.at != '=';
}

static const struct expression *parse_block(struct parser *parser) {
  if (!defines_local(parser)) return parse_conditional(parser);
  struct expression *block = begin(parser, EXPRESSION_BLOCK);
  int outer = parser->locals.count;
  while (defines_local(parser)) {
    struct expression *local = parse_name(parser);
    expect(parser, "=");
    add_argument(local, parse_conditional(parser));
    if (!take(parser, ";")) expected(parser, "';' and an expression after this local name; to compare, write ==");
    show_local(parser, block, local);
  }
  add_argument(block, parse_conditional(parser));
  hide_locals(parser, outer);
  return block;
}

static void parse_arguments(struct parser *parser, struct expression *node, const char *closing) {
  if (take(parser, closing)) return;
  do add_argument(node, parse_block(parser));
  while (take(parser, ","));
  expect(parser, closing);
}

static const struct expression *parse_primary(struct parser *parser) {
  if (take(parser, "(")) {
    const struct expression *inner = parse_block(parser);
    expect(parser, ")");
    return inner;
  }
  if (isdigit((unsigned char)parser->at[*parser->at == '.'])) {
    struct expression *node = begin(parser, EXPRESSION_NUMBER);
    node->number = parse_number(parser->at, &parser->at);
    if (isinf(node->number)) expression_fail(node, "this number is too large");
    if ((*parser->at == 'j' || *parser->at == 'J') && past_name(parser->at) == parser->at + 1) {
      node->kind = EXPRESSION_IMAGINARY;
      parser->at++;
    }
    return node;
  }
  struct expression *node = parse_name(parser);
  if (take(parser, "(")) {
    node->kind = EXPRESSION_CALL;
    parse_arguments(parser, node, ")");
  } else if (find_local(parser, node->name) >= 0) {
    node->local = parser->locals.at[find_local(parser, node->name)].local;
  }
  return node;
}

static void descend(struct parser *parser) {
  if (++parser->depth > DEEPEST_NESTING)
    expression_fail(begin(parser, EXPRESSION_NAME), "the expression is nested too deeply");
}

static struct expression *named_like(const struct expression *name, enum expression_kind kind) {
  struct expression node = {.kind = kind, .name = name->name, .setting = name->setting, .column = name->column};
  return arena_copy(name->setting->arena, &node, sizeof node);
}

/* sum{a, b}(e) is sum{a}(sum{b}(e)). */
static const struct expression *parse_fold(struct parser *parser, const struct expression *head, int position) {
  if (position == head->args.count) return parse_block(parser);
  const struct expression *index = head->args.at[position];
  if (index->kind != EXPRESSION_NAME) expression_fail(index, "a fold runs over an index, so its name belongs here");
  struct expression *fold = named_like(head->args.at[0], EXPRESSION_FOLD);
  int outer = parser->locals.count;
  descend(parser);
  show_local(parser, fold, named_like(index, EXPRESSION_LOCAL));
  add_argument(fold, parse_fold(parser, head, position + 1));
  hide_locals(parser, outer);
  parser->depth--;
  return fold;
}

static bool is_fold(const char *name) {
  static const char *const folds[] = {"sum", "product", "min", "max", "vec"};
  for (int i = 0; i < COUNT_OF(folds); i++)
    if (!strcmp(name, folds[i])) return true;
  return false;
}

static const struct expression *parse_subscripted_call(struct parser *parser, const struct expression *head) {
  if (is_fold(head->args.at[0]->name)) {
    const struct expression *fold = parse_fold(parser, head, 1);
    expect(parser, ")");
    return fold;
  }
  struct expression *call = named_like(head->args.at[0], EXPRESSION_AXIS_CALL);
  call->axes = head;
  parse_arguments(parser, call, ")");
  return call;
}

/* M{a}{b} is M{a, b}. */
static const struct expression *parse_subscripts(struct parser *parser, const struct expression *operand) {
  struct expression *node = take_operator(parser, "{", operand);
  node->kind = EXPRESSION_SUBSCRIPT;
  node->column = operand->column;
  do {
    if (looking_at(parser, "}")) expected(parser, "a subscript");
    parse_arguments(parser, node, "}");
  } while (take(parser, "{"));
  return operand->kind == EXPRESSION_NAME && take(parser, "(") ? parse_subscripted_call(parser, node) : node;
}

static const struct expression *parse_postfix(struct parser *parser) {
  const struct expression *operand = parse_primary(parser);
  for (struct expression *node;; operand = node) {
    while (looking_at(parser, "{")) operand = parse_subscripts(parser, operand);
    if ((node = take_operator(parser, "[", operand))) {
      node->kind = EXPRESSION_SHIFT;
      parse_arguments(parser, node, "]");
    } else if ((node = take_operator(parser, ".", operand))) {
      node->kind = EXPRESSION_COMPONENT;
      node->name = parse_name(parser)->name;
    } else {
      return operand;
    }
  }
}

/* Signs, and powers, which bind tighter on their left and take a sign on their right. */
static const struct expression *parse_unary(struct parser *parser) {
  while (take(parser, "+")) continue;
  struct expression *node = take_operator(parser, "-", NULL);
  if (!node) node = take_operator(parser, "!", NULL);
  if (!node) {
    const struct expression *base = parse_postfix(parser);
    node = take_operator(parser, looking_at(parser, "**") ? "**" : "^", base);
    if (!node) return base;
    node->name = "^";
  }
  descend(parser);
  add_argument(node, parse_unary(parser));
  parser->depth--;
  return node;
}

/* The binary operators, from the loosest to the tightest. */
enum { LEVEL_OR, LEVEL_AND, LEVEL_EQUALITY, LEVEL_ORDER, LEVEL_SUM, LEVEL_PRODUCT, LEVELS };

static const struct expression *parse_binary(struct parser *parser, int level);

/* An operator of this level with its right side, or NULL if none comes next. */
static const struct expression *take_operation(struct parser *parser, int level, const struct expression *left) {
  static const char *const levels[LEVELS][5] = {{"||"},     {"&&"},    {"==", "!="}, {"<=", ">=", "<", ">"},
                                                {"+", "-"}, {"*", "/"}};
  struct expression *node = NULL;
  for (const char *const *spelling = levels[level]; *spelling && !node; spelling++)
    node = take_operator(parser, *spelling, left);
  if (node) add_argument(node, parse_binary(parser, level + 1));
  return node;
}

static const struct expression *parse_chain(struct parser *parser, int level, const struct expression *first) {
  const struct expression *link = take_operation(parser, level, NULL);
  if (!link) return first;
  struct expression *chain = begin(parser, EXPRESSION_CHAIN);
  chain->column = first->column;
  add_argument(chain, first);
  for (; link; link = take_operation(parser, level, NULL)) {
    if (first->name[0] == '!' || link->name[0] == '!')
      expression_fail(link, "a chain with != can be read in two ways; write a != b && b != c, or (a != b) != c");
    add_argument(chain, link);
  }
  return chain;
}

static const struct expression *parse_binary(struct parser *parser, int level) {
  if (level == LEVELS) return parse_unary(parser);
  const struct expression *left = parse_binary(parser, level + 1);
  for (const struct expression *node; (node = take_operation(parser, level, left)); left = node)
    if (level == LEVEL_EQUALITY || level == LEVEL_ORDER) return parse_chain(parser, level, node);
  return left;
}

static const struct expression *parse_conditional(struct parser *parser) {
  descend(parser);
  const struct expression *condition = parse_binary(parser, 0);
  struct expression *node = take_operator(parser, "?", condition);
  if (node) {
    add_argument(node, parse_conditional(parser));
    expect(parser, ":");
    add_argument(node, parse_conditional(parser));
  }
  parser->depth--;
  return node ? node : condition;
}

static const struct expression *parse_function(struct parser *parser) {
  struct expression *node = begin(parser, EXPRESSION_FUNCTION);
  if (!strstr(parser->at, "->") || !take(parser, "(")) expected(parser, "a function, such as \"(a, b) -> a + b\"");
  parse_arguments(parser, node, ")");
  for (int i = 0; i < node->args.count; i++) {
    const struct expression *argument = node->args.at[i];
    if (argument->kind != EXPRESSION_NAME) expression_fail(argument, "expected an argument's name");
    for (int j = 0; j < i; j++)
      if (!strcmp(node->args.at[j]->name, argument->name))
        expression_fail(argument, "two arguments are named '%s'", argument->name);
  }
  expect(parser, "->");
  add_argument(node, parse_block(parser));
  return node;
}

static const struct expression *parse_once(struct setting *setting, const struct expression *(*rule)(struct parser *)) {
  if (setting->kind == SETTING_LIST && setting->items.count == 1) return parse_once(setting->items.at[0], rule);
  if (!setting->text) setting_fail(setting, "expected one number, or one expression in quotes");
  if (setting->parsed) return setting->parsed;
  struct parser parser = {.setting = setting, .at = setting->text, .innermost.arena = setting->arena};
  setting->parsed = rule(&parser);
  skip_space(&parser);
  if (*parser.at) expected(&parser, "an operator, such as *, or the end of the expression");
  return setting->parsed;
}

const struct expression *setting_expression(struct setting *setting) { return parse_once(setting, parse_block); }

const struct expression *setting_function(struct setting *setting) { return parse_once(setting, parse_function); }
