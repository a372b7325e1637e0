/* A pipeline, and all that it is made from. */
#ifndef RUNTIME_PROBLEM_SOURCE_H
#define RUNTIME_PROBLEM_SOURCE_H

#include "pipelines/pipeline.h"

typedef LIST(const char *) override_list;

struct source {
  const char *path, *text;
  override_list overrides;
  struct hosting hosting;
  struct pipeline *pipeline; /* once it is loaded, */
  const char *record;        /* and its text, with the overrides as comments */
};

/* With the overrides applied. */
struct setting *source_settings(struct arena *arena, const struct source *source);
struct pipeline *source_lower(struct arena *arena, const struct source *source);

/* The text, with the overrides as comments; and the source that such a text records. */
const char *source_record(struct arena *arena, const struct source *source);
struct source recorded_source(struct arena *arena, const struct source *like, const char *record);

/* Refuses a parameter that an override adds and nothing uses. A host program cannot take an override back, so it is
 * dropped. */
void expect_used_parameters(struct arena *arena, struct source *source, const struct pipeline *pipeline);

/* An override for each parameter, which gives it its present value. */
override_list parameter_overrides(struct arena *arena, const struct pipeline *pipeline);

#endif
