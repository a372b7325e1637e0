#include "scheduler/strategies/ring_layout.h"

#include <string.h>

static const struct lags NO_LAGS = {0, -1};

static struct lags join_lags(struct lags a, struct lags b) {
  if (!lag_count(a) || !lag_count(b)) return lag_count(a) ? a : b;
  return (struct lags){LESSER(a.youngest, b.youngest), GREATER(a.oldest, b.oldest)};
}

static struct halo join_halos(struct halo a, struct halo b) {
  for (int axis = 0; axis < 2; axis++) {
    a.below[axis] = GREATER(a.below[axis], b.below[axis]);
    a.above[axis] = GREATER(a.above[axis], b.above[axis]);
  }
  a.corners |= b.corners;
  return a;
}

/* What the core and a halo read, through a tap. A read along one axis takes the other axis's strips to the corners. */
static struct halo seen_halo(const struct ring_layout *layout, struct halo from, const struct box *reach) {
  struct halo seen = from;
  bool moves[2] = {false, false};
  for (int axis = 0; axis < layout->flow.axis; axis++) {
    seen.below[axis] = (int)GREATER(from.below[axis] - reach->lo[axis], 0);
    seen.above[axis] = (int)GREATER(from.above[axis] + reach->hi[axis], 0);
    moves[axis] = reach->lo[axis] || reach->hi[axis];
  }
  for (int axis = 0; axis < 2; axis++) seen.corners |= moves[axis] && (seen.below[!axis] || seen.above[!axis]);
  return seen;
}

bool is_in_column(const struct ring_layout *layout, const struct box *reach) {
  for (int axis = 0; axis < layout->flow.axis; axis++)
    if (reach->lo[axis] || reach->hi[axis]) return false;
  return true;
}

int halo_row_cells(const struct ring_layout *layout, struct halo halo) {
  return (int)layout->core[0] + (halo.corners ? halo.below[0] + halo.above[0] : 0);
}

static int core_rows(const struct ring_layout *layout) { return layout->flow.axis == 2 ? (int)layout->core[1] : 1; }

int plane_rows(const struct ring_layout *layout, struct halo halo) {
  return core_rows(layout) + halo.below[1] + halo.above[1];
}

double products_cost(const struct pass *pass, product_set products) {
  double cost = 0;
  for (int i = 0; i < pass->costs.count; i++) cost += pass->costs.at[i].users & products ? pass->costs.at[i].cost : 0;
  return cost;
}

/* A heavy job for a few warps would keep the others waiting, so its products go to different warps if they share
 * little. */
static void deal_out(struct arena *arena, struct ring_layout *layout, const struct group *group, int j) {
  enum { HEAVY_JOB = 100 };
  const double little_more = 1.25;
  struct side_job job = layout->jobs.at[j];
  const struct pass *pass = &group->passes[job.pass];
  double joint = products_cost(pass, job.products), apart = 0;
  if (joint < HEAVY_JOB || 4 * job.cells > layout->threads) return;
  for (product_set left = job.products; left; left &= left - 1) apart += products_cost(pass, left & -left);
  if (apart > little_more * joint) return;
  layout->jobs.at[j].products &= -job.products;
  for (product_set left = job.products & (job.products - 1); left; left &= left - 1) {
    job.products = left & -left;
    APPEND(arena, layout->jobs, job);
  }
}

/* Products with the same halo, but for its corners, are one job, since they may share arithmetic. */
static void add_jobs(struct arena *arena, struct ring_layout *layout, const struct group *group, int pass) {
  int first = layout->jobs.count;
  for (int i = 0; i < group->passes[pass].products.count; i++) {
    struct halo halo = layout->values[group->first_product[pass] + i].halo;
    if (!has_cells(halo)) continue;
    int j = first;
    while (j < layout->jobs.count && memcmp(&layout->jobs.at[j].halo, &halo, offsetof(struct halo, corners)) != 0) j++;
    if (j == layout->jobs.count) APPEND(arena, layout->jobs, (struct side_job){.pass = pass});
    struct side_job *job = &layout->jobs.at[j];
    job->products |= only_product(i);
    job->halo = join_halos(job->halo, halo);
    job->cells = (halo.below[1] + halo.above[1]) * halo_row_cells(layout, job->halo) +
                 (halo.below[0] + halo.above[0]) * core_rows(layout);
  }
  for (int j = first, end = layout->jobs.count; j < end; j++) deal_out(arena, layout, group, j);
}

