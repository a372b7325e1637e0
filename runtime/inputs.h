/* Fields from files. */
#ifndef RUNTIME_INPUTS_H
#define RUNTIME_INPUTS_H

#include "include/stpipe.h"
#include "runtime/store.h"

/* inputs.c */
void check_inputs(stpipe_solver *solver, bool initial_values);
void load_input(stpipe_solver *solver, const struct input *input);

/* mesh_arrays.c */

void load_mesh_input(stpipe_solver *solver, const struct input *input, const struct array_file *file);
/* A stored array in the shape (levels, cells), with the cells in the file's order. */
struct array_source mesh_source(struct arena *arena, const struct mesh *mesh, struct array_source stored);

static inline int mesh_rank(const struct domain *domain) { return LESSER(domain->dimensions, 2); }

#endif
