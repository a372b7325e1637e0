#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include "support/text.h"

#include <stdint.h>

/* A whole file, terminated, or NULL with errno set. Files longer than `limit` give EFBIG. */
char *read_file(struct arena *arena, const char *path, size_t limit, size_t *length);

/* Fails, with errno as the cause. */
_Noreturn void cannot_write(struct arena *arena, const char *path);
void write_file(struct arena *arena, const char *path, const void *data, size_t size);
void append_to_file(struct arena *arena, const char *path, const void *data, size_t size);

/* All the bytes, or false with errno set. Beyond the file's end are zeros. */
bool write_at(int file, uint64_t offset, const void *bytes, size_t size);
bool read_at(int file, uint64_t offset, void *bytes, size_t size);

/* A descriptor that is closed with the arena, or -1 with errno set. */
int open_owned(struct arena *arena, const char *path, int flags);

/* Waits until a file or a folder is on the disk, where its file system has such a thing. An absent one is passed over.
 */
bool sync_descriptor(int file);
void sync_file(struct arena *arena, const char *path);

/* Makes a folder and those above it. Returns whether it can then be written, or false with errno set. */
bool make_folders(struct arena *arena, const char *folder, int mode);

#endif
