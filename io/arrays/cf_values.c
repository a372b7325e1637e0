/* Packed numbers and fill values. */
#include "io/arrays/cf.h"

#include <math.h>
#include <strings.h>

/* Some writers put a number in quotes. */
static struct attribute numbers_of(const struct array_file *file, const char *name) {
  struct attribute attribute = read_attribute(file, name);
  const char *end = attribute.text;
  double number = *end ? parse_number(attribute.text, &end) : 0;
  if (end == attribute.text) return attribute;
  return (struct attribute){"", arena_copy(file->arena, &number, sizeof number), 1, false};
}

static double factor_of(const struct array_file *file, const char *name, double otherwise) {
  struct attribute attribute = numbers_of(file, name);
  if (!attribute.count && !*attribute.text) return otherwise;
  if (attribute.count != 1 || !isfinite(attribute.numbers[0]))
    refuse_array(file, format(file->arena, "the %s of '%s' is not one finite number", name, file->name));
  return attribute.numbers[0];
}

static double wrapped(const struct cf_coding *coding, double number) {
  if (number < coding->least_stored) return number + coding->span;
  return number >= coding->least_stored + coding->span ? number - coding->span : number;
}

/* A fill value may have been written as a float beside doubles, as 1e20f is. */
static void add_fill(struct cf_coding *coding, const struct array_file *file, double value) {
  if (coding->fill_count == MOST_FILLS)
    refuse_array(file, format(file->arena, "'%s' has more than %d missing values", file->name, MOST_FILLS));
  bool was_rounded = value == (float)value && (value != floor(value) || fabs(value) > 0x1p24);
  bool as_float = file->kind == 'f' && (file->bytes == sizeof(float) || was_rounded);
  coding->fills[coding->fill_count++] = (struct fill){as_float ? (float)value : wrapped(coding, value), as_float};
}

/* What NetCDF leaves where nothing was written. A byte has too few values to spare one. */
static void add_default_fill(struct cf_coding *coding, const struct array_file *file) {
  double half = ldexp(1, 8 * file->bytes - 1);
  if (file->kind == 'f') add_fill(coding, file, 15 * 0x1p119);
  else if (file->bytes > 1) add_fill(coding, file, file->kind == 'i' ? 1 - half : 2 * half - 1);
}

static void read_fills(struct cf_coding *coding, const struct array_file *file) {
  struct attribute fill = numbers_of(file, "_FillValue"), missing = numbers_of(file, "missing_value");
  for (int i = 0; i < fill.count; i++) add_fill(coding, file, fill.numbers[i]);
  for (int i = 0; i < missing.count; i++) add_fill(coding, file, missing.numbers[i]);
  if (!fill.count && file->origin == FROM_NETCDF && coding->span == 0) add_default_fill(coding, file);
}

/* Limits are in stored numbers, but some archives give those of packed whole numbers unpacked, as fractions. */
static void set_limit(struct cf_coding *coding, const struct array_file *file, int side, double limit, bool is_float) {
  if (is_float && file->kind != 'f' && coding->is_scaled)
    coding->valid_unpacked[side] = limit + (side ? 0.5 : -0.5) * fabs(coding->scale);
  else if (file->kind == 'f') coding->valid[side] = file->bytes == sizeof(float) ? (float)limit : limit;
  else coding->valid[side] = wrapped(coding, limit);
}

static void read_limits(struct cf_coding *coding, const struct array_file *file) {
  struct attribute range = numbers_of(file, "valid_range");
  for (int side = 0; side < 2; side++) {
    struct attribute own = numbers_of(file, side ? "valid_max" : "valid_min");
    coding->valid[side] = coding->valid_unpacked[side] = side ? INFINITY : -INFINITY;
    if (range.count == 2) set_limit(coding, file, side, range.numbers[side], range.is_float);
    else if (own.count) set_limit(coding, file, side, own.numbers[0], own.is_float);
  }
}

struct cf_coding read_coding(const struct array_file *file) {
  struct cf_coding coding = {.scale = factor_of(file, "scale_factor", 1), .offset = factor_of(file, "add_offset", 0)};
  coding.is_scaled = coding.scale != 1 || coding.offset != 0;
  if (file->kind != 'f' && !strcasecmp(read_attribute(file, "_Unsigned").text, file->kind == 'i' ? "true" : "false")) {
    coding.span = ldexp(1, 8 * file->bytes);
    coding.least_stored = file->kind == 'i' ? 0 : -coding.span / 2;
  }
  read_fills(&coding, file);
  read_limits(&coding, file);
  return coding;
}

double unpack(const struct cf_coding *coding, double stored) {
  if (coding->span != 0) stored = wrapped(coding, stored);
  for (const struct fill *fill = coding->fills; fill < coding->fills + coding->fill_count; fill++)
    if ((fill->as_float ? (float)stored : stored) == fill->value) return NAN;
  if (stored < coding->valid[0] || stored > coding->valid[1]) return NAN;
  double value = coding->is_scaled ? stored * coding->scale + coding->offset : stored;
  return value < coding->valid_unpacked[0] || value > coding->valid_unpacked[1] ? NAN : value;
}
