/* Fields from files. Each rank reads its own points, a piece at a time. */
#include "runtime/stepping/inputs.h"
#include "runtime/stepping/stepping.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct reading {
  const struct input *input;
  const struct graph *graph;
  struct array_file file;
  struct arrangement arrangement;
  struct packing packing;
  struct box box;  /* the whole field */
  int order[AXES]; /* the field's axes, with the fastest in the file first */
};

static int pace(const struct reading *reading, int position) {
  return reading->arrangement.axes[reading->order[position]];
}

static struct reading open_reading(struct arena *arena, const struct graph *graph, const struct input *input) {
  struct reading reading = {input, graph, open_input(arena, input), .box = slot_box(graph, input->slot, input->location),
                            .order = {0, 1, 2}};
  if (!reading.file.kind)
    refuse_array(&reading.file, "its elements are not real numbers, or it has more than eight axes");
  reading.arrangement = arrange_axes(graph, input, &reading.file);
  if (input->choices.decoded) reading.packing = read_packing(&reading.file);
  for (int i = 1; i < AXES; i++)
    for (int j = i; j > 0 && pace(&reading, j) > pace(&reading, j - 1); j--) {
      int faster = reading.order[j];
      reading.order[j] = reading.order[j - 1];
      reading.order[j - 1] = faster;
    }
  return reading;
}

void check_inputs(struct stepper *stepper) {
  const struct pipeline *pipeline = stepper->pipeline;
  for (int i = 0; i < pipeline->inputs.count; i++)
    open_reading(&stepper->context->scratch, pipeline->graph, &pipeline->inputs.at[i]);
  arena_clear(&stepper->context->scratch);
}

/* Steps through `box` in pieces that follow the file's order, so that a transposed file too is read in long runs.
 * Start with `cursor` empty. */
static bool next_in_file(const struct reading *reading, struct box box, struct box *cursor, struct box *piece) {
  struct box permuted = {{0}, {0}};
  for (int i = 0; i < AXES; i++) permuted.hi[i] = box_size(&box, reading->order[i]) - 1;
  if (box_is_empty(&box) || !next_piece(&permuted, cursor)) return false;
  for (int i = 0; i < AXES; i++) {
    int axis = reading->order[i];
    piece->lo[axis] = box.lo[axis] + cursor->lo[i];
    piece->hi[axis] = box.lo[axis] + cursor->hi[i];
  }
  return true;
}

static _Noreturn void refuse_missing(const struct reading *reading, const int64_t *point, double stored) {
  static const char *const words[2][AXES] = {{"i = ", "j = ", "k = "}, {"cell ", NULL, "level "}};
  struct text where = text_new(reading->file.arena);
  for (int axis = 0; axis < LESSER(reading->graph->domain.dimensions, AXES); axis++) {
    const char *word = words[reading->graph->domain.mesh != NULL][axis];
    if (word) text_print(&where, "%s%s%" PRId64, axis ? ", " : " at ", word, point[axis]);
  }
  const char *what =
      isnan(stored) ? "NaN" : format(where.arena, "%.9g, which the file marks as a fill value or as invalid", stored);
  fail(where.arena->error, FAULT_INPUT,
       "%s%s has no value%s, but %s; to put a number V in all such places, write missing = V beside the file's name",
       reading->input->file.place, reading->input->file.path, where.chars, what);
}

static double decode(const struct reading *reading, const int64_t *point, double stored) {
  const struct input_choices *choices = &reading->input->choices;
  if (!choices->decoded) return stored;
  double value = unpack(&reading->packing, stored);
  if (isnan(value) && !choices->replaces_missing) refuse_missing(reading, point, stored);
  return isnan(value) ? choices->missing : value;
}

