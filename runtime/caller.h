/* What the library keeps about the program that calls it. */
#ifndef RUNTIME_CALLER_H
#define RUNTIME_CALLER_H

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A call to step that the machine failed, and that the next such call takes up. */
struct unfinished_call {
  bool exists;
  int64_t count, last_step; /* that it asked for, and where that leads */
};

struct caller {
  pid_t process;      /* that has the solver's threads, files and ranks; 0 while there are none */
  fenv_t environment; /* its own, during a call */
  struct unfinished_call unfinished;
};

#endif
