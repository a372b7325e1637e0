/* stpipe: fused stencil pipelines on CPUs and GPUs. docs/library.md is the manual.
 *
 * Create a solver, give it options and a pipeline, start it, and step it. A function that fails returns a status other
 * than STPIPE_OK, leaves the cause in stpipe_message(), and leaves the solver usable unless a kernel could not be
 * launched. The library never prints or ends the process, though StarPU and MPI do if their own allocations fail. It
 * leaves signal handlers and the floating-point environment as they were. Use each solver from one thread at a time,
 * and only in the process that started it. */
#ifndef STPIPE_H
#define STPIPE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stpipe_solver stpipe_solver;

/* The first four are the command's exit statuses. */
typedef enum {
  STPIPE_OK = 0,
  STPIPE_MACHINE_FAILED = 1, /* the device, the compiler, memory or the disk */
  STPIPE_BAD_INPUT = 2,
  STPIPE_DIVERGED = 3, /* the solution is unstable or no longer finite, or the step size collapsed or is infinite */
  STPIPE_INTERRUPTED = 4
} stpipe_status;

/* With the option progress, a note of the third kind and no text comes a few times a second while the solver steps. */
typedef enum { STPIPE_WARNING, STPIPE_DETAIL, STPIPE_PROGRESS } stpipe_note_kind;
typedef void stpipe_listener(void *context, stpipe_note_kind kind, const char *text);

const char *stpipe_version(void);

/* Returns NULL if memory ran out. */
stpipe_solver *stpipe_create(void);
void stpipe_destroy(stpipe_solver *solver);

/* Why the last call that failed did so. */
const char *stpipe_message(const stpipe_solver *solver);

/* Receives warnings and details, which are otherwise dropped. */
void stpipe_listen(stpipe_solver *solver, stpipe_listener *listener, void *context);

/* Before starting. The names are those of the command's options, such as backend, threads and restart;
 * force takes "yes" or "no". So do these, of which only the first is "yes" by default:
 *   write           the pipeline's outputs and checkpoint are written
 *   read-tasks      tasks are listed and read as fields are
 *   keep-receivers  receivers stay in memory, as those without a file always do
 *   progress        see stpipe_note_kind */
stpipe_status stpipe_set_option(stpipe_solver *solver, const char *name, const char *value);

/* Before starting: spreads the run over a communicator, given as MPI_Comm_c2f(communicator). From here on, all its
 * ranks make the same calls, and get the same statuses. stpipe_start refuses ranks with different problems. */
stpipe_status stpipe_use_communicator(stpipe_solver *solver, int communicator);

/* Describing a pipeline. These calls come before loading, and add to the text; with no text, they are the pipeline. */

/* `assignment` is PATH=VALUE, as for the command's --set. It reaches every setting. */
stpipe_status stpipe_override(stpipe_solver *solver, const char *assignment);
/* `lower` and `upper` may be NULL. `periodic` has a bit for each axis that is, with x lowest. */
stpipe_status stpipe_set_grid(stpipe_solver *solver, int dimensions, const int64_t *points, const double *lower,
                              const double *upper, int periodic);
/* All but the name are expressions, and may be NULL. */
stpipe_status stpipe_add_field(stpipe_solver *solver, const char *name, const char *initial, const char *rate,
                               const char *boundary);
stpipe_status stpipe_add_task(stpipe_solver *solver, const char *name, const char *value);
/* `a` is stages x stages, by rows. `b_embedded` may be NULL. */
stpipe_status stpipe_set_tableau(stpipe_solver *solver, int stages, const double *a, const double *b,
                                 const double *b_embedded);

/* Sets dydt[i] for first <= i < end, from y[j] with |j - i| <= distance and 0 <= j < size; nothing else of either array
 * exists. It is called from several threads at once, and more than once for some i, with the default
 * floating-point environment. */
typedef void stpipe_rates_function(void *context, double t, const double *y, double *dydt, int64_t first, int64_t end);
/* Makes the grid `size` points, with one field, "y", whose rate the function gives. It runs on the CPU. */
stpipe_status stpipe_set_system(stpipe_solver *solver, int64_t size, int64_t distance, stpipe_rates_function *rates,
                                void *context);

/* Before loading, this defines a parameter. Later it changes one, and compiles nothing; a parameter that sets a size,
 * an offset, an order or a power is then refused. */
stpipe_status stpipe_set_parameter(stpipe_solver *solver, const char *name, double value);

/* These read and check a pipeline. They touch no device and no output. */
stpipe_status stpipe_load_file(stpipe_solver *solver, const char *path);
stpipe_status stpipe_load_string(stpipe_solver *solver, const char *text);

/* Each text lasts until the next call of either. The first has the settings, with the overrides applied and the files
 * to read named from the working directory. The second is what `stpipe plan` prints, or once started the plan in use.
 */
