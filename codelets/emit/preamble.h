/* What comes before a module's kernels: the dialect, the types, and the fixed texts that they need. */
#ifndef CODELETS_EMIT_PREAMBLE_H
#define CODELETS_EMIT_PREAMBLE_H

#include "codelets/module.h"

/* `layouts` are by grid. */
const char *preamble(struct arena *arena, const struct module *module, const struct layout *layouts,
                     const char *kernels);

#endif
