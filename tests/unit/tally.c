#include "support/tally_result.h"
#include "tests/unit/unit.h"

/* Each term goes to one of a few tallies, by way of a sum that is merged at random times. */
static double sum_of(const double *terms, int count) {
  st_word tallies[3][ST_TALLY_WORDS] = {{0}};
  st_sum sum = st_sum_empty();
  for (int i = 0; i < count; i++) {
    st_sum_add(&sum, terms[i]);
    if (!draw(5) || i == count - 1) st_sum_merge(tallies[draw(3)], &sum);
  }
  tally_merge(tallies[0], tallies[1]);
  struct brief_tally own = tally_in_brief(tallies[0]), other = tally_in_brief(tallies[2]);
  brief_tally_merge(&own, &other);
  tally_merge(tallies[0], tallies[2]);
  tally_from_brief(tallies[1], &own);
  assert_true(st_key(tally_sum(tallies[1])) == st_key(tally_sum(tallies[0])));
  return tally_sum(tallies[0]);
}

#define SUM_OF(...) sum_of((double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static void order_and_grouping_change_no_bit(void **state) {
  (void)state;
  double terms[200];
  for (int i = 0; i < COUNT_OF(terms); i++) terms[i] = ldexp((draw(2001) - 1000) / 7.0, draw(200) - 100);
  double first = sum_of(terms, COUNT_OF(terms));
  for (int round = 0; round < 50; round++) {
    for (int i = 1; i < COUNT_OF(terms); i++) {
      int other = draw(i + 1);
      double swapped = terms[other];
      terms[other] = terms[i];
      terms[i] = swapped;
    }
    assert_true(sum_of(terms, COUNT_OF(terms)) == first);
  }
}

static void sixty_bits_below_the_largest_term_count(void **state) {
  (void)state;
  for (int power = -900; power <= 900; power += 7)
    assert_true(SUM_OF(ldexp(1, power), ldexp(1, power - 59), -ldexp(1, power)) == ldexp(1, power - 59));
  assert_true(SUM_OF(0x1p1023, 0x1p1023, -0x1p1023) == 0x1p1023);
  assert_true(SUM_OF(0x1p-1074, 0x1p-1074) == 0x1p-1073);
  assert_true(sum_of(NULL, 0) == 0);
}

static void infinities_and_nans_add_as_they_should(void **state) {
  (void)state;
  assert_true(SUM_OF(1, INFINITY, 2) == INFINITY);
  assert_true(SUM_OF(-INFINITY, 2) == -INFINITY);
  assert_true(isnan(SUM_OF(INFINITY, 1, -INFINITY)));
  assert_true(isnan(SUM_OF(1, NAN)));
}

static void keys_order_as_their_numbers_do(void **state) {
  (void)state;
  const double rising[] = {-INFINITY, -1e300, -1, -0x1p-1074, -0.0, 0.0, 0x1p-1074, 1, INFINITY};
  for (int i = 0; i < COUNT_OF(rising); i++) {
    assert_true(st_key(rising[i]) > (i ? st_key(rising[i - 1]) : 0));
    assert_true(st_key(rising[i]) < st_key(-NAN));
    assert_true(st_keyed(st_key(rising[i])) == rising[i]);
  }
  assert_true(isnan(st_keyed(st_key(NAN))));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(order_and_grouping_change_no_bit),
      TEST(sixty_bits_below_the_largest_term_count),
      TEST(infinities_and_nans_add_as_they_should),
      TEST(keys_order_as_their_numbers_do),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
