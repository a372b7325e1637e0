#include "scheduler/search/wavefront.h"

enum { NARROWEST_TILE_BYTES = 4096 };

/* A stage may not read what an earlier one has yet to write, nor overwrite what it has yet to read or write. */
static int64_t least_lag(const struct wavefront_stage *plan, const struct array_use *uses, int count, int first,
                         int stage) {
  int64_t lag = 0;
  for (const struct array_use *own = uses; own < uses + count; own++)
    for (const struct array_use *earlier = uses; earlier < uses + count && own->stage == stage; earlier++)
      if (earlier->stage >= first && earlier->stage < stage && earlier->array == own->array &&
          (own->writes || earlier->writes))
        lag = GREATER(lag, plan[earlier->stage].lag + own->reach + earlier->reach);
  return lag;
}

static int arrays_in_use(struct arena *arena, const struct array_use *uses, int count, int first, int last) {
  int_list arrays = {0};
  for (int i = 0; i < count; i++)
    if (uses[i].stage >= first && uses[i].stage <= last) int_list_add(arena, &arrays, uses[i].array);
  return GREATER(arrays.count, 1);
}

struct wavefront_stage *plan_wavefronts(struct arena *arena, const struct machine *machine, int64_t index_bytes,
                                        const struct array_use *uses, int use_count, int stages) {
  struct wavefront_stage *plan = NEW(arena, struct wavefront_stage, stages);
  for (int stage = 0, first = 0; stage < stages; stage++) {
    plan[stage].lag = least_lag(plan, uses, use_count, first, stage);
    int64_t bytes = index_bytes * arrays_in_use(arena, uses, use_count, first, stage);
    /* A group ends where its stages would be too far apart to meet in the last cache. */
    if (plan[stage].lag > machine->cache_bytes / 2 / bytes) {
      plan[first = stage].lag = 0;
      bytes = index_bytes * arrays_in_use(arena, uses, use_count, stage, stage);
    }
    plan[stage].group = stage ? plan[stage - 1].group + (first == stage) : 0;
    int64_t width = GREATER(machine->local_bytes / 4 / bytes, (NARROWEST_TILE_BYTES + index_bytes - 1) / index_bytes);
    for (int member = first; member <= stage; member++) plan[member].width = width;
  }
  return plan;
}
