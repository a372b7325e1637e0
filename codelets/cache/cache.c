#include "codelets/cache/cache.h"

#include "support/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_ENTRY ((size_t)1 << 30)

static const char *setting_of(const char *variable) {
  const char *value = getenv(variable);
  return value && *value ? value : NULL;
}

static const char *chosen_folder(struct arena *arena) {
  if (setting_of("STPIPE_CACHE")) return format(arena, "%s", getenv("STPIPE_CACHE"));
  if (setting_of("XDG_CACHE_HOME")) return format(arena, "%s/stpipe", getenv("XDG_CACHE_HOME"));
  return setting_of("HOME") ? format(arena, "%s/.cache/stpipe", getenv("HOME")) : NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

void cache_remove_folder(void *folder) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

static struct cache temporary_cache(struct arena *arena, const char *cause) {
  char *folder = format(arena, "%s/stpipe-XXXXXX", setting_of("TMPDIR") ? getenv("TMPDIR") : "/tmp");
  if (!mkdtemp(folder))
    fail(arena->error, FAULT_MACHINE, "%s, and no temporary folder can be made; set STPIPE_CACHE", cause);
  arena_defer(arena, cache_remove_folder, folder);
  return (struct cache){folder, format(arena, "%s, so kernels and tuning are not kept; set STPIPE_CACHE", cause)};
}

struct cache cache_open(struct arena *arena) {
  const char *folder = chosen_folder(arena);
  if (!folder) return temporary_cache(arena, "there is no home folder");
  struct stat status;
  if (!make_folders(arena, folder, 0700) || stat(folder, &status))
    return temporary_cache(arena, format(arena, "the cache %s cannot be written (%s)", folder, strerror(errno)));
  if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
    fail(arena->error, FAULT_MACHINE,
         "others can write to the cache %s, which holds code; make it yours alone with chmod go-w, or set STPIPE_CACHE",
         folder);
  return (struct cache){*folder == '/' ? folder : format(arena, "./%s", folder), NULL};
}

const char *cache_path(struct arena *arena, const struct cache *cache, const char *kind, const char *extension,
                       const char *const *key) {
  uint64_t low = 1, high = 2;
  for (; *key; key++) {
    low = hash_string(low, *key);
    high = hash_string(high ^ low, *key);
  }
  return format(arena, "%s/%s-%016" PRIx64 "%016" PRIx64 ".%s", cache->folder, kind, high, low, extension);
}

static void remove_file(void *path) { unlink(path); }

const char *cache_temporary(struct arena *arena, const char *path) {
  char *name = format(arena, "%s.XXXXXX", path);
  int file = mkostemp(name, O_CLOEXEC);
  if (file < 0) cannot_write(arena, path);
  close(file);
  arena_defer(arena, remove_file, name);
  return name;
}

void cache_move(struct arena *arena, const char *temporary, const char *path) {
  if (rename(temporary, path)) cannot_write(arena, path);
}

void cache_seal(struct arena *arena, const char *path) {
  size_t size = 0;
  const char *contents = read_file(arena, path, LONGEST_ENTRY, &size);
  if (!contents) cannot_write(arena, path);
  uint64_t checksum = hash_bytes(0, contents, size);
  append_to_file(arena, path, &checksum, sizeof checksum);
}

const char *cache_read_sealed(struct arena *arena, const char *path, size_t *size) {
  char *contents = read_file(arena, path, LONGEST_ENTRY, size);
  if (!contents || *size <= sizeof(uint64_t)) return NULL;
  *size -= sizeof(uint64_t);
  uint64_t checksum = hash_bytes(0, contents, *size);
  if (memcmp(&checksum, contents + *size, sizeof checksum) != 0) return NULL;
  contents[*size] = 0;
  return contents;
}
