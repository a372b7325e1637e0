/* What must hold unless stpipe itself is wrong. The library never aborts, so a breach fails like any other error. */
#ifndef SUPPORT_INVARIANT_H
#define SUPPORT_INVARIANT_H

#include "support/error.h"

#define INVARIANT(error, condition)                                                                                    \
  ((condition)                                                                                                         \
       ? (void)0                                                                                                       \
       : fail(error, FAULT_MACHINE, "internal error, please report it: %s() expects %s", __func__, #condition))

#endif
