/* stpipe: fused stencil pipelines on CPUs and GPUs.
 *
 * Create a solver, give it options and a pipeline, start it, and advance it until it has finished. A function that
 * fails returns a status other than STPIPE_OK and leaves the cause in stpipe_message(). The library never prints and
 * never ends the process. Use a solver from one thread at a time. */
#ifndef STPIPE_H
#define STPIPE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stpipe_solver stpipe_solver;

/* The values are the command's exit statuses. */
typedef enum {
  STPIPE_OK = 0,
  STPIPE_MACHINE_FAILED = 1, /* the device, the compiler, memory or the disk */
  STPIPE_BAD_INPUT = 2,
  STPIPE_DIVERGED = 3 /* the solution is no longer finite, or the step size collapsed */
} stpipe_status;

typedef enum { STPIPE_WARNING, STPIPE_DETAIL } stpipe_note_kind;
typedef void stpipe_listener(void *context, stpipe_note_kind kind, const char *text);

const char *stpipe_version(void);

/* Returns NULL if memory ran out. */
stpipe_solver *stpipe_create(void);
void stpipe_destroy(stpipe_solver *solver);

/* Why the last call that failed did so. */
const char *stpipe_message(const stpipe_solver *solver);

/* Receives warnings and details, which are otherwise dropped. */
void stpipe_listen(stpipe_solver *solver, stpipe_listener *listener, void *context);

/* Before starting. The names are those of the command's options: backend, schedule, fuse-stages, fuse-steps, blocks,
 * threads, devices, plan and trace. */
stpipe_status stpipe_set_option(stpipe_solver *solver, const char *name, const char *value);

/* Before loading. `assignment` is PATH=VALUE, as for the command's --set. */
stpipe_status stpipe_override(stpipe_solver *solver, const char *assignment);

/* Reads and checks a pipeline. It touches no device and no output. */
stpipe_status stpipe_load_file(stpipe_solver *solver, const char *path);

/* Plans, compiles, sets the initial state, and writes the first output. */
stpipe_status stpipe_start(stpipe_solver *solver);

/* Steps to the next output time or to the end, writes what is due, and updates the monitors. */
stpipe_status stpipe_advance(stpipe_solver *solver);
int stpipe_finished(const stpipe_solver *solver);

double stpipe_time(const stpipe_solver *solver);
int64_t stpipe_steps(const stpipe_solver *solver);
int64_t stpipe_rejected_steps(const stpipe_solver *solver);
/* Wall time spent stepping, checks included and output left out. */
double stpipe_seconds(const stpipe_solver *solver);
int64_t stpipe_cells(const stpipe_solver *solver);
/* The back end in use, once started. */
const char *stpipe_backend(const stpipe_solver *solver);

int stpipe_monitor_count(const stpipe_solver *solver);
/* NULL and NaN for an index out of range. */
const char *stpipe_monitor_name(const stpipe_solver *solver, int index);
double stpipe_monitor_value(const stpipe_solver *solver, int index);

/* Writes each field as folder/<field>.npy. */
stpipe_status stpipe_save(stpipe_solver *solver, const char *folder);

#ifdef __cplusplus
}
#endif

#endif
