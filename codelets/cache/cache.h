/* The folder of compiled kernels and tuning results. Files appear whole or not at all, so runs can share it. */
#ifndef CODELETS_CACHE_CACHE_H
#define CODELETS_CACHE_CACHE_H

#include "support/files.h"

#include <time.h>

struct cache {
  const char *folder;
  const char *warning; /* why it is only a temporary one, or NULL */
};

struct cache cache_open(struct arena *arena);

/* The path for the entry that depends on these strings, the last of which is NULL. */
const char *cache_path(struct arena *arena, const struct cache *cache, const char *kind, const char *extension,
                       const char *const *key);

/* A new empty file beside `path`, which is removed with the arena unless it has been moved. */
const char *cache_temporary(struct arena *arena, const char *path);

void cache_move(struct arena *arena, const char *temporary, const char *path);

/* Ends a file with a checksum, which loaders ignore. */
void cache_seal(struct arena *arena, const char *path);
/* A sealed file's contents, terminated, or NULL if it is missing or damaged. */
const char *cache_read_sealed(struct arena *arena, const char *path, size_t *size);

/* With all that is in it. */
void cache_remove_folder(void *folder);

/* workshop.c. A new folder beside `path`, which is removed with the arena. */
const char *cache_workshop(struct arena *arena, const char *path);
/* One is left only if its run and its compiler's supervisor were both killed. */
void cache_remove_if_abandoned(struct arena *scratch, char *workshop, time_t changed);

/* cache_trim.c */
void cache_mark_used(const char *path);
void cache_trim(struct arena *scratch, const struct cache *cache);

#endif
