#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_file(void *file) { fclose(file); }

char *read_file(struct arena *arena, const char *path, size_t limit, size_t *length) {
  struct arena *open_files = arena_child(arena);
  FILE *file = fopen(path, "rbe");
  if (!file) return NULL;
  arena_defer(open_files, close_file, file);
  struct text text = text_new(arena);
  char block[1 << 14];
  for (size_t count; text.length <= limit && (count = fread(block, 1, sizeof block, file));)
    text_append(&text, block, count);
  int cause = ferror(file) ? errno : text.length > limit ? EFBIG : 0;
  arena_clear(open_files);
  errno = cause;
  *length = text.length;
  return cause ? NULL : text.chars;
}

void cannot_write(struct arena *arena, const char *path) {
  fail(arena->error, FAULT_MACHINE, "cannot write %s: %s", path, errno ? strerror(errno) : "the library failed");
}

static void put_bytes(struct arena *arena, const char *path, const char *mode, const void *data, size_t size) {
  FILE *file = fopen(path, mode);
  if (!file) cannot_write(arena, path);
  bool written = fwrite(data, 1, size, file) == size;
  if (fclose(file) || !written) cannot_write(arena, path);
}

void write_file(struct arena *arena, const char *path, const void *data, size_t size) {
  put_bytes(arena, path, "wbe", data, size);
}

void append_to_file(struct arena *arena, const char *path, const void *data, size_t size) {
  put_bytes(arena, path, "abe", data, size);
}

bool write_at(int file, uint64_t offset, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
    if (!written || (written < 0 && errno != EINTR)) return false;
    done += GREATER(written, 0);
  }
  return true;
}

bool read_at(int file, uint64_t offset, void *bytes, size_t size) {
  size_t done = 0;
  for (ssize_t found = 1; done < size && found; done += GREATER(found, 0)) {
    found = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (found < 0 && errno != EINTR) return false;
  }
  memset((char *)bytes + done, 0, size - done);
  return true;
}

static void close_descriptor(void *file) { close(*(int *)file); }

int open_owned(struct arena *arena, const char *path, int flags) {
  int *file = NEW(arena, int, 1);
  *file = open(path, flags | O_CLOEXEC, 0666);
  if (*file >= 0) arena_defer(arena, close_descriptor, file);
  return *file;
}

bool sync_descriptor(int file) { return !fdatasync(file) || errno == EINVAL; }

void sync_file(struct arena *arena, const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0 && errno == ENOENT) return;
  bool synced = file >= 0 && sync_descriptor(file);
  if (file >= 0) close(file);
  if (!synced) cannot_write(arena, path);
}

bool make_folders(struct arena *arena, const char *folder, int mode) {
  for (const char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/'))
    mkdir(arena_string(arena, folder, slash - folder), mode);
  return (!mkdir(folder, mode) || errno == EEXIST) && !access(format(arena, "%s/.", folder), R_OK | W_OK | X_OK);
}
