/* Reading an array of the next finer or coarser grid. Like a packed one, it is read where it lies. */
#ifndef CODELETS_EMIT_TRANSFERS_H
#define CODELETS_EMIT_TRANSFERS_H

#include "codelets/emit/emit.h"

/* For a point that may lie anywhere. */
const char *read_other_grid(const struct emitter *emitter, const struct instruction *read, const char *const at[AXES]);

#endif
