/* Two columns of numbers in a text file, as people type them and spreadsheets save them. */
#ifndef IO_FILES_COLUMNS_H
#define IO_FILES_COLUMNS_H

#include "support/arena.h"

struct text_row {
  double numbers[2];
  int line;
};
typedef LIST(struct text_row) text_row_list;

/* Complaints begin with `place`. */
text_row_list read_columns(struct arena *arena, const char *place, const char *path);

#endif
