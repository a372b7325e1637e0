/* The files of a run: its outputs and its checkpoint. */
#ifndef RUNTIME_OUTPUTS_H
#define RUNTIME_OUTPUTS_H

#include "include/stpipe.h"
#include "runtime/sampling.h"
#include "runtime/scribe.h"

struct writer {
  const struct output *output;
  struct series_header header;
  struct series *series;
  struct xdmf *xdmf;
  struct csv *csv;
  double next_time;
  int64_t next_step, frames, written_step;
};

struct outputs {
  struct writer *writers;
  struct scribe *scribe;
  bool host_wrote;          /* the state or a parameter, so the pipeline alone does not make this run */
  struct setting *restored; /* the text of the checkpoint that the run goes on from, or NULL */
};

/* guard_files.c */
const char *frame_path(struct arena *arena, const struct output *output, int variable, int64_t frame);
const char *saved_path(struct arena *arena, const char *folder, const char *field);
/* Refuses a run that would overwrite an input or a checkpoint. */
void guard_files(stpipe_solver *solver);
/* Keeps other runs from the files that this one will write. */
void claim_files(stpipe_solver *solver);
void make_save_folder(stpipe_solver *solver, const char *folder);

/* checkpoint.c */
void schedule_checkpoint(stpipe_solver *solver);
void write_checkpoint(stpipe_solver *solver);
/* Reads and checks the text of the checkpoint to restart from. */
void open_checkpoint(stpipe_solver *solver);
void restore_state(stpipe_solver *solver);
/* How many frames an output had by then. */
int64_t restored_frames(stpipe_solver *solver, const struct output *output);

/* writers.c. The first time after the present that is a whole number of intervals from the start. */
double next_multiple(const stpipe_solver *solver, double interval);
void open_writers(stpipe_solver *solver);
bool output_is_due(const stpipe_solver *solver);
/* Writes what is due. */
void write_outputs(stpipe_solver *solver);
/* Waits for the frames that are being written, and makes up for what a failure has left unwritten. */
void finish_outputs(stpipe_solver *solver);
/* Comes before a host program changes the state or a parameter of a run that has started. */
void record_host_write(stpipe_solver *solver);
void write_trace(stpipe_solver *solver);

void save_state(stpipe_solver *solver, const char *folder);

#endif
