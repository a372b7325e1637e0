/* Fields from files. Each rank reads its own points, a piece at a time. */
#include "runtime/stepping/inputs.h"

void check_inputs(struct stepper *stepper) {
  const struct pipeline *pipeline = stepper->pipeline;
  for (int i = 0; i < pipeline->inputs.count; i++)
    if (!pipeline->inputs.at[i].given)
      open_reading(&stepper->context->scratch, pipeline->graph, &pipeline->inputs.at[i]);
  arena_clear(&stepper->context->scratch);
}

static void read_all(struct reading *reading, double *values) {
  for (struct box cursor = EMPTY_BOX, piece; next_in_file(reading, reading->box, &cursor, &piece);)
    read_piece(reading, piece, values, piece);
}

void check_input_values(struct stepper *stepper) {
  const struct pipeline *pipeline = stepper->pipeline;
  struct arena *scratch = &stepper->context->scratch;
  for (int i = 0; i < pipeline->inputs.count; i++, arena_clear(scratch)) {
    struct reading reading = open_reading(scratch, pipeline->graph, &pipeline->inputs.at[i]);
    read_all(&reading, room_for_piece(&reading));
  }
  for (int i = 0; i < pipeline->series.count; i++, arena_clear(scratch)) {
    struct reading reading = open_reading(scratch, pipeline->graph, &pipeline->series.at[i].input);
    double *values = room_for_piece(&reading);
    for (int position = 0; position < pipeline->series.at[i].count; position++) {
      seek_record(&reading, &pipeline->series.at[i], position);
      read_all(&reading, values);
    }
  }
}

/* Filling spoils the numbers, and a reset needs them again. */
static void fill_from_memory(struct stepper *stepper, const struct input *input) {
  struct arena *scratch = &stepper->context->scratch;
  struct box box = slot_box(stepper->store->graph, input->slot, input->location);
  struct buffer *buffer = store_own_slot(stepper->store, input->slot);
  store_wait(stepper->store);
  store_fill(stepper->store, scratch, buffer, arena_copy(scratch, input->given, box_volume(&box) * sizeof(double)),
             box);
}

/* A mesh's cells are put in order all at once. */
static void fill_from_file(struct stepper *stepper, const struct input *input) {
  struct arena *scratch = &stepper->context->scratch;
  struct store *store = stepper->store;
  struct reading reading = open_reading(scratch, store->graph, input);
  struct buffer *buffer = store_own_slot(store, input->slot);
  struct box own = points_to_fill(buffer->pool, reading.box);
  bool at_once = store->domain->mesh;
  double *values = at_once ? NEW(scratch, double, box_volume(&own)) : room_for_piece(&reading);
  store_wait(store);
  for (struct box cursor = EMPTY_BOX, piece; next_in_file(&reading, own, &cursor, &piece);) {
    read_piece(&reading, piece, values, at_once ? own : piece);
    if (!at_once) store_fill(store, scratch, buffer, values, piece);
  }
  if (at_once) store_fill(store, scratch, buffer, values, own);
}

void load_input(struct stepper *stepper, const struct input *input) {
  (input->given ? fill_from_memory : fill_from_file)(stepper, input);
  arena_clear(&stepper->context->scratch);
  ranks_call_roll(&stepper->context->ranks);
}
