/* Copies of a box of elements from one array to another. */
#ifndef SUPPORT_COPY_H
#define SUPPORT_COPY_H

#include "support/box.h"

#include <stddef.h>

/* In bytes. */
struct copy_side {
  void *memory;
  size_t offset, row_pitch, plane_pitch;
};

struct copy {
  struct copy_side to, from;
  size_t row_bytes, rows, planes;
};

/* Rows that follow each other on both sides are joined. The sides' memory is left for the caller to fill in. */
struct copy copy_of_box(const struct layout *to, const struct layout *from, struct box box, size_t element_size);

/* With no memory to copy from, it writes zeros. */
void copy_on_host(const struct copy *copy);

#endif
