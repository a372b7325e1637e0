/* Keeps the process's signal handlers from libraries that install their own, as the LLVM in some OpenCL drivers does.
 */
#ifndef SUPPORT_SIGNALS_H
#define SUPPORT_SIGNALS_H

#include <signal.h>

/* Between these two, signals that ask a process to stop are held back, and threads that start there never take them.
 * The first returns the thread's mask for the second. Nothing between them may fail(). */
sigset_t signals_save(void);
void signals_restore(const sigset_t *mask);

#endif
