/* The command line. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "runtime/api/tools.h"

#include <stdbool.h>

struct arguments {
  enum tool tool; /* TOOL_RESULT stands for `run` */
  enum report_style style;
  const char *file, *save;
  bool quiet, verbose;
  bool answered; /* by --help or --version */
};

/* Hands the solver its options. Prints what is wrong, and returns the exit status. */
int parse_arguments(int count, char **words, stpipe_solver *solver, struct arguments *arguments);

/* Prints the solver's message if the status is a failure, and returns the status. */
int complain(const stpipe_solver *solver, stpipe_status status);

#endif
