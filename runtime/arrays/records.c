/* A field's record goes from its file to the host's memory, a piece after each launch, and from there to an array when
 * it is first needed. */
#include "runtime/arrays/records.h"

#include "runtime/input/reading.h"

struct held {
  int position;
  struct buffer *buffer;
};

struct records {
  const struct time_series *series;
  struct reading reading;
  struct pool *pool;
  LIST(struct held) held;
  struct box own;
  double *values;    /* of the record that is being read, */
  int next;          /* which has this position, or -1 */
  struct box cursor; /* as far as it has come */
  bool is_whole;
};

static struct records *records_of(struct store *store, int number) {
  if (store->records[number]) return store->records[number];
  const struct time_series *series = &store->series[number];
  struct records records = {series, open_reading(store->arena, store->graph, &series->input),
                            slot_pool(store, series->input.slot), .next = -1};
  records.own = points_to_fill(records.pool, records.reading.box);
  records.values = NEW(store->arena, double, box_volume(&records.own));
  return store->records[number] = arena_copy(store->arena, &records, sizeof records);
}

struct buffer *held_record(struct store *store, int series, int position) {
  const struct records *records = store->records[series];
  for (int i = 0; records && i < records->held.count; i++)
    if (records->held.at[i].position == position % records->series->count) return records->held.at[i].buffer;
  return NULL;
}

static void begin_reading(struct records *records, int position) {
  records->next = position;
  records->cursor = EMPTY_BOX;
  records->is_whole = false;
  seek_record(&records->reading, records->series, position);
}

/* A failure leaves nothing half read. */
static void read_next_piece(void *context) {
  struct records *records = context;
  int position = records->next;
  struct box piece;
  records->next = -1;
  records->is_whole = !next_in_file(&records->reading, records->own, &records->cursor, &piece);
  if (!records->is_whole) read_piece(&records->reading, piece, records->values, records->own);
  records->next = position;
}

void read_ahead(struct store *store) {
  for (int i = 0; i < store->series_count; i++) {
    struct records *records = store->records[i];
    if (!records || records->next < 0 || records->is_whole) continue;
    for (int e = 0; e < store->engines.count; e++) engine_flush(store->engines.at[e], "work");
    attempt(store->arena->error, read_next_piece, records); /* if the record is needed, its fault is met again */
  }
}

static void let_go_of_others(struct records *records, int position) {
  int count = records->series->count, kept = 0;
  for (const struct held *held = records->held.at; held < records->held.at + records->held.count; held++) {
    bool is_neighbour = (held->position + 1) % count == position || (position + 1) % count == held->position;
    if (is_neighbour || held->buffer->users > 1) records->held.at[kept++] = *held;
    else store_release(held->buffer);
  }
  records->held.count = kept;
}

struct filling {
  struct store *store;
  struct records *records;
  struct buffer *buffer;
};

static void fill(void *context) {
  const struct filling *filling = context;
  struct store *store = filling->store;
  store_wait(store);
  filling->records->next = -1;
  store_fill(store, store->scratch, filling->buffer, filling->records->values, filling->records->own);
  arena_clear(store->scratch);
  ranks_call_roll(store->ranks);
}

static void give_back(void *filling) { store_release(((struct filling *)filling)->buffer); }

struct buffer *load_record(struct store *store, int series, int position) {
  struct records *records = records_of(store, series);
  position %= records->series->count;
  if (records->next != position) begin_reading(records, position);
  while (!records->is_whole) read_next_piece(records);
  MAKE_ROOM(store->arena, records->held);
  ranks_call_roll(store->ranks);
  let_go_of_others(records, position);
  pool_reserve_idle(records->pool, 1);
  struct filling filling = {store, records, pool_acquire(records->pool)};
  attempt_or_undo(store->arena->error, fill, give_back, &filling);
  APPEND(store->arena, records->held, (struct held){position, filling.buffer});
  if ((records->series->repeats || position + 1 < records->series->count) && !held_record(store, series, position + 1))
    begin_reading(records, (position + 1) % records->series->count);
  return filling.buffer;
}
