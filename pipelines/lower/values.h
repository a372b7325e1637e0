/* The shape and the location of values. */
#ifndef PIPELINES_LOWER_VALUES_H
#define PIPELINES_LOWER_VALUES_H

#include "pipelines/lower/lowering.h"

struct value scalar_value(struct scalar scalar);
struct value node_value(int node);
/* An index, or an entry of a list. */
struct scalar listed_number(struct lowering *lowering, double number);
bool is_listed(const struct lowering *lowering, struct scalar scalar, double number);
/* These two refuse a complex value. */
struct scalar expect_scalar(struct value value, const struct expression *at);
void expect_numbers(struct value value, const struct expression *at);
/* Puts a scalar at a location along the given axes, which must not contradict where it is. */
struct scalar locate(struct lowering *lowering, struct scalar scalar, int axes, int location,
                     const struct expression *at);
struct scalar locate_anywhere(struct lowering *lowering, struct scalar scalar);
/* Brings scalars to one location, and returns a scalar there that has no node yet. */
struct scalar locate_together(struct lowering *lowering, struct scalar *scalars, int count,
                              const struct expression *at);
struct scalar combine(struct lowering *lowering, enum op op, struct scalar a, struct scalar b,
                      const struct expression *at);
struct scalar combine_fma(struct lowering *lowering, struct scalar a, struct scalar b, struct scalar c,
                          const struct expression *at);
/* The location that a field's or task's settings give to a component, or -1. */
int declared_location(struct lowering *lowering, const struct symbol *symbol, int component, int count);

#endif
