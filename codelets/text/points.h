/* Finding a cell among the entries of a footprint. codelets/tables/kernel_data.c describes the index. */
#ifndef ST_GLOBAL
#define ST_GLOBAL
#endif
#define ST_INDEX(word) (data + data[word])
enum { ST_FIRST = 0, ST_SIZE = 3, ST_SAMPLES = 6, ST_AMOUNTS, ST_ROWS };

/* For: st_segments */
/* Those of a row, or 0 if it has no entry. */
ST_FUNCTION long st_segments(ST_GLOBAL const long *index, long y, long z) {
  const unsigned long j = y - index[ST_FIRST + 1], k = z - index[ST_FIRST + 2];
  if (j >= (unsigned long)index[ST_SIZE + 1] || k >= (unsigned long)index[ST_SIZE + 2]) return 0;
  return index[ST_ROWS + k * index[ST_SIZE + 1] + j];
}

/* For: st_find */
ST_FUNCTION int st_count_bits(unsigned bits) {
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return (int)(((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24);
}

/* A cell's entry, or -1. */
ST_FUNCTION int st_find(ST_GLOBAL const long *index, long x, long y, long z) {
  const unsigned long i = x - index[ST_FIRST];
  const long segments = i < (unsigned long)index[ST_SIZE] ? st_segments(index, y, z) : 0;
  if (!segments) return -1;
  const long segment = index[segments + i / 32];
  const unsigned bit = 1U << i % 32;
  return (unsigned)segment & bit ? (int)(segment >> 32) + st_count_bits((unsigned)segment & (bit - 1)) : -1;
}

/* For: st_amounts */
ST_FUNCTION ST_GLOBAL const double *st_amounts(ST_GLOBAL const long *index) {
  return (ST_GLOBAL const double *)(index + index[ST_AMOUNTS]);
}

/* For: st_spread st_spreadf */
#define ST_SPREAD(type, f)                                                                                             \
  ST_FUNCTION type st_spread##f(ST_GLOBAL const long *index, ST_GLOBAL const type *amounts, long x, long y, long z) {  \
    const int entry = st_find(index, x, y, z);                                                                         \
    return entry < 0 ? 0 : amounts[entry];                                                                             \
  }
ST_SPREAD(double, )
ST_SPREAD(float, f)

/* For: st_probe */
ST_FUNCTION void st_probe(ST_GLOBAL const long *index, ST_GLOBAL real *samples, long x, long y, long z, real value) {
  const int entry = st_find(index, x, y, z);
  if (entry >= 0) samples[index[ST_SAMPLES] + entry] = value;
}

/* For: st_meets */
/* Whether `count` indices from `first` on meet those from lo to hi. The period is 0 along an axis that has none. */
ST_FUNCTION int st_meets(idx first, idx count, long lo, long hi, idx period) {
  if (!period) return first <= hi && first + count > lo;
  return st_wrap((idx)lo - first, period) < count || st_wrap(first - (idx)lo, period) <= (idx)(hi - lo);
}

/* For: ST_FOR_ENTRIES */
/* On a core: runs a statement for each `entry` among `count` cells of a row from x on, with `n` counted from there. */
#define ST_FOR_ENTRIES(x, count, ...)                                                                                  \
  for (long from = (x)-index[ST_FIRST], s = from < 0 ? 0 : from / 32;                                                  \
       s * 32 < from + (count) && s * 32 < index[ST_SIZE]; s++) {                                                      \
    long entry = index[segments + s] >> 32;                                                                            \
    for (unsigned bits = (unsigned)index[segments + s]; bits; bits &= bits - 1, entry++) {                             \
      const long n = s * 32 + __builtin_ctz(bits) - from;                                                              \
      if (n >= 0 && n < (count)) __VA_ARGS__;                                                                          \
    }                                                                                                                  \
  }

/* For: st_probe_row */
ST_FUNCTION void st_probe_row(const long *index, real *samples, long x, long y, long z, const real *row, long count) {
  const long segments = st_segments(index, y, z);
  if (segments) ST_FOR_ENTRIES(x, count, samples[index[ST_SAMPLES] + entry] = row[n])
}

/* For: st_spread_row st_spread_rowf ST_MOST_SPREAD */
/* A source's values for a run of cells, which are made in `room` unless they are all 0. */
enum { ST_MOST_SPREAD = 512 };
#define ST_SPREAD_ROW(type, f)                                                                                         \
  static __attribute__((noinline)) const type *st_spread_row##f(type *room, const long *index, const type *amounts,    \
                                                                long x, long y, long z, long count, long period) {     \
    static const type zeros[ST_MOST_SPREAD] __attribute__((aligned(64)));                                              \
    const long segments = st_segments(index, y, z);                                                                    \
    if (!segments) return zeros;                                                                                       \
    memset(room, 0, count * sizeof(type));                                                                             \
    for (x = period ? (x % period + period) % period : x; x + count > 0; x -= period) {                                \
      ST_FOR_ENTRIES(x, count, room[n] = amounts[entry])                                                               \
      if (!period) break;                                                                                              \
    }                                                                                                                  \
    return room;                                                                                                       \
  }
ST_SPREAD_ROW(double, )
ST_SPREAD_ROW(float, f)
