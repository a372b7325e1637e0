#include "codelets/strategies/ring_places.h"

#include "codelets/emit/data.h"
#include "codelets/gpu/exchange.h"

const char *plane_at(const struct rings *rings, int lag) { return plus(rings->arena, "front", -lag); }

const char *is_needed(const struct rings *rings, int lag, const struct box *need) {
  return format(rings->arena, "front >= %s && front <= %s", plus(rings->arena, "start", lag + need->lo[rings->march]),
                plus(rings->arena, "end", lag + need->hi[rings->march]));
}

static const char *queued(const struct rings *rings, int value, int lag, int cell) {
  return format(rings->arena, "%s[%d][%d]", value_name(rings->emitter, value, "queue"),
                lag - rings->layout->values[value].queue.youngest, cell);
}

/* The element `offset` from the place called `from`. */
static const char *in_ring(const struct rings *rings, int value, int lag, const char *from, int64_t offset) {
  const struct ring_value *placed = &rings->layout->values[value];
  return format(rings->arena, "shared[%s]",
                folded(rings->arena, "slots%d[%d] + %s + %" PRId64, lag_count(placed->ring),
                       lag - placed->ring.youngest, from, placed->origin + offset));
}

static int64_t cell_offset(const struct rings *rings, int cell) {
  return (int64_t)patch_offset(rings, cell, 1) * rings->layout->pitch + patch_offset(rings, cell, 0);
}

const char *queue_head(const struct rings *rings, int value, int cell) {
  return queued(rings, value, rings->layout->values[value].queue.youngest, cell);
}

const char *ring_head(const struct rings *rings, int value, int cell) {
  int lag = rings->layout->values[value].ring.youngest;
  return cell == SIDE_CELL ? in_ring(rings, value, lag, "side", 0)
                           : in_ring(rings, value, lag, "own", cell_offset(rings, cell));
}

/* For the thread's own cells, `offset` from the first. */
static const char *in_vector(const struct rings *rings, int value, int lag, int64_t offset) {
  int vector = rings->layout->vector, lane = (int)wrap_index(offset, vector);
  const char *element = in_ring(rings, value, lag, "own", offset - lane);
  return vector == 1 ? element : format(rings->arena, "ST_CELL_OF(%d, &%s, %d)", vector, element, lane);
}

static const char *read_at_offset(const struct site *site, int value, const struct instruction *read,
                                  const int64_t offset[AXES]) {
  (void)read;
  const struct ring_cell *at = site->context;
  const struct rings *rings = at->rings;
  int lag = rings->layout->flow.lag[site->pass] - (int)offset[rings->march];
  int64_t rows = rings->march == 2 ? offset[1] : 0, away = rows * rings->layout->pitch + offset[0];
  if (at->cell == SIDE_CELL) return in_ring(rings, value, lag, "side", away);
  if (!away && has_lag(rings->layout->values[value].queue, lag)) return queued(rings, value, lag, at->cell);
  return in_vector(rings, value, lag, cell_offset(rings, at->cell) + away);
}

const char *read_in_rings(const struct site *site, int value, const struct instruction *read,
                          const char *const at[AXES]) {
  (void)at;
  return read_by_cases(site, value, read, read_at_offset);
}

static const char *in_copy(const struct rings *rings, const struct ring_profile *copy, const char *index) {
  return format(rings->arena, "((ST_LOCAL %s *)&shared[%" PRId64 "])[%s]", copy->single ? "float" : "double",
                copy->offset, index);
}

const char *profile_in_rings(const struct site *site, const struct instruction *read) {
  const struct rings *rings = ((const struct ring_cell *)site->context)->rings;
  const struct ring_profile *copy = copy_of_profile(&rings->profiles, read);
  if (!copy) return profile_value(site, read);
  return in_copy(rings, copy,
                 folded(rings->arena, "%s - %c0 - %" PRId64, viewed_index(site, &read->view, read->axis),
                        axis_letter(read->axis), copy->lo));
}

