/* Ranks read their own files and options. Unless those agree, each would compute its share of another problem. */
#ifndef RUNTIME_API_AGREEMENT_H
#define RUNTIME_API_AGREEMENT_H

#include "include/stpipe.h"

/* Refuses on all ranks unless they have one number. `what` is a plural, such as "pipelines". */
void expect_agreement(stpipe_solver *solver, uint64_t hash, const char *what);

/* Loads the pipeline, and compares it, its files and the options. Until here, ranks may have made unlike calls. */
void expect_one_problem(stpipe_solver *solver);

#endif
