/* For: st_gather_largest */
ST_FUNCTION void st_gather_largest(st_word *key, const double *terms, int count) {
  ST_UNROLL for (int i = 0; i < count; i++) *key = st_larger(*key, st_key(terms[i]));
}

/* For: st_gather_sum */
/* One test makes room for all the terms, since a branch for each would keep their arithmetic from overlapping. */
ST_FUNCTION void st_gather_sum(st_sum *sum, double *terms, int count) {
  int fit = 1;
  ST_UNROLL for (int i = 0; i < count; i++) fit &= st_sum_fits(sum, terms[i]);
  if (!fit) {
    ST_UNROLL for (int i = 0; i < count; i++) terms[i] = st_sum_admit(sum, terms[i]);
  }
  ST_UNROLL for (int i = 0; i < count; i++) st_sum_deposit(sum, terms[i]);
}

/* For: st_tally_largest st_tally_sum */
/* Merges results into a tally, by way of their warp unless that would take fragile barriers. Every lane calls these. */
ST_FUNCTION void st_tally_largest(ST_GLOBAL st_word *tally, st_word key ST_LANES_PARAMETER) {
  for (int mask = 1; mask < ST_TALLY_LANES; mask *= 2) key = st_larger(key, st_shuffle_xor(key, mask));
  if (ST_THREAD % ST_TALLY_LANES == 0) st_atomic_max(tally + ST_PEAK, key);
}

ST_FUNCTION void st_tally_sum(ST_GLOBAL st_word *tally, st_sum sum ST_LANES_PARAMETER) {
  st_word top = (st_word)sum.top;
  for (int mask = 1; mask < ST_TALLY_LANES; mask *= 2) top = st_larger(top, st_shuffle_xor(top, mask));
  st_sum_raise(&sum, (int)top);
  ST_UNROLL for (int i = 0; i < 3; i++) {
    st_word slice = (st_word)(long)sum.slices[i];
    for (int mask = 1; mask < ST_TALLY_LANES; mask *= 2) slice += st_shuffle_xor(slice, mask);
    if (ST_THREAD % ST_TALLY_LANES == 0 && slice) st_atomic_add(tally + top - i, slice);
  }
  if (ST_THREAD % ST_TALLY_LANES == 0) st_atomic_max(tally + ST_PEAK, top);
  if (sum.oddities) st_atomic_or(tally + ST_ODDITIES, (st_word)sum.oddities);
}