stpipe_status stpipe_settings_json(stpipe_solver *solver, const char **text);
stpipe_status stpipe_plan_text(stpipe_solver *solver, const char **text);

/* NULL for an index out of range. The value is NaN unless the parameter is one real number. */
int stpipe_parameter_count(const stpipe_solver *solver);
const char *stpipe_parameter_name(const stpipe_solver *solver, int index);
double stpipe_parameter_value(const stpipe_solver *solver, int index);

/* Running a pipeline. No step goes beyond its end, and each writes the output that falls due. After
 * STPIPE_MACHINE_FAILED, the same call again ends where the failed one would have. */

/* Plans, compiles, sets the initial state, and writes the first output. */
stpipe_status stpipe_start(stpipe_solver *solver);
stpipe_status stpipe_step(stpipe_solver *solver, int64_t count);
stpipe_status stpipe_advance_to(stpipe_solver *solver, double time);
/* Steps to the next output time or to the end, and updates the monitors' values. */
stpipe_status stpipe_advance(stpipe_solver *solver);
int stpipe_finished(const stpipe_solver *solver);
/* Makes those three stop soon, write the pipeline's checkpoint, and return STPIPE_INTERRUPTED. A signal handler or
 * another thread may call it. */
void stpipe_interrupt(stpipe_solver *solver);

/* Goes back to the start, with the present parameters, and compiles nothing. Its files begin again, as a new run's do.
 */
stpipe_status stpipe_reset(stpipe_solver *solver);
/* Moves the clock, and leaves the fields as they are. */
stpipe_status stpipe_set_time(stpipe_solver *solver, double time);
/* In place of time.end and time.steps, at any time once loaded. It may be infinite. */
stpipe_status stpipe_set_end(stpipe_solver *solver, double end);

double stpipe_time(const stpipe_solver *solver);
/* The share of its span that the run has behind it; 0 if it has no end. */
double stpipe_share_done(const stpipe_solver *solver);
int64_t stpipe_steps(const stpipe_solver *solver);
int64_t stpipe_rejected_steps(const stpipe_solver *solver);
/* Wall time spent stepping, checks included and output left out. */
double stpipe_seconds(const stpipe_solver *solver);
int64_t stpipe_cells(const stpipe_solver *solver);
/* The back end in use, once started. */
const char *stpipe_backend(const stpipe_solver *solver);

/* Its GPU's number, or -1. */
int stpipe_device(const stpipe_solver *solver);

int stpipe_monitor_count(const stpipe_solver *solver);
/* As last computed. NULL and NaN for an index out of range. */
const char *stpipe_monitor_name(const stpipe_solver *solver, int index);
double stpipe_monitor_value(const stpipe_solver *solver, int index);
/* Computes the monitors for the present state, and gives one. */
stpipe_status stpipe_read_monitor(stpipe_solver *solver, const char *name, double *value);

/* Writes each field as folder/<field>.npy. */
stpipe_status stpipe_save(stpipe_solver *solver, const char *folder);

/* Arrays. Members that are left 0 have the meaning in brackets, as will any that take the place of `reserved`. */

typedef enum { STPIPE_HOST_MEMORY, STPIPE_DEVICE_MEMORY /* of the solver's GPU, under CUDA or HIP */ } stpipe_memory;

typedef struct {
  void *data;
  int64_t shape[3];   /* along x, y and z [1] */
  int64_t strides[3]; /* in elements [packed, with x fastest] */
  int64_t first[3];   /* the grid's index of data[0], for a rank's share of the grid */
  int single;         /* 1 for float [double]; it must be the pipeline's precision */
  stpipe_memory memory;
  /* Hands a bound array to the solver, which calls this when it is replaced or destroyed [the array stays yours]. */
  void (*release)(void *data);
  int64_t reserved[4];
} stpipe_array;

/* Sets shape, first and single for the least array of a field that this rank may give: on one rank, the whole field. A
 * vector's components are the fields v_x, v_y and v_z. On a mesh, x counts the cells in the file's order, and z the
 * levels. */
stpipe_status stpipe_describe_field(stpipe_solver *solver, const char *field, stpipe_array *array);
/* These copy the points that this rank owns. With the option read-tasks, the first takes a task too. */
stpipe_status stpipe_read_field(stpipe_solver *solver, const char *field, const stpipe_array *to);
stpipe_status stpipe_write_field(stpipe_solver *solver, const char *field, const stpipe_array *from);

/* Once loaded: copies a whole field, on every rank, in place of its `initial`. Other fields' initial values see it.
 * After the start, it may be replaced for the next reset. */
stpipe_status stpipe_set_initial(stpipe_solver *solver, const char *field, const stpipe_array *from);
/* The solver's own array, to read or write until the next step. Its memory lasts until its `data` is released. */
stpipe_status stpipe_view_field(stpipe_solver *solver, const char *field, stpipe_array *view);
stpipe_status stpipe_release_view(stpipe_solver *solver, const void *data);

