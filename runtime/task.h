/* What a task carries, and the codelet that runs it. */
#ifndef RUNTIME_TASK_H
#define RUNTIME_TASK_H

#include "codelets/module.h"

#include <stdatomic.h>

/* What all tasks of an engine share. */
struct task_context {
  const struct layout *layout;
  int element_size;
  char **scratch; /* by StarPU's worker id */
  char *common;   /* for a tile that they share */
  _Atomic(const char *) failure;
};

/* A launch. The pointers to its arrays follow, then its st_launch and numbers, and then the next record. */
struct record {
  const struct kernel *kernel; /* NULL zeroes the box in one array */
  st_word *tallies;
  int arrays;
  size_t size;
};

struct task_header {
  struct task_context *context;
  size_t size; /* of the header and its records */
};

static inline void **record_arrays(struct record *record) { return (void **)(record + 1); }
static inline st_launch *record_launch(struct record *record) {
  return (st_launch *)(record_arrays(record) + record->arrays);
}

struct starpu_codelet *launch_codelet(void);

#endif
