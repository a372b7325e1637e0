/* How the lanes of a warp trade values under OpenCL: in PTX, through subgroups, or else through local memory. */
#if ST_SHUFFLES && defined(cl_intel_required_subgroup_size)
#define ST_WARP_ATTRIBUTE __attribute__((intel_reqd_sub_group_size(ST_WARP)))
#else
#define ST_WARP_ATTRIBUTE
#endif

/* For: st_shuffle st_shuffle_xor st_warp_number */
#define ST_LANE (ST_THREAD % ST_WARP)
#define st_shuffle_xor(value, mask) st_from_lane(value, ST_LANE ^ (mask))

#if ST_SHUFFLES && defined(ST_PTX)
#define ST_SHUFFLE_32(mode, limit) "shfl.sync." mode ".b32 %0, %0, %1, " limit ", -1;"
#define ST_SHUFFLE_64(mode, limit)                                                                                     \
  "{ .reg .b32 lo, hi; mov.b64 {lo, hi}, %0; shfl.sync." mode ".b32 lo, lo, %1, " limit ", -1;"                        \
  "shfl.sync." mode ".b32 hi, hi, %1, " limit ", -1; mov.b64 %0, {lo, hi}; }"
#define ST_SHUFFLE_FUNCTION(type, constraint, SHUFFLE)                                                                 \
  ST_FUNCTION type st_shuffle_##type(type value, int lanes) {                                                          \
    if (lanes < 0) asm volatile(SHUFFLE("up", "0") : constraint(value) : "r"(-lanes));                                 \
    else asm volatile(SHUFFLE("down", "31") : constraint(value) : "r"(lanes));                                         \
    return value;                                                                                                      \
  }
ST_SHUFFLE_FUNCTION(float, "+f", ST_SHUFFLE_32)
ST_SHUFFLE_FUNCTION(double, "+d", ST_SHUFFLE_64)
#define st_shuffle ST_VECTOR_OF(st_shuffle_, ST_REAL)

ST_FUNCTION ulong st_from_lane(ulong bits, int lane) {
  asm volatile(ST_SHUFFLE_64("idx", "31") : "+l"(bits) : "r"(lane));
  return bits;
}
ST_FUNCTION int st_warp_number(void) {
  int number = ST_THREAD / ST_WARP;
  asm volatile(ST_SHUFFLE_32("idx", "31") : "+r"(number) : "r"(0));
  return number;
}

#elif ST_SHUFFLES
#define st_from_lane sub_group_shuffle
#define st_warp_number() (ST_THREAD / ST_WARP)

#else
/* The whole workgroup takes part, so it has only one strip. */
#define ST_OPENING(threads) __local ulong st_lanes[threads];
#define ST_LANES_PARAMETER , __local ulong *st_lanes
#define ST_LANES_ARGUMENT , st_lanes
ST_FUNCTION ulong st_through_memory(ulong bits, int lane, __local ulong *lanes) {
  lanes[ST_THREAD] = bits;
  st_barrier();
  bits = lanes[ST_THREAD - ST_LANE + lane];
  st_barrier();
  return bits;
}
#define st_from_lane(bits, lane) st_through_memory(bits, lane, st_lanes)
#endif

#ifndef st_shuffle
#define st_shuffle(value, lanes)                                                                                       \
  (real) as_double(st_from_lane(as_ulong((double)(value)), (ST_LANE + (lanes)) & (ST_WARP - 1)))
#endif
