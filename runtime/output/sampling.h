/* The points of a variable that an output has: all of them, a slice, or values between them at receivers. */
#ifndef RUNTIME_OUTPUT_SAMPLING_H
#define RUNTIME_OUTPUT_SAMPLING_H

#include "io/files/csv.h"
#include "io/pictures/picture.h"
#include "io/series/series.h"
#include "runtime/arrays/store.h"

/* Reads the output's receivers, if it has any. */
struct series_header describe_output(struct arena *arena, const struct pipeline *pipeline, const struct output *output);

/* For the rank that gathers. Receivers are read at once, and anything else when the source is. */
struct array_source sample(struct arena *arena, const struct pipeline *pipeline, struct store *store,
                           const struct output *output, const struct series_header *header, int variable);

/* A source that holds a copy of all the points of another. */
struct array_source snapshot(struct arena *arena, const struct array_source *source);

/* A whole variable as files hold it. */
struct array_source file_source(struct arena *arena, const struct pipeline *pipeline, struct store *store,
                                const struct variable *variable);

#endif