void copy_profiles(const struct rings *rings) {
  for (int i = 0; i < rings->profiles.copied.count; i++) {
    const struct ring_profile *copy = &rings->profiles.copied.at[i];
    struct instruction read = {.node = copy->node, .axis = copy->axis, .single = copy->single};
    struct site site = {.emitter = rings->emitter};
    read.view = (struct view){.scale = {1, 1, 1}};
    site.position[copy->axis] = folded(rings->arena, "%c0 + n + %" PRId64, axis_letter(copy->axis), copy->lo);
    text_line(rings->text, "ST_ROLLED for (int n = thread; n <= %" PRId64 "; n += %d) %s = %s;", copy->hi - copy->lo,
              rings->layout->threads, in_copy(rings, copy, "n"), profile_value(&site, &read));
  }
  if (rings->profiles.copied.count) text_line(rings->text, "st_barrier();");
}

/* All threads take turns to request the vectors of a plane, row by row. These count from the first row of the deepest
 * halo. */
static int row_requests(const struct rings *rings) { return rings->layout->pitch / rings->layout->request; }

static int request_rounds(const struct rings *rings) {
  return (int)ceil_divide((int64_t)plane_rows(rings->layout, rings->layout->halo) * row_requests(rings),
                          rings->layout->threads);
}

static void declare_sources(const struct rings *rings) {
  const struct ring_layout *layout = rings->layout;
  for (int round = 0; round < request_rounds(rings); round++) {
    const char *number = format(rings->arena, "(%s)", plus(rings->arena, "thread", (int64_t)round * layout->threads));
    const char *x = folded(rings->arena, "x0 - %d + %s %% %d * %d", layout->halo.below[0], number, row_requests(rings),
                           layout->request);
    const char *y = folded(rings->arena, "y0 - %d + %s / %d", layout->halo.below[1], number, row_requests(rings));
    text_line(rings->text, "const idx source%d = (AT_X(%s) & -%d)%s;", round, x, layout->request,
              rings->march == 2 ? format(rings->arena, " + AT_Y(%s)", y) : "");
  }
}

void declare_places(const struct rings *rings) {
  const struct ring_layout *layout = rings->layout;
  declare_sources(rings);
  for (const struct ring_set *set = layout->sets.at; set < layout->sets.at + layout->sets.count; set++) {
    struct text slots = text_new(rings->arena);
    for (int slot = 0; slot < set->depth; slot++)
      text_print(&slots, "%s%" PRId64, slot ? ", " : "", set->offset + slot * set->slot_size);
    text_line(rings->text, "int slots%d[%d] = {%s};", set->depth, set->depth, slots.chars);
  }
  for (int v = 0; v < rings->group->values.count; v++) {
    int depth = lag_count(layout->values[v].queue);
    if (depth)
      text_line(rings->text, "%s %s[%d][%d] = {{0}};", rings->group->values.at[v].tally < 0 ? "real" : "double",
                value_name(rings->emitter, v, "queue"), depth, layout->cells);
    if (layout->values[v].is_ahead)
      text_line(rings->text, "real %s[%d] = {0};", value_name(rings->emitter, v, "ahead"), layout->cells);
  }
}

static int streamed_lag(const struct ring_value *placed) { return placed->queue.youngest - placed->is_ahead; }

static const char *plane_name(const struct rings *rings, int lag) {
  return lag < 0 ? format(rings->arena, "ahead_by_%d", -lag) : format(rings->arena, "behind_by_%d", lag);
}

/* Each plane is located once for all inputs, and before the barrier. The compiler would do so in every branch. */
static void locate_planes(const struct rings *rings) {
  int_list lags = {0};
  for (const struct ring_value *placed = rings->layout->values; placed < rings->layout->values + rings->group->inputs;
       placed++) {
    if (placed->is_streamed) int_list_add(rings->arena, &lags, streamed_lag(placed));
    if (lag_count(placed->ring)) int_list_add(rings->arena, &lags, placed->ring.youngest);
  }
  for (int i = 0; i < lags.count; i++)
    text_line(rings->text, "const idx %s = %s;", plane_name(rings, lags.at[i]),
              axis_offset(rings->emitter, rings->march, plane_at(rings, lags.at[i]), &rings->group->reach));
}

