/* The stpipe command. */
#include "cli/arguments.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { NUMBER_WIDTH = 17 };

static void print_note(void *context, stpipe_note_kind kind, const char *text) {
  const struct arguments *arguments = context;
  if (arguments->quiet || (kind == STPIPE_DETAIL && !arguments->verbose)) return;
  fprintf(stderr, "%s%s\n", kind == STPIPE_WARNING ? "warning: " : "", text);
}

static stpipe_status print_report(stpipe_solver *solver, enum tool tool, enum report_style style, FILE *stream) {
  const char *report = NULL;
  stpipe_status status = run_tool(solver, tool, style, &report);
  if (!status && stream) fputs(report, stream);
  return status;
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

static stpipe_status run(stpipe_solver *solver, const struct arguments *arguments) {
  bool talks = !arguments->quiet && arguments->style == REPORT_TEXT;
  stpipe_status status = arguments->save ? prepare_save_folder(solver, arguments->save) : STPIPE_OK;
  if (!status) status = stpipe_start(solver);
  if (!status && talks) status = print_report(solver, TOOL_HEADER, REPORT_TEXT, stdout);
  if (!status && arguments->verbose) status = print_report(solver, TOOL_REASONS, REPORT_TEXT, talks ? stdout : stderr);
  if (!status && talks) print_titles(solver);
  while (!status) {
    if (talks) print_monitors(solver);
    if (stpipe_finished(solver)) break;
    status = stpipe_advance(solver);
  }
  if (!status && arguments->save) status = stpipe_save(solver, arguments->save);
  if (!status && talks) printf("\n");
  return status;
}

static int execute(stpipe_solver *solver, struct arguments *arguments) {
  stpipe_listen(solver, print_note, arguments);
  stpipe_status status = arguments->file ? stpipe_load_file(solver, arguments->file) : STPIPE_OK;
  if (!status && arguments->tool == TOOL_RESULT) status = run(solver, arguments);
  bool is_commentary =
      arguments->style == REPORT_TEXT &&
      (arguments->tool == TOOL_RESULT || arguments->tool == TOOL_CHECK || arguments->tool == TOOL_TUNE);
  if (!status)
    status = print_report(solver, arguments->tool, arguments->style, arguments->quiet && is_commentary ? NULL : stdout);
  return complain(solver, status);
}

int main(int count, char **words) {
  struct arguments arguments = {0};
  stpipe_solver *solver = stpipe_create();
  if (!solver) {
    fputs("out of memory\n", stderr);
    return STPIPE_MACHINE_FAILED;
  }
  int rank = 0, status = join_launched_ranks(solver, &rank);
  /* All ranks come to the same results and the same errors, so the first speaks for them. */
  if (rank) stdout = stderr = fopen("/dev/null", "we");
  status = status ? complain(solver, status) : parse_arguments(count, words, solver, &arguments);
  if (!status && !arguments.answered) status = execute(solver, &arguments);
  fflush(stdout);
  stpipe_destroy(solver);
  if (status || (!fflush(stdout) && !ferror(stdout))) return status;
  fprintf(stderr, "cannot write to standard output: %s\n", strerror(errno));
  return STPIPE_MACHINE_FAILED;
}
