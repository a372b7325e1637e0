/* What the command needs beyond stpipe.h. This header is not installed. Reports last as long as the solver. */
#ifndef RUNTIME_TOOLS_H
#define RUNTIME_TOOLS_H

#include "include/stpipe.h"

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

stpipe_status run_tool(stpipe_solver *solver, enum tool tool, enum report_style style, const char **report);

/* Starts MPI if a launcher asks for it, until the solver is destroyed. All ranks then make the same calls. */
stpipe_status join_launched_ranks(stpipe_solver *solver, int *rank);

/* Also takes the tools' own options: target, ranks, budget and objective. */
stpipe_status set_tool_option(stpipe_solver *solver, const char *name, const char *value);

/* Makes the folder for stpipe_save, so that a bad one is refused before the run. */
stpipe_status prepare_save_folder(stpipe_solver *solver, const char *folder);

/* A kind of note for a tool's progress. */
#define TOOL_PROGRESS ((stpipe_note_kind)(STPIPE_DETAIL + 1))

#endif
