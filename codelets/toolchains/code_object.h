#ifndef CODELETS_TOOLCHAINS_CODE_OBJECT_H
#define CODELETS_TOOLCHAINS_CODE_OBJECT_H

#include "codelets/module.h"

/* A line for each kernel of an AMD code object, with its registers and spills. */
void describe_code_object(struct text *text, const char *object, size_t size);

/* Sets a kernel's vector registers and spilled bytes. */
void read_code_object_usage(struct kernel *kernel, const char *object, size_t size);

#endif
