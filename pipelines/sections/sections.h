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

/* sampling.c: an output's `slice` and `points`, and a picture's settings. Returns whether its numbered frames go with
 * a picture against time. */
bool read_sampling(struct lowering *lowering, struct setting *group, struct output *output);
bool read_flag(struct setting *group, const char *name);

/* variables.c. A task's pieces have the slot -1 until a program stores them. */
struct piece_of_value {
  struct named_array listing;
  int node;
};
typedef LIST(struct piece_of_value) piece_list;
void add_pieces(const struct scope *scope, struct symbol *symbol, piece_list *pieces);
struct variable store_piece(struct lowering *lowering, struct program *program, struct piece_of_value piece);
const char *part_name(struct lowering *lowering, const struct symbol *task, enum part part);
void list_fields(struct lowering *lowering);

/* readable.c */
void lower_readable_tasks(struct lowering *lowering);

/* averages.c */
void lower_average(struct lowering *lowering, struct setting *group, struct output *output);

/* recording.c */
void lower_recording(struct lowering *lowering);

#endif
