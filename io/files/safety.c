#include "io/files/safety.h"

#include "support/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASHED_BLOCK = 1 << 20, MARK_BYTES = 8, SEAL_BYTES = MARK_BYTES + 16 };
static const char MARK[MARK_BYTES + 1] = "\nstpipe ";

static bool are_same(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void lock_file(struct arena *arena, int file, const char *path) {
  if (fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) && (errno == EAGAIN || errno == EACCES))
    fail(arena->error, FAULT_MACHINE, "cannot write %s: another run is writing it", path);
}

static const char *hidden_beside(struct arena *arena, const char *path, const char *ending) {
  return format(arena, "%s.%s.%s", folder_of(arena, path), name_in_folder(path), ending);
}

struct claim {
  const char *path;
  int file;
  bool held;
};

static void give_up(void *context) {
  const struct claim *claim = context;
  if (claim->held) unlink(claim->path);
  if (claim->file >= 0) close(claim->file);
}

/* A run that is ending may remove the lock's file just as it is opened here, hence the loop. */
void claim_path(struct arena *arena, const char *path) {
  struct claim *claim = NEW(arena, struct claim, 1);
  *claim = (struct claim){hidden_beside(arena, real_path(arena, path), "lock"), -1, false};
  arena_defer(arena, give_up, claim);
  for (struct stat opened, named; !claim->held;) {
    if (claim->file >= 0) close(claim->file);
    claim->file = open(claim->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (claim->file < 0 || fstat(claim->file, &opened)) cannot_write(arena, path);
    lock_file(arena, claim->file, path);
    claim->held = !stat(claim->path, &named) && are_same(&opened, &named);
  }
}

static void discard(void *context) {
  const struct draft *draft = context;
  if (draft->file) fclose(draft->file);
  unlink(draft->path);
}

/* The name is the same each time, so that a killed run leaves no more than one draft. */
struct draft *draft_open(struct arena *arena, const char *path) {
  struct draft *draft = NEW(arena, struct draft, 1);
  *draft = (struct draft){arena, hidden_beside(arena, path, "part"), path, folder_of(arena, path), NULL};
  arena_defer(arena, discard, draft);
  draft->file = fopen(draft->path, "w+be");
  if (!draft->file) cannot_write(arena, path);
  return draft;
}

void draft_commit(struct draft *draft, bool durable) {
  if (fflush(draft->file) || ferror(draft->file) || (durable && fsync(fileno(draft->file))) ||
      rename(draft->path, draft->final_path))
    cannot_write(draft->arena, draft->final_path);
  if (durable) sync_file(draft->arena, draft->folder);
}

/* Permissions do not tell, for root or on a network, so a file is made, with a name as long as a backup's draft's. */
void expect_writable(struct arena *scratch, const char *path) {
  struct arena *trial = arena_child(scratch);
  if (!access(path, F_OK)) {
    if (!is_plain_file(path)) fail(scratch->error, FAULT_MACHINE, "cannot write %s: it is not a plain file", path);
    int file = open_owned(trial, path, O_WRONLY);
    if (file < 0) cannot_write(trial, path);
    lock_file(trial, file, path);
  } else if (errno != ENOENT) cannot_write(trial, path);
  const char *probe = hidden_beside(trial, real_path(trial, path), format(trial, "%010d", getpid()));
  int file = open(probe, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) cannot_write(trial, path);
  close(file);
  unlink(probe);
  arena_clear(trial);
}

/* False if the file's first `size` bytes cannot be read. */
static bool hash_start(struct arena *arena, int file, off_t size, uint64_t *hash) {
  char *block = NEW(arena, char, LESSER(size, HASHED_BLOCK));
  for (off_t at = 0; at < size; at += HASHED_BLOCK) {
    ssize_t wanted = LESSER(size - at, HASHED_BLOCK);
    if (pread(file, block, wanted, at) != wanted) return false;
    *hash = hash_bytes(*hash, block, wanted);
  }
  return true;
}

uint64_t file_digest(struct arena *scratch, const char *path) {
  int file = open_owned(scratch, path, O_RDONLY | O_NONBLOCK);
  off_t size = lseek(file, 0, SEEK_END);
  uint64_t hash = 0;
  return size > 0 && hash_start(scratch, file, size, &hash) ? hash : 0;
}

/* The seal for a file's first `size` bytes, or NULL if they cannot be read. */
static const char *seal_for(struct arena *arena, int file, off_t size) {
  uint64_t hash = 0;
  return hash_start(arena, file, size, &hash) ? format(arena, "%s%016llx", MARK, (unsigned long long)hash) : NULL;
}

void draft_seal(struct draft *draft) {
  const char *seal =
      fseeko(draft->file, 0, SEEK_END) ? NULL : seal_for(draft->arena, fileno(draft->file), ftello(draft->file));
  if (!seal || fputs(seal, draft->file) < 0) cannot_write(draft->arena, draft->final_path);
}

/* Returns the size of what is sealed, or -1. */
static off_t read_seal(int file, char seal[SEAL_BYTES]) {
  off_t size = lseek(file, 0, SEEK_END) - SEAL_BYTES;
  return size >= 0 && pread(file, seal, SEAL_BYTES, size) == SEAL_BYTES && !memcmp(seal, MARK, MARK_BYTES) ? size : -1;
}

bool has_seal(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  bool sealed = file >= 0 && read_seal(file, (char[SEAL_BYTES]){0}) >= 0;
  if (file >= 0) close(file);
  return sealed;
}

const char *broken_seal(struct arena *arena, const char *path) {
  char seal[SEAL_BYTES];
  int file = open_owned(arena, path, O_RDONLY | O_NONBLOCK);
  if (file < 0) return strerror(errno);
  off_t size = read_seal(file, seal);
  if (size < 0) return "it is not a checkpoint, or is damaged: it does not end with a checksum";
  const char *expected = seal_for(arena, file, size);
  return expected && !memcmp(expected, seal, SEAL_BYTES) ? NULL : "it is damaged: its checksum is wrong";
}
