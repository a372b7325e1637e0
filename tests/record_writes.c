/* Preloaded, appends each change to a file named run.h5 to run.changes: an offset, a count and that many bytes.
 * A count of zero says that the file was cut or grown to the offset, and one of -1 that it was synced.
 * No sync is really made. The path of each goes to syncs.log, and one of run.h5 takes SYNC_MS if that is set.
 * With FAILING_WRITE set, the write to run.h5 of that number finds the disk full. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_watched(int file) {
  struct stat changed, watched;
  return !fstat(file, &changed) && !stat("run.h5", &watched) && changed.st_dev == watched.st_dev &&
         changed.st_ino == watched.st_ino;
}

static void append(const char *path, const struct iovec *parts, int count) {
  int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (writev(log, parts, count) < 0 || close(log)) abort();
}

static void record(int64_t offset, int64_t count, const void *bytes) {
  struct iovec parts[] = {{&offset, sizeof offset}, {&count, sizeof count}, {(void *)bytes, bytes ? count : 0}};
  append("run.changes", parts, 3);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
  static long writes;
  const char *failing = getenv("FAILING_WRITE");
  if (failing && is_watched(fd) && ++writes == strtol(failing, NULL, 10)) {
    errno = ENOSPC;
    return -1;
  }
  ssize_t written = syscall(SYS_pwrite64, fd, buf, n, offset);
  if (written > 0 && is_watched(fd)) record(offset, written, buf);
  return written;
}

int ftruncate(int fd, off_t length) {
  long result = syscall(SYS_ftruncate, fd, length);
  if (!result && is_watched(fd)) record(length, 0, NULL);
  return (int)result;
}

int fdatasync(int fildes) {
  char link[64], path[PATH_MAX];
  snprintf(link, sizeof link, "/proc/self/fd/%d", fildes);
  append("syncs.log", (struct iovec[]){{path, readlink(link, path, sizeof path)}, {"\n", 1}}, 2);
  if (!is_watched(fildes)) return 0;
  record(0, -1, NULL);
  const char *wait = getenv("SYNC_MS");
  if (wait) usleep(1000 * strtol(wait, NULL, 10));
  return 0;
}

int fsync(int fd) { return fdatasync(fd); }
int syncfs(int fd) { return fdatasync(fd); }
ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) { return pwrite(fd, buf, n, offset); }
int ftruncate64(int fd, off64_t length) { return ftruncate(fd, length); }
