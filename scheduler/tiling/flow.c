
#include "scheduler/tiling/flow.h"

#include <limits.h>

static int turns_behind(const struct flow *flow, const struct box *reach) {
  return flow->axis < 0 ? 0 : (int)floor_divide(reach->lo[flow->axis], flow->unit);
}

static int turns_ahead(const struct flow *flow, const struct box *reach) {
  return flow->axis < 0 ? 0 : (int)ceil_divide(reach->hi[flow->axis], flow->unit);
}

/* Whether a tap may read another thread's cell. If the tile marches one point a turn, each thread keeps all points
 * along the march, so only offsets across it count. */
static bool leaves_thread(const struct flow *flow, const struct group_tap *tap) {
  for (int axis = 0; axis < AXES; axis++)
    if ((axis != flow->axis || flow->unit > 1) && (tap->reach.lo[axis] || tap->reach.hi[axis])) return true;
  return false;
}

static int least_delay(const struct flow *flow, const struct group_tap *tap, bool barrier) {
  return turns_ahead(flow, &tap->reach) + (barrier && flow->axis >= 0 && leaves_thread(flow, tap));
}

/* Passes run as early as they can, and inputs are loaded as late as they can. */
static void set_lags(struct flow *flow, const struct group *group, bool barrier) {
  for (int t = 0; t < group->taps.count; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    int maker = group->values.at[tap->value].pass;
    if (is_held(group, tap->value))
      flow->lag[tap->pass] =
          GREATER(flow->lag[tap->pass], (maker < 0 ? 0 : flow->lag[maker]) + least_delay(flow, tap, barrier));
  }
  for (int v = 0; v < group->values.count; v++)
    flow->values[v].lag = v >= group->inputs ? flow->lag[group->values.at[v].pass] : is_held(group, v) ? INT_MAX : 0;
  for (int t = 0; t < group->taps.count; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    int *lag = &flow->values[tap->value].lag;
    if (tap->value < held_inputs(group)) *lag = LESSER(*lag, flow->lag[tap->pass] - least_delay(flow, tap, barrier));
  }
}

static void set_ages(struct flow *flow, const struct group *group) {
  for (int t = 0; t < group->taps.count; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    struct value_flow *value = &flow->values[tap->value];
    if (!is_held(group, tap->value)) continue;
    int age = flow->lag[tap->pass] - value->lag;
    int oldest = age - turns_behind(flow, &tap->reach), youngest = age - turns_ahead(flow, &tap->reach);
    /* Along a line, what another thread may own always comes from shared memory. */
    if (flow->unit == 1 || !leaves_thread(flow, tap)) value->depth = GREATER(value->depth, oldest);
    if (!leaves_thread(flow, tap)) continue;
    value->youngest_shared = value->oldest_shared ? LESSER(value->youngest_shared, youngest) : youngest;
    value->oldest_shared = GREATER(value->oldest_shared, oldest);
  }
}

struct flow flow_new(struct arena *arena, const struct group *group, int axis, int64_t unit, bool barrier) {
  struct flow flow = {axis, unit, NEW(arena, int, group->count),
                      .values = NEW(arena, struct value_flow, group->values.count)};
  set_lags(&flow, group, barrier);
  set_ages(&flow, group);
  for (int v = group->inputs - held_inputs(group); v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    const struct box *need = value->pass < 0 ? &value->need : &group->need[value->pass];
    flow.before = GREATER(flow.before, -turns_behind(&flow, need) - flow.values[v].lag);
    flow.after = GREATER(flow.after, value->pass < 0 ? 0 : flow.values[v].lag);
    flow.values[v].depth = GREATER(flow.values[v].depth, flow.values[v].youngest_shared - 1);
  }
  return flow;
}
