/* What stpipe and the supervisor of a compiler say to each other.
 *
 *   supervisor FOLDER SECONDS NICENESS JOB WORD...
 *
 * The supervisor's standard input is a socket. On it the compiler's process first sends its id, which is that of its
 * group, and the supervisor a verdict once that group is gone. When stpipe hangs up, or dies, the supervisor ends the
 * group, removes the folder and leaves. */
#ifndef CODELETS_SUPERVISOR_PROTOCOL_H
#define CODELETS_SUPERVISOR_PROTOCOL_H

/* The jobs, and their words. */
#define JOB_PROGRAM "program" /* PROGRAM ARGUMENT... */
#define JOB_RTC "rtc"         /* LIBRARY PREFIX FORM SOURCE OUTPUT OPTION..., as in PREFIX + "Get" + FORM + "Size" */
#define JOB_OPENCL                                                                                                     \
  "opencl" /* LIBRARY PLATFORM DEVICE SOURCE OUTPUT OPTIONS, with numbers among all that are listed                    \
            */

/* A job's exit status when the compiler could not be started. It has printed why. */
enum { CANNOT_START = 127 };

struct verdict {
  int status; /* as from wait() */
  int is_late;
  double seconds;
};

#endif
