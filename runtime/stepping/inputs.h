/* Fields from files. */
#ifndef RUNTIME_STEPPING_INPUTS_H
#define RUNTIME_STEPPING_INPUTS_H

#include "io/arrays/cf.h"
#include "runtime/stepping/stepping.h"

/* input_axes.c: where a field lies in an array. */
struct arrangement {
  int axes[AXES];                /* the array's axis for each of the field's, or -1 where that has one point */
  bool reversed[AXES];           /* by the field's axes */
  int64_t start[MOST_FILE_AXES]; /* by the array's: where those that the field lacks are cut */
};
struct arrangement arrange_axes(const struct graph *graph, const struct input *input, const struct array_file *file);

/* input_members.c */
struct array_file open_input(struct arena *arena, const struct input *input);

/* inputs.c */
/* Opens the files and checks their shapes. */
void check_inputs(struct stepper *stepper);
/* Reads all the initial values without keeping them, and so finds those that are missing. */
void check_input_values(struct stepper *stepper);
void load_input(struct stepper *stepper, const struct input *input);

/* mesh_arrays.c */
/* `numbers` has a row of cells for each level, in the file's order. */
void load_levels(struct stepper *stepper, int slot, const double *numbers);
/* A stored array in the shape (levels, cells), with the cells in the file's order. */
struct array_source mesh_source(struct arena *arena, const struct mesh *mesh, struct array_source stored);

static inline int mesh_rank(const struct grid *domain) { return LESSER(domain->dimensions, 2); }

#endif
