#include "io/arrays/array.h"

bool next_piece(const struct box *box, struct box *piece) {
  int64_t start[AXES] = {0}, room = PIECE_ELEMENTS;
  if (!box_is_empty(piece)) {
    int axis = 0;
    while (axis < AXES && piece->hi[axis] == box->hi[axis]) axis++;
    if (axis == AXES) return false;
    for (int slower = axis; slower < AXES; slower++) start[slower] = piece->hi[slower] + (slower == axis);
  }
  for (int axis = 0; axis < AXES; axis++) {
    piece->lo[axis] = start[axis];
    piece->hi[axis] = LESSER(start[axis] + GREATER(room, 1) - 1, box->hi[axis]);
    room = start[axis] ? 0 : room / box_size(box, axis);
  }
  return true;
}

const void *read_memory(const struct array_source *source, struct box piece) {
  int64_t offset = 0;
  for (int axis = AXES - 1; axis >= 0; axis--) offset = offset * box_size(&source->box, axis) + piece.lo[axis];
  return (const char *)source->context + offset * (source->single ? 4 : 8);
}
