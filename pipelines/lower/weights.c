/* Stencil weights, from their closed forms in exact fractions. Up to order 16 the odd part of each numerator and
 * denominator fits a double, so the one division rounds correctly. */
#include "pipelines/lower/weights.h"

#include <stdint.h>

struct fraction {
  int64_t numerator, denominator;
};

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

static struct fraction times(struct fraction f, int64_t numerator, int64_t denominator) {
  f = (struct fraction){f.numerator * numerator, f.denominator * denominator};
  int64_t divisor = common_divisor(f.numerator, f.denominator);
  return (struct fraction){f.numerator / divisor, f.denominator / divisor};
}

static double alternating(struct fraction f, int m) {
  return (m % 2 ? 1 : -1) * (double)f.numerator / (double)f.denominator;
}

/* r!^2 / ((r - m)! (r + m)!) */
static struct fraction central_ratio(int radius, int m) {
  struct fraction f = {1, 1};
  for (int i = 1; i <= m; i++) f = times(f, radius - i + 1, radius + i);
  return f;
}

double first_difference_weight(int order, int m) { return alternating(times(central_ratio(order / 2, m), 1, m), m); }

double second_difference_weight(int order, int m) {
  if (m) return alternating(times(central_ratio(order / 2, m), 2, (int64_t)m * m), m);
  struct fraction sum = {0, 1};
  for (int64_t i = 1; i <= order / 2; i++)
    sum = times((struct fraction){sum.numerator * i * i + 2 * sum.denominator, sum.denominator}, 1, i * i);
  return alternating(sum, 0);
}

/* The size of Lagrange's weight at 0 for the point m - 1/2. */
static struct fraction lagrange(int radius, int m) {
  struct fraction f = {1, 2};
  for (int64_t i = 1; i <= radius; i++)
    if (i != m) f = times(f, (2 * i - 1) * (2 * i - 1), 4 * (i > m ? i - m : m - i) * (i + m - 1));
  return f;
}

double midpoint_weight(int order, int m) { return alternating(lagrange(order / 2, m), m); }

double staggered_difference_weight(int order, int m) {
  return alternating(times(lagrange(order / 2, m), 2, 2 * m - 1), m);
}

double flux_weight(int order, int m) {
  return m > order / 2 ? 0 : first_difference_weight(order, m) + flux_weight(order, m + 1);
}

static double product_without(int degree, int k, int other, double x) {
  double product = 1;
  for (int j = 0; j <= degree; j++)
    if (j != k && j != other) product *= x - j;
  return product;
}

double lagrange_weight(int degree, int k, double x) {
  return product_without(degree, k, k, x) / product_without(degree, k, k, k);
}

double lagrange_slope(int degree, int k, double x) {
  double sum = 0;
  for (int other = 0; other <= degree; other++)
    if (other != k) sum += product_without(degree, k, other, x);
  return sum / product_without(degree, k, k, k);
}
