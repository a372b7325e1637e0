/* Values in the state that follow from something else: fixed fields from the parameters, and Dirichlet vertices from
 * the boundary's data. When that changes they are marked, which cannot fail, and then computed again. */
#ifndef RUNTIME_STEPPING_DERIVED_H
#define RUNTIME_STEPPING_DERIVED_H

#include "runtime/stepping/stepping.h"

struct derivation {
  bool is_written; /* by a host program, whose values then stay */
  bool is_lent;    /* to a host program since the last step, which may have written to it */
  bool is_stale, has_stale_vertices;
};

/* For each field, what differs between two lowerings of one pipeline, whose steps are of these sizes. */
struct derivation *find_changes(struct arena *arena, const struct pipeline *before, double dt_before,
                                const struct pipeline *after);
void mark_changes(struct stepper *stepper, const struct derivation *changes);
void mark_written(struct stepper *stepper, int slot);
void refresh_derived(struct stepper *stepper);

/* The lines of a checkpoint that tell a restart what has changed, and the marks that follow from them. */
void print_derivation(struct text *text, const struct stepper *stepper);
void mark_changes_since_checkpoint(struct stepper *stepper);

#endif
