/* Complex values, as pairs of real ones. */
#ifndef PIPELINES_LOWER_COMPLEX_H
#define PIPELINES_LOWER_COMPLEX_H

#include "pipelines/lower/lowering.h"

static inline bool is_complex(struct value value) { return value.imaginary[0]; }

/* These take real values too. */
struct value real_part(const struct lowering *lowering, struct value value);
struct value imaginary_part(const struct lowering *lowering, struct value value);
/* The part that a field holds. A real one refuses a complex value. */
struct value part_for(const struct lowering *lowering, enum part part, struct value value, const struct expression *at);
struct value complex_value(struct lowering *lowering, struct value real, struct value imaginary,
                           const struct expression *at);
struct value as_complex(struct lowering *lowering, struct value value);

/* One component of a vector, and the reverse, whether real or complex. */
struct value component_of(struct value value, int index);
struct value vector_of(struct lowering *lowering, const struct value *scalars, int count);

/* Of scalars, real or complex. */
struct value complex_sum(struct lowering *lowering, enum op op, struct value a, struct value b,
                         const struct expression *at);
struct value complex_product(struct lowering *lowering, struct value a, struct value b, const struct expression *at);
struct value complex_quotient(struct lowering *lowering, struct value a, struct value b, const struct expression *at);
struct value complex_power(const struct scope *scope, struct value base, struct value exponent,
                           const struct expression *at);

#endif
