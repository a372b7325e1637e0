/* The times of an array's records. */
#include "io/arrays/cf.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* Months and years are left out, since their lengths vary. */
static double seconds_in(const struct array_file *file, const char *unit) {
  static const struct {
    const char *names;
    double seconds;
  } units[] = {{"nanoseconds nanosecond ns", 1e-9},
               {"microseconds microsecond us", 1e-6},
               {"milliseconds millisecond msec ms", 1e-3},
               {"seconds second secs sec s", 1},
               {"minutes minute mins min", 60},
               {"hours hour hrs hr h", 3600},
               {"days day d", 86400},
               {"weeks week", 604800}};
  for (int i = 0; i < COUNT_OF(units); i++)
    for (const char *names = units[i].names, *name; *(name = next_word(file->arena, &names));)
      if (!strcasecmp(name, unit)) return units[i].seconds;
  refuse_array(file,
               format(file->arena, "its times are in '%s', which has no fixed length in seconds; give `dt`", unit));
}

double *axis_times(struct arena *arena, const struct array_file *file, int axis, int64_t count, bool *are_floats) {
  struct array_file coordinate;
  if (!open_coordinate(file, axis, &coordinate) || !coordinate.kind) return NULL;
  struct cf_coding coding = read_coding(&coordinate);
  double *times = NEW(arena, double, count), earliest = INFINITY;
  coordinate.read(&coordinate, &(int64_t){0}, &count, times);
  for (int64_t i = 0; i < count; i++) earliest = fmin(earliest, times[i] = unpack(&coding, times[i]));
  *are_floats = coordinate.kind == 'f' && coordinate.bytes < (int)sizeof(double);
  const char *units = read_attribute(&coordinate, "units").text, *unit = next_word(file->arena, &units);
  if (strcasecmp(next_word(file->arena, &units), "since") != 0) return times;
  double seconds = seconds_in(file, unit);
  for (int64_t i = 0; i < count; i++) times[i] = (times[i] - earliest) * seconds;
  return times;
}
