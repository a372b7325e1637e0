/* The notes that only the command listens for. */
#ifndef RUNTIME_PROBLEM_NOTES_H
#define RUNTIME_PROBLEM_NOTES_H

#include "include/stpipe.h"

/* Kinds of note: a tool's progress, and a pause in a run's stepping, which comes a few times a second. */
#define TOOL_PROGRESS ((stpipe_note_kind)(STPIPE_DETAIL + 1))

#define TOOL_PAUSE ((stpipe_note_kind)(STPIPE_DETAIL + 2))

#endif
