#include "cli/progress.h"

#include "support/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, FIRST_LINE_SECONDS = 2, LONGEST_SILENCE = 60 };
static const double FIRST_BAR_SECONDS = 0.3;

struct progress_display progress_start(void) {
  const char *terminal = getenv("TERM");
  return (struct progress_display){wall_seconds(), FIRST_LINE_SECONDS,
                                   isatty(fileno(stderr)) && !(terminal && !strcmp(terminal, "dumb")), false};
}

static void describe(char *line, size_t size, const stpipe_solver *solver, double elapsed) {
  struct headway headway = run_headway(solver);
  double speed = headway.cell_steps / elapsed;
  long left = lround(fmin(elapsed * (1 - headway.share) / headway.own_share, 1e9));
  snprintf(line, size, "%3.0f%%  t = %.5g  %.3g %ccell-steps/s  %ld:%02ld:%02ld left", floor(100 * headway.share),
           stpipe_time(solver), speed / (speed < 1e8 ? 1e6 : 1e9), speed < 1e8 ? 'M' : 'G', left / 3600, left / 60 % 60,
           left % 60);
}

/* A line that wrapped could not be taken back, so it is cut to the terminal's width. */
static void draw_bar(const char *facts, double share) {
  char bar[BAR_WIDTH + 1] = {0}, line[200];
  struct winsize window = {0};
  int width = ioctl(fileno(stderr), TIOCGWINSZ, &window) || !window.ws_col ? 80 : window.ws_col;
  for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < (int)(share * BAR_WIDTH) ? '#' : '.';
  snprintf(line, sizeof line, "[%s] %s", bar, facts);
  fprintf(stderr, "\r%.*s\033[K", width - 1, line);
}

void progress_show(struct progress_display *display, const stpipe_solver *solver) {
  char facts[128];
  double elapsed = wall_seconds() - display->began;
  if (elapsed < (display->on_terminal ? FIRST_BAR_SECONDS : display->next_line)) return;
  describe(facts, sizeof facts, solver, elapsed);
  if (display->on_terminal) draw_bar(facts, run_headway(solver).share);
  else fprintf(stderr, "%s\n", facts);
  display->bar_is_shown = display->on_terminal;
  display->next_line = elapsed + fmin(elapsed, LONGEST_SILENCE);
}

void progress_clear(struct progress_display *display) {
  if (display->bar_is_shown) fputs("\r\033[K", stderr);
  display->bar_is_shown = false;
}
