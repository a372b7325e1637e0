#include "runtime/input/reading.h"

#include <inttypes.h>
#include <math.h>

static int pace(const struct reading *reading, int position) {
  return reading->arrangement.axes[reading->order[position]];
}

static void arrange_points(struct reading *reading) {
  const struct array_file *file = &reading->file;
  int points = reading->input->points;
  struct text shape = text_new(file->arena);
  for (int axis = 0; axis < file->rank; axis++) text_print(&shape, "%s%" PRId64, axis ? ", " : "", file->shape[axis]);
  if (file->rank == 1 ? points != 1 : file->rank != 2 || file->shape[1] != points)
    fail(file->arena->error, FAULT_INPUT, "%s%s has the shape (%s), but the source needs (time, point) = (any, %d)%s",
         file->place, file->path, shape.chars, points,
         file->rank == 2 && file->shape[0] == points ? "; transpose it" : "");
  reading->arrangement = (struct arrangement){.axes = {file->rank == 2 ? 1 : -1, -1, -1}};
  reading->box = (struct box){{0}, {points - 1}};
}

struct reading open_reading(struct arena *arena, const struct graph *graph, const struct input *input) {
  struct reading reading = {input, graph, open_input(arena, input),
                            .box = slot_box(graph, input->slot, input->location), .order = {0, 1, 2}};
  if (!reading.file.kind)
    refuse_array(&reading.file, "its elements are not real numbers, or it has more than eight axes");
  if (input->points) arrange_points(&reading);
  else reading.arrangement = arrange_axes(graph, input, &reading.file);
  if (input->choices.decoded) reading.coding = read_coding(&reading.file);
  for (int i = 1; i < AXES; i++)
    for (int j = i; j > 0 && pace(&reading, j) > pace(&reading, j - 1); j--) {
      int faster = reading.order[j];
      reading.order[j] = reading.order[j - 1];
      reading.order[j - 1] = faster;
    }
  return reading;
}

void seek_record(struct reading *reading, const struct time_series *series, int position) {
  position %= series->count;
  reading->arrangement.start[reading->arrangement.time] = series->is_backward ? series->count - 1 - position : position;
}

bool next_in_file(const struct reading *reading, struct box box, struct box *cursor, struct box *piece) {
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
  for (int axis = 0; axis < LESSER(reading->graph->domain.dimensions, AXES) && !reading->input->points; axis++) {
    const char *word = words[reading->graph->domain.mesh != NULL][axis];
    if (word) text_print(&where, "%s%s%" PRId64, axis ? ", " : " at ", word, point[axis]);
  }
  if (reading->input->points) text_print(&where, " for point %" PRId64, point[0]);
  if (reading->input->is_series)
    text_print(&where, " in record %" PRId64, reading->arrangement.start[reading->arrangement.time]);
  const char *what =
      isnan(stored) ? "NaN" : format(where.arena, "%.9g, which the file marks as a fill value or as invalid", stored);
  fail(where.arena->error, FAULT_INPUT,
       "%s%s has no value%s, but %s; to put a number V in all such places, write missing = V beside the file's name",
       reading->input->file.place, reading->input->file.path, where.chars, what);
}

static double decode(const struct reading *reading, const int64_t *point, double stored) {
  const struct input_choices *choices = &reading->input->choices;
  if (!choices->decoded) return stored;
  double value = unpack(&reading->coding, stored);
  if (isnan(value) && !choices->replaces_missing) refuse_missing(reading, point, stored);
  return isnan(value) ? choices->missing : value;
}

void read_piece(struct reading *reading, struct box piece, double *values, struct box whole) {
  double *stored = reading->stored = reading->stored ? reading->stored : room_for_piece(reading);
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

double *room_for_piece(const struct reading *reading) {
  return NEW(reading->file.arena, double, LESSER(box_volume(&reading->box), PIECE_ELEMENTS));
}
