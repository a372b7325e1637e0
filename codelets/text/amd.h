/* Spellings for AMD's GPUs under HIP. The second bound counts the wavefronts on each quarter of a compute unit. */
#define ST_KERNEL(threads, groups)                                                                                     \
  extern "C" __global__ void __launch_bounds__(threads, ((threads) / ST_WARP * (groups) + 3) / 4)
#define ST_CALL const

/* For: st_shuffle st_shuffle_xor st_warp_number */
#define st_shuffle(value, lanes) ((lanes) < 0 ? __shfl_up(value, -(lanes)) : __shfl_down(value, lanes))
#define st_shuffle_xor(value, mask) __shfl_xor(value, mask)
#define st_warp_number() __builtin_amdgcn_readfirstlane(ST_THREAD / ST_WARP)

/* For: st_arrive_and_wait */
ST_FUNCTION void st_arrive_and_wait(unsigned long *arrivals, unsigned long goal) {
  __threadfence();
  st_atomic_add(arrivals, 1);
  while (__atomic_load_n(arrivals, __ATOMIC_RELAXED) < goal) __builtin_amdgcn_s_sleep(1);
  __threadfence();
}
