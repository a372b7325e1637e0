/* Spellings for the system's C compiler. */
/* These passes would move the arms of a choice into branches, and so leave its loop scalar. Before version 12, such a
 * line made GCC forget the options on its command line. */
#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("no-tree-sink", "no-thread-jumps", "no-tree-pre", "no-code-hoisting", "fp-contract=off")
#endif
#include <math.h>
#include <string.h>

#define ST_FUNCTION static inline
#define ST_RESTRICT restrict
/* For: ST_TABLE */
#define ST_TABLE static const

/* For: ST_LIBRARY */
#define ST_ARGUMENTS_1(type) type
#define ST_ARGUMENTS_2(type) type, type

#if defined(ST_SLEEF) && defined(__x86_64__) && defined(__AVX2__) && defined(__FMA__)
/* SLEEF's deterministic routines give the same bits at every width. Each stands in for one of the vector forms that
 * the compiler expects of a function declared simd. */
#define ST_JUMP(from, name, width, accuracy, isa)                                                                      \
  __asm__(".pushsection .text\n" from ": jmp Sleef_finz_" #name #width "_" #accuracy #isa "@PLT\n.popsection");
#define ST_VECTOR_FORMS(name, f, args, accuracy, w1, w2, w4, w8, n2, n4, n8)                                           \
  ST_JUMP("st_" #name #f, name, w1, accuracy, purecfma)                                                                \
  ST_JUMP("_ZGVbN" #n2 args "_st_" #name #f, name, w2, accuracy, avx2128)                                              \
  ST_JUMP("_ZGVcN" #n4 args "_st_" #name #f, name, w4, accuracy, avx2)                                                 \
  ST_JUMP("_ZGVdN" #n4 args "_st_" #name #f, name, w4, accuracy, avx2)                                                 \
  ST_JUMP("_ZGVeN" #n8 args "_st_" #name #f, name, w8, accuracy, avx512f)
#elif defined(ST_SLEEF) && defined(__aarch64__)
#define ST_JUMP(from, name, width, accuracy, isa)                                                                      \
  __asm__(".pushsection .text\n.balign 4\n" from ": b Sleef_finz_" #name #width "_" #accuracy #isa "\n.popsection");
/* A vector function must keep q8 to q23, which SLEEF's need not. Floats also come in half vectors. */
#define ST_KEEP(op)                                                                                                    \
  op " q8, q9, [sp, 16]\n" op " q10, q11, [sp, 48]\n" op " q12, q13, [sp, 80]\n" op " q14, q15, [sp, 112]\n" op        \
     " q16, q17, [sp, 144]\n" op " q18, q19, [sp, 176]\n" op " q20, q21, [sp, 208]\n" op " q22, q23, [sp, 240]\n"
#define ST_CALL_FROM(from, name, width, accuracy)                                                                      \
  __asm__(".pushsection .text\n.balign 4\n" from ": stp x29, x30, [sp, -272]!\n" ST_KEEP(                              \
      "stp") "bl Sleef_finz_" #name #width "_" #accuracy                                                               \
             "advsimd\n" ST_KEEP("ldp") "ldp x29, x30, [sp], 272\nret\n.popsection");
#define ST_VECTOR_FORMS(name, f, args, accuracy, w1, w2, w4, w8, n2, n4, n8)                                           \
  ST_JUMP("st_" #name #f, name, w1, accuracy, purecfma)                                                                \
  ST_CALL_FROM("_ZGVnN" ST_HALF_##n2 args "_st_" #name #f ":\n_ZGVnN" #n2 args "_st_" #name #f, name, w2, accuracy)
#define ST_HALF_2 "1"
#define ST_HALF_4 "2"
#endif

#ifdef ST_VECTOR_FORMS
#define ST_FORMS_double(name, args, accuracy) ST_VECTOR_FORMS(name, , args, accuracy, d1, d2, d4, d8, 2, 4, 8)
#define ST_FORMS_float(name, args, accuracy) ST_VECTOR_FORMS(name, f, args, accuracy, f1, f4, f8, f16, 4, 8, 16)
#define ST_VECTORS_1 "v"
#define ST_VECTORS_2 "vv"
#define ST_LIBRARY(type, name, f, arity, accuracy)                                                                     \
  ST_FORMS_##type(name, ST_VECTORS_##arity, accuracy) _Pragma("omp declare simd notinbranch") __attribute__((const))   \
  type st_##name##f(ST_ARGUMENTS_##arity(type));
#else
/* Under another name, so that the compiler does not work out some results itself, to other bits. */
#define ST_LIBRARY(type, name, f, arity, accuracy)                                                                     \
  __attribute__((const)) type st_##name##f(ST_ARGUMENTS_##arity(type)) __asm__(#name #f);
#endif
