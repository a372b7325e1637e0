#include "codelets/emit/spelling.h"

#include "support/text.h"

static const char *at_least(struct arena *arena, struct expression operand, enum rank rank) {
  return operand.rank >= rank ? operand.text : format(arena, "(%s)", operand.text);
}

static struct expression infix(struct arena *arena, const struct expression args[3], const char *sign, enum rank rank) {
  return (struct expression){
      format(arena, "%s %s %s", at_least(arena, args[0], rank), sign, at_least(arena, args[1], rank + 1)), rank};
}

static struct expression call(struct arena *arena, const char *prefix, const char *name, const char *suffix,
                              const struct expression args[3]) {
  struct text text = text_new(arena);
  text_print(&text, "%s%s%s(", prefix, name, suffix);
  for (int i = 0; i < 3 && args[i].text; i++) text_print(&text, "%s%s", i ? ", " : "", args[i].text);
  text_print(&text, ")");
  return primary(text.chars);
}

static struct expression choice(struct arena *arena, const char *test, const char *yes, const char *no) {
  return (struct expression){format(arena, "%s ? %s : %s", test, yes, no), RANK_CHOICE};
}

static struct expression truth(struct arena *arena, const char *test, bool single) {
  return choice(arena, test, single ? "1.0f" : "1.0", single ? "0.0f" : "0.0");
}

static const char *is_true(struct arena *arena, struct expression operand) {
  return format(arena, "%s != 0", at_least(arena, operand, RANK_SUM));
}

struct expression spell_arithmetic(struct arena *arena, const struct instruction *instruction,
                                   const struct expression args[3]) {
  const char *name = op_facts(instruction->op)->name, *f = instruction->single ? "f" : "";
  switch (instruction->op) {
  case OP_CONVERT:
    return (struct expression){format(arena, "(%s)%s", type_of(instruction), at_least(arena, args[0], RANK_UNARY)),
                               RANK_UNARY};
  case OP_NEGATE: return (struct expression){format(arena, "-%s", at_least(arena, args[0], RANK_PRIMARY)), RANK_UNARY};
  case OP_ADD:
  case OP_SUBTRACT: return infix(arena, args, name, RANK_SUM);
  case OP_MULTIPLY:
  case OP_SCALE:
  case OP_DIVIDE: return infix(arena, args, name, RANK_PRODUCT);
  case OP_LESS:
  case OP_AT_MOST:
  case OP_EQUAL:
  case OP_UNEQUAL: return truth(arena, infix(arena, args, name, RANK_SUM).text, instruction->single);
  case OP_AND:
  case OP_OR:
    return truth(arena, format(arena, "(%s) %c (%s)", is_true(arena, args[0]), name[0], is_true(arena, args[1])),
                 instruction->single);
  case OP_SELECT: return choice(arena, is_true(arena, args[0]), args[1].text, args[2].text);
  case OP_FMA: return call(arena, "", "fma", f, args);
  case OP_QUOTIENT: return call(arena, "st_", "quotient", f, args);
  case OP_ABS: return call(arena, "", "fabs", f, args);
  case OP_FLOOR:
  case OP_CEIL:
  case OP_SQRT: return call(arena, "", name, f, args);
  default: return call(arena, "st_", name, f, args);
  }
}
