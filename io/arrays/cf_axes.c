/* What an axis measures, and which way it runs. */
#include "io/arrays/cf.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

const char *next_word(struct arena *arena, const char **words) {
  const char *start = *words + strspn(*words, " ");
  *words = start + strcspn(start, " ");
  return arena_string(arena, start, *words - start);
}

/* "Mesh2_nodeLon" becomes " mesh node lon ". */
static const char *plain_words(struct arena *arena, const char *text) {
  struct text words = text_new(arena);
  text_append(&words, " ", 1);
  for (const char *c = text; *c; c++) {
    bool is_letter = *c > 0 && isalpha((unsigned char)*c), is_capital = *c >= 'A' && *c <= 'Z';
    bool begins_word = is_capital && c > text && c[-1] >= 'a' && c[-1] <= 'z';
    if ((!is_letter || begins_word) && words.chars[words.length - 1] != ' ') text_append(&words, " ", 1);
    if (is_letter) text_append(&words, &(char){(char)(is_capital ? *c - 'A' + 'a' : *c)}, 1);
  }
  if (words.chars[words.length - 1] != ' ') text_append(&words, " ", 1);
  return words.chars;
}

/* In the list, an underscore joins the words of a phrase. */
static bool mentions(struct arena *arena, const char *text, const char *list) {
  const char *words = plain_words(arena, text);
  for (const char *word; *(word = next_word(arena, &list));)
    if (strstr(words, plain_words(arena, word))) return true;
  return false;
}

static bool is_one_of(struct arena *arena, const char *text, const char *list) {
  const char *words = plain_words(arena, text);
  for (const char *word; *(word = next_word(arena, &list));)
    if (!strcmp(words, plain_words(arena, word))) return true;
  return false;
}

#define LONGITUDES "lon lons longitude longitudes nlon rlon xlon xlong glon lng"
#define LATITUDES "lat lats latitude latitudes nlat rlat xlat ylat glat"
#define EASTWARD "degrees_east degree_east degrees_e degree_e degreee degreese deg_e"
#define NORTHWARD "degrees_north degree_north degrees_n degree_n degreen degreesn deg_n"

/* A name that suggests two roles has neither. */
static enum role role_of_name(struct arena *arena, const char *name) {
  static const char *const words[ROLE_UNKNOWN] = {
      [ROLE_X] = "x nx xdim xc xt xu xh xq xi easting west_east " LONGITUDES,
      [ROLE_Y] = "y ny ydim yc yt yu yv yh yq eta northing south_north " LATITUDES,
      [ROLE_Z] = "z nz zdim zc zt zw zl zi lev levs level levels nlev plev depth deptht depthu depthv depthw height "
                 "altitude alt layer layers pressure isobaric sigma bottom_top s_rho s_w",
      [ROLE_TIME] = "time times ntime nt date datetime"};
  /* These are too common to count as one word of a longer name. */
  static const char *const whole_names[ROLE_UNKNOWN] = {
      [ROLE_X] = "i ni long", [ROLE_Y] = "j nj", [ROLE_Z] = "k nk", [ROLE_TIME] = "t"};
  enum role found = ROLE_UNKNOWN;
  for (enum role role = ROLE_X; role < ROLE_UNKNOWN; role++) {
    if (!mentions(arena, name, words[role]) && !is_one_of(arena, name, whole_names[role])) continue;
    if (found != ROLE_UNKNOWN) return ROLE_UNKNOWN;
    found = role;
  }
  return found;
}

static const char *text_of(const struct array_file *file, const char *name) { return read_attribute(file, name).text; }

static enum role role_of_units(struct arena *arena, const char *units) {
  if (is_one_of(arena, units, EASTWARD)) return ROLE_X;
  if (is_one_of(arena, units, NORTHWARD)) return ROLE_Y;
  return mentions(arena, units, "since") ? ROLE_TIME : ROLE_UNKNOWN;
}

