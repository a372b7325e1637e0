/* Simplifies the integer expressions in kernels. */
#ifndef CODELETS_EMIT_INDEX_H
#define CODELETS_EMIT_INDEX_H

#include "support/text.h"

/* Formats an expression of + - * / % and &, and returns it with constants folded and like terms gathered. The result
 * can stand wherever a sum can. Calls, subscripts and members are kept as they are. */
const char *folded(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

#endif
