/* How C spells the graph's arithmetic. */
#ifndef CODELETS_EMIT_SPELLING_H
#define CODELETS_EMIT_SPELLING_H

#include "scheduler/passes/stages.h"

/* How tightly an expression binds, from the loosest. */
enum rank { RANK_CHOICE, RANK_SUM, RANK_PRODUCT, RANK_UNARY, RANK_PRIMARY };

struct expression {
  const char *text;
  enum rank rank;
};

static inline struct expression primary(const char *text) { return (struct expression){text, RANK_PRIMARY}; }

static inline const char *type_of(const struct instruction *instruction) {
  return instruction->single ? "float" : "double";
}

/* With the parentheses that keep each operation's operands, and so its rounding. */
struct expression spell_arithmetic(struct arena *arena, const struct instruction *instruction,
                                   const struct expression args[3]);

#endif
