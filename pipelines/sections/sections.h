/* The sections of a file that say how to step and what to write. */
#ifndef PIPELINES_SECTIONS_SECTIONS_H
#define PIPELINES_SECTIONS_SECTIONS_H

#include "pipelines/lower/finish.h"
#include "pipelines/lower/lower.h"

/* timing.c and outputs.c */
void lower_time(struct lowering *lowering);
void lower_outputs(struct lowering *lowering);

/* files.c. A name that no other output has. */
const char *read_output_path(struct lowering *lowering, struct setting *file, enum output_kind *kind);
void lower_checkpoint(struct lowering *lowering);

/* sampling.c: an output's `slice`, `points` and `range`. */
void read_sampling(struct lowering *lowering, struct setting *group, struct output *output);

/* recording.c */
void lower_recording(struct lowering *lowering);

#endif
