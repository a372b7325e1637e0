/* Fields and tasks as a reader sees them at one moment of a step. */
#ifndef PIPELINES_LOWER_STATES_H
#define PIPELINES_LOWER_STATES_H

#include "pipelines/lower/lowering.h"

struct state *state_new(struct lowering *lowering, int time, const char *label);
/* Gives a state its fields, from a node for each slot. `pinned` says that Dirichlet vertices are set already. */
void state_fill(struct lowering *lowering, struct state *state, const int *nodes, bool pinned);
struct state *stored_state(struct lowering *lowering);
struct scope state_scope(struct lowering *lowering, struct state *state);
struct value field_layer(struct lowering *lowering, struct state *state, struct symbol *field, int layer);
/* The node of each slot, with its Dirichlet vertices set. */
int *state_nodes(struct lowering *lowering, struct state *state);
/* Sets a field's entries among `nodes`, which are by slot, from a setting of the field's shape, such as its `rate`. */
void lower_update(struct lowering *lowering, struct state *state, const struct symbol *field, struct setting *setting,
                  int *nodes);
/* The `next` of each slot, or with none its entry of `unchanged`. */
int *state_nexts(struct lowering *lowering, struct state *state, const int *unchanged);
/* The symbol whose boundary a task has, or NULL. */
struct symbol *task_rules(struct lowering *lowering, struct symbol *task);
struct value task_value(const struct scope *scope, struct symbol *task);

#endif
