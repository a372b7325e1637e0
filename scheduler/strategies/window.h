/* A long weight table along x. A workgroup puts its stretch of the row in shared memory, and each thread slides a
 * window of registers along it, so that one read serves as many multiply-adds as the thread has cells. */
#ifndef SCHEDULER_STRATEGIES_WINDOW_H
#define SCHEDULER_STRATEGIES_WINDOW_H

#include "scheduler/passes/stages.h"

/* A body's only long weight table, if that lies along x about the point itself; or NULL. */
const struct instruction *lone_correlation(const struct body *body);

#endif
