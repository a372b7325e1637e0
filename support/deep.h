/* For recursion that goes as deep as a user's formulas do. A host's thread may have a small stack. */
#ifndef SUPPORT_DEEP_H
#define SUPPORT_DEEP_H

#include "support/error.h"

/* Runs work(context) on a large stack, of which only the part that it uses takes memory. It fails if that does. */
void run_deep(struct error *error, void (*work)(void *), void *context);

#endif
