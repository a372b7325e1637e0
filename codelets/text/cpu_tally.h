/* Reductions of rows. Slices and keys add and compare exactly, so the lanes may take them in any order. */
/* For: st_tally_largest */
ST_FUNCTION int st_may_exceed(st_word key, const double *row, idx count) {
  const double peak = st_keyed(key);
  long exceeds = key == st_key(-0.0);
  for (idx x = 0; x < count; x++) exceeds |= -(long)!(row[x] <= peak);
  return exceeds != 0;
}

/* Few rows hold a new peak, and comparing numbers is much quicker than making keys. */
ST_FUNCTION void st_tally_largest(st_word *tally, const double *row, idx count) {
  st_word key = tally[ST_PEAK];
  if (!st_may_exceed(key, row, count)) return;
#pragma omp simd reduction(max : key)
  for (idx x = 0; x < count; x++) {
    st_word bits;
    memcpy(&bits, row + x, sizeof bits);
    const st_word own = bits << 1 > 0x7ffUL << 53 ? ~0UL : bits >> 63 ? ~bits : bits | 1UL << 63;
    key = own > key ? own : key;
  }
  tally[ST_PEAK] = key;
}

/* For: st_tally_sum */
ST_FUNCTION void st_tally_sum(st_word *tally, const double *row, idx count) {
  st_sum sum = st_sum_empty();
  long peak = 0;
#pragma omp simd reduction(max : peak)
  for (idx x = 0; x < count; x++) {
    long size;
    memcpy(&size, row + x, sizeof size);
    size &= ~0UL >> 1;
    peak = size > peak ? size : peak;
  }
  st_sum_admit(&sum, (st_bits){.word = (st_word)peak}.number);
  if (sum.oddities) {
    sum = st_sum_empty();
    for (idx x = 0; x < count; x++) st_sum_add(&sum, row[x]);
  } else {
    double first = 0, second = 0, third = 0;
    const double scale = sum.scale;
#pragma omp simd reduction(+ : first, second, third)
    for (idx x = 0; x < count; x++) {
      const double term = row[x] * scale, rest = st_rest(term);
      first += st_whole(term);
      second += st_whole(rest);
      third += st_whole(st_rest(rest));
    }
    sum = (st_sum){{first, second, third}, scale, sum.top, 0};
  }
  st_sum_merge(tally, &sum);
}
