/* Spellings for CUDA. */
#define ST_FUNCTION static __device__ __forceinline__
#define ST_KERNEL(threads, groups) extern "C" __global__ void __launch_bounds__(threads, groups)
#define ST_RESTRICT __restrict__
#define ST_CALL const __grid_constant__
#define ST_TABLE static __device__ const
#define ST_UNROLL _Pragma("unroll")
#define ST_ROLLED _Pragma("unroll 1")
#define ST_SHARED(name) extern __shared__ __align__(16) real name[]
#define ST_ALIGNED(bytes) __align__(bytes)
#define ST_WARP 32
#define ST_THREAD ((int)threadIdx.x)
#define ST_GROUP ((int)blockIdx.x)

#define st_barrier() __syncthreads()
#define st_shuffle(value, lanes)                                                                                       \
  ((lanes) < 0 ? __shfl_up_sync(~0U, value, -(lanes)) : __shfl_down_sync(~0U, value, lanes))
#define st_shuffle_xor(value, mask) __shfl_xor_sync(~0U, value, mask)
/* By way of a shuffle, so that the compiler knows it is the same in every lane. */
#define st_warp_number() __shfl_sync(~0U, ST_THREAD / ST_WARP, 0)
#define st_atomic_add atomicAdd
#define st_atomic_max atomicMax
#define st_atomic_or atomicOr

/* Copies from main to shared memory while the thread goes on. Waiting leaves the last `pending` batches under way. */
#if __CUDA_ARCH__ >= 800
#define ST_REQUEST(bytes, cache, to, from)                                                                             \
  asm volatile("cp.async." cache ".shared.global [%0], [%1], " #bytes                                                  \
               ";" ::"r"((unsigned)__cvta_generic_to_shared(to)),                                                      \
               "l"(from))
#define ST_REQUEST_4(to, from) ST_REQUEST(4, "ca", to, from)
#define ST_REQUEST_8(to, from) ST_REQUEST(8, "ca", to, from)
#define ST_REQUEST_16(to, from) ST_REQUEST(16, "cg", to, from)
#define st_request(bytes, to, from) ST_REQUEST_##bytes(to, from)
#define st_send_requests() asm volatile("cp.async.commit_group;")
#define st_await_requests(pending) asm volatile("cp.async.wait_group " #pending ";" ::: "memory")
#else
#define st_request(bytes, to, from) memcpy(to, from, bytes)
#define st_send_requests()
#define st_await_requests(pending)
#endif

/* One thread announces that its workgroup's writes are done, and waits for `goal` announcements in all. */
ST_FUNCTION void st_arrive_and_wait(unsigned long long *arrivals, unsigned long long goal) {
  unsigned long long seen;
  asm volatile("red.release.gpu.global.add.u64 [%0], 1;" ::"l"(arrivals) : "memory");
  do asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(seen) : "l"(arrivals) : "memory");
  while (seen < goal);
}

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

#define ST_LIBRARY_1(type, name)                                                                                       \
  ST_FUNCTION type st_##name(type a) { return name(a); }
#define ST_LIBRARY_2(type, name)                                                                                       \
  ST_FUNCTION type st_##name(type a, type b) { return name(a, b); }
#define ST_LIBRARY(type, name, f, arity, accuracy) ST_LIBRARY_##arity(type, name##f)
