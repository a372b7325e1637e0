/* Spellings that CUDA and HIP share. */
#define ST_FUNCTION static __device__ __forceinline__
#define ST_RESTRICT __restrict__
/* For: ST_TABLE */
#define ST_TABLE static __device__ const
/* For: ST_UNROLL ST_ROLLED */
#define ST_UNROLL _Pragma("unroll")
#define ST_ROLLED _Pragma("unroll 1")
/* For: ST_SHARED ST_ALIGNED */
#define ST_SHARED(name, elements) extern __shared__ ST_ALIGNED(16) real name[]
#define ST_ALIGNED(bytes) __attribute__((aligned(bytes)))
/* For: all */
#define ST_THREAD ((int)threadIdx.x)
#define ST_GROUP ((int)blockIdx.x)

/* For: st_barrier */
#define st_barrier() __syncthreads()
/* For: st_atomic_add st_atomic_max st_atomic_or */
#define st_atomic_add(word, value) atomicAdd((unsigned long long *)(word), (unsigned long long)(value))
#define st_atomic_max(word, value) atomicMax((unsigned long long *)(word), (unsigned long long)(value))
#define st_atomic_or(word, value) atomicOr((unsigned long long *)(word), (unsigned long long)(value))

/* For: ST_LIBRARY */
#define ST_LIBRARY_1(type, name)                                                                                       \
  ST_FUNCTION type st_##name(type a) { return name(a); }
#define ST_LIBRARY_2(type, name)                                                                                       \
  ST_FUNCTION type st_##name(type a, type b) { return name(a, b); }
#define ST_LIBRARY(type, name, f, arity, accuracy) ST_LIBRARY_##arity(type, name##f)
