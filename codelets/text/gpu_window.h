/* Sets `cells` sums of `count` weights times the values from `row` on, each starting one further along. The window's
 * registers take turns, so that none is ever moved. */
#define ST_SLIDE_TURNS(turns, sums, cells, weights, row, fused)                                                        \
  ST_UNROLL for (int turn = 0; turn < (turns); turn++) {                                                               \
    const real weight = (weights)[m + turn];                                                                           \
    ST_UNROLL for (int cell = 0; cell < (cells); cell++)(sums)[cell] =                                                 \
        fused(weight, window[(turn + cell) % (cells)], (sums)[cell]);                                                  \
    window[turn] = (row)[m + turn + (cells)];                                                                          \
  }
#define ST_SLIDE(sums, cells, weights, count, row, fused)                                                              \
  do {                                                                                                                 \
    real window[cells];                                                                                                \
    int m = 0;                                                                                                         \
    ST_COPY(cells, window, row);                                                                                       \
    ST_ROLLED for (; m + (cells) <= (count); m += (cells)) ST_SLIDE_TURNS(cells, sums, cells, weights, row, fused);    \
    ST_SLIDE_TURNS((count) % (cells), sums, cells, weights, row, fused);                                               \
  } while (0)
