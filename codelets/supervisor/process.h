/* A compiler in a process of its own. It is never a fork of this one, whose locks, drivers and memory it would share.
 */
#ifndef CODELETS_SUPERVISOR_PROCESS_H
#define CODELETS_SUPERVISOR_PROCESS_H

#include "codelets/supervisor/protocol.h"
#include "support/arena.h"

#include <sys/types.h>

typedef LIST(const char *) word_list;

struct process {
  pid_t owner, supervisor, group;
  int socket; /* readable when there is news */
  bool has_ended;
  struct verdict verdict;
};

/* Starts a job of protocol.h, which prints to the file `log`. Clearing the arena ends it, as does the death of this
 * process, and then `folder` is removed. */
struct process *process_start(struct arena *arena, const word_list *job, const char *folder, const char *log,
                              bool at_low_priority, double limit_seconds);

bool process_has_ended(struct process *process);

/* The file of the loaded library that has this function, for a job to open. */
const char *library_of(void (*function)(void));

#endif
