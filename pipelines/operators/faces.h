/* Vectors on faces. These take no call, so that a projection can be made of them. */
#ifndef PIPELINES_OPERATORS_FACES_H
#define PIPELINES_OPERATORS_FACES_H

#include "pipelines/operators/fluxes.h"
#include "pipelines/operators/operators.h"

/* Whether each component lies on the vertices of its own axis alone, in a way that central differences cannot take. */
bool lies_on_faces(const struct lowering *lowering, struct value v);
/* On a line, a value on faces is a vector too. */
bool is_vector(const struct lowering *lowering, struct value v);
/* With every component's location settled: on its faces if the others lie on theirs, and else as the grid's points. */
struct value placed_vector(struct lowering *lowering, struct value v, const struct expression *at);
/* The plain derivative at the other location along an axis. */
struct scalar slope_across(struct lowering *lowering, struct scalar f, int axis, int order);
/* From faces to cells. `at` is the place of a complaint about the location. Order 2 reads no ghost. */
struct scalar face_divergence(struct lowering *lowering, struct value v, int order, const struct expression *at);
/* From cells to faces, with a component for each axis. The faces on a wall read the ghosts of f. Weighted as `integral`
 * weighs them, it is minus the adjoint of the divergence. */
struct value face_gradient(struct lowering *lowering, struct scalar f, int order, const struct expression *at);

operator_function lower_face_grad, lower_face_curl, lower_advect;

#endif
