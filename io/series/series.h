/* A time series and its description. Files are closed with the arena, and `scratch` is for one call. */
#ifndef IO_SERIES_SERIES_H
#define IO_SERIES_SERIES_H

#include "io/arrays/variable.h"
#include "support/mesh.h"

struct series_header {
  const char *pipeline, *version;
  const char *checkpoint; /* the text that makes it one, or NULL */
  bool is_altered;        /* a restart or a host program has a share in it, so the pipeline alone does not make it */
  int dimensions;
  bool single;
  const struct output_variable *variables;
  int count;
  const double *positions; /* of receivers, with `position_axes` numbers for each; or NULL */
  int position_axes;
  const struct mesh *mesh; /* or NULL. Its cells are the first axis, and their centres the positions */
};

static inline int variable_dimensions(const struct series_header *header, int variable) {
  return header->dimensions - header->variables[variable].fewer;
}

/* Variables keep their names, so a coordinate that shares one gains underscores. */
const char *unused_name(struct arena *arena, const struct series_header *header, const char *name);

/* series.c: a time series in HDF5. */
/* Why this build cannot write a series, or NULL. */
const char *series_unavailable(void);
/* Whether other threads may use HDF5 meanwhile. */
bool series_is_thread_safe(void);
struct series *series_create(struct arena *arena, struct arena *scratch, const char *path,
                             const struct series_header *header);
/* Opens a series that has been inspected, and keeps its first frames. */
struct series *series_continue(struct arena *arena, struct arena *scratch, const char *path,
                               const struct series_header *header, int frames);
const double *series_times(const struct series *series, int *count);
/* `sources` are by frame, and then by variable. */
void series_append(struct series *series, struct arena *scratch, const double *times, int frames,
                   const struct array_source *sources);
void series_mark_altered(struct series *series, struct arena *scratch);
/* Brings the frames to the disk, and shows them to readers. It calls nothing of HDF5's. */
void series_commit(struct series *series);

/* series_inspect.c. Opens a series for reading. NULL if it is damaged, or has other variables or receivers. */
struct series *series_inspect(struct arena *arena, const char *path, const struct series_header *header);
/* The text of the run that began it, or NULL. */
const char *series_pipeline(const struct series *series);
/* Whether it is known to come from its pipeline alone; and that with the header's pipeline and version. */
bool series_is_untouched(const struct series *series);
bool series_may_be_repeated(const struct series *series);
/* Tells the first frames from those of another run. */
uint64_t series_digest(const struct series *series, struct arena *scratch, int frames);
bool series_holds_all_of(const struct series *series, const struct series *other, struct arena *scratch);

/* xdmf.c: a description of a series, for ParaView. */
/* The cells as XDMF lists them, which is how a series stores them. */
const int *xdmf_topology(struct arena *arena, const struct mesh *mesh);
static inline int xdmf_topology_size(const struct mesh *mesh) { return 2 * mesh->cells.count + mesh->corners.count; }
/* The first variable that has the same points. If it has a shape, this group holds its corners under its name. */
int xdmf_grid_of(const struct series_header *header, int variable);
#define CORNERS_GROUP "cell-corners"
#define XDMF_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\"><Domain>\n<Grid Name=\"frames\" "
const char *xdmf_path(struct arena *arena, const char *series_path);
struct xdmf *xdmf_create(struct arena *arena, const char *series_path, const struct series_header *header);
/* Describes those of a series' frames that it lacks. */
void xdmf_extend(struct xdmf *xdmf, struct arena *scratch, const double *times, int count);
/* Writes a copy of an XDMF file that looks for its series under another name. */
void xdmf_redirect(struct arena *scratch, const char *from, const char *to, const char *series_path, const char *name);

#endif
