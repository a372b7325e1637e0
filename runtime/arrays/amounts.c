/* A source's records are small, so the traces hold a window of them: those that a launch needs, and many that follow.
 * Each is spread over the source's cells. The next window is read before the tasks are waited for. */
#include "runtime/arrays/records.h"
#include "runtime/arrays/traces.h"
#include "runtime/input/reading.h"
#include "support/invariant.h"

#include <string.h>

enum { WINDOW_ELEMENTS = 1 << 20, MOST_READ_AHEAD = 1024 };

struct window {
  int64_t first, room; /* in the traces */
  int64_t revision;    /* of the graph's numbers that it was made of; -1 if it is empty */
  int entries;
  int *rows; /* by position: 1 more than its row, or 0 */
};

struct amounts {
  const struct time_series *series;
  struct reading reading;
  double *values;
  struct window windows[1 << AXES]; /* by location */
};

static struct amounts *amounts_of(struct store *store, int number) {
  if (store->amounts[number]) return store->amounts[number];
  const struct time_series *series = &store->series[number];
  struct amounts amounts = {series, open_reading(store->arena, store->graph, &series->input),
                            .values = NEW(store->arena, double, series->input.points)};
  for (int location = 0; location < 1 << AXES; location++) amounts.windows[location].revision = -1;
  return store->amounts[number] = arena_copy(store->arena, &amounts, sizeof amounts);
}

const double *read_amounts(struct store *store, int series, int position) {
  struct amounts *amounts = amounts_of(store, series);
  seek_record(&amounts->reading, amounts->series, position);
  read_piece(&amounts->reading, amounts->reading.box, amounts->values, amounts->reading.box);
  return amounts->values;
}

struct wish {
  int series, location, position;
};

static struct wish wish_of(const struct store *store, int id, const double *values) {
  const struct node *node = node_at(store->graph, id);
  if (node->op != OP_AMOUNTS) return (struct wish){.series = -1};
  return (struct wish){node->slot, spread_location(store->graph, node),
                       (int)values[node->args[0]] % store->series[node->slot].count};
}

struct refill {
  struct store *store;
  int series;
  struct footprint footprint;
  int_list positions;
  int done;
  char *elements;
};

static void spread_records(void *context) {
  struct refill *refill = context;
  struct store *store = refill->store;
  size_t count = refill->footprint.count;
  double *sums = NEW(store->scratch, double, count);
  for (; refill->done < refill->positions.count; refill->done++) {
    memset(sums, 0, count * sizeof *sums);
    spread_amounts(&refill->footprint, read_amounts(store, refill->series, refill->positions.at[refill->done]), sums);
    for (size_t i = 0; i < count; i++) {
      if (store->domain->single) ((float *)refill->elements)[refill->done * count + i] = (float)sums[i];
      else ((double *)refill->elements)[refill->done * count + i] = sums[i];
    }
  }
}

static void list_following(struct refill *refill) {
  const struct time_series *series = &refill->store->series[refill->series];
  INVARIANT(refill->store->scratch->error, refill->positions.at && refill->positions.count > 0);
  int last = refill->positions.at[refill->positions.count - 1],
      more = LESSER(WINDOW_ELEMENTS / GREATER(refill->footprint.count, 1), MOST_READ_AHEAD);
  more = LESSER(more, series->count - 1 - (series->repeats ? 0 : last));
  for (int i = 1; i <= more; i++) APPEND(refill->store->scratch, refill->positions, (last + i) % series->count);
}

/* A record that is only read ahead may be faulty, since the run may never need it. */
static void refill_window(struct store *store, struct wish missed, const int_list *nodes, const double *values) {
  struct amounts *amounts = amounts_of(store, missed.series);
  struct window *window = &amounts->windows[missed.location];
  struct refill refill = {.store = store,
                          missed.series,
                          source_footprint(store->scratch, store->graph, amounts->series->points, missed.location)};
  if (!window->rows) window->rows = NEW(store->arena, int, amounts->series->count);
  for (int i = 0; i < nodes->count; i++) {
    struct wish wish = wish_of(store, nodes->at[i], values);
    if (wish.series == missed.series && wish.location == missed.location)
      int_list_add(store->scratch, &refill.positions, wish.position);
  }
  int needed = refill.positions.count;
  list_following(&refill);
  int64_t elements = (int64_t)refill.positions.count * refill.footprint.count;
  refill.elements = arena_allocate(store->scratch, elements, grid_element_size(store->domain));
  if (!attempt(store->arena->error, spread_records, &refill) && refill.done < needed) fail_again(store->arena->error);
  int rows = (int)-ranks_largest(store->ranks, -refill.done);
  window->revision = -1;
  if (elements > window->room) {
    window->first = traces_claim(store, 2 * elements);
    window->room = 2 * elements;
  }
  traces_write(store, window->first, elements, refill.elements);
  ranks_call_roll(store->ranks);
  memset(window->rows, 0, amounts->series->count * sizeof(int));
  for (int row = 0; row < rows; row++) window->rows[refill.positions.at[row]] = row + 1;
  window->entries = refill.footprint.count;
  window->revision = store->graph->revision;
  arena_clear(store->scratch);
}

/* -1 if the window lacks it. */
static int64_t place_of(const struct store *store, struct wish wish) {
  const struct window *window =
      store->amounts[wish.series] ? &store->amounts[wish.series]->windows[wish.location] : NULL;
  if (!window || window->revision != store->graph->revision || !window->rows[wish.position]) return -1;
  return window->first + (int64_t)(window->rows[wish.position] - 1) * window->entries;
}

void place_amounts(struct store *store, const int_list *nodes, double *values) {
  for (int i = 0; i < nodes->count; i++) {
    struct wish wish = wish_of(store, nodes->at[i], values);
    if (wish.series >= 0 && place_of(store, wish) < 0) refill_window(store, wish, nodes, values);
  }
  for (int i = 0; i < nodes->count; i++) {
    struct wish wish = wish_of(store, nodes->at[i], values);
    if (wish.series >= 0) values[nodes->at[i]] = (double)place_of(store, wish);
  }
}
