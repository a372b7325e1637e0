/* The weights of stencils. */
#ifndef PIPELINES_LOWER_WEIGHTS_H
#define PIPELINES_LOWER_WEIGHTS_H

enum { HIGHEST_ORDER = 16 };

/* The weight of the points m away, for a stencil of accuracy `order`, correctly rounded. */
double first_difference_weight(int order, int m);
double second_difference_weight(int order, int m);
/* Here the points are m - 1/2 away. */
double staggered_difference_weight(int order, int m);
double midpoint_weight(int order, int m);
/* Of the value between two points whose plain difference is the central difference of that order. */
double flux_weight(int order, int m);

/* Of point k among those at 0 to `degree`, in their polynomial's value at x, and in its slope there. */
double lagrange_weight(int degree, int k, double x);
double lagrange_slope(int degree, int k, double x);

#endif
