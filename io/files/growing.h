/* A text file that grows at its end. What cannot be written whole is taken back, so earlier entries stay as they were.
 */
#ifndef IO_FILES_GROWING_H
#define IO_FILES_GROWING_H

#include "support/text.h"

#include <sys/types.h>

struct growing {
  struct arena *arena;
  const char *path;
  const char *ending; /* follows the last entry */
  int file;
  off_t size; /* without the ending */
};

/* Keeps the first `size` bytes that the file has. */
struct growing *growing_open(struct arena *arena, const char *path, off_t size, const char *ending);
void growing_add(struct growing *growing, const char *entry);

#endif
