/* Sets `cells` sums of `count` weights times the values from `row` on, each starting one further along. The window's
 * registers are used in rotation, so that none is ever moved. */
#define ST_SLIDE_BY(shifts, sums, cells, weights, row, fused)                                                          \
  ST_UNROLL for (int shift = 0; shift < (shifts); shift++) {                                                           \
    const real weight = (weights)[m + shift];                                                                          \
    ST_UNROLL for (int cell = 0; cell < (cells); cell++)(sums)[cell] =                                                 \
        fused(weight, window[(shift + cell) % (cells)], (sums)[cell]);                                                 \
    window[shift] = (row)[m + shift + (cells)];                                                                        \
  }
#define ST_SLIDE(sums, cells, weights, count, row, fused)                                                              \
  do {                                                                                                                 \
    real window[cells];                                                                                                \
    int m = 0;                                                                                                         \
    ST_COPY(cells, window, row);                                                                                       \
    ST_ROLLED for (; m + (cells) <= (count); m += (cells)) ST_SLIDE_BY(cells, sums, cells, weights, row, fused);       \
    ST_SLIDE_BY((count) % (cells), sums, cells, weights, row, fused);                                                  \
  } while (0)