/* Reads a piece by way of `stored`, into its place among `values`, which hold the box `whole` with x fastest. */
static void read_piece(const struct reading *reading, struct box piece, double *stored, double *values,
                       struct box whole) {
  const struct arrangement *arrangement = &reading->arrangement;
  int64_t start[MOST_FILE_AXES], size[MOST_FILE_AXES], strides[AXES] = {0}, origin = 0, stride = 1;
  for (int axis = 0; axis < MOST_FILE_AXES; axis++) {
    start[axis] = arrangement->start[axis];
    size[axis] = 1;
  }
  for (int i = 0; i < AXES && pace(reading, i) >= 0; i++) {
    int axis = reading->order[i];
    bool reversed = arrangement->reversed[axis];
    start[pace(reading, i)] = reversed ? reading->box.hi[axis] - piece.hi[axis] : piece.lo[axis];
    size[pace(reading, i)] = box_size(&piece, axis);
    strides[axis] = reversed ? -stride : stride;
    origin -= strides[axis] * (reversed ? piece.hi[axis] : piece.lo[axis]);
    stride *= box_size(&piece, axis);
  }
  reading->file.read(&reading->file, start, size, stored);
  FOR_POINTS(point, piece) {
    int64_t from = origin, to = 0;
    for (int axis = AXES - 1; axis >= 0; axis--) {
      from += strides[axis] * point[axis];
      to = to * box_size(&whole, axis) + point[axis] - whole.lo[axis];
    }
    values[to] = decode(reading, point, stored[from]);
  }
}

static double *room_for_piece(const struct reading *reading) {
  return NEW(reading->file.arena, double, LESSER(box_volume(&reading->box), PIECE_ELEMENTS));
}

void check_input_values(struct stepper *stepper) {
  const struct pipeline *pipeline = stepper->pipeline;
  for (int i = 0; i < pipeline->inputs.count; i++) {
    struct reading reading = open_reading(&stepper->context->scratch, pipeline->graph, &pipeline->inputs.at[i]);
    double *stored = room_for_piece(&reading), *values = room_for_piece(&reading);
    for (struct box cursor = EMPTY_BOX, piece; next_in_file(&reading, reading.box, &cursor, &piece);)
      read_piece(&reading, piece, stored, values, piece);
    arena_clear(&stepper->context->scratch);
  }
}

static void load_on_grid(struct stepper *stepper, const struct reading *reading) {
  struct store *store = stepper->store;
  struct buffer *buffer = store_own_slot(store, reading->input->slot);
  store_wait(store);
  double *stored = room_for_piece(reading), *values = room_for_piece(reading);
  for (int p = 0; p < store->pools->parts.count; p++) {
    struct box own = box_overlap(buffer->pool->parts.at[p].own, reading->box);
    for (struct box cursor = EMPTY_BOX, piece; next_in_file(reading, own, &cursor, &piece);) {
      read_piece(reading, piece, stored, values, piece);
      for (int64_t i = 0; i < box_volume(&piece) && store->domain->single; i++)
        memcpy((float *)values + i, &(float){(float)values[i]}, sizeof(float));
      part_transfer(store, p, buffer, &(struct outside){values, layout_dense(piece), false}, piece, false);
    }
  }
}

static void load_on_mesh(struct stepper *stepper, const struct reading *reading) {
  double *stored = room_for_piece(reading),
         *values = NEW(&stepper->context->scratch, double, box_volume(&reading->box));
  for (struct box cursor = EMPTY_BOX, piece; next_in_file(reading, reading->box, &cursor, &piece);)
    read_piece(reading, piece, stored, values, reading->box);
  load_levels(stepper, reading->input->slot, values);
}

void load_input(struct stepper *stepper, const struct input *input) {
  struct reading reading = open_reading(&stepper->context->scratch, stepper->pipeline->graph, input);
  (stepper->pipeline->graph->domain.mesh ? load_on_mesh : load_on_grid)(stepper, &reading);
  arena_clear(&stepper->context->scratch);
  ranks_call_roll(&stepper->context->ranks);
}
