/* The identifiers of a kernel's values, made from the user's names. Each ends in what it is, such as `u_array` or
 * `u_patch`, or else in an underscore. So it can be no keyword, no library's name and none of the generator's own. */
#ifndef CODELETS_EMIT_NAMES_H
#define CODELETS_EMIT_NAMES_H

#include "scheduler/tiling/group.h"

struct names {
  struct arena *arena;
  struct table taken;    /* the uniforms' stems, each with the last number that was tried after it */
  const char **values;   /* stems, by value */
  const char **arrays;   /* by array */
  const char **totals;   /* by reduction */
  const char **uniforms; /* in the group's order */
};

/* `arrays` counts temporaries and packed arrays too. */
struct names names_new(struct arena *arena, const struct group *group, int arrays);

/* For an intermediate result. `local` holds the names that are taken within the point's code. */
const char *local_name(const struct names *names, struct table *local, const char *wish);

#endif
