/* What Linux allows this process, and what it tells of the caches. `root` stands before each path, and is "" but in
 * tests. */
#ifndef RUNTIME_STARPU_LIMITS_H
#define RUNTIME_STARPU_LIMITS_H

#include <stdint.h>

/* The least that the process's control group and those above it allow, in either version; or infinity. */
double allowed_bytes(const char *root);
double allowed_cores(const char *root);

/* Of the first core's cache for data at a level; 0 if it has none. */
int64_t cache_bytes(const char *root, int level);

#endif
