/* Keeps floating-point code as written. Generated sources include this before anything else.
 * nvcc has no such pragma: it needs --fmad=false. */
#ifndef FOLDGEN_EXACT_H
#define FOLDGEN_EXACT_H

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__)
#error "fast math changes foldgen's results: compile this file with -fno-fast-math"
#endif

#if defined(__x86_64__) && (__FLT_EVAL_METHOD__ == 2 || !defined(__SSE2_MATH__)) && \
    !defined(__CUDACC__) && !defined(__HIP__)
#error "x87 arithmetic changes foldgen's results: compile this file with -mfpmath=sse"
#endif

#if defined(__clang__) && !(defined(__NVCC__) && defined(__CUDACC__))
/* No macro tells of the parts of clang's fast math, and no pragma wholly undoes them. But under
 * each of them, one of these lines is an error. */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma float_control(push)
#pragma float_control(except, on) /* fast math changes results: compile with -fno-fast-math */
#pragma float_control(pop)
#if __has_warning("-Wnan-infinity-disabled")
#pragma clang diagnostic error "-Wnan-infinity-disabled"
enum { FG_HAS_NAN = sizeof __builtin_isnan(0.0) };      /* compile with -fno-fast-math */
enum { FG_HAS_INFINITY = sizeof __builtin_isinf(0.0) }; /* compile with -fno-fast-math */
#endif
#pragma float_control(precise, on)
#pragma clang diagnostic pop
#pragma clang fp contract(off) reassociate(off)
#elif defined(__GNUC__) && !defined(__CUDACC__)
#pragma GCC optimize("fp-contract=off", "no-unsafe-math-optimizations", "no-reciprocal-math")
#pragma GCC optimize("signed-zeros")
/* These change no value; without them loops that compare floats stay scalar at -O2. */
#pragma GCC optimize("no-trapping-math", "vect-cost-model=dynamic")
#pragma GCC optimize("no-tree-loop-distribution") /* which gives each member of a struct a loop */

extern char fg_compile_with_no_single_precision_constant[sizeof 1.0 == sizeof(double) ? 1 : -1];
#endif

#endif
