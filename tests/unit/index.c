#include "codelets/emit/index.h"
#include "tests/unit/unit.h"

static void noise_goes(void **state) {
  static const char *const cases[][2] = {{"x0 - 4 - x0", "-4"},
                                         {"(end - y0) / 1", "end - y0"},
                                         {"(idx)call.lo[1] & -1", "(idx)call.lo[1]"},
                                         {"0 + (copy + 0) % 4 * 256 + 3", "copy % 4 * 256 + 3"},
                                         {"7 - (x + 1)", "6 - x"},
                                         {"a % 1 * 5 + 0 * b + 9 / 2", "4"},
                                         {"f(a - a, b[0 + 1]) + p->q * 2 * 3", "f(a - a, b[0 + 1]) + p->q * 6"}};
  for (int i = 0; i < COUNT_OF(cases); i++) assert_string_equal(folded(*state, "%s", cases[i][0]), cases[i][1]);
}

static void parentheses_that_matter_stay(void **state) {
  static const char *const cases[] = {"a * (b / 4)", "a / (b * 2)",      "a % (b % 7)", "(a + 1) * 3",
                                      "(a - b) % 4", "(idx)(a / 3) * 5", "a * 2 / 4",   "((a + 1) & 7) + 2",
                                      "(0 - a) / 2", "(unsigned)-1 / 2"};
  for (int i = 0; i < COUNT_OF(cases); i++) assert_string_equal(folded(*state, "%s", cases[i]), cases[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(noise_goes), TEST(parentheses_that_matter_stay)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
