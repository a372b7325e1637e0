/* Each of these returns the exit status of a process that does nothing else. */
#ifndef CODELETS_SUPERVISOR_JOBS_H
#define CODELETS_SUPERVISOR_JOBS_H

int run_job(char **words);

#endif
