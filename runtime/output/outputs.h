/* The files of a run: its outputs and its checkpoint. Only the first rank touches them. */
#ifndef RUNTIME_OUTPUT_OUTPUTS_H
#define RUNTIME_OUTPUT_OUTPUTS_H

#include "io/backups.h"
#include "io/files/paths.h"
#include "runtime/output/sampling.h"
#include "runtime/output/writer_thread.h"
#include "runtime/stepping/stepping.h"

/* What a checkpoint has of an output's average. */
struct stored_average {
  bool exists;
  int output; /* its position in that run */
  double since;
};

struct writer {
  const struct output *output;
  struct series_header header;
  const char *path;                   /* the real one; for numbered frames, the output's name in their real folder */
  const struct footprint *footprints; /* of its receivers, by variable; or NULL */
  struct due next;
  int64_t frames, written_step;
  bool goes_on;      /* in the file that is there */
  bool keeps_frames; /* for a host program to read */
  double averaged_since;
  struct stored_average stored_average;

  /* The rest is the writer thread's. */
  struct series *series;
  struct xdmf *xdmf;
  struct csv *csv;
  struct history *drawn, *kept;
  int64_t frames_written, frames_committed, frames_kept;
  bool is_committed; /* its name is on the disk too */
};

struct outputs {
  struct context *context;
  const struct source *source;
  const struct pipeline *pipeline;
  struct stepper *stepper;
  struct store *store;

  struct writer *writers;
  struct writer_thread *thread;
  char *samples;               /* the rows that it is writing, */
  double recorded_at;          /* and the wall time at which they were read */
  const char *checkpoint_path; /* the real one */
  int64_t checkpoint_step;     /* of the last one written, or -1 */
  struct backups backups;
  bool backups_are_open; /* they are neither dropped nor announced yet */
  bool is_unfinished;    /* a failure came while frames were being written */
  bool host_wrote;       /* the state or a parameter, so the pipeline alone does not make this run */
};

/* file_names.c */
const char *frame_path(struct arena *arena, const struct output *output, int variable, int64_t frame);
const char *saved_path(struct arena *arena, const char *folder, const char *field);
const char *trace_path(struct arena *arena, const struct outputs *outputs);
const char *real_output_path(struct arena *arena, const struct output *output);
static inline bool has_numbered_frames(const struct output *output) {
  return output->kind == OUTPUT_NPY || output->kind == OUTPUT_PICTURE;
}

/* The real paths of one variable's frames are a start, a number and an extension. */
struct sequence {
  const char *start, *extension;
};
struct sequence frame_sequence(struct arena *arena, const struct output *output, int variable);
/* The number of a frame in the sequence, or -1. */
int64_t number_in_sequence(const struct sequence *sequence, const char *path);

struct frame_file {
  const char *path;
  int64_t number;
};
typedef LIST(struct frame_file) frame_list;
/* The files that have the names of an output's frames, in the order of those names. */
frame_list existing_frames(struct arena *arena, const struct output *output);

/* guard_files.c. Refuses a run whose files would be its inputs, a checkpoint or each other. */
void guard_files(struct outputs *outputs);
/* Keeps other runs from the files that this one will write, and makes sure that it can write them. */
void claim_files(struct outputs *outputs);
void make_save_folder(struct outputs *outputs, const char *folder);

/* earlier_files.c. Decides which outputs go on, and moves all else out of the way. */
void clear_the_way(struct outputs *outputs);
/* A run that may be a repeat keeps its backups until it has ended. Then they are dropped, or announced. */
void settle_backups(struct outputs *outputs);
void announce_backups(struct outputs *outputs);
/* Writes the state as `folder`/FIELD.npy. */
void save_state(struct outputs *outputs, const char *folder);

/* output_marks.c. What a checkpoint records of the outputs, by which a restart knows them. */
void print_output_marks(struct text *text, const struct outputs *outputs);
struct own_frames {
  int64_t count; /* that the run had written by its checkpoint; -1 if the file is not its own, or means another thing */
  bool has_more;
  const struct setting *mark; /* or NULL */
};
struct own_frames find_own_frames(struct outputs *outputs, const struct writer *writer);

/* averages.c */
struct array_source mean_source(struct arena *arena, struct array_source integral, double span);
void begin_average(struct outputs *outputs, struct writer *writer);
/* What a checkpoint stores, and going on from that if the output does. */
variable_list with_integrals(struct arena *arena, const struct pipeline *pipeline, variable_list state);
void resume_average(struct outputs *outputs, struct writer *writer);

/* checkpoint.c */
void schedule_checkpoint(struct outputs *outputs);
void write_checkpoint(struct outputs *outputs);

/* output_files.c: the writer thread's jobs. */
struct frame {
  struct writer *writer;
  double time;
  int64_t step, number;
  bool is_altered;
  const double *monitors;
  struct array_source *sources;
};
write_work open_output_files, commit_output_files; /* of a `struct outputs` */
typedef LIST(struct frame) frame_batch;            /* of one writer, in order */
write_work write_frames;

/* receivers.c. The first is for the rank that gathers. */
struct array_source sample_receivers(struct arena *arena, struct store *store, const struct footprint *footprint,
                                     const struct variable *variable);
/* Hands the frames that the steps have recorded to the writer thread. */
void write_recorded(struct outputs *outputs);

/* writers.c */
void open_writers(struct outputs *outputs);
/* For a run without files that is back at its start; and for one whose clock has been set. */
void rewind_writers(struct outputs *outputs);
void reschedule_outputs(struct outputs *outputs);
bool output_is_due(const struct outputs *outputs);
bool monitors_are_due(const struct outputs *outputs);
void start_writing(struct outputs *outputs);
/* Writes what is due. */
void write_outputs(struct outputs *outputs);
/* Waits for the frames that are being written, and makes up for what a failure has left unwritten. */
void finish_outputs(struct outputs *outputs);
/* Comes before a host program changes the state or a parameter of a run that has started. */
void record_host_write(struct outputs *outputs);
void write_trace(struct outputs *outputs);

#endif
