/* Spellings for OpenCL 1.2. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL FP_CONTRACT OFF

#define ST_FUNCTION static inline
#define ST_KERNEL(threads, groups) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) ST_WARP_ATTRIBUTE void
#define asm __asm__
#define ST_GLOBAL __global
#define ST_LOCAL __local
#define ST_RESTRICT restrict
#define ST_CALL const
#define ST_TABLE __constant
#define ST_UNROLL _Pragma("unroll")
#define ST_ROLLED _Pragma("unroll 1")
#define ST_SHARED(name, elements) __local real name[elements] __attribute__((aligned(16)))
#define ST_SHARED_ADDRESS(pointer) (unsigned)(size_t)(pointer)
#define ST_THREAD ((int)get_local_id(0))
#define ST_GROUP ((int)get_group_id(0))

#define st_barrier() barrier(CLK_LOCAL_MEM_FENCE)
/* For: st_atomic_add st_atomic_max st_atomic_or */
#define st_atomic_add atom_add
#define st_atomic_max atom_max
#define st_atomic_or atom_or

/* For: all */
#define fmaf fma
#define fabsf fabs
#define floorf floor
#define ceilf ceil
#define sqrtf sqrt
#define fmodf fmod
/* For: ST_LIBRARY */
#define ST_LIBRARY_1(type, ours, name)                                                                                 \
  ST_FUNCTION type ours(type a) { return name(a); }
#define ST_LIBRARY_2(type, ours, name)                                                                                 \
  ST_FUNCTION type ours(type a, type b) { return name(a, b); }
#define ST_LIBRARY(type, name, f, arity, accuracy) ST_LIBRARY_##arity(type, st_##name##f, name)

/* For: ST_VECTOR ST_VECTOR_OF */
/* The language's own vectors are the ones that travel in one instruction. */
#define double1 double
#define float1 float
#define ST_JOIN(a, b) a##b
#define ST_VECTOR_OF(type, count) ST_JOIN(type, count)
#define ST_VECTOR(count) ST_VECTOR_OF(ST_REAL, count)
