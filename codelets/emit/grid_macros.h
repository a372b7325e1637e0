/* The macros by which kernels find a point in the arrays of their grid. */
#ifndef CODELETS_EMIT_GRID_MACROS_H
#define CODELETS_EMIT_GRID_MACROS_H

#include "codelets/module.h"

/* Those that `kernels` use. `lookups` is NULL unless the grid has tables. */
const char *grid_macros(struct arena *arena, const struct graph *graph, const struct placement *placement,
                        const struct layout *layout, const struct lookups *lookups, const char *kernels);

/* Takes back the definitions in such a text, to make way for another grid's. */
void undefine_macros(struct text *text, const char *macros);

#endif
