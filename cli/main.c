/* The stpipe command. */
#include "cli/arguments.h"
#include "cli/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_WIDTH = 17 };

struct console {
  stpipe_solver *solver;
  struct arguments arguments;
  struct progress_display progress;
};

static stpipe_solver *volatile interruptible;
static volatile sig_atomic_t caught_signal;

static void on_signal(int number) {
  caught_signal = number;
  stpipe_interrupt(interruptible);
}

/* How batch systems, terminals and limits ask a program to stop. Under nohup, SIGHUP is not among them. */
static const int requests[] = {SIGTERM, SIGHUP, SIGUSR1, SIGXCPU};
static sigset_t held;

/* Until there is a state to save, requests wait. The threads and compilers that start meanwhile never take them. */
static void hold_signals(void) {
  sigemptyset(&held);
  for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) sigaddset(&held, requests[i]);
  pthread_sigmask(SIG_BLOCK, &held, NULL);
  struct sigaction hang_up;
  if (!sigaction(SIGHUP, NULL, &hang_up) && hang_up.sa_handler == SIG_IGN) sigdelset(&held, SIGHUP);
}

static void release_signals(void) { pthread_sigmask(SIG_UNBLOCK, &held, NULL); }

/* A second Ctrl-C ends the program at once. Schedulers often repeat their signals, so those stay caught. When nobody
 * reads the output any more, the run stops as tidily. */
static void catch_signals(stpipe_solver *solver) {
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  interruptible = solver;
  for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
    if (sigismember(&held, requests[i])) sigaction(requests[i], &action, NULL);
  sigaction(SIGPIPE, &action, NULL);
  action.sa_flags |= SA_RESETHAND;
  sigaction(SIGINT, &action, NULL);
  release_signals();
}

static void print_note(void *context, stpipe_note_kind kind, const char *text) {
  struct console *console = context;
  if (console->arguments.quiet || (kind == STPIPE_DETAIL && !console->arguments.verbose)) return;
  if (kind == STPIPE_PROGRESS) {
    progress_show(&console->progress, console->solver);
    return;
  }
  progress_clear(&console->progress);
  fprintf(stderr, "%s%s\n", kind == STPIPE_WARNING ? "warning: " : "", text);
}

static stpipe_status print_report(stpipe_solver *solver, enum tool tool, enum report_style style, FILE *stream) {
  const char *report = NULL;
  stpipe_status status = run_tool(solver, tool, style, &report);
  if (!status && stream) fputs(report, stream);
  return status;
}

/* Verbosity may differ between ranks, but their calls may not. */
static stpipe_status print_if(bool wanted, stpipe_solver *solver, enum tool tool, FILE *stream) {
  return wanted ? print_report(solver, tool, REPORT_TEXT, stream) : run_tool(solver, tool, REPORT_TEXT, NULL);
}

static int column_width(const stpipe_solver *solver, int monitor) {
  int name = (int)strlen(stpipe_monitor_name(solver, monitor));
  return name > NUMBER_WIDTH ? name : NUMBER_WIDTH;
}

static void print_titles(const stpipe_solver *solver) {
  printf("\n%10s  %14s", "step", "time");
  for (int i = 0; i < stpipe_monitor_count(solver); i++)
    printf("  %*s", column_width(solver, i), stpipe_monitor_name(solver, i));
  printf("\n");
}

static void print_monitors(const stpipe_solver *solver) {
  printf("%10" PRId64 "  %14.8g", stpipe_steps(solver), stpipe_time(solver));
  for (int i = 0; i < stpipe_monitor_count(solver); i++)
    printf("  %*.10g", column_width(solver, i), stpipe_monitor_value(solver, i));
  printf("\n");
  fflush(stdout);
}

static stpipe_status run(struct console *console) {
  stpipe_solver *solver = console->solver;
  const struct arguments *arguments = &console->arguments;
  bool talks = !arguments->quiet && arguments->style == REPORT_TEXT;
  if (!has_checkpoint(solver)) release_signals();
  stpipe_status status = stpipe_start(solver);
  catch_signals(solver);
  if (!status) status = print_if(talks, solver, TOOL_HEADER, stdout);
  if (!status) status = print_if(arguments->verbose, solver, TOOL_REASONS, talks ? stdout : stderr);
  if (!status && talks) print_titles(solver);
  console->progress = progress_start();
  while (!status || status == STPIPE_INTERRUPTED) {
    if (talks) print_monitors(solver);
    if (status || stpipe_finished(solver)) break;
    status = stpipe_advance(solver);
    if (talks || status || stpipe_finished(solver)) progress_clear(&console->progress);
  }
  if (!status && arguments->save) status = stpipe_save(solver, arguments->save);
  if ((!status || status == STPIPE_INTERRUPTED) && talks) printf("\n");
  return status;
}

static int execute(struct console *console) {
  stpipe_solver *solver = console->solver;
  const struct arguments *arguments = &console->arguments;
  stpipe_listen(solver, print_note, console);
  if (arguments->tool != TOOL_RESULT) release_signals();
  stpipe_status status = arguments->file ? stpipe_load_file(solver, arguments->file) : STPIPE_OK;
  if (!status && arguments->tool == TOOL_RESULT) status = run(console);
  bool interrupted = status == STPIPE_INTERRUPTED;
  bool is_commentary =
      arguments->style == REPORT_TEXT &&
      (arguments->tool == TOOL_RESULT || arguments->tool == TOOL_CHECK || arguments->tool == TOOL_TUNE);
  if (!status || interrupted)
    status = print_report(solver, arguments->tool, arguments->style, arguments->quiet && is_commentary ? NULL : stdout);
  if (status || !interrupted) return complain(solver, status);
  fflush(stdout);
  complain(solver, STPIPE_INTERRUPTED);
  return 128 + (caught_signal ? caught_signal : SIGTERM);
}

int main(int count, char **words) {
  struct console console = {.solver = stpipe_create()};
  if (!console.solver) {
    fputs("out of memory\n", stderr);
    return STPIPE_MACHINE_FAILED;
  }
  hold_signals();
  /* StarPU's MPI thread polls, and would otherwise keep a worker off their shared core until the next clock tick. */
  setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
  signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then a full disk like any other */
  int rank = 0, status = join_launched_ranks(console.solver, &rank);
  /* All ranks come to the same results and the same errors, so the first speaks for them. */
  if (rank) stdout = stderr = fopen("/dev/null", "we");
  status =
      status ? complain(console.solver, status) : parse_arguments(count, words, console.solver, &console.arguments);
  if (!status && !console.arguments.answered) status = execute(&console);
  fflush(stdout);
  interruptible = NULL;
  stpipe_destroy(console.solver);
  if (status || (!fflush(stdout) && !ferror(stdout))) return status;
  fprintf(stderr, "cannot write to standard output: %s\n", strerror(errno));
  return STPIPE_MACHINE_FAILED;
}
