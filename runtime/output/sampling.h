/* The points of a variable that an output has: all of them, or a slice. */
#ifndef RUNTIME_OUTPUT_SAMPLING_H
#define RUNTIME_OUTPUT_SAMPLING_H

#include "io/files/csv.h"
#include "io/pictures/history.h"
#include "io/pictures/picture.h"
#include "io/series/series.h"
#include "runtime/arrays/store.h"

struct series_header describe_output(struct arena *arena, const struct pipeline *pipeline, const struct output *output);

/* For the rank that gathers. The points are fetched when the source is read. */
struct array_source sample(struct arena *arena, const struct pipeline *pipeline, struct store *store,
                           const struct output *output, const struct series_header *header, int variable);

/* A source that holds a copy of all the points of another. */
struct array_source snapshot(struct arena *arena, const struct array_source *source);

/* A whole variable as files hold it. */
struct array_source file_source(struct arena *arena, const struct pipeline *pipeline, struct store *store,
                                struct variable variable);

#endif
