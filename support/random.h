/* Counter-based random numbers. This text is also part of every kernel, so it includes nothing. */
#ifndef SUPPORT_RANDOM_H
#define SUPPORT_RANDOM_H

#ifndef ST_FUNCTION
#define ST_FUNCTION static inline
#endif

/* One round of SplitMix64. */
ST_FUNCTION unsigned long st_mix(unsigned long bits) {
  bits += 0x9e3779b97f4a7c15UL;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9UL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebUL;
  return bits ^ (bits >> 31);
}

/* A number in [0, 1) with 53 random bits, from two whole numbers below 2^53. */
#if defined __AVX2__ && !defined __AVX512DQ__
/* These vectors convert only ints, so the numbers go in halves, lest the whole loop stay scalar. */
ST_FUNCTION unsigned long st_by_halves(double number) {
  const int high = (int)(number * 0x1p-27);
  return (unsigned long)(high * (1L << 27) + (int)(number - high * 0x1p27));
}

ST_FUNCTION double st_random(double key, double counter) {
  unsigned long bits = st_mix(st_mix(st_by_halves(counter)) ^ st_by_halves(key)) >> 11;
  return (int)(bits >> 27) * 0x1p-26 + (int)(bits % (1 << 27)) * 0x1p-53;
}
#else
ST_FUNCTION double st_random(double key, double counter) {
  unsigned long bits = st_mix(st_mix((unsigned long)(long)counter) ^ (unsigned long)key);
  return (double)(bits >> 11) * 0x1p-53;
}
#endif

#endif
