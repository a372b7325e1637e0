/* Butcher tableaus: the order conditions, and the user's own. */
#include "pipelines/methods/methods.h"

#include <math.h>

enum { HIGHEST_CHECKED_ORDER = 8, MOST_TABLEAU_STAGES = 64 };

/* Loose enough for coefficients typed with eight digits. */
static const double TOLERANCE = 1e-6;

struct method tableau_new(struct arena *arena, const char *name, int stages) {
  struct method method = {.name = name, .stages = stages, .a = NEW(arena, double, (size_t)stages *stages)};
  method.b = NEW(arena, double, stages);
  method.c = NEW(arena, double, stages);
  return method;
}

static double weighted_sum(const double *weights, const double *terms, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += weights[i] * (terms ? terms[i] : 1);
  return sum;
}

/* A rooted tree, by what its order condition needs: b . weights = 1 / density. */
struct tree {
  int order;
  double density, *weights;
};

static struct tree graft(struct arena *arena, const double *a, int stages, struct tree stem, struct tree branch) {
  int order = stem.order + branch.order;
  struct tree tree = {order, stem.density / stem.order * order * branch.density, NEW(arena, double, stages)};
  for (int i = 0; i < stages; i++)
    tree.weights[i] = stem.weights[i] * weighted_sum(&a[(size_t)i * stages], branch.weights, stages);
  return tree;
}

/* In an IMEX method a branch may hang by either matrix, and the trees of both kinds must hold. */
static int order_of(struct arena *arena, const struct method *method, const double *b) {
  if (!b || fabs(weighted_sum(b, NULL, method->stages) - 1) > TOLERANCE) return 0;
  LIST(struct tree) trees = {0};
  APPEND(arena, trees, (struct tree){1, 1, NEW(arena, double, method->stages)});
  for (int i = 0; i < method->stages; i++) trees.at[0].weights[i] = 1;
  for (int order = 2; order <= HIGHEST_CHECKED_ORDER; order++) {
    int smaller = trees.count, pairs = smaller * smaller;
    for (int i = 0; i < pairs * (method->a_implicit ? 2 : 1); i++) {
      struct tree stem = trees.at[i % pairs / smaller], branch = trees.at[i % smaller];
      if (stem.order + branch.order != order) continue;
      struct tree tree = graft(arena, i < pairs ? method->a : method->a_implicit, method->stages, stem, branch);
      if (fabs(tree.density * weighted_sum(b, tree.weights, method->stages) - 1) > TOLERANCE) return order - 1;
      APPEND(arena, trees, tree);
    }
  }
  return HIGHEST_CHECKED_ORDER;
}

void tableau_complete(struct arena *arena, struct method *method) {
  for (int i = 0; i < method->stages; i++) {
    double sum = weighted_sum(&method->a[(size_t)i * method->stages], NULL, method->stages);
    method->c[i] = fabs(sum - 1) < 1e-13 ? 1 : sum;
  }
  method->order = order_of(arena, method, method->b);
  method->embedded_order = order_of(arena, method, method->b_embedded);
  if (!method->a_implicit) return;
  int implicit_order = order_of(arena, method, &method->a_implicit[(size_t)(method->stages - 1) * method->stages]);
  method->order = LESSER(method->order, implicit_order);
}

static double *read_row(struct lowering *lowering, struct setting *row, int stages, bool whole) {
  int count = setting_count(row);
  if (count > stages || (whole && count < stages))
    setting_fail(row, "b has %d stages, but this has %d numbers", stages, count);
  double *numbers = NEW(lowering->arena, double, stages);
  for (int i = 0; i < count; i++) numbers[i] = read_number(lowering, setting_item(row, i));
  return numbers;
}

static void read_matrix(struct lowering *lowering, struct setting *a, struct method *method) {
  int stages = method->stages;
  if (setting_count(a) != stages && (stages > 1 || setting_count(a)))
    setting_fail(a, "expected a row for each of the %d stages, the first one empty: ((), (\"1/2\"), ...)", stages);
  for (int i = 0; i < setting_count(a); i++) {
    const double *row = read_row(lowering, setting_item(a, i), stages, false);
    for (int j = 0; j < stages; j++) {
      if (j >= i && row[j] != 0)
        setting_fail(setting_item(a, i),
                     "the tableau is implicit, and only explicit ones can be given: write zeros on and "
                     "above the diagonal, or move the stiff terms to a field's `implicit`");
      method->a[i * stages + j] = row[j];
    }
  }
}

static double *read_weights(struct lowering *lowering, struct setting *setting, int stages) {
  double *weights = read_row(lowering, setting, stages, true), sum = weighted_sum(weights, NULL, stages);
  if (fabs(sum - 1) > TOLERANCE)
    setting_fail(
        setting,
        "the tableau is inconsistent: these weights must sum to 1, not %.9g; write fractions exactly, as \"1/6\"", sum);
  return weights;
}

static void read_times(struct lowering *lowering, struct setting *setting, struct method *method) {
  double *c = read_row(lowering, setting, method->stages, true);
  for (int i = 0; i < method->stages; i++)
    if (fabs(c[i] - method->c[i]) > TOLERANCE)
      setting_fail(
          setting,
          "the tableau is inconsistent: entry %d is %.9g, but its row of a sums to %.9g; write that, or leave c out",
          i + 1, c[i], method->c[i]);
  method->c = c;
}

struct method read_tableau(struct lowering *lowering, struct setting *group) {
  setting_expect_group(group, "a b c b_embedded");
  struct setting *b = setting_require(group, "b"), *c = setting_find(group, "c"),
                 *embedded = setting_find(group, "b_embedded");
  int stages = setting_count(b);
  if (stages < 1 || stages > MOST_TABLEAU_STAGES) setting_fail(b, "a tableau has 1 to %d stages", MOST_TABLEAU_STAGES);
  struct method method = tableau_new(lowering->arena, "the file's tableau", stages);
  read_matrix(lowering, setting_require(group, "a"), &method);
  method.b = read_weights(lowering, b, stages);
  if (embedded) method.b_embedded = read_weights(lowering, embedded, stages);
  bool differs = !embedded;
  for (int i = 0; i < stages && !differs; i++) differs = method.b_embedded[i] != method.b[i];
  if (!differs)
    setting_fail(embedded, "these weights equal b, so they estimate no error; write those of a lower order");
  tableau_complete(lowering->arena, &method);
  if (c) read_times(lowering, c, &method);
  return method;
}