static void open_plane(const struct rings *rings, int value, int lag) {
  text_line(rings->text, "if (%s) {", is_needed(rings, lag, &rings->group->values.at[value].need));
}

static void emit_requests(const struct rings *rings, int value) {
  const struct ring_layout *layout = rings->layout;
  const struct ring_value *placed = &layout->values[value];
  int first = (layout->halo.below[1] - placed->halo.below[1]) * row_requests(rings),
      end = first + plane_rows(layout, placed->halo) * row_requests(rings);
  int64_t corner = -(int64_t)layout->halo.below[1] * layout->pitch - layout->halo.below[0];
  open_plane(rings, value, placed->ring.youngest);
  for (int round = first / layout->threads; round * layout->threads < end; round++) {
    int before = round * layout->threads;
    const char *from = first > before ? format(rings->arena, "if (thread >= %d) ", first - before) : "",
               *to = end < before + layout->threads ? format(rings->arena, "if (thread < %d) ", end - before) : "";
    text_line(rings->text, "%s%sst_request(%d, &%s, &%s[%s + source%d]);", from, to,
              layout->request * group_element_size(rings->group),
              in_ring(rings, value, placed->ring.youngest, format(rings->arena, "thread * %d", layout->request),
                      corner + (int64_t)before * layout->request),
              array_name(rings->emitter, value), plane_name(rings, placed->ring.youngest), round);
  }
  text_line(rings->text, "}");
}

static void emit_stream(const struct rings *rings, int value) {
  const struct ring_layout *layout = rings->layout;
  const char *target = format(rings->arena, "%s[0]", value_name(rings->emitter, value, "queue"));
  if (layout->values[value].is_ahead) {
    text_line(rings->text, "ST_COPY(%d, %s, %s);", layout->cells, target, value_name(rings->emitter, value, "ahead"));
    target = value_name(rings->emitter, value, "ahead");
  }
  int lag = streamed_lag(&layout->values[value]);
  open_plane(rings, value, lag);
  for (int cell = 0; cell < layout->cells; cell += layout->vector)
    text_line(rings->text, "ST_LOAD(%d, &%s[%d], ST_GLOBAL, &%s[%s + column%d]);", layout->vector, target, cell,
              array_name(rings->emitter, value), plane_name(rings, lag), cell);
  text_line(rings->text, "}");
}

static void fill_queue_from_ring(const struct rings *rings, int value) {
  for (int cell = 0; cell < rings->layout->cells; cell++)
    text_line(rings->text, "%s = %s;", queue_head(rings, value, cell),
              in_vector(rings, value, rings->layout->values[value].queue.youngest, cell_offset(rings, cell)));
}

/* The barrier also frees each ring's oldest slot, which has become its youngest. The requests hide the wait for the
 * queues' reads. */
void emit_arrivals(const struct rings *rings) {
  const struct ring_layout *layout = rings->layout;
  locate_planes(rings);
  for (int v = 0; v < rings->group->inputs; v++)
    if (layout->values[v].is_streamed) emit_stream(rings, v);
  if (!layout->sets.count) return;
  text_line(rings->text, "st_await_requests(%d);", rings->group->shape.prefetch - 1);
  text_line(rings->text, "st_barrier();");
  for (int v = 0; v < rings->group->inputs; v++)
    if (lag_count(layout->values[v].queue) && !layout->values[v].is_streamed) fill_queue_from_ring(rings, v);
  for (int v = 0; v < rings->group->inputs; v++)
    if (lag_count(layout->values[v].ring)) emit_requests(rings, v);
  text_line(rings->text, "st_send_requests();");
}

void emit_ageing(const struct rings *rings) {
  const struct ring_layout *layout = rings->layout;
  for (int v = 0; v < rings->group->values.count; v++)
    if (lag_count(layout->values[v].queue))
      text_line(rings->text, "ST_AGE(%d, %d, %s)", lag_count(layout->values[v].queue), layout->cells,
                value_name(rings->emitter, v, "queue"));
  for (const struct ring_set *set = layout->sets.at; set < layout->sets.at + layout->sets.count; set++)
    text_line(rings->text, "ST_ROTATE(%d, slots%d);", set->depth, set->depth);
}
