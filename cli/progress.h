/* Shows how a run is getting on: a bar on a terminal, and ever rarer lines in a log. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "runtime/api/tools.h"

#include <stdbool.h>

struct progress_display {
  double began, next_line;
  bool on_terminal, bar_is_shown;
};

struct progress_display progress_start(void);
void progress_show(struct progress_display *display, const stpipe_solver *solver);
/* Takes the bar away, so that something else can be printed. */
void progress_clear(struct progress_display *display);

#endif