/* One real array of a field or a task. Its texts last until the next call that takes the solver and gives a status. */
typedef struct {
  const char *name;                /* as in files, such as f_2_re_x */
  const char *declared;            /* f */
  const char *units, *description; /* or NULL */
  const char *indices[4];          /* the names of the `rank` that it is `over` */
  const char *axes[3];             /* the names of x, y and z in a series; NULL for one that it lacks */
  int64_t shape[3];                /* of the whole grid */
  int coordinate_axes[3];          /* for x, y and z: a bit for each axis along which that changes */
  int periodic, descending;        /* likewise; a map may make an axis descend */
  int is_task, has_rate, single;
  int component, components;
  int part; /* 0; or 1 and 2 for the real and the imaginary one */
  int rank, subscripts[4];
  int64_t reserved[4];
} stpipe_variable;

/* Once loaded. The fields come first, and then any tasks that can be read. */
int stpipe_variable_count(const stpipe_solver *solver);
stpipe_status stpipe_describe_variable(stpipe_solver *solver, int index, stpipe_variable *variable);
/* The x, y or z of its points, for `axis` 0, 1 or 2. They are packed, along the coordinate_axes alone. */
stpipe_status stpipe_read_coordinates(stpipe_solver *solver, const char *variable, int axis, double *positions);

/* An output's receivers that are kept in memory. Only the first rank has their frames. */
typedef struct {
  int64_t points, frames;
  int variables, dimensions;
  const double *positions; /* by point, and then by axis */
  int64_t reserved[4];
} stpipe_receivers;

int stpipe_receivers_count(const stpipe_solver *solver);
stpipe_status stpipe_describe_receivers(stpipe_solver *solver, int set, stpipe_receivers *receivers);
/* One of a set's variables: what it is, a time for each frame, and the values by frame and point. Each may be NULL. */
stpipe_status stpipe_read_receivers(stpipe_solver *solver, int set, int index, stpipe_variable *variable, double *times,
                                    double *values);

/* Another library's integrator, on one rank. Its vectors hold the fields that have a rate, in order and packed. */

/* Leaves the run as it was. */
stpipe_status stpipe_compute_rates(stpipe_solver *solver, double t, const double *y, double *dydt);
/* For a Jacobian's pattern. At index i along the axis, the field's rate reads field number f of the n only from index
 * reach[i n + f][0] up to but not including reach[i n + f][1]. On a periodic axis those wrap. */
stpipe_status stpipe_rate_reach(stpipe_solver *solver, const char *field, int axis, int64_t (*reach)[2]);

/* Your own time loop, on your own arrays. Bind once before starting, so that kernels are made for your strides. */

typedef enum { STPIPE_STATE, STPIPE_NEXT, STPIPE_RATE } stpipe_role;

stpipe_status stpipe_bind(stpipe_solver *solver, const char *field, stpipe_role role, const stpipe_array *array);
/* Fills the RATE arrays from the STATE ones. */
stpipe_status stpipe_evaluate_rates(stpipe_solver *solver, double t);
/* One fused step from the STATE arrays into the NEXT ones. `error` may be NULL; it gets the error norm, which is 1 at
 * the tolerances, or NaN if the pipeline sets none. To reject the step, do nothing. */
stpipe_status stpipe_try_step(stpipe_solver *solver, double t, double dt, double *error);
/* Makes each field's NEXT array its STATE array, and the other way round. Nothing is copied. */
stpipe_status stpipe_accept_step(stpipe_solver *solver);
/* Tries and accepts a step, and may return before it is done. Leave the arrays alone until stpipe_wait returns. */
stpipe_status stpipe_queue_step(stpipe_solver *solver, double t, double dt);
stpipe_status stpipe_wait(stpipe_solver *solver);
/* How much has been copied to and from your arrays so far. */
int64_t stpipe_copied_bytes(const stpipe_solver *solver);

/* Only a plan, for stages that you run yourself over the indices 0 to size - 1. It needs no pipeline, and no StarPU. */

enum { STPIPE_WHOLE_ARRAY = -1 };

typedef struct {
  int stage, array; /* any numbers from 0; stages run in their order */
  int writes;       /* 1 if the stage writes the array at its own index */
  int64_t reach;    /* otherwise how far from that index it reads, or STPIPE_WHOLE_ARRAY */
} stpipe_access;

typedef struct {
  int group, stage; /* a group is stages that are tiled together */
  int64_t tile, first, end;
} stpipe_piece;

/* Running the pieces in order, each over first <= i < end, equals running each stage whole. `index_bytes` is what one
 * index takes in one array. The pieces last until the next such call. */
stpipe_status stpipe_plan_stages(stpipe_solver *solver, int64_t size, int64_t index_bytes,
                                 const stpipe_access *accesses, int access_count, const stpipe_piece **pieces,
                                 int64_t *piece_count);

#ifdef __cplusplus
}
#endif

#endif
