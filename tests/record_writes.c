/* Preloaded, appends each change to a file named run.h5 to run.changes: an offset, a count and that many bytes.
 * A count of zero says that the file was cut or grown to the offset.
 * With FAILING_WRITE set, the write of that number finds the disk full. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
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

static void record(int64_t offset, int64_t count, const void *bytes) {
  int changes = open("run.changes", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  struct iovec parts[] = {{&offset, sizeof offset}, {&count, sizeof count}, {(void *)bytes, count}};
  if (writev(changes, parts, 3) < 0 || close(changes)) abort();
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

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) { return pwrite(fd, buf, n, offset); }
int ftruncate64(int fd, off64_t length) { return ftruncate(fd, length); }
