/* What comes before a module's kernels: the dialect, the types, and the fixed texts that they need. */
#ifndef CODELETS_EMIT_PREAMBLE_H
#define CODELETS_EMIT_PREAMBLE_H

#include "codelets/module.h"

/* `layouts` are by grid. */
void emit_preamble(struct text *text, const struct module *module, const struct layout *layouts);

#endif
