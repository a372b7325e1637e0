#include "support/copy.h"

#include <string.h>

static struct copy_side side_of(const struct layout *layout, const struct box *box, size_t size) {
  return (struct copy_side){NULL, layout_offset(layout, box->lo) * size, layout->stride[1] * size,
                            layout->stride[2] * size};
}

static void take_planes_as_rows(struct copy *copy) {
  copy->rows = copy->planes;
  copy->planes = 1;
  copy->to.row_pitch = copy->to.plane_pitch;
  copy->from.row_pitch = copy->from.plane_pitch;
}

struct copy copy_of_box(const struct layout *to, const struct layout *from, struct box box, size_t element_size) {
  struct copy copy = {side_of(to, &box, element_size), side_of(from, &box, element_size),
                      box_size(&box, 0) * element_size, box_size(&box, 1), box_size(&box, 2)};
  for (int joined = 0; joined < 2; joined++) {
    if (copy.rows > 1 && (copy.to.row_pitch != copy.row_bytes || copy.from.row_pitch != copy.row_bytes)) break;
    copy.row_bytes *= copy.rows;
    take_planes_as_rows(&copy);
  }
  return copy;
}

static char *row_start(const struct copy_side *side, size_t plane, size_t row) {
  return (char *)side->memory + side->offset + plane * side->plane_pitch + row * side->row_pitch;
}

void copy_on_host(const struct copy *copy) {
  for (size_t plane = 0; plane < copy->planes; plane++)
    for (size_t row = 0; row < copy->rows; row++) {
      if (copy->from.memory)
        memcpy(row_start(&copy->to, plane, row), row_start(&copy->from, plane, row), copy->row_bytes);
      else memset(row_start(&copy->to, plane, row), 0, copy->row_bytes);
    }
}
