/* The shape and the location of values. */
#ifndef PIPELINES_LOWER_VALUES_H
#define PIPELINES_LOWER_VALUES_H

#include "pipelines/lower/lowering.h"

struct value scalar_value(struct part part);
struct value node_value(int node);
struct part expect_scalar(struct value value, const struct expression *at);
void expect_numbers(struct value value, const struct expression *at);
/* Puts a part at a location along the given axes, which must not contradict where it is. */
struct part locate(struct lowering *lowering, struct part part, int axes, int location, const struct expression *at);
struct part locate_anywhere(struct lowering *lowering, struct part part);
/* Brings parts to one location, and returns a part there that has no node yet. */
struct part locate_together(struct lowering *lowering, struct part *parts, int count, const struct expression *at);
struct part combine(struct lowering *lowering, enum op op, struct part a, struct part b, const struct expression *at);
struct part combine_fma(struct lowering *lowering, struct part a, struct part b, struct part c,
                        const struct expression *at);
/* The location that a field's or task's settings give to a component, or -1. */
int declared_location(struct lowering *lowering, const struct symbol *symbol, int component, int count);

#endif