static struct lags lags_of(const struct ring_layout *layout, const struct group_tap *tap) {
  int lag = layout->flow.lag[tap->pass], axis = layout->flow.axis;
  return (struct lags){lag - (int)tap->reach.hi[axis], lag - (int)tap->reach.lo[axis]};
}

/* The jobs from `first_job` on are those of the tap's pass. Returns whether any thread reads another's cell. */
static bool note_tap(struct ring_layout *layout, const struct group_tap *tap, int first_job) {
  struct ring_value *value = &layout->values[tap->value];
  bool in_column = is_in_column(layout, &tap->reach), is_shared = !in_column;
  value->halo = join_halos(value->halo, seen_halo(layout, (struct halo){0}, &tap->reach));
  for (int j = first_job; j < layout->jobs.count; j++) {
    if (!(layout->jobs.at[j].products & tap->users)) continue;
    value->halo = join_halos(value->halo, seen_halo(layout, layout->jobs.at[j].halo, &tap->reach));
    is_shared = true;
  }
  if (in_column) value->column = join_lags(value->column, lags_of(layout, tap));
  if (is_shared) value->ring = join_lags(value->ring, lags_of(layout, tap));
  return is_shared;
}

/* Works back from the last pass. Gives, by pass, the last one whose products of this turn it reads in a ring; or -1. */
static int *find_reads(struct arena *arena, struct ring_layout *layout, const struct group *group) {
  int *awaited = NEW(arena, int, group->count), t = group->taps.count - 1;
  for (int v = 0; v < group->values.count; v++)
    layout->values[v] = (struct ring_value){.column = NO_LAGS, .ring = NO_LAGS, .queue = NO_LAGS};
  for (int pass = group->count - 1; pass >= 0; pass--) {
    int first_job = layout->jobs.count;
    add_jobs(arena, layout, group, pass);
    for (awaited[pass] = -1; t >= 0 && group->taps.at[t].pass == pass; t--) {
      const struct group_tap *tap = &group->taps.at[t];
      if (note_tap(layout, tap, first_job) && has_lag(lags_of(layout, tap), layout->flow.values[tap->value].lag))
        awaited[pass] = GREATER(awaited[pass], group->values.at[tap->value].pass);
    }
  }
  return awaited;
}

static void set_barriers(struct ring_layout *layout, const struct group *group, const int *awaited) {
  for (int pass = 0, since = 0, busy = 0; pass < group->count; pass++) {
    layout->waits[pass] = awaited[pass] >= since;
    if (layout->waits[pass]) since = pass, busy = 0;
    for (struct side_job *job = layout->jobs.at; job < layout->jobs.at + layout->jobs.count; job++) {
      if (job->pass != pass) continue;
      job->first_thread = busy % layout->threads;
      busy += (int)round_up(job->cells, group->machine->warp);
    }
  }
}

/* The planes by which a queue would shorten a ring; or -1 if it would be of no use. */
static int queue_saving(const struct ring_value *value) {
  int saving = lag_count(join_lags(value->ring, value->column)) - lag_count(value->ring);
  return lag_count(value->ring) && (saving || lag_count(value->column) > 1) ? saving : -1;
}

/* An input's queue is filled from its ring, if that has the plane by then. */
static void give_queue(struct ring_value *value, bool is_input, const struct shape *shape) {
  value->queue = join_lags(value->queue, value->column);
  value->is_streamed = is_input && (!lag_count(value->ring) || value->queue.youngest < value->ring.youngest);
  value->is_ahead = value->is_streamed && (shape->own[AHEAD] || lag_count(value->queue) > 1);
  if (is_input && !value->is_streamed) value->queue.youngest = LESSER(value->queue.youngest, value->ring.oldest);
}

