/* The files that a pipeline reads. */
#ifndef PIPELINES_PRODUCT_INPUT_H
#define PIPELINES_PRODUCT_INPUT_H

#include "pipelines/graph/graph.h"

/* A file that a setting names. */
struct named_file {
  const char *path;  /* NULL if there is none */
  const char *place; /* the start of a complaint about it */
};

enum { MOST_FRAMES = 4, MOST_INDICES = 4 };

/* What a field's settings say about its file. With all of it zero, the array is taken exactly as it is stored. */
struct input_choices {
  bool decoded;                /* by the CF conventions */
  char dimensions[AXES + 2];   /* the letters x, y, z and t, in the file's order */
  int64_t frames[MOST_FRAMES]; /* where to cut the axes that the field lacks; negative from the end */
  int frame_count;
  bool replaces_missing;
  double missing;
};

/* Where a field lies in a NumPy array that holds all the members of its array, and in an array of complex numbers. */
struct input_member {
  int rank, subscripts[MOST_INDICES], counts[MOST_INDICES];
  const char *both_parts; /* the name of that array; NULL for a real field */
  bool is_imaginary;
};

/* An array that the initial state is made from, or a series of them. */
struct input {
  struct named_file file;
  const char *dataset;
  int slot, location;
  struct input_choices choices;
  struct input_member member;
  const double *given; /* by a host program, in place of a file; or NULL */
  bool is_series;
  int points; /* of a source, which has a number for each; or 0 */
};

#endif
