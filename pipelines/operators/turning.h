/* In curved coordinates the basis turns from point to point, which adds terms to a vector's derivatives. */
#ifndef PIPELINES_OPERATORS_TURNING_H
#define PIPELINES_OPERATORS_TURNING_H

#include "pipelines/operators/operators.h"

/* Each is a node at the location of component c, or 0 if there is no such term. The vectors have their locations. */
int turning_in_laplace(const struct call *call, struct value v, int c, int order);
int turning_in_advect(struct lowering *lowering, struct value v, struct value f, int c);
/* In the derivative along an axis, which the grid may lack, for a step of 1 in its coordinate. */
int turning_along(struct lowering *lowering, struct value v, int c, int axis);
/* The slope of the area across an axis, as a share of that area; or 0. */
int area_growth(struct lowering *lowering, struct scalar at, int axis);

#endif
