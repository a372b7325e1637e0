/* A compiler works in a folder of its own. While that is in use it holds a locked file named after the machine, since
 * not every file system's locks are seen by other machines. */
#include "codelets/cache/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { ABANDONED_SECONDS = 24 * 3600 };

struct workshop {
  char *folder;
  pid_t owner; /* its forks leave the folder alone */
};

static const char *lock_path(struct arena *arena, const char *folder) {
  struct utsname machine = {0};
  uname(&machine);
  return format(arena, "%s/used-on-%s", folder, machine.nodename);
}

static void remove_workshop(void *context) {
  const struct workshop *workshop = context;
  if (workshop->owner == getpid()) cache_remove_folder(workshop->folder);
}

const char *cache_workshop(struct arena *arena, const char *path) {
  struct workshop *workshop = NEW(arena, struct workshop, 1);
  *workshop = (struct workshop){format(arena, "%s.XXXXXX", path), getpid()};
  if (!mkdtemp(workshop->folder)) cannot_write(arena, path);
  arena_defer(arena, remove_workshop, workshop);
  const char *draft = format(arena, "%s/lock", workshop->folder);
  int lock = open_owned(arena, draft, O_RDWR | O_CREAT);
  if (lock >= 0 && !flock(lock, LOCK_EX | LOCK_NB)) rename(draft, lock_path(arena, workshop->folder));
  return workshop->folder;
}

void cache_remove_if_abandoned(struct arena *scratch, char *workshop, time_t changed) {
  int lock = open(lock_path(scratch, workshop), O_RDWR | O_CLOEXEC);
  bool is_abandoned = lock >= 0 ? !flock(lock, LOCK_EX | LOCK_NB) : time(NULL) - changed > ABANDONED_SECONDS;
  if (lock >= 0) close(lock);
  if (is_abandoned) cache_remove_folder(workshop);
}
