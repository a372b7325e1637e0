/* One-step methods, and how one step of each becomes a program. */
#ifndef PIPELINES_METHODS_METHODS_H
#define PIPELINES_METHODS_METHODS_H

#include "pipelines/lower/finish.h"
#include "pipelines/lower/lower.h"

enum method_form { FORM_TABLEAU, FORM_TWO_REGISTERS, FORM_LEGENDRE, FORM_CHEBYSHEV };

/* Y[j] = previous Y[j-1] + earlier Y[j-2] + (1 - previous - earlier) Y[0] + dt (rate F[j-1] + first_rate F[0]) */
struct recurrence {
  double previous, earlier, rate, first_rate;
};

struct method {
  const char *name;
  enum method_form form;
  int stages, order, embedded_order;
  double *a, *b, *c, *b_embedded; /* `a` is stages x stages; of a stabilised method, only c */
  double *a_implicit;             /* IMEX: for the implicit parts, whose weights are its last row; or NULL */
  const double *keep, *advance;   /* two registers: w = keep w + dt f, then u = u + advance w */
  struct recurrence *recurrence;  /* stabilised: entries 1 to stages. With 0 stages each step chooses, */
  int radius;                     /* by this node if it is given */
};

/* methods.c. `stages` counts only for a stabilised method. */
int method_count(void);
const char *method_names(struct arena *arena);
struct method named_method(struct arena *arena, int index, int stages);
bool method_is_stabilised(enum method_form form);

/* tableau.c */
struct method tableau_new(struct arena *arena, const char *name, int stages);
/* Sets the stage times to the row sums, and finds the orders from the order conditions. */
void tableau_complete(struct arena *arena, struct method *method);
struct method read_tableau(struct lowering *lowering, struct setting *group);

/* stabilised.c */
enum { MOST_STAGES = 1000 };
struct method stabilised_method(struct arena *arena, const char *name, enum method_form form, int stages);
/* The largest stable dt times the spectral radius. */
double stability_limit(enum method_form form, int stages);

/* step.c */
struct tolerance {
  int relative, absolute; /* nodes, or 0 without error control */
};
void lower_step(struct lowering *lowering, const struct method *method, struct tolerance tolerance);

/* stages.c. A state from a node for each slot, and the whole rate of each slot in it, implicit part included, which is
 * 0 where a field has none. */
struct state *stage_state(struct lowering *lowering, const int *nodes, int time, const char *label);
int *state_rates(struct lowering *lowering, struct state *state);

/* flows.c. Checks the solenoidal fields, and projects them among the initial state's `nodes`. */
void project_initial_state(struct lowering *lowering, struct state *initial, int *nodes);

/* control.c */
/* The rms of errors over their tolerances. `errors` has a node for each integrated slot. */
int error_norm(struct lowering *lowering, const int *errors, const int *old, const int *new,
               struct tolerance tolerance);
struct program *first_step_program(struct lowering *lowering, struct tolerance tolerance);

/* switches.c. Makes the switches beneath a node for each slot, in which `time` is t, keep their mid-step values. */
int *hold_switches(struct lowering *lowering, int *nodes, int time);
void list_switches(struct lowering *lowering);

/* reuse.c. Makes the pipeline's reusing_step, if the step's last rates are the next one's first. */
void lower_reuse(struct lowering *lowering, const int *first_rates, const int *results);

#endif
