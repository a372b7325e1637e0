/* Pairs each strategy with the generator of its kernels. */
#ifndef CODELETS_STRATEGIES_TABLE_H
#define CODELETS_STRATEGIES_TABLE_H

#include "codelets/emit/emit.h"

/* NULL if it has none. */
const struct generator *generator_of(const struct strategy *strategy);

#endif
