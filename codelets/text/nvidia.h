/* Spellings for NVIDIA's GPUs, under CUDA or HIP. */
#define ST_KERNEL(threads, groups) extern "C" __global__ void __launch_bounds__(threads, groups)
#define ST_CALL const __grid_constant__
/* For: ST_SHARED_ADDRESS */
#define ST_SHARED_ADDRESS(pointer) (unsigned)__cvta_generic_to_shared(pointer)

/* For: st_shuffle */
#define st_shuffle(value, lanes)                                                                                       \
  ((lanes) < 0 ? __shfl_up_sync(~0U, value, -(lanes)) : __shfl_down_sync(~0U, value, lanes))
/* For: st_shuffle_xor */
#define st_shuffle_xor(value, mask) __shfl_xor_sync(~0U, value, mask)
/* For: st_warp_number */
/* By way of a shuffle, so that the compiler knows it is the same in every lane. */
#define st_warp_number() __shfl_sync(~0U, ST_THREAD / ST_WARP, 0)

/* For: st_divide */
/* The compiler's own steps for a quotient, without its branch to a slow path, across which nothing can overlap. They
 * round correctly unless the dividend or the result is nearly subnormal, or the divisor or the result is nearly
 * infinite. */
#define st_divide st_divide
ST_FUNCTION double st_divide(double a, double b, int *doubt) {
  double inverse;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(b));
  inverse = __hiloint2double(__double2hiint(inverse), 1);
  const double error = fma(-b, inverse, 1.0);
  inverse = fma(inverse, fma(error, error, error), inverse);
  inverse = fma(inverse, fma(-b, inverse, 1.0), inverse);
  const double rough = a * inverse, exact = fma(inverse, fma(-b, rough, a), rough);
  /* The upper word, as a float, is ordered like the double, and is compared in one instruction. */
  const float top_a = __int_as_float(__double2hiint(a)), top_b = __int_as_float(__double2hiint(b)),
              top = fabsf(fmaf(0, top_b, __int_as_float(__double2hiint(exact))));
  /* Trusted if top <= 2^127, and either a is zero or both tops are at least 2^-120. Written in C, the tests are put
   * off to the end of the stage, and hold on to the registers that overlapping needs. */
  asm("{ .reg .pred p; setp.ge.f32 p, %1, 0f03800000; setp.ge.and.f32 p, %2, 0f03800000, p;"
      "setp.eq.or.u32 p, %3, 0, p; setp.le.and.f32 p, %2, 0f7f000000, p; selp.b32 %0, %0, 1, p; }"
      : "+r"(*doubt)
      : "f"(fabsf(top_a)), "f"(top), "r"((__double2hiint(a) & 0x7fffffff) | __double2loint(a)));
  /* The last step may lose the sign of a zero. */
  return __hiloint2double(__double2hiint(exact) | (__double2hiint(rough) & (int)0x80000000), __double2loint(exact));
}

/* For: st_root */
/* The same for a square root. The steps round correctly for a finite operand of at least 2^-970, and a zero is its own
 * root. */
#define st_root st_root
ST_FUNCTION double st_root(double a, int *doubt) {
  const unsigned above_least = __double2hiint(a) - 0x03500000U;
  double inverse;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(a));
  inverse = __hiloint2double(__double2hiint(inverse), (int)above_least);
  const double error = fma(a, -(inverse * inverse), 1.0);
  inverse = fma(fma(error, 0.375, 0.5), inverse * error, inverse);
  const double rough = a * inverse,
               half_inverse = __hiloint2double(__double2hiint(inverse) - (1 << 20), __double2loint(inverse));
  const double exact = fma(fma(rough, -rough, a), half_inverse, rough);
  const int size = (__double2hiint(a) & 0x7fffffff) | __double2loint(a);
  asm("{ .reg .pred p; setp.eq.u32 p, %2, 0; setp.lt.or.u32 p, %1, 0x7ca00000, p; selp.b32 %0, %0, 1, p; }"
      : "+r"(*doubt)
      : "r"(above_least), "r"(size));
  return size ? exact : a;
}

