#include "io/backups.h"

#include "io/files/safety.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t size_of(const char *path) {
  struct stat facts;
  return lstat(path, &facts) ? 0 : facts.st_size;
}

void backups_add(struct arena *arena, struct backups *backups, struct backup backup) {
  if (!path_exists(backup.path)) return;
  backup.path = arena_string(arena, backup.path, strlen(backup.path));
  APPEND(arena, backups->files, backup);
}

/* Files of one folder mostly follow each other, so few are listed twice. */
static path_list folders_of(struct arena *arena, const struct backups *backups) {
  path_list folders = {0};
  for (int i = 0; i < backups->files.count; i++) {
    const char *folder = folder_of(arena, backups->files.at[i].path);
    if (!folders.count || strcmp(folder, folders.at[folders.count - 1]) != 0) APPEND(arena, folders, folder);
  }
  return folders;
}

/* Above all that the folders have, so that one number never stands for two runs. */
static long long next_number(struct arena *scratch, path_list folders) {
  enum { MOST_DIGITS = 15 };
  long long greatest = 0;
  for (int i = 0; i < folders.count; i++) {
    path_list names = list_folder(scratch, folders.at[i]);
    for (int n = 0; n < names.count; n++) {
      const char *suffix = strrchr(names.at[n], '.');
      size_t digits = suffix && suffix[1] == '~' ? strspn(suffix + 2, "0123456789") : 0;
      if (digits && digits <= MOST_DIGITS) greatest = GREATER(greatest, strtoll(suffix + 2, NULL, 10));
    }
  }
  return greatest + 1;
}

/* The first call shares the blocks where the file system can, and the second works on all others. */
static void copy_file(struct arena *scratch, const char *from, const char *to) {
  enum { STRETCH = 1 << 30 };
  struct draft *draft = draft_open(scratch, to);
  int source = open_owned(scratch, from, O_RDONLY);
  ssize_t copied = 0;
  while (copy_file_range(source, NULL, fileno(draft->file), NULL, STRETCH, 0) > 0) continue;
  while ((copied = sendfile(fileno(draft->file), source, NULL, STRETCH)) > 0) continue;
  if (copied < 0) cannot_write(scratch, to);
  draft_commit(draft, true);
}

/* The series that an XDMF file describes comes just before it. */
static void make_backup(struct arena *scratch, const struct backup *backup, const struct backup *before) {
  if (backup->series) {
    const char *folder = folder_of(scratch, backup->path);
    bool is_beside = !strcmp(folder, folder_of(scratch, before->path));
    xdmf_redirect(scratch, backup->path, backup->kept, backup->series,
                  is_beside ? name_in_folder(before->kept) : before->kept);
    unlink(backup->path);
  } else if (backup->stays) copy_file(scratch, backup->path, backup->kept);
  else if (rename(backup->path, backup->kept)) cannot_write(scratch, backup->kept);
}

void backups_make(struct arena *arena, struct backups *backups) {
  struct arena *scratch = arena_child(arena), *one = arena_child(arena);
  path_list folders = folders_of(scratch, backups);
  long long number = next_number(scratch, folders);
  for (struct backup *backup = backups->files.at; backups->made < backups->files.count; backup++, backups->made++) {
    backup->kept = format(arena, "%s.~%lld~", backup->path, number);
    make_backup(one, backup, backups->made ? backup - 1 : backup);
    backups->bytes += size_of(backup->kept);
    arena_clear(one);
  }
  for (int i = 0; i < folders.count; i++) sync_file(scratch, folders.at[i]);
  arena_clear(scratch);
}

void backups_forgo(struct arena *scratch, struct backups *backups) {
  path_list folders = folders_of(scratch, backups);
  for (int i = 0; i < backups->files.count; i++)
    if (!backups->files.at[i].stays && unlink(backups->files.at[i].path))
      cannot_write(scratch, backups->files.at[i].path);
  for (int i = 0; i < folders.count; i++) sync_file(scratch, folders.at[i]);
}

static bool begins_with(struct arena *scratch, const char *path, const char *start) {
  enum { BLOCK = 1 << 16 };
  int64_t size = size_of(start);
  int file = open_owned(scratch, path, O_RDONLY), other = open_owned(scratch, start, O_RDONLY | O_NOFOLLOW);
  char *own = NEW(scratch, char, BLOCK), *others = NEW(scratch, char, BLOCK);
  bool same = size <= size_of(path);
  for (int64_t at = 0; at < size && same; at += BLOCK) {
    size_t count = LESSER(size - at, BLOCK);
    same = read_at(file, at, own, count) && read_at(other, at, others, count) && !memcmp(own, others, count);
  }
  return same;
}

/* An XDMF file only repeats what its series holds. */
static bool is_remade(struct arena *scratch, const struct backup *backup) {
  if (backup->series) return true;
  if (!backup->header) return begins_with(scratch, backup->path, backup->kept);
  const struct series *series = series_inspect(scratch, backup->path, backup->header),
                      *earlier = series_inspect(scratch, backup->kept, backup->header);
  return series && earlier && series_holds_all_of(series, earlier, scratch);
}

void backups_drop_if_remade(struct arena *scratch, struct backups *backups) {
  struct arena *one = arena_child(scratch);
  for (int i = 0; i < backups->made; i++) {
    bool remade = is_remade(one, &backups->files.at[i]);
    arena_clear(one);
    if (!remade) return;
  }
  for (int i = 0; i < backups->made; i++) unlink(backups->files.at[i].kept);
  backups->made = 0;
}

static const char *from_working_folder(const char *path) {
  char folder[PATH_MAX];
  size_t length = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
  return length && !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : path;
}

void backups_describe(const struct backups *backups, char *line, size_t room) {
  static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
  int unit = 0;
  while (unit + 1 < COUNT_OF(units) && backups->bytes >> 10 * unit >= 10 << 10) unit++;
  char others[48] = "";
  if (backups->made > 1)
    snprintf(others, sizeof others, " and %d more file%s", backups->made - 1, backups->made > 2 ? "s" : "");
  snprintf(line, room, "earlier results are kept as the backup %s%s, %lld %s in all",
           from_working_folder(backups->files.at->kept), others,
           (long long)((backups->bytes + (1LL << 10 * unit) / 2) >> 10 * unit), units[unit]);
}
