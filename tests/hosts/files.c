/* A host program's runs, each in a folder of its own, whose files the test then reads. */
#include "expect.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char RISE[] =
    "grid = { points = 4; }; parameters = { c = 1; }; fields = { u = { initial = 0; rate = \"c\"; }; };"
    "tasks = { twice = \"2*u\"; }; monitors = { size = \"max(u)\"; }; time = { method = \"euler\"; dt = 0.5; end = 2; "
    "};"
    "output = ({ file = \"run.h5\"; every = 1; fields = [\"u\", \"twice\"]; }, { file = \"run.csv\"; every = 1; },"
    "          { file = \"f.npy\"; every = 1; });";

static atomic_int allocations, writes; /* the one that takes its count to 0 fails */
static int warnings;

#ifndef __SANITIZE_ADDRESS__
void *__libc_calloc(size_t count, size_t size); /* NOLINT(bugprone-reserved-identifier) */

void *calloc(size_t count, size_t size) {
  Dl_info caller;
  int own = allocations > 0 && dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libstpipe");
  return own && !--allocations ? NULL : __libc_calloc(count, size);
}
#endif

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
  if (writes <= 0 || --writes) return syscall(SYS_pwrite64, fd, buf, n, offset);
  errno = ENOSPC;
  return -1;
}

/* Real syncs would take most of the time. */
int fdatasync(int fildes) { return fildes < 0 ? -1 : 0; }
int fsync(int fd) { return fdatasync(fd); }

static void count_warning(void *context, stpipe_note_kind kind, const char *text) {
  (void)context;
  warnings += kind == STPIPE_WARNING && strstr(text, "backup");
}

static void enter(const char *name, int number) {
  char folder[64];
  snprintf(folder, sizeof folder, "../%s-%d", name, number);
  EXPECT(!mkdir(folder, 0777) && !chdir(folder));
}

/* Returns the count of lines about backups. */
static int run_until(double time, double c) {
  stpipe_solver *solver = loaded("reference", RISE);
  stpipe_listen(solver, count_warning, NULL);
  warnings = 0;
  DONE(solver, stpipe_start(solver));
  if (c != 1) DONE(solver, stpipe_set_parameter(solver, "c", c));
  DONE(solver, stpipe_advance_to(solver, time));
  stpipe_destroy(solver);
  return warnings;
}

static void repeat(void) {
  enter("written", 0);
  EXPECT(run_until(2, 1) == 0 && run_until(2, 1) == 0 && run_until(2, 3) == 1 && run_until(2, 3) == 1);
  enter("stopped", 0);
  EXPECT(run_until(1, 1) == 0 && run_until(2, 1) == 0 && run_until(1, 1) == 1);
}

static void save_thrice(void) {
  enter("saved", 0);
  stpipe_solver *solver = loaded("reference", RISE);
  DONE(solver, stpipe_start(solver));
  DONE(solver, stpipe_save(solver, "out"));
  DONE(solver, stpipe_save(solver, "out"));
  DONE(solver, stpipe_advance_to(solver, 1));
  DONE(solver, stpipe_save(solver, "out"));
  stpipe_destroy(solver);
}

/* HDF5 closes its files when a process exits, which here is after the parent has written more. */
static void outlive_a_child(void) {
  int ends[2];
  enter("forked", 0);
  stpipe_solver *solver = loaded("reference", RISE);
  DONE(solver, stpipe_start(solver));
  EXPECT(!pipe(ends));
  pid_t child = fork();
  if (!child) exit(read(ends[0], &(char){0}, 1) != 1);
  DONE(solver, stpipe_advance_to(solver, 2));
  stpipe_destroy(solver);
  EXPECT(write(ends[1], "", 1) == 1 && waitpid(child, NULL, 0) == child);
}

#define PERSIST(call)                                                                                                  \
  if (call) DONE(solver, call)

/* Returns whether the failure came. */
static int fail_once(const char *name, atomic_int *countdown, int number) {
  enter(name, number);
  stpipe_solver *solver = stpipe_create();
  DONE(solver, stpipe_set_option(solver, "backend", "reference"));
  DONE(solver, stpipe_override(solver, "checkpoint.file=\"state.h5\""));
  DONE(solver, stpipe_load_string(solver, RISE));
  *countdown = number;
  PERSIST(stpipe_start(solver));
  PERSIST(stpipe_advance_to(solver, 1));
  PERSIST(stpipe_advance_to(solver, 2));
  int left = atomic_exchange(countdown, 0);
  stpipe_destroy(solver);
  return !left;
}

int main(void) {
  EXPECT(!mkdir("runs", 0777) && !mkdir("runs/first", 0777) && !chdir("runs/first"));
  repeat();
  save_thrice();
  outlive_a_child();
  for (int number = 1; fail_once("write", &writes, number);) number++;
  for (int number = 1; fail_once("allocation", &allocations, number);) number++;
  return failures > 0;
}
