/* The built-in operators. To add one, write its function and give it a row in calls.c. */
#ifndef PIPELINES_OPERATORS_OPERATORS_H
#define PIPELINES_OPERATORS_OPERATORS_H

#include "pipelines/lower/metric.h"

/* A call whose arguments have been counted and lowered. */
struct call {
  const struct scope *scope;
  struct lowering *lowering;
  struct graph *graph;
  const struct expression *at;
  struct value *args;
  int count;
  int axis;    /* from the name's ending */
  int variant; /* from the operator's row */
};

/* Every binding of a function's argument is the start of one of these. */
struct argument {
  struct binding binding;
  const struct expression *expression;
  const struct binding *outer; /* the bindings that the expression sees */
};

typedef struct value operator_function(const struct call *call);

/* calls.c */
struct value lower_function(const struct call *call);
struct scalar call_scalar(const struct call *call, int index);
void expect_axis(const struct call *call, int axis);

/* differences.c */
enum { TOWARD_LOWER, TOWARD_UPPER };
int call_order(const struct call *call, int index);
struct scalar first_difference(const struct call *call, struct scalar f, int axis, int order);
/* Over a `step` of the caller's choice. */
struct scalar central_difference(const struct call *call, struct scalar f, int axis, int order, int step);
struct value each_component(const struct call *call,
                            struct scalar (*stencil)(const struct call *, struct scalar, int axis, int order));
/* For the operators that stagger or upwind. */
void expect_unbent(const struct call *call, int axis);
/* Takes a formula for the value at i + 1/2 to its place, which in a staggered pipeline is the other location. */
struct scalar at_midpoint(const struct call *call, struct scalar f, int axis,
                          int (*formula)(const struct call *, int f, int axis));
/* The derivative at i + 1/2, or else at i - 1/2. */
int staggered_slope(struct lowering *lowering, struct scalar f, int axis, int order, bool upward);
struct value lower_d(const struct call *call);
struct value lower_mixed(const struct call *call);
struct value lower_mid(const struct call *call);
struct value lower_staggered(const struct call *call);
struct value lower_correlate(const struct call *call);

/* second_differences.c */
struct scalar second_difference(const struct call *call, struct scalar f, int axis, int order);
operator_function lower_dd, lower_laplace;

/* diffusion.c. The variant says whether it is along the call's axis alone. */
struct value lower_diffuse(const struct call *call);
/* Of the k on either side of a face. */
int mean_conductivity(struct graph *graph, bool is_harmonic, int a, int b);
/* With a k of 1: the part of the fluxes across one axis, and the part of the gradient along one. */
int spreading_along(const struct call *call, struct scalar f, int axis, int order);
struct scalar bent_second_difference(const struct call *call, struct scalar f, int axis, int order);

/* dependence.c: whether an expression uses a field that has a `rate` or a `next`, through tasks and functions too. */
bool depends_on_solution(const struct scope *scope, const struct expression *expression);

/* on_complex.c */
enum { TAKE_REAL, TAKE_IMAGINARY, TAKE_CONJUGATE, TAKE_ARGUMENT };
struct value lower_part(const struct call *call);
/* An operator with a complex argument. It is refused unless that file lists the operator as linear. */
struct value lower_on_complex(const struct call *call, operator_function *lower);

/* new.c */
const struct argument *find_argument(const struct binding *bindings, const char *name);
struct value lower_new(const struct scope *scope, const struct expression *call);

/* advection.c */
struct value lower_upwind(const struct call *call);
struct value lower_weno(const struct call *call);

/* vectors.c */
struct value vector_argument(const struct call *call, int index, int least);
/* Builds component i as term(i + 1, i + 2) - term(i + 2, i + 1). In a plane only the z component exists, as a scalar.
 */
struct value antisymmetric(const struct call *call, struct scalar (*term)(const struct call *, int, int));
struct value lower_vec(const struct call *call);
struct value lower_dot(const struct call *call);
struct value lower_cross(const struct call *call);
struct value lower_norm(const struct call *call);
struct value lower_grad(const struct call *call);
struct value lower_div(const struct call *call);
struct value lower_curl(const struct call *call);
struct value lower_graddiv(const struct call *call);

/* reductions.c */
enum { REDUCE_SUM, REDUCE_MEAN, REDUCE_RMS, REDUCE_INTEGRAL, REDUCE_MIN, REDUCE_MAX };
struct value lower_reduction(const struct call *call);
/* `value` on the two end vertices of a bounded axis, and 1 elsewhere. `half` is 0 on vertices. */
int at_end_vertices(struct graph *graph, int axis, int half, double value);
struct value lower_at(const struct call *call);
struct value lower_delta(const struct call *call);

/* along.c. The variants of the first are those of a reduction. */
struct value lower_along(const struct call *call);
struct value lower_cumulative(const struct call *call);
int largest_along(struct graph *graph, int f, int axis);

/* methods/projection.c. It needs the fields' rates and a solve, so this call leads to a later folder. */
struct value lower_pressure(const struct call *call);

/* random.c. A stream belongs to a setting, and counts the numbers that it has given. */
struct stream {
  const struct setting *owner;
  int *draws;
  int lacks;        /* the axes along which they do not vary */
  bool is_of_steps; /* each step draws anew */
};
int draw_normal(struct lowering *lowering, struct stream stream);
operator_function lower_random;

#endif
