#include "io/files/growing.h"

#include "io/files/safety.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void close_file(void *growing) { close(((struct growing *)growing)->file); }

struct growing *growing_open(struct arena *arena, const char *path, off_t size, const char *ending) {
  struct growing *growing = NEW(arena, struct growing, 1);
  *growing = (struct growing){arena, path, ending, open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666), size};
  if (growing->file < 0) cannot_write(arena, path);
  arena_defer(arena, close_file, growing);
  if (ftruncate(growing->file, size)) cannot_write(arena, path);
  return growing;
}

static bool write_text(int file, const char *text, off_t at) { return write_at(file, at, text, strlen(text)); }

void growing_add(struct growing *growing, const char *entry) {
  off_t end = growing->size + (off_t)strlen(entry);
  if (write_text(growing->file, entry, growing->size) && write_text(growing->file, growing->ending, end)) {
    growing->size = end;
    return;
  }
  int cause = errno;
  if (!ftruncate(growing->file, growing->size) && growing->size)
    write_text(growing->file, growing->ending, growing->size);
  errno = cause;
  cannot_write(growing->arena, growing->path);
}
