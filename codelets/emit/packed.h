/* Reading and writing packed arrays, in the same way for every strategy. They are never copied into a tile: a point
 * reads them where they lie, and a tile that is clear of their slabs does not mention them. */
#ifndef CODELETS_EMIT_PACKED_H
#define CODELETS_EMIT_PACKED_H

#include "codelets/emit/emit.h"

/* Defines IN_SLABS_n(x, y, z) and SLAB_PLACE_n(x, y, z) for each packing n that has slabs. */
void define_slab_macros(struct text *text, const struct graph *graph, const struct layout *layout);

const char *packed_array_name(const struct emitter *emitter, int node);
/* The element for a point, which may lie anywhere unless `x_is_near` says that it is at most a vector beyond the row.
 */
const char *packed_element(const struct emitter *emitter, int node, const char *const at[AXES], bool x_is_near);
/* For a read of one of the group's packed inputs. */
const char *read_packed(const struct site *site, const struct instruction *read, const char *const at[AXES]);

/* Whether points that feel only the walls in `guards` all lie in the hole of a packed product. */
bool is_in_hole(const struct group *group, const struct group_value *value, int guards);
/* Along an axis that a product lacks, each launch stores one index, which this gives. */
const char *storing_index(const struct emitter *emitter, int axis);
/* Stores a product, if it is a packed output, for a point that is the launch's own where `kept` holds. */
void emit_packed_store(const struct site *site, int value, const char *product, const char *kept);

#endif
