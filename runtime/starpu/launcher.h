/* What an MPI launcher or a batch system has told this process, through its environment. */
#ifndef RUNTIME_STARPU_LAUNCHER_H
#define RUNTIME_STARPU_LAUNCHER_H

#include "support/error.h"

struct launcher {
  bool wants_mpi;
  long ranks;           /* that it has started at the least; 1 if STPIPE_MPI=0 */
  const char *variable; /* that tells so */
};

struct launcher find_launcher(struct error *error);

/* How messages end where the tasks of a launch may not have been meant as one run. */
#define TO_RUN_APART "set STPIPE_MPI=0 to run each task on its own, as in a sweep"

#endif
