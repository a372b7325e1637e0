#include "scheduler/strategies/ring_profiles.h"

static bool is_shift(const struct instruction *read) { return read->view.scale[read->axis] == 1; }

struct ring_profile *copy_of_profile(const struct ring_profiles *profiles, const struct instruction *read) {
  for (int i = 0; i < profiles->copied.count && is_shift(read); i++)
    if (profiles->copied.at[i].node == read->node) return &profiles->copied.at[i];
  return NULL;
}

/* A stretch begins with a whole vector, so that a thread's cells can be loaded together. */
static void note_read(struct arena *arena, struct ring_profiles *wanted, const struct ring_layout *layout,
                      const struct box *need, const struct instruction *read) {
  int axis = read->axis;
  bool marches = axis == layout->flow.axis;
  int64_t lo = read->view.offset[axis] + (marches ? need->lo[axis] : -layout->halo.below[axis]),
          hi = read->view.offset[axis] + layout->core[axis] - 1 + (marches ? need->hi[axis] : layout->halo.above[axis]);
  lo -= wrap_index(lo, layout->vector);
  struct ring_profile *known = copy_of_profile(wanted, read);
  if (!known) {
    APPEND(arena, wanted->copied, (struct ring_profile){read->node, axis, read->single, .lo = lo, .hi = hi});
    return;
  }
  known->lo = LESSER(known->lo, lo);
  known->hi = GREATER(known->hi, hi);
}

static struct ring_profiles find_wanted(struct arena *arena, const struct group *group,
                                        const struct ring_layout *layout) {
  struct ring_profiles wanted = {0};
  for (int pass = 0; pass < group->count; pass++)
    for (int form = 0; form < 2; form++) {
      const struct body *body = form ? &group->passes[pass].guarded : &group->passes[pass].plain;
      for (const struct instruction *read = body->code.at; read < body->code.at + body->code.count; read++)
        if (read->op == OP_PROFILE && is_shift(read)) note_read(arena, &wanted, layout, &group->need[pass], read);
    }
  return wanted;
}

static bool has_room(const struct group *group, const struct ring_layout *layout, int64_t elements) {
  int64_t bytes = elements * group_element_size(group);
  return bytes <= group->machine->group_bytes &&
         gpu_groups_that_fit(group->machine, layout->threads, 1, bytes) >= group->shape.occupancy;
}

struct ring_profiles ring_profiles_new(struct arena *arena, const struct group *group,
                                       const struct ring_layout *layout) {
  struct ring_profiles wanted = find_wanted(arena, group, layout),
                       placed = {.shared_elements = layout->shared_elements};
  for (int i = 0; i < wanted.copied.count; i++) {
    struct ring_profile profile = wanted.copied.at[i];
    int64_t bytes = (profile.hi - profile.lo + 1) * (int64_t)(profile.single ? sizeof(float) : sizeof(double));
    profile.offset = aligned_elements(placed.shared_elements);
    int64_t end = profile.offset + ceil_divide(bytes, group_element_size(group));
    if (!has_room(group, layout, end)) continue;
    APPEND(arena, placed.copied, profile);
    placed.shared_elements = end;
  }
  return placed;
}
