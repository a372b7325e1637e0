/* The notes that only the command listens for. */
#ifndef RUNTIME_PROBLEM_NOTES_H
#define RUNTIME_PROBLEM_NOTES_H

#include "include/stpipe.h"

/* A tool's progress. */
#define TOOL_PROGRESS ((stpipe_note_kind)(STPIPE_PROGRESS + 1))

#endif
