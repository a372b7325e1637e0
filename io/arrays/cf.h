/* The CF conventions: what the numbers and the axes of an array in a file mean. */
#ifndef IO_ARRAYS_CF_H
#define IO_ARRAYS_CF_H

#include "io/arrays/array.h"

/* cf_values.c */
enum { MOST_FILLS = 16 };

struct cf_coding {
  bool is_scaled;
  double scale, offset;
  double least_stored, span; /* whole numbers wrap into this range, if the span is not 0 */
  struct fill {
    double value;
    bool as_float; /* it is compared after rounding to a float */
  } fills[MOST_FILLS];
  int fill_count;
  double valid[2], valid_unpacked[2];
};

struct cf_coding read_coding(const struct array_file *file);
/* The value that a stored number stands for, or NaN if there is none. */
double unpack(const struct cf_coding *coding, double stored);

/* cf_axes.c. The first three are the axes of a grid. */
enum role { ROLE_X, ROLE_Y, ROLE_Z, ROLE_TIME, ROLE_UNKNOWN };
enum direction { ASCENDING, DESCENDING, SHUFFLED };

/* What a coordinate variable measures. */
enum role coordinate_role(const struct array_file *coordinate);
bool is_longitude_or_latitude(const struct array_file *coordinate);

bool open_coordinate(const struct array_file *file, int axis, struct array_file *coordinate);
enum role axis_role(const struct array_file *file, int axis);
/* An axis without coordinates ascends. */
enum direction axis_direction(const struct array_file *file, int axis);

/* cf_times.c. The first `count` along an axis, or NULL if it has no coordinates. Those that count "since" a date
 * become seconds after the earliest. */
double *axis_times(struct arena *arena, const struct array_file *file, int axis, int64_t count, bool *are_floats);

/* The next of the words in a list, or an empty one. */
const char *next_word(struct arena *arena, const char **words);

#endif
