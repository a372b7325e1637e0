/* How a kernel that marches through rings finds its values, and brings in its inputs. A thread's cells start at x, y,
 * and at `own` in a plane. `slotsN` has the slots of the rings that are N deep, youngest first. */
#ifndef CODELETS_STRATEGIES_RING_PLACES_H
#define CODELETS_STRATEGIES_RING_PLACES_H

#include "codelets/emit/emit.h"
#include "scheduler/strategies/ring_profiles.h"

struct rings {
  struct emitter *emitter;
  struct arena *arena;
  struct text *text;
  const struct group *group;
  const struct ring_layout *layout;
  int march;
  struct ring_profiles profiles;
};

/* A site's context. A side job's one cell lies at `side` in a plane. */
enum { SIDE_CELL = -1 };
struct ring_cell {
  const struct rings *rings;
  int cell;
};

/* A site's `read`. */
const char *read_in_rings(const struct site *site, int value, const struct instruction *read,
                          const char *const at[AXES]);

/* And its `profile`. */
const char *profile_in_rings(const struct site *site, const struct instruction *read);

/* Where a cell of the thread's patch lies from its first, along x or y. */
static inline int patch_offset(const struct rings *rings, int cell, int axis) {
  return axis ? cell / rings->group->shape.cells[0] : cell % rings->group->shape.cells[0];
}

/* The index along the march of the plane with a lag, and the test that it lies within `need` of the tile. */
const char *plane_at(const struct rings *rings, int lag);
const char *is_needed(const struct rings *rings, int lag, const struct box *need);

/* The youngest place of a value's queue, and of its ring. */
const char *queue_head(const struct rings *rings, int value, int cell);
const char *ring_head(const struct rings *rings, int value, int cell);

/* Before the march. */
void declare_places(const struct rings *rings);
void copy_profiles(const struct rings *rings);
/* At the start of a turn, and at its end. */
void emit_arrivals(const struct rings *rings);
void emit_ageing(const struct rings *rings);

#endif
