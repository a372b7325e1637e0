/* Files that appear whole or not at all, that two runs cannot write at once, and that show when they are damaged. */
#ifndef IO_FILES_SAFETY_H
#define IO_FILES_SAFETY_H

#include "io/files/paths.h"
#include "support/files.h"

#include <stdio.h>

/* Holds a path against other runs until the arena is cleared, through a hidden file beside it. */
void claim_path(struct arena *arena, const char *path);

/* Locks an open file until it is closed, or fails because another run is writing `path`. */
void lock_file(struct arena *arena, int file, const char *path);

/* Fails if a file could not be made there, or if the one that is there is locked, read-only or not a plain file. */
void expect_writable(struct arena *scratch, const char *path);

/* A file under another name, which is removed with the arena unless it is committed. */
struct draft {
  struct arena *arena;
  const char *path, *final_path, *folder;
  FILE *file;
};
struct draft *draft_open(struct arena *arena, const char *path);
/* With `durable`, it is on the disk before it has its name. */
void draft_commit(struct draft *draft, bool durable);

/* Ends a file with a mark and a checksum of all before them. */
void draft_seal(struct draft *draft);
bool has_seal(const char *path);
/* Why a sealed file cannot be trusted, or NULL. */
const char *broken_seal(struct arena *arena, const char *path);

/* Of a whole file's bytes; 0 if they cannot be read. */
uint64_t file_digest(struct arena *scratch, const char *path);

#endif
