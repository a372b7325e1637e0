/* The supervisor: a small program, carried inside the library, that stands between stpipe and a compiler. It outlives a
 * stpipe that is killed, to end the compiler with all its children and to remove their files. See protocol.h. */
#include "codelets/supervisor/jobs.h"
#include "codelets/supervisor/protocol.h"
#include "support/clock.h"

#include <dirent.h>
#include <ftw.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOCKET = STDIN_FILENO, GLANCE_MILLISECONDS = 100 };

/* A host's pipes, sockets and locked files must close when the host closes them. */
static void close_inherited_files(void) {
  DIR *files = opendir("/proc/self/fd");
  for (const struct dirent *entry; files && (entry = readdir(files));) {
    int file = (int)strtol(entry->d_name, NULL, 10);
    if (file > STDERR_FILENO && file != dirfd(files)) close(file);
  }
  if (files) closedir(files);
}

/* The thread that started us may have been bound to one core, which it needs for itself. */
static void use_cores_of(pid_t parent) {
  cpu_set_t own, main_threads;
  if (sched_getaffinity(0, sizeof own, &own) || sched_getaffinity(parent, sizeof main_threads, &main_threads)) return;
  CPU_OR(&own, &own, &main_threads);
  sched_setaffinity(0, sizeof own, &own);
}

static _Noreturn void become_compiler(const char *folder, int niceness, char **job, const sigset_t *mask) {
  pid_t self = getpid();
  setpgid(0, 0);
  send(SOCKET, &self, sizeof self, MSG_NOSIGNAL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (niceness) setpriority(PRIO_PROCESS, 0, niceness);
  sigprocmask(SIG_SETMASK, mask, NULL);
  setenv("TMPDIR", folder, 1);
  _exit(freopen("/dev/null", "r", stdin) ? run_job(job) : EXIT_FAILURE);
}

/* Waits briefly for `event`. A fork of the parent may keep the socket open, so its death is also looked for. */
static bool is_wanted(pid_t parent, int event) {
  struct pollfd files[] = {{SOCKET, POLLIN, 0}, {event, POLLIN, 0}};
  poll(files, 2, GLANCE_MILLISECONDS);
  return !files[0].revents && getppid() == parent;
}

/* It is left unreaped, so that its id stays that of its group. */
static bool has_exited(pid_t child) {
  siginfo_t info = {0};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

static struct verdict supervise(pid_t parent, pid_t compiler, double limit) {
  struct verdict verdict = {0};
  double start = wall_seconds();
  sigset_t exits;
  sigemptyset(&exits);
  sigaddset(&exits, SIGCHLD);
  int event = signalfd(-1, &exits, SFD_NONBLOCK);
  while (!has_exited(compiler) && !(verdict.is_late = wall_seconds() - start > limit) && is_wanted(parent, event))
    while (read(event, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0) continue;
  kill(-compiler, SIGKILL);
  waitpid(compiler, &verdict.status, 0);
  while (waitpid(-compiler, NULL, 0) > 0) continue;
  verdict.seconds = wall_seconds() - start;
  return verdict;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  remove(path);
  return 0;
}

int main(int count, char **words) {
  if (count < 6) return EXIT_FAILURE;
  const char *folder = words[1];
  struct ucred parent = {0};
  sigset_t all, mask;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &mask);
  signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_NAME, words[0]);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  getsockopt(SOCKET, SOL_SOCKET, SO_PEERCRED, &parent, &(socklen_t){sizeof parent});
  close_inherited_files();
  use_cores_of(parent.pid);
  pid_t compiler = fork();
  if (!compiler) become_compiler(folder, (int)strtol(words[3], NULL, 10), words + 4, &mask);
  struct verdict verdict = {.status = W_EXITCODE(CANNOT_START, 0)};
  if (compiler > 0) {
    setpgid(compiler, compiler);
    verdict = supervise(parent.pid, compiler, strtod(words[2], NULL));
  } else {
    perror("fork");
  }
  send(SOCKET, &verdict, sizeof verdict, MSG_NOSIGNAL);
  while (is_wanted(parent.pid, -1)) continue;
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  _exit(EXIT_SUCCESS);
}
