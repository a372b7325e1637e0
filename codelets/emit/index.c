/* An expression is read into an affine form: a constant plus multiples of terms. Whatever is not affine, such as a
 * remainder, becomes a term of its own. A product is not spread over a sum, since that would cost instructions. */
#include "codelets/emit/index.h"

#include "support/invariant.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct term {
  const char *text;
  int64_t factor;
  bool is_product; /* its text needs parentheses to follow an operator of its own rank */
};

struct affine {
  int64_t constant;
  int before;              /* terms that stand before the constant; compilers are sensitive even to that order */
  LIST(struct term) terms; /* none has the factor 0 */
};

struct reader {
  struct arena *arena;
  const char *at;
};

static struct affine lone_term(struct arena *arena, const char *text, bool is_product) {
  struct affine affine = {0};
  APPEND(arena, affine.terms, (struct term){text, 1, is_product});
  return affine;
}

static void add_term(struct arena *arena, struct affine *sum, struct term term) {
  int i = 0;
  while (i < sum->terms.count && strcmp(sum->terms.at[i].text, term.text) != 0) i++;
  if (i == sum->terms.count) APPEND(arena, sum->terms, term);
  else if (!(sum->terms.at[i].factor += term.factor))
    memmove(&sum->terms.at[i], &sum->terms.at[i + 1], (--sum->terms.count - i) * sizeof term);
}

/* sum + factor * other */
static struct affine added(struct arena *arena, struct affine sum, int64_t factor, struct affine other) {
  if (!sum.constant) sum.before = sum.terms.count + other.before;
  sum.constant += factor * other.constant;
  for (const struct term *term = other.terms.at; factor && term < other.terms.at + other.terms.count; term++)
    add_term(arena, &sum, (struct term){term->text, factor * term->factor, term->is_product});
  return sum;
}

static void print_constant(struct text *text, int64_t constant) {
  if (!text->length) text_print(text, "%" PRId64, constant);
  else if (constant) text_print(text, " %c %" PRId64, constant < 0 ? '-' : '+', imaxabs(constant));
}

static const char *as_sum(struct arena *arena, struct affine affine) {
  struct text text = text_new(arena);
  int count = affine.terms.count, before = count && affine.terms.at->factor < 0 ? 0
                                           : affine.constant                    ? LESSER(affine.before, count)
                                                                                : count;
  for (int i = 0; i < count; i++) {
    const struct term *term = &affine.terms.at[i];
    if (i == before) print_constant(&text, affine.constant);
    text_print(&text, "%s%s", term->factor < 0 ? " - " : text.length ? " + " : "", term->text);
    if (imaxabs(term->factor) != 1) text_print(&text, " * %" PRId64, imaxabs(term->factor));
  }
  if (before == count) print_constant(&text, affine.constant);
  return text.chars;
}

static bool is_sum(struct affine affine) {
  return affine.terms.count > 1 || (affine.terms.count && (affine.constant || affine.terms.at->factor < 0));
}

/* To stand on the left of *, / or %. */
static const char *as_product(struct arena *arena, struct affine affine) {
  return format(arena, is_sum(affine) ? "(%s)" : "%s", as_sum(arena, affine));
}

/* To stand anywhere. */
static const char *as_operand(struct arena *arena, struct affine affine) {
  bool is_product = affine.terms.count && (affine.terms.at->is_product || affine.terms.at->factor != 1);
  return format(arena, is_sum(affine) || is_product ? "(%s)" : "%s", as_sum(arena, affine));
}

static struct affine combined(struct arena *arena, struct affine left, char op, struct affine right) {
  bool by_constant = !right.terms.count;
  int64_t by = right.constant;
  if (by_constant && op == '*' && (!is_sum(left) || by == 0 || by == 1))
    return added(arena, (struct affine){0}, by, left);
  if (by_constant && op == '/' && by == 1) return left;
  if (by_constant && op == '%' && by == 1) return (struct affine){0};
  if (by_constant && by && !left.terms.count)
    return (struct affine){.constant = op == '/' ? left.constant / by : left.constant % by};
  if (!left.terms.count && !left.constant) return left;
  return lone_term(arena, format(arena, "%s %c %s", as_product(arena, left), op, as_operand(arena, right)), true);
}

static char next_character(struct reader *reader) {
  reader->at += strspn(reader->at, " ");
  return *reader->at;
}

/* Skips a name or a number, with any members, arguments and subscripts. */
static const char *end_of_name(const char *at) {
  for (int depth = 0; *at; at++) {
    if (at[0] == '-' && at[1] == '>') at++;
    else if (*at == '(' || *at == '[') depth++;
    else if (depth) depth -= *at == ')' || *at == ']';
    else if (!strchr(WORD_CHARACTERS ".", *at)) break;
  }
  return at;
}

static const char *read_cast(struct reader *reader) {
  static const char *const casts[] = {"(idx)", "(int)", "(unsigned)"};
  for (int i = 0; i < COUNT_OF(casts); i++) {
    if (strncmp(reader->at, casts[i], strlen(casts[i])) != 0) continue;
    reader->at += strlen(casts[i]);
    return casts[i];
  }
  return NULL;
}

static struct affine read_expression(struct reader *reader);

static struct affine read_operand(struct reader *reader) {
  struct arena *arena = reader->arena;
  char first = next_character(reader);
  const char *start = reader->at, *cast = read_cast(reader);
  if (cast) {
    struct affine operand = read_operand(reader);
    return !operand.terms.count && operand.constant >= 0
               ? operand
               : lone_term(arena, format(arena, "%s%s", cast, as_operand(arena, operand)), false);
  }
  if (first == '-' || first == '(') reader->at++;
  if (first == '-') return added(arena, (struct affine){0}, -1, read_operand(reader));
  if (first == '(') {
    struct affine inner = read_expression(reader);
    INVARIANT(arena->error, next_character(reader) == ')');
    reader->at++;
    return inner;
  }
  reader->at = end_of_name(start);
  INVARIANT(arena->error, reader->at > start);
  if (start + strspn(start, "0123456789") == reader->at) return (struct affine){.constant = strtoll(start, NULL, 10)};
  return lone_term(arena, arena_string(arena, start, reader->at - start), false);
}

static struct affine read_product(struct reader *reader) {
  struct affine product = read_operand(reader);
  for (char op; (op = next_character(reader)) == '*' || op == '/' || op == '%';) {
    reader->at++;
    product = combined(reader->arena, product, op, read_operand(reader));
  }
  return product;
}

static struct affine read_sum(struct reader *reader) {
  struct affine sum = read_product(reader);
  for (char op; (op = next_character(reader)) == '+' || op == '-';) {
    reader->at++;
    sum = added(reader->arena, sum, op == '+' ? 1 : -1, read_product(reader));
  }
  return sum;
}

static struct affine read_expression(struct reader *reader) {
  struct arena *arena = reader->arena;
  struct affine value = read_sum(reader);
  while (next_character(reader) == '&') {
    reader->at++;
    struct affine mask = read_sum(reader);
    if (!mask.terms.count && mask.constant == -1) continue;
    value = lone_term(arena, format(arena, "(%s & %s)", as_operand(arena, value), as_operand(arena, mask)), false);
  }
  return value;
}

const char *folded(struct arena *arena, const char *format, ...) {
  struct text text = text_new(arena);
  va_list arguments;
  va_start(arguments, format);
  text_vprint(&text, format, arguments);
  va_end(arguments);
  struct reader reader = {arena, text.chars};
  struct affine affine = read_expression(&reader);
  INVARIANT(arena->error, !next_character(&reader));
  return as_sum(arena, affine);
}
