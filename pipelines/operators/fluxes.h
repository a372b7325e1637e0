/* Finite volumes on any grid: flows through faces, and their differences. A face along an axis has the other location
 * than the value whose cell it bounds, and vertex i lies below cell i. All values here have their location. */
#ifndef PIPELINES_OPERATORS_FLUXES_H
#define PIPELINES_OPERATORS_FLUXES_H

#include "pipelines/lower/metric.h"

/* The point `distance` away from one of the other location, on the upper side or else the lower; and the sum of both.
 */
int beside(struct graph *graph, struct scalar f, int axis, bool upper, int distance);
int pair_sum(struct graph *graph, struct scalar f, int axis, int distance);
/* f at the other location along an axis, and at any location. */
struct scalar interpolated_across(struct graph *graph, struct scalar f, int axis, int order);
struct scalar interpolated_to(struct graph *graph, struct scalar f, int location, int order);
/* The staggered difference at i + 1/2 or else at i - 1/2, for a step of 1. */
int staggered_sum(struct graph *graph, int f, int axis, int order, bool upward);

/* Whether the area across an axis changes along it. */
static inline bool has_varying_area(const struct lowering *lowering, int axis) {
  return is_bent(lowering, axis) || arm_power(lowering, axis);
}

/* A component on its faces, times the part of their area that varies along its axis. */
struct scalar face_flow(struct lowering *lowering, struct scalar v, int axis, int order);
/* The flow whose plain difference is what `div` takes at this order. */
struct scalar balanced_flow(struct lowering *lowering, struct value v, int axis, bool on_faces, int order);
/* At order 2 nothing passes a pole, and so no ghost is read there. */
struct scalar closed_at_poles(struct lowering *lowering, struct scalar flux, int axis, int order);
/* A difference of such flows, over the volume of its cell. */
int per_volume(struct lowering *lowering, struct scalar difference, int axis, int order);
/* The flux of the given components of f's gradient through the faces of a bent axis. */
int bent_conduction(struct lowering *lowering, struct scalar f, int axis, int components, int order);

#endif
