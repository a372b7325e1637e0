/* Rewrites a file into the subset of libconfig's syntax that every version reads correctly: includes are expanded,
 * comments removed, arrays made lists, and each string or number made a string "<s or n><line>:<text>". A name in
 * quotes that libconfig cannot spell becomes * and its bytes in hexadecimal. */
#ifndef PIPELINES_SYNTAX_PREPASS_H
#define PIPELINES_SYNTAX_PREPASS_H

#include "pipelines/syntax/settings.h"

struct prepared {
  struct text text;
  LIST(struct place) lines; /* where each line of the text came from */
  int settings, includes;   /* so far */
};

struct prepared prepare_text(struct arena *arena, struct place start, const char *source);

#endif
