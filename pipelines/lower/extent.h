/* Fields that have fewer `axes` than the grid, or lie `within` a part of it. */
#ifndef PIPELINES_LOWER_EXTENT_H
#define PIPELINES_LOWER_EXTENT_H

#include "pipelines/graph/packing.h"
#include "pipelines/lower/lowering.h"

/* Meshes and `storage` put the points in an order of their own. */
static inline bool can_pack(const struct graph *graph) { return !graph->domain.mesh && !graph->domain.storage; }

/* Those of the grid's axes along which a node does not vary, as bits. */
static inline int constant_axes(const struct graph *graph, int id) {
  return ((1 << graph->domain.dimensions) - 1) & ~node_at(graph, id)->varies;
}

/* Lists a symbol's axes as its settings do, and returns how many there are. */
int listed_axes(struct lowering *lowering, const struct symbol *symbol, int axes[AXES]);
int lacking_axes(struct lowering *lowering, const struct symbol *symbol);
/* The axes that a task's value lacks, since all that it is made of does. A formula of position lacks none. */
int derived_lacks(const struct graph *graph, int id);

/* Settles where each component of a field is stored, and returns its first value confined to that. */
struct value settle_extent(struct lowering *lowering, struct symbol *field, struct value value,
                           const struct expression *at);
/* A value for a component, with zeros outside its part of the grid. It must not vary along an axis that is lacking. */
int confine(struct lowering *lowering, const struct symbol *field, int component, int node,
            const struct expression *at);
/* The same as an array of the field's own kind, so that no plan gives it a whole one. */
int confine_and_pack(struct lowering *lowering, const struct symbol *field, int component, int node,
                     const struct expression *at);
/* For a field's values once their boundary rules have added a layer. */
struct value confine_layer(struct lowering *lowering, const struct symbol *field, struct value value, int layer);
/* Confines each field of a state that has come from outside. */
int *confine_state(struct lowering *lowering, int *nodes);
/* What a field's value was before it was confined and packed. */
int unconfined(const struct graph *graph, int id);

/* A node that is the same at all points as one number, and otherwise 0. */
int as_one_number(struct graph *graph, int id);

#endif
