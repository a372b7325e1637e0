/* What the library keeps about the program that calls it. */
#ifndef RUNTIME_API_CALLER_H
#define RUNTIME_API_CALLER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A call to step that the machine failed, and that the next such call takes up. */
struct unfinished_call {
  bool exists;
  bool arrived;                  /* only its files were left to finish */
  int64_t count;                 /* of steps that it asked for */
  int64_t first_step, last_step; /* where it began, and where that count leads */
};

struct caller {
  pid_t process; /* that has the solver's threads, files and ranks; 0 while there are none */
  struct unfinished_call unfinished;
  bool out_of_time;      /* which is why the last call was interrupted */
  double stepping_since; /* in wall time, had there been nothing else */
  bool has_end;          /* of its own, */
  double end;            /* which stays when the pipeline is lowered again */
  bool has_warnings;     /* of the pipeline's, which it need not hear twice */
};

#endif
