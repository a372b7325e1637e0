/* Assembles programs, and checks what they read beyond the walls. */
#ifndef PIPELINES_LOWER_FINISH_H
#define PIPELINES_LOWER_FINISH_H

#include "pipelines/lower/lowering.h"

struct program *program_new(struct lowering *lowering, const char *name);
void program_add_result(struct lowering *lowering, struct program *program, int node, int slot, int location);
/* Refuses reads beyond a wall with no rule, drops the ghosts that nothing reads, and lists the program. */
struct program *program_finish(struct lowering *lowering, struct program *program);
struct program *scalar_program(struct lowering *lowering, const char *name, int node);
bool program_uses(struct lowering *lowering, const struct program *program, int node);

#endif
