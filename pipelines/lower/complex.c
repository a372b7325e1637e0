/* A part that is known to be 0, 1 or -1 counts as listed, so that a product with 1j costs no arithmetic. */
#include "pipelines/lower/complex.h"

#include "pipelines/lower/lower.h"

#include <math.h>

enum { LARGEST_COMPLEX_POWER = 1 << 20 };

static struct scalar as_part(const struct lowering *lowering, struct scalar scalar, int node) {
  scalar.node = node;
  scalar.listed = node_at(lowering->graph, node)->variation == LITERAL;
  return scalar;
}

struct value real_part(const struct lowering *lowering, struct value value) {
  if (!is_complex(value)) return value;
  struct value part = {.count = value.count};
  for (int c = 0; c < value.count; c++)
    part.components[c] = as_part(lowering, value.components[c], value.components[c].node);
  return part;
}

struct value imaginary_part(const struct lowering *lowering, struct value value) {
  struct value part = {.count = value.count};
  for (int c = 0; c < value.count; c++)
    part.components[c] = as_part(lowering, value.components[c],
                                 is_complex(value) ? value.imaginary[c] : build_constant(lowering->graph, 0));
  return part;
}

struct value part_for(const struct lowering *lowering, enum part part, struct value value,
                      const struct expression *at) {
  if (part == PART_NONE && is_complex(value))
    expression_fail(at, "this is complex, but is given to a real value; write complex = true, or take re, im or abs");
  return part == PART_IMAGINARY ? imaginary_part(lowering, value) : real_part(lowering, value);
}

struct value complex_value(struct lowering *lowering, struct value real, struct value imaginary,
                           const struct expression *at) {
  struct value value = {.count = real.count};
  for (int c = 0; c < value.count; c++) {
    struct scalar parts[] = {real.components[c], imaginary.components[c]};
    struct scalar place = locate_together(lowering, parts, 2, at);
    value.components[c] =
        (struct scalar){parts[0].node, place.located, place.location, .differenced = parts[0].differenced};
    value.imaginary[c] = parts[1].node;
  }
  return value;
}

struct value as_complex(struct lowering *lowering, struct value value) {
  return complex_value(lowering, real_part(lowering, value), imaginary_part(lowering, value), NULL);
}

struct value component_of(struct value value, int index) {
  return (struct value){.count = 1, .components = {value.components[index]}, .imaginary = {value.imaginary[index]}};
}

struct value vector_of(struct lowering *lowering, const struct value *scalars, int count) {
  struct value vector = {.count = count};
  bool any_is_complex = false;
  for (int c = 0; c < count; c++) any_is_complex |= is_complex(scalars[c]);
  for (int c = 0; c < count; c++) {
    struct value scalar = any_is_complex ? as_complex(lowering, scalars[c]) : scalars[c];
    vector.components[c] = scalar.components[0];
    vector.imaginary[c] = scalar.imaginary[0];
  }
  return vector;
}

struct parts {
  struct scalar re, im;
};

static struct parts split(const struct lowering *lowering, struct value value) {
  return (struct parts){real_part(lowering, value).components[0], imaginary_part(lowering, value).components[0]};
}

static struct value join(struct lowering *lowering, struct parts z, const struct expression *at) {
  return complex_value(lowering, scalar_value(z.re), scalar_value(z.im), at);
}

static struct parts divided(struct lowering *lowering, struct parts z, struct scalar by, const struct expression *at) {
  struct scalar re = combine(lowering, OP_DIVIDE, z.re, by, at);
  return (struct parts){re, combine(lowering, OP_DIVIDE, z.im, by, at)};
}

/* a b op c d. It is not fused, so that conj(z)*z has no imaginary part. */
static struct scalar two_products(struct lowering *lowering, struct scalar a, struct scalar b, enum op op,
                                  struct scalar c, struct scalar d, const struct expression *at) {
  struct scalar first = combine(lowering, OP_MULTIPLY, a, b, at);
  return combine(lowering, op, first, combine(lowering, OP_MULTIPLY, c, d, at), at);
}

struct value complex_sum(struct lowering *lowering, enum op op, struct value a, struct value b,
                         const struct expression *at) {
  struct parts z = split(lowering, a), w = split(lowering, b);
  struct scalar re = combine(lowering, op, z.re, w.re, at);
  return join(lowering, (struct parts){re, combine(lowering, op, z.im, w.im, at)}, at);
}

struct value complex_product(struct lowering *lowering, struct value a, struct value b, const struct expression *at) {
  struct parts z = split(lowering, a), w = split(lowering, b);
  struct scalar re = two_products(lowering, z.re, w.re, OP_SUBTRACT, z.im, w.im, at);
  return join(lowering, (struct parts){re, two_products(lowering, z.re, w.im, OP_ADD, z.im, w.re, at)}, at);
}

static struct scalar magnitude(struct lowering *lowering, struct scalar scalar) {
  scalar.node = build_op(lowering->graph, OP_ABS, scalar.node, 0, 0);
  return scalar;
}

/* The divisor's conjugate is brought to about 1 first, so that nothing overflows long before the result does. */
struct value complex_quotient(struct lowering *lowering, struct value a, struct value b, const struct expression *at) {
  struct parts z = split(lowering, a), w = split(lowering, b);
  if (!is_complex(b)) return join(lowering, divided(lowering, z, w.re, at), at);
  struct scalar size = magnitude(lowering, w.re);
  struct parts unit = divided(lowering, w, combine(lowering, OP_MAX, size, magnitude(lowering, w.im), at), at), top;
  top.re = two_products(lowering, z.re, unit.re, OP_ADD, z.im, unit.im, at);
  top.im = two_products(lowering, z.im, unit.re, OP_SUBTRACT, z.re, unit.im, at);
  return join(lowering, divided(lowering, top, two_products(lowering, w.re, unit.re, OP_ADD, w.im, unit.im, at), at),
              at);
}

static struct value whole_power(struct lowering *lowering, struct value base, int exponent,
                                const struct expression *at) {
  if (exponent <= 1) return exponent ? base : as_complex(lowering, node_value(build_constant(lowering->graph, 1)));
  struct value half = whole_power(lowering, base, exponent / 2, at), square = complex_product(lowering, half, half, at);
  return exponent % 2 ? complex_product(lowering, square, base, at) : square;
}

struct value complex_power(const struct scope *scope, struct value base, struct value exponent,
                           const struct expression *at) {
  struct lowering *lowering = scope->lowering;
  expect_scalar(real_part(lowering, base), at->args.at[0]);
  const struct node *known = node_at(lowering->graph, expect_scalar(exponent, at->args.at[1]).node);
  double power = known->value;
  if (known->variation > FIXED || power != floor(power) || fabs(power) > LARGEST_COMPLEX_POWER)
    expression_fail(at->args.at[1], "the power of a complex value is a whole constant, up to 2^20");
  note_choice(lowering, power);
  struct value product = whole_power(lowering, base, (int)fabs(power), at);
  return power < 0 ? complex_quotient(lowering, scalar_value(listed_number(lowering, 1)), product, at) : product;
}
