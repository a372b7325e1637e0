#include "io/files/paths.h"

#include "support/files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *name_in_folder(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

const char *folder_of(struct arena *arena, const char *path) {
  return name_in_folder(path) == path ? "./" : arena_string(arena, path, name_in_folder(path) - path);
}

static const char *join(struct arena *arena, const char *folder, const char *name) {
  if (!*name || !strcmp(name, ".")) return folder;
  return format(arena, "%s%s%s", folder, *name_in_folder(folder) ? "/" : "", name);
}

/* realpath() gives up where a name is absent, so from there on the folder is resolved and the name followed. */
static const char *resolve(struct arena *arena, const char *path, int *links_left) {
  char *found = NEW(arena, char, PATH_MAX);
  if (realpath(path, found)) return found;
  const char *name = name_in_folder(path);
  if (!strcmp(path, ".") || strlen(path) >= PATH_MAX) return path;
  const char *folder =
      resolve(arena, name == path ? "." : arena_string(arena, path, GREATER(name - path - 1, 1)), links_left);
  ssize_t length = readlink(path, found, PATH_MAX - 1);
  if (length < 0 || --*links_left < 0) return join(arena, folder, name);
  found[length] = 0;
  return resolve(arena, *found == '/' ? found : join(arena, folder, found), links_left);
}

const char *real_path(struct arena *arena, const char *path) {
  enum { MOST_LINKS = 40 };
  struct arena *scratch = arena_child(arena);
  const char *real = format(arena, "%s", resolve(scratch, path, &(int){MOST_LINKS}));
  arena_clear(scratch);
  return real;
}

const char *in_real_folder(struct arena *arena, const char *path) {
  return join(arena, real_path(arena, folder_of(arena, path)), name_in_folder(path));
}

bool are_same_file(const char *a, const char *b) {
  struct stat first, second;
  return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool path_exists(const char *path) { return !lstat(path, &(struct stat){0}); }

bool is_plain_file(const char *path) {
  struct stat facts;
  return !stat(path, &facts) && S_ISREG(facts.st_mode);
}

static void close_folder(void *folder) { closedir(folder); }

path_list list_folder(struct arena *arena, const char *folder) {
  path_list names = {0};
  struct arena *open = arena_child(arena);
  DIR *entries = opendir(folder);
  if (!entries && errno != ENOENT && errno != ENOTDIR) cannot_write(arena, folder);
  if (entries) arena_defer(open, close_folder, entries);
  for (const struct dirent *entry; entries && (entry = readdir(entries));)
    APPEND(arena, names, arena_string(arena, entry->d_name, strlen(entry->d_name)));
  arena_clear(open);
  return names;
}
