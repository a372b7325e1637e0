/* The recurrences of RKL2 (Meyer, Balsara and Aslam) and RKC2 (van der Houwen and Sommeijer). */
#include "pipelines/methods/methods.h"

/* A Chebyshev polynomial and its first two derivatives. */
struct chebyshev {
  double value, slope, bend;
};

static double damped_origin(int stages) { return 1 + 2.0 / 13 / ((double)stages * stages); }

static struct chebyshev chebyshev(int degree, double x) {
  struct chebyshev low = {1, 0, 0}, high = {x, 1, 0};
  for (int j = 0; j < degree; j++) {
    struct chebyshev next = {2 * x * high.value - low.value, 2 * high.value + 2 * x * high.slope - low.slope,
                             4 * high.slope + 2 * x * high.bend - low.bend};
    low = high;
    high = next;
  }
  return low;
}

static double chebyshev_weight(int j, double x) {
  struct chebyshev t = chebyshev(GREATER(j, 2), x);
  return t.bend / (t.slope * t.slope);
}

static struct recurrence chebyshev_stage(int j, int stages) {
  double origin = damped_origin(stages), weight = chebyshev_weight(j, origin), before = chebyshev_weight(j - 1, origin);
  struct chebyshev last = chebyshev(stages, origin);
  double stretch = last.slope / last.bend, rate = 2 * weight * stretch / before;
  if (j == 1) return (struct recurrence){.previous = 1, .rate = weight * stretch};
  return (struct recurrence){2 * weight * origin / before, -weight / chebyshev_weight(j - 2, origin), rate,
                             -(1 - before * chebyshev(j - 1, origin).value) * rate};
}

static double legendre_weight(double j) { return j < 2 ? 1.0 / 3 : (j * j + j - 2) / (2 * j * (j + 1)); }

static struct recurrence legendre_stage(int j, int stages) {
  double stretch = 2 / stability_limit(FORM_LEGENDRE, stages), weight = legendre_weight(j);
  if (j == 1) return (struct recurrence){.previous = 1, .rate = weight * stretch};
  double previous = (2.0 * j - 1) / j * weight / legendre_weight(j - 1), rate = previous * stretch;
  return (struct recurrence){previous, -(j - 1.0) / j * weight / legendre_weight(j - 2), rate,
                             -(1 - legendre_weight(j - 1)) * rate};
}

double stability_limit(enum method_form form, int stages) {
  if (form == FORM_LEGENDRE) return ((double)stages * stages + stages - 2) / 2;
  struct chebyshev last = chebyshev(stages, damped_origin(stages));
  return (damped_origin(stages) + 1) * last.bend / last.slope;
}

struct method stabilised_method(struct arena *arena, const char *name, enum method_form form, int stages) {
  struct method method = {
      .name = name, .form = form, .stages = stages, .order = 2, .c = NEW(arena, double, stages + 1)};
  method.embedded_order = form == FORM_CHEBYSHEV ? 2 : 0; /* its estimate is of the method's own error */
  method.recurrence = NEW(arena, struct recurrence, stages + 1);
  for (int j = 1; j <= stages; j++) {
    struct recurrence stage = form == FORM_LEGENDRE ? legendre_stage(j, stages) : chebyshev_stage(j, stages);
    method.recurrence[j] = stage;
    method.c[j] =
        stage.previous * method.c[j - 1] + stage.earlier * method.c[GREATER(j - 2, 0)] + stage.rate + stage.first_rate;
  }
  return method;
}
