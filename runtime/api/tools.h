/* What the command needs beyond stpipe.h. This header is not installed. Reports last as long as the solver. */
#ifndef RUNTIME_API_TOOLS_H
#define RUNTIME_API_TOOLS_H

#include "runtime/problem/notes.h"

#include <stdbool.h>

enum report_style { REPORT_TEXT, REPORT_JSON, REPORT_DOT };

enum tool {
  TOOL_DEVICES,
  TOOL_METHODS,
  TOOL_CHECK, /* from here on, the solver has a pipeline */
  TOOL_PLAN,
  TOOL_EMIT,
  TOOL_TUNE,
  TOOL_BENCH,
  TOOL_HEADER,  /* of a run that has started */
  TOOL_REASONS, /* for its plan */
  TOOL_RESULT   /* of a run that has finished */
};

/* All ranks call it. One that does not want a header or reasons gives NULL for the report. */
stpipe_status run_tool(stpipe_solver *solver, enum tool tool, enum report_style style, const char **report);

/* Starts MPI if a launcher asks for it, until the solver is destroyed. All ranks then make the same calls. */
stpipe_status join_launched_ranks(stpipe_solver *solver, int *rank);

/* Each rank ends its reading of the command line with one of these two, unless a call has failed. */
stpipe_status refuse_command(stpipe_solver *solver, const char *complaint);
stpipe_status agree_on_command(stpipe_solver *solver, enum tool tool, enum report_style style, bool only_asks);

/* Whether the pipeline that has been loaded writes one. */
bool has_checkpoint(const stpipe_solver *solver);

/* Also takes the tools' own options: save, target, ranks, budget and objective. */
stpipe_status set_tool_option(stpipe_solver *solver, const char *name, const char *value);

/* How far a run has come: the share of its span, and what this process has done of that and in cell-steps. */
struct headway {
  double share, own_share, cell_steps;
};
struct headway run_headway(const stpipe_solver *solver);

#endif