enum role coordinate_role(const struct array_file *coordinate) {
  struct arena *arena = coordinate->arena;
  enum role signs[] = {role_of_name(arena, text_of(coordinate, "axis")),
                       role_of_name(arena, text_of(coordinate, "_CoordinateAxisType")),
                       role_of_name(arena, text_of(coordinate, "standard_name")),
                       role_of_units(arena, text_of(coordinate, "units")),
                       *text_of(coordinate, "positive") ? ROLE_Z : ROLE_UNKNOWN,
                       role_of_name(arena, coordinate->name)};
  for (int i = 0; i < COUNT_OF(signs); i++)
    if (signs[i] != ROLE_UNKNOWN) return signs[i];
  return role_of_name(arena, text_of(coordinate, "long_name"));
}

static bool is_mapped_to_globe(const struct array_file *coordinate) {
  struct array_file mapping;
  return open_neighbour(coordinate, text_of(coordinate, "grid_mapping"), &mapping) &&
         mentions(coordinate->arena, text_of(&mapping, "grid_mapping_name"), "latitude_longitude");
}

/* A mere name yields to units of length, and to the standard name of a projection. */
bool is_longitude_or_latitude(const struct array_file *coordinate) {
  struct arena *arena = coordinate->arena;
  const char *units = text_of(coordinate, "units"), *standard = text_of(coordinate, "standard_name");
  if (mentions(arena, units, "degree degrees deg rad radian radians " EASTWARD " " NORTHWARD) ||
      strstr(units, "\xC2\xB0") || mentions(arena, standard, LONGITUDES " " LATITUDES) ||
      is_one_of(arena, text_of(coordinate, "_CoordinateAxisType"), "lon lat"))
    return true;
  if (mentions(arena, standard, "projection") ||
      is_one_of(arena, units, "m km cm mm meter meters metre metres kilometer kilometers kilometre kilometres ft feet"))
    return false;
  return mentions(arena, coordinate->name, LONGITUDES " " LATITUDES) || is_mapped_to_globe(coordinate) ||
         mentions(arena, text_of(coordinate, "long_name"), LONGITUDES " " LATITUDES);
}

static bool open_line(const struct array_file *file, int axis, const char *name, struct array_file *line) {
  return open_neighbour(file, name, line) && line->rank == 1 && line->shape[0] >= file->shape[axis];
}

/* The axis's own coordinate variable, or else one that the array's `coordinates` lists for it. */
bool open_coordinate(const struct array_file *file, int axis, struct array_file *coordinate) {
  if (open_line(file, axis, file->coordinates[axis], coordinate)) return true;
  const char *list = text_of(file, "coordinates"), *dimension = file->dimensions[axis];
  for (const char *name; dimension && *(name = next_word(file->arena, &list));)
    if (open_line(file, axis, name, coordinate) && coordinate->dimensions[0] &&
        !strcmp(coordinate->dimensions[0], dimension) && coordinate_role(coordinate) != ROLE_UNKNOWN)
      return true;
  return false;
}

enum role axis_role(const struct array_file *file, int axis) {
  struct array_file coordinate;
  enum role role = open_coordinate(file, axis, &coordinate) ? coordinate_role(&coordinate) : ROLE_UNKNOWN;
  return role == ROLE_UNKNOWN && file->dimensions[axis] ? role_of_name(file->arena, file->dimensions[axis]) : role;
}

/* Whether any step rises, and whether any falls. */
struct steps {
  bool rise, fall;
};

static void add_step(struct steps *steps, double step) {
  steps->rise |= step > 0;
  steps->fall |= step < 0;
}

/* Longitudes may jump by a whole turn on the way. */
enum direction axis_direction(const struct array_file *file, int axis) {
  struct array_file coordinate;
  if (!open_coordinate(file, axis, &coordinate) || !coordinate.kind) return ASCENDING;
  struct cf_coding coding = read_coding(&coordinate);
  struct steps plain = {0}, around = {0};
  double block[4096], last = NAN;
  for (int64_t start = 0, size; start < file->shape[axis]; start += size) {
    size = LESSER(file->shape[axis] - start, COUNT_OF(block));
    coordinate.read(&coordinate, &start, &size, block);
    for (int64_t i = 0; i < size; i++) {
      double position = unpack(&coding, block[i]);
      add_step(&plain, position - last);
      add_step(&around, remainder(position - last, 360));
      last = position;
    }
  }
  if (plain.rise && plain.fall && is_longitude_or_latitude(&coordinate)) plain = around;
  return !plain.fall ? ASCENDING : plain.rise ? SHUFFLED : DESCENDING;
}
