/* Keeps the cache within its size, by removing the kernels that have gone unused the longest. Tuning results are small
 * and dear, and stay. */
#include "codelets/cache/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Another run may be about to load a kernel that it has just made or found. */
enum { DEFAULT_MEBIBYTES = 512, SPARED_SECONDS = 600 };

struct entry {
  const char *name;
  time_t used;
  off_t bytes;
};

static int newest_first(const void *a, const void *b) {
  time_t first = ((const struct entry *)a)->used, second = ((const struct entry *)b)->used;
  return (first < second) - (first > second);
}

static double allowed_bytes(struct arena *arena) {
  const char *text = getenv("STPIPE_CACHE_MIB"), *end = text;
  if (!text || !*text) return DEFAULT_MEBIBYTES * 0x1p20;
  double mebibytes = parse_number(text, &end);
  if (*end || !(mebibytes >= 0))
    fail(arena->error, FAULT_INPUT, "STPIPE_CACHE_MIB is '%s', where a number of mebibytes belongs", text);
  return mebibytes * 0x1p20;
}

/* The folder may be one that holds the user's files too. Compilers' workshops have a further ending. */
static bool is_kernel(const char *name) {
  enum { KEY_DIGITS = 32 };
  const char *key = strchr(name, '-');
  return key && strspn(key + 1, "0123456789abcdef") == KEY_DIGITS && !strncmp(key + 1 + KEY_DIGITS, ".bin", 4);
}

static void close_folder(void *folder) { closedir(folder); }

void cache_mark_used(const char *path) { utimensat(AT_FDCWD, path, NULL, 0); }

void cache_trim(struct arena *scratch, const struct cache *cache) {
  double room = allowed_bytes(scratch);
  DIR *folder = opendir(cache->folder);
  if (!folder) return;
  arena_defer(scratch, close_folder, folder);
  LIST(struct entry) entries = {0};
  struct stat status;
  for (const struct dirent *file; (file = readdir(folder));) {
    if (!is_kernel(file->d_name) || fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW)) continue;
    if (S_ISDIR(status.st_mode))
      cache_remove_if_abandoned(scratch, format(scratch, "%s/%s", cache->folder, file->d_name), status.st_mtime);
    else APPEND(scratch, entries, (struct entry){format(scratch, "%s", file->d_name), status.st_mtime, status.st_size});
  }
  if (entries.count) qsort(entries.at, entries.count, sizeof(struct entry), newest_first);
  for (int i = 0; i < entries.count; i++) {
    room -= (double)entries.at[i].bytes;
    if (room < 0 && time(NULL) - entries.at[i].used > SPARED_SECONDS) unlinkat(dirfd(folder), entries.at[i].name, 0);
  }
}