/* Queues go first to the values whose rings they shorten most. */
static void place_columns(struct arena *arena, struct ring_layout *layout, const struct group *group) {
  int *saving = NEW(arena, int, group->values.count), most = -1, left = group->shape.own[QUEUED];
  for (int v = 0; v < group->values.count; v++) {
    struct ring_value *value = &layout->values[v];
    int made = layout->flow.values[v].lag;
    if (v >= group->inputs) value->queue = (struct lags){made, made};
    if (v >= group->inputs && lag_count(value->ring)) value->ring.youngest = made;
    if (!lag_count(value->ring)) give_queue(value, v < group->inputs, &group->shape);
    saving[v] = queue_saving(value);
    most = GREATER(most, saving[v]);
    layout->queueable += saving[v] >= 0;
    layout->deepening += saving[v] > 0;
  }
  for (; most >= 0; most--)
    for (int v = 0; v < group->values.count; v++) {
      struct ring_value *value = &layout->values[v];
      if (saving[v] == most && left-- > 0) give_queue(value, v < group->inputs, &group->shape);
      else if (saving[v] == most) value->ring = join_lags(value->ring, value->column);
    }
}

static struct ring_set *set_for(struct arena *arena, struct ring_layout *layout, int depth) {
  for (int s = 0; s < layout->sets.count; s++)
    if (layout->sets.at[s].depth == depth) return &layout->sets.at[s];
  APPEND(arena, layout->sets, (struct ring_set){.depth = depth});
  return &layout->sets.at[layout->sets.count - 1];
}

static void place_rings(struct arena *arena, struct ring_layout *layout, const struct group *group) {
  for (int v = 0; v < group->values.count; v++) layout->halo = join_halos(layout->halo, layout->values[v].halo);
  layout->halo.below[0] = (int)round_up(layout->halo.below[0], layout->request);
  layout->halo.above[0] = (int)round_up(layout->halo.above[0], layout->request);
  layout->pitch = layout->halo.below[0] + (int)layout->core[0] + layout->halo.above[0];
  for (int v = 0; v < group->values.count; v++) {
    struct ring_value *value = &layout->values[v];
    if (!lag_count(value->ring)) continue;
    if (v < group->inputs) value->ring.youngest -= group->shape.prefetch;
    struct ring_set *set = set_for(arena, layout, lag_count(value->ring));
    value->origin = set->slot_size + (int64_t)value->halo.below[1] * layout->pitch + layout->halo.below[0];
    set->slot_size += (int64_t)plane_rows(layout, value->halo) * layout->pitch;
  }
  for (struct ring_set *set = layout->sets.at; set < layout->sets.at + layout->sets.count; set++) {
    set->offset = layout->shared_elements;
    layout->shared_elements += set->depth * set->slot_size;
  }
}

static const char *check_group(const struct group *group, int axis) {
  if (group->grid->dimensions < 2) return "rings need two or three dimensions";
  for (int p = 0; p < group->count; p++)
    if (group->passes[p].products.count > SET_PRODUCTS) return "a stage makes too many values for rings";
  return workgroup_refusal(group, axis) ? workgroup_refusal(group, axis) : reads_refusal(group, axis);
}

static const char *check_room(const struct ring_layout *layout, const struct group *group) {
  for (int v = 0; v < group->values.count; v++)
    if (lag_count(layout->values[v].queue) > LONGEST_QUEUE || lag_count(layout->values[v].ring) > LONGEST_QUEUE)
      return "values would wait too long";
  return layout->shared_elements * group_element_size(group) > group->machine->group_bytes
             ? "it needs more shared memory than a workgroup has"
             : NULL;
}

struct ring_layout ring_layout_new(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  int march = slowest_axis(group->grid);
  struct ring_layout layout = {.refusal = check_group(group, march)};
  if (layout.refusal) return layout;
  layout.flow = flow_new(arena, group, march, 1, false);
  layout.threads = shape_threads(shape);
  layout.cells = shape_cells(shape);
  for (int axis = 0; axis < AXES; axis++)
    layout.core[axis] = axis == march ? shape->length : (int64_t)shape->threads[axis] * shape->cells[axis];
  layout.vector = widest_vector(group, shape->cells[0]);
  layout.request = widest_vector(group, layout.core[0]);
  layout.values = NEW(arena, struct ring_value, group->values.count);
  layout.waits = NEW(arena, bool, group->count);
  set_barriers(&layout, group, find_reads(arena, &layout, group));
  place_columns(arena, &layout, group);
  place_rings(arena, &layout, group);
  layout.refusal = check_room(&layout, group);
  return layout;
}

struct cover ring_cover(const struct ring_layout *layout) {
  return (struct cover){.core = {layout->core[0], layout->core[1], layout->core[2]},
                        .vector = layout->request,
                        .tiles_per_group = 1,
                        .groups_per_tile = 1};
}
