/* The named methods. Their orders are not listed: they follow from the coefficients. */
#include "pipelines/methods/methods.h"

#include <math.h>

enum { MOST_LISTED_STAGES = 8 };

/* The diagonals of two IMEX methods. */
#define ARS (1 - M_SQRT1_2)
#define ARK (1767732205903. / 4055673282236)
#define ARK_WEIGHTS                                                                                                    \
  { 1471266399579. / 7840856788654, -4482444167858. / 7529755066697, 11266239266428. / 11593286722821, ARK }

/* In a method with two registers, the first two rows of `a` are `keep` and `advance`. */
static const struct listing {
  const char *name;
  enum method_form form;
  int stages;
  double a[MOST_LISTED_STAGES][MOST_LISTED_STAGES], b[MOST_LISTED_STAGES], b_embedded[MOST_LISTED_STAGES];
  double a_implicit[MOST_LISTED_STAGES][MOST_LISTED_STAGES];
} listings[] = {
    {"euler", .stages = 1, .b = {1}},
    {"heun", .stages = 2, .a = {{0}, {1}}, .b = {0.5, 0.5}},
    {"midpoint", .stages = 2, .a = {{0}, {0.5}}, .b = {0, 1}},
    {"ssprk3", .stages = 3, .a = {{0}, {1}, {0.25, 0.25}}, .b = {1. / 6, 1. / 6, 2. / 3}},
    {"rk4", .stages = 4, .a = {{0}, {0.5}, {0, 0.5}, {0, 0, 1}}, .b = {1. / 6, 1. / 3, 1. / 3, 1. / 6}},
    {"rk38", .stages = 4, .a = {{0}, {1. / 3}, {-1. / 3, 1}, {1, -1, 1}}, .b = {1. / 8, 3. / 8, 3. / 8, 1. / 8}},
    {"williamson3", FORM_TWO_REGISTERS, 3, .a = {{0, -5. / 9, -153. / 128}, {1. / 3, 15. / 16, 8. / 15}}},
    {"carpenter_kennedy4", FORM_TWO_REGISTERS, 5,
     .a = {{0, -567301805773. / 1357537059087, -2404267990393. / 2016746695238, -3550918686646. / 2091501179385,
            -1275806237668. / 842570457699},
           {1432997174477. / 9575080441755, 5161836677717. / 13612068292357, 1720146321549. / 2090206949498,
            3134564353537. / 4481467310338, 2277821191437. / 14882151754819}}},
    {"heun_euler", .stages = 2, .a = {{0}, {1}}, .b = {0.5, 0.5}, .b_embedded = {1, 0}},
    {"bs32", .stages = 4, .a = {{0}, {0.5}, {0, 0.75}, {2. / 9, 1. / 3, 4. / 9}}, .b = {2. / 9, 1. / 3, 4. / 9, 0},
     .b_embedded = {7. / 24, 1. / 4, 1. / 3, 1. / 8}},
    {"dopri5", .stages = 7,
     .a = {{0},
           {1. / 5},
           {3. / 40, 9. / 40},
           {44. / 45, -56. / 15, 32. / 9},
           {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
           {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
           {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}},
     .b = {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84, 0},
     .b_embedded = {5179. / 57600, 0, 7571. / 16695, 393. / 640, -92097. / 339200, 187. / 2100, 1. / 40}},
    {"cash_karp", .stages = 6,
     .a = {{0},
           {1. / 5},
           {3. / 40, 9. / 40},
           {3. / 10, -9. / 10, 6. / 5},
           {-11. / 54, 5. / 2, -70. / 27, 35. / 27},
           {1631. / 55296, 175. / 512, 575. / 13824, 44275. / 110592, 253. / 4096}},
     .b = {37. / 378, 0, 250. / 621, 125. / 594, 0, 512. / 1771},
     .b_embedded = {2825. / 27648, 0, 18575. / 48384, 13525. / 55296, 277. / 14336, 1. / 4}},
    {"verner65", .stages = 8,
     .a = {{0},
           {1. / 6},
           {4. / 75, 16. / 75},
           {5. / 6, -8. / 3, 5. / 2},
           {-165. / 64, 55. / 6, -425. / 64, 85. / 96},
           {12. / 5, -8, 4015. / 612, -11. / 36, 88. / 255},
           {-8263. / 15000, 124. / 75, -643. / 680, -81. / 250, 2484. / 10625},
           {3501. / 1720, -300. / 43, 297275. / 52632, -319. / 2322, 24068. / 84065, 0, 3850. / 26703}},
     .b = {3. / 40, 0, 875. / 2244, 23. / 72, 264. / 1955, 0, 125. / 11592, 43. / 616},
     .b_embedded = {13. / 160, 0, 2375. / 5984, 5. / 16, 12. / 85, 3. / 44, 0, 0}},
    {"rkl2", .form = FORM_LEGENDRE},
    {"rkc2", .form = FORM_CHEBYSHEV},
    {"imex_euler", .stages = 2, .a = {{0}, {1}}, .b = {1, 0}, .a_implicit = {{0}, {0, 1}}},
    {"ars222", .stages = 3, .a = {{0}, {ARS}, {1 - 0.5 / ARS, 0.5 / ARS}}, .b = {1 - 0.5 / ARS, 0.5 / ARS, 0},
     .a_implicit = {{0}, {0, ARS}, {0, 1 - ARS, ARS}}},
    {"ars443", .stages = 5, .a = {{0}, {0.5}, {11. / 18, 1. / 18}, {5. / 6, -5. / 6, 0.5}, {0.25, 1.75, 0.75, -1.75}},
     .b = {0.25, 1.75, 0.75, -1.75, 0},
     .a_implicit = {{0}, {0, 0.5}, {0, 1. / 6, 0.5}, {0, -0.5, 0.5, 0.5}, {0, 1.5, -1.5, 0.5, 0.5}}},
    {"ark324", .stages = 4,
     .a = {{0},
           {2 * ARK},
           {5535828885825. / 10492691773637, 788022342437. / 10882634858940},
           {6485989280629. / 16251701735622, -4246266847089. / 9704473918619, 10755448449292. / 10357097424841}},
     .b = ARK_WEIGHTS,
     .b_embedded = {2756255671327. / 12835298489170, -10771552573575. / 22201958757719, 9247589265047. / 10645013368117,
                    2193209047091. / 5459859503100},
     .a_implicit =
         {{0}, {ARK, ARK}, {2746238789719. / 10658868560708, -640167445237. / 6845629431997, ARK}, ARK_WEIGHTS}},
};

static double *matrix_of(struct arena *arena, const double rows[][MOST_LISTED_STAGES], int stages) {
  double *matrix = NEW(arena, double, (size_t)stages *stages);
  for (int i = 0; i < stages * stages; i++) matrix[i] = rows[i / stages][i % stages];
  return matrix;
}

bool method_is_stabilised(enum method_form form) { return form == FORM_LEGENDRE || form == FORM_CHEBYSHEV; }

const char *method_names(struct arena *arena) {
  struct text names = text_new(arena);
  for (int i = 0; i < COUNT_OF(listings); i++) text_print(&names, "%s%s", i ? " " : "", listings[i].name);
  return names.chars;
}

/* The equivalent tableau gives the stage times and the order. */
static void expand_registers(struct method *method) {
  int stages = method->stages;
  for (int j = 0; j < stages; j++) {
    double in_register = 1, in_state = 0;
    for (int i = j; i < stages; i++) {
      in_register *= i > j ? method->keep[i] : 1;
      in_state += method->advance[i] * in_register;
      *(i + 1 < stages ? &method->a[(i + 1) * stages + j] : &method->b[j]) = in_state;
    }
  }
}

int method_count(void) { return COUNT_OF(listings); }

struct method named_method(struct arena *arena, int index, int stages) {
  const struct listing *listing = &listings[index];
  if (method_is_stabilised(listing->form)) return stabilised_method(arena, listing->name, listing->form, stages);
  struct method method = tableau_new(arena, listing->name, listing->stages);
  method.form = listing->form;
  if (listing->form == FORM_TWO_REGISTERS) {
    method.keep = listing->a[0];
    method.advance = listing->a[1];
    expand_registers(&method);
  } else {
    method.a = matrix_of(arena, listing->a, method.stages);
    if (listing->a_implicit[1][1] != 0) method.a_implicit = matrix_of(arena, listing->a_implicit, method.stages);
    method.b = arena_copy(arena, listing->b, sizeof listing->b);
    if (listing->b_embedded[0] != 0)
      method.b_embedded = arena_copy(arena, listing->b_embedded, sizeof listing->b_embedded);
  }
  tableau_complete(arena, &method);
  return method;
}
