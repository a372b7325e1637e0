/* The files that a pipeline reads. */
#ifndef PIPELINES_INPUT_H
#define PIPELINES_INPUT_H

#include "pipelines/graph.h"

/* A file that a setting names. */
struct named_file {
  const char *path;  /* NULL if there is none */
  const char *place; /* the start of a complaint about it */
};

/* An array that the initial state is made from. */
struct input {
  struct named_file file;
  const char *dataset;
  int64_t frame; /* negative from the end */
  bool has_frame;
  int slot, location;
};

#endif
