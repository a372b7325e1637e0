/* The kinds of output. Files that stay open are closed with the arena, and `scratch` is for one call. */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include "io/array.h"
#include "support/mesh.h"

/* An axis of an output, whose points lie at lower + (i + offset) spacing. */
struct output_axis {
  const char *name;
  int64_t count;
  double lower, offset, spacing;
};

static inline double axis_position(const struct output_axis *axis, double index) {
  return axis->lower + (index + axis->offset) * axis->spacing;
}

struct output_variable {
  const char *name;
  struct output_axis axes[AXES];  /* of its array, the fastest first */
  struct output_axis space[AXES]; /* x, y and z, where a slice has one point */
  bool has_gaps;                  /* NaN stands for no value */
};

struct series_header {
  const char *pipeline, *version;
  const char *checkpoint; /* the text that makes it one, or NULL */
  int dimensions;
  bool single;
  const struct output_variable *variables;
  int count;
  const double *positions; /* of receivers, with `position_axes` numbers for each; or NULL */
  int position_axes;
  const struct mesh *mesh; /* or NULL. Its cells are the first axis, and their centres the positions */
};

/* series.c: a time series in HDF5. */
/* Why this build cannot write a series, or NULL. */
const char *series_unavailable(void);
/* Whether other threads may use HDF5 meanwhile. */
bool series_is_thread_safe(void);
struct series *series_create(struct arena *arena, struct arena *scratch, const char *path,
                             const struct series_header *header);
/* Opens a series of the same variables, and drops its frames after `time`. NULL if it is another or is damaged. */
struct series *series_continue(struct arena *arena, struct arena *scratch, const char *path,
                               const struct series_header *header, double time);
const double *series_times(const struct series *series, int *count);
void series_append(struct series *series, struct arena *scratch, double time, const struct array_source *sources);
void series_sync(const struct series *series);

/* xdmf.c: a description of a series, for ParaView. */
/* The cells as XDMF lists them, which is how a series stores them. */
const int *xdmf_topology(struct arena *arena, const struct mesh *mesh);
static inline int xdmf_topology_size(const struct mesh *mesh) { return 2 * mesh->cells.count + mesh->corners.count; }
const char *xdmf_path(struct arena *arena, const char *series_path);
struct xdmf *xdmf_create(struct arena *arena, const char *series_path, const struct series_header *header);
void xdmf_append(struct xdmf *xdmf, struct arena *scratch, double time);

/* csv.c: the time, the step and the monitors. */
struct csv *csv_create(struct arena *arena, const char *path, const char *const *names, int count);
/* Drops the rows after `step`. NULL if it has other columns. */
struct csv *csv_continue(struct arena *arena, const char *path, const char *const *names, int count, int64_t step);
void csv_append(struct csv *csv, struct arena *scratch, double time, int64_t step, const double *values);
void csv_sync(const struct csv *csv);

/* picture.c: a curve of one dimension, or a coloured map of two. `range` is that of the values unless it is empty. */
const char *pictures_unavailable(void);
void write_picture(struct arena *scratch, const char *path, const struct output_variable *variable, double time,
                   const double range[2], const struct array_source *source);

/* mesh_picture.c: a coloured map of one level. */
void write_mesh_picture(struct arena *scratch, const char *path, const struct mesh *mesh, const char *name, double time,
                        const double range[2], const struct array_source *source);

#endif
