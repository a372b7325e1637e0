#include "codelets/supervisor/process.h"

#include "support/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The supervisor's executable, from scripts/embed-program. */
extern const unsigned char supervisor_image[];
extern const size_t supervisor_image_size;

enum { LOWEST_PRIORITY = 19 };

static _Noreturn void cannot_start(struct arena *arena, int cause) {
  fail(arena->error, FAULT_MACHINE, "cannot start a process for the compiler: %s", strerror(cause));
}

static void close_descriptor(void *file) { close(*(int *)file); }

/* A host may have closed its standard streams, whose numbers the child needs. */
static int own_descriptor(struct arena *arena, int *place, int file) {
  *place = file < 0 ? file : fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (file >= 0) close(file);
  if (*place >= 0) arena_defer(arena, close_descriptor, place);
  return *place;
}

static const char *supervisor_path(struct arena *scratch) {
  int *place = NEW(scratch, int, 1), file = own_descriptor(scratch, place, memfd_create("supervisor", MFD_CLOEXEC));
  if (file < 0 || !write_at(file, 0, supervisor_image, supervisor_image_size)) cannot_start(scratch, errno);
  return format(scratch, "/proc/self/fd/%d", file);
}

/* The supervisor has a group of its own, so that it survives a signal to ours. */
static int spawn(pid_t *child, const char *path, const word_list *words, int socket, const char *log) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  int cause = posix_spawn(child, path, &actions, &attributes, (char *const *)words->at, environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return cause;
}

/* Takes in what the supervisor has sent. If that was killed, the compiler is left to us. Returns whether more may come.
 */
static bool listen_to(struct process *process, int flags) {
  union {
    pid_t group;
    struct verdict verdict;
  } message;
  ssize_t size = recv(process->socket, &message, sizeof message, flags);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return errno == EINTR;
  if (size == sizeof message.group) {
    process->group = message.group;
    return true;
  }
  if (size <= 0 && process->group) kill(-process->group, SIGKILL);
  process->verdict = size > 0 ? message.verdict : (struct verdict){.status = SIGKILL};
  process->has_ended = true;
  return false;
}

/* A host that ignores SIGCHLD, or reaps all children, only makes waitpid fail. Its forks leave our compilers alone. */
static void stop(void *context) {
  struct process *process = context;
  if (process->owner != getpid()) return;
  shutdown(process->socket, SHUT_WR);
  while (!process->has_ended) listen_to(process, 0);
  while (waitpid(process->supervisor, NULL, 0) < 0 && errno == EINTR) continue;
}

struct process *process_start(struct arena *arena, const word_list *job, const char *folder, const char *log,
                              bool at_low_priority, double limit_seconds) {
  struct process *process = NEW(arena, struct process, 1);
  struct arena *scratch = arena_child(arena);
  word_list words = {0};
  const char *first[] = {"kernel-compiler", folder, format(scratch, "%.0fe-3", 1e3 * fmax(fmin(limit_seconds, 1e9), 0)),
                         format(scratch, "%d", at_low_priority ? LOWEST_PRIORITY : 0)};
  for (int i = 0; i < COUNT_OF(first); i++) APPEND(scratch, words, first[i]);
  for (int i = 0; i < job->count; i++) APPEND(scratch, words, job->at[i]);
  APPEND(scratch, words, NULL);
  const char *path = supervisor_path(scratch);
  int ends[2], *theirs = NEW(scratch, int, 1);
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) cannot_start(arena, errno);
  own_descriptor(arena, &process->socket, ends[0]);
  if (own_descriptor(scratch, theirs, ends[1]) < 0 || process->socket < 0) cannot_start(arena, EMFILE);
  int cause = spawn(&process->supervisor, path, &words, *theirs, log);
  arena_clear(scratch);
  if (cause) cannot_start(arena, cause);
  process->owner = getpid();
  arena_defer(arena, stop, process);
  return process;
}

bool process_has_ended(struct process *process) {
  while (!process->has_ended && listen_to(process, MSG_DONTWAIT)) continue;
  return process->has_ended;
}

const char *library_of(void (*function)(void)) {
  union {
    void (*function)(void);
    void *address;
  } symbol = {function};
  Dl_info library;
  return dladdr(symbol.address, &library) ? library.dli_fname : "";
}