/* For: st_dividef */
/* The same in single precision, where the compiler's slow path also takes every zero dividend. */
#define st_dividef st_dividef
ST_FUNCTION float st_dividef(float a, float b, int *doubt) {
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
  inverse = fmaf(inverse, fmaf(-b, inverse, 1.0F), inverse);
  const float rough = a * inverse, exact = fmaf(inverse, fmaf(-b, rough, a), rough);
  /* Trusted if the result is at most 2^126, and either a is zero, or a is at least 2^-100 and the result 2^-124. */
  asm("{ .reg .pred p; setp.ge.f32 p, %1, 0f0d800000; setp.ge.and.f32 p, %2, 0f01800000, p;"
      "setp.eq.or.f32 p, %1, 0f00000000, p; setp.le.and.f32 p, %2, 0f7e800000, p; selp.b32 %0, %0, 1, p; }"
      : "+r"(*doubt)
      : "f"(fabsf(a)), "f"(fabsf(exact)));
  return __int_as_float(__float_as_int(exact) | (__float_as_int(rough) & (int)0x80000000));
}

/* For: st_rootf */
/* Trusted for zero, and for a finite operand of at least 2^-101. */
#define st_rootf st_rootf
ST_FUNCTION float st_rootf(float a, int *doubt) {
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(a));
  const float rough = a * inverse, exact = fmaf(fmaf(-rough, rough, a), 0.5F * inverse, rough);
  asm("{ .reg .pred p; setp.eq.f32 p, %2, 0f00000000; setp.lt.or.u32 p, %1, 0x72800000, p; selp.b32 %0, %0, 1, p; }"
      : "+r"(*doubt)
      : "r"(__float_as_uint(a) - 0x0d000000U), "f"(a));
  return a == 0 ? a : exact;
}

/* For: st_exp */
/* The library's exp builds each coefficient from two immediates, which takes more instructions than its arithmetic
 * does. These are operands as they lie: 1/ln 2, -ln 2 in two parts, and a Chebyshev fit to (exp(r) - 1 - r)/r^2. They
 * are not const, or they would become immediates too. The error is below 1 ulp. */
static __constant__ double st_exp_terms[] = {
    0x1.71547652b82fep+0,  -0x1.62e42fefa39efp-1, -0x1.abc9e3b39803fp-56, 0x1.af38a9b0ec855p-26, 0x1.289185613a3d6p-22,
    0x1.71de0dae63bb3p-19, 0x1.a019b90d2ae7ap-16, 0x1.a01a01a7c41d5p-13,  0x1.6c16c1788bd90p-10, 0x1.11111111109b3p-7,
    0x1.5555555553d63p-5,  0x1.5555555555556p-3,  0x1.0000000000001p-1};
ST_FUNCTION double st_scaled(double a, int power) {
  return __hiloint2double(__double2hiint(a) + power * (1 << 20), __double2loint(a));
}
#define exp(a) st_exponential(a)
ST_FUNCTION double st_exponential(double a) {
  const double shifted = fma(a, st_exp_terms[0], 0x1.8p52), whole = shifted - 0x1.8p52;
  const double rest = fma(whole, st_exp_terms[2], fma(whole, st_exp_terms[1], a));
  double sum = st_exp_terms[3];
  ST_UNROLL for (int i = 4; i < 13; i++) sum = fma(sum, rest, st_exp_terms[i]);
  sum = fma(fma(sum, rest, 1.0), rest, 1.0);
  const int power = __double2loint(shifted);
  const double usual = st_scaled(sum, power);
  if (fabsf(__int_as_float(__double2hiint(a))) < __int_as_float(__double2hiint(708.0))) return usual;
  if (fabs(a) < 746) return st_scaled(sum, power / 2) * st_scaled(1.0, power - power / 2);
  return a < 0 ? 0 : a * 0x1p1023;
}

/* For: st_arrive_and_wait */
/* One thread announces that its workgroup's writes are done, and waits for `goal` announcements in all. */
ST_FUNCTION void st_arrive_and_wait(unsigned long *arrivals, unsigned long goal) {
  unsigned long seen;
  asm volatile("red.release.gpu.global.add.u64 [%0], 1;" ::"l"(arrivals) : "memory");
  do asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(seen) : "l"(arrivals) : "memory");
  while (seen < goal);
}

/* For: st_cluster_barrier st_cluster_barrier_for_arrays st_cluster_memory */
#if __CUDA_ARCH__ >= 900
/* This orders shared memory alone, and so does not wait for stores to arrays. */
ST_FUNCTION void st_cluster_barrier(void) {
  asm volatile("fence.release.sync_restrict::shared::cta.cluster; barrier.cluster.arrive.relaxed;"
               "barrier.cluster.wait; fence.acquire.sync_restrict::shared::cluster.cluster;" ::
                   : "memory");
}
#define st_cluster_barrier_for_arrays() asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory")

ST_FUNCTION const void *st_cluster_memory(const void *shared, unsigned member) {
  const void *theirs;
  asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(shared), "r"(member));
  return theirs;
}
#endif
