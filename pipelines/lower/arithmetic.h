/* The operators of expressions: arithmetic, logic and choice. */
#ifndef PIPELINES_LOWER_ARITHMETIC_H
#define PIPELINES_LOWER_ARITHMETIC_H

#include "pipelines/lower/lowering.h"

struct value lower_operator(const struct scope *scope, const struct expression *expression);
struct value lower_chain(const struct scope *scope, const struct expression *chain);

/* A term of a sum, with the way that it was written, if it was. */
struct term {
  struct value value;
  const struct expression *written;
};
struct value add_terms_of_sum(struct lowering *lowering, enum op op, struct term a, struct term b,
                              const struct expression *at);
struct value multiply_values(struct lowering *lowering, enum op op, struct value a, struct value b,
                             const struct expression *at);

/* What is left of an expression past its local names and constant conditions, such as a word or a boundary rule. */
const struct expression *chosen_branch(struct lowering *lowering, const struct expression *expression);

#endif
