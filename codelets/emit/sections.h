/* Leaves out the fixed text that kernels do not need. Such text comes in sections, and a comment on a line of its own
 * begins each: "For:", and the words that call for the section. With "For: all" it is always needed. */
#ifndef CODELETS_EMIT_SECTIONS_H
#define CODELETS_EMIT_SECTIONS_H

#include "support/text.h"

/* Begins a section. */
void begin_section(struct text *text, const char *words);

/* The sections of `offered` that `code` calls for, or that those call for. */
const char *needed_sections(struct arena *arena, const char *offered, const char *code);

/* A section of one line, which defines the macro that it begins with. */
void define_macro(struct text *text, const char *format, ...) PRINTF_LIKE(2);

#endif
