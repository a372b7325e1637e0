#ifndef CODELETS_TOOLCHAINS_CUBIN_H
#define CODELETS_TOOLCHAINS_CUBIN_H

#include "codelets/module.h"

/* Sets a kernel's registers and spilled bytes from NVIDIA's compiled form, if that tells them. */
void read_cubin_usage(struct kernel *kernel, const char *cubin, size_t size);

#endif
