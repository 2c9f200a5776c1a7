/* Keeps floating-point code as written. Generated sources include this before anything else.
 *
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

/* No macro tells of the parts of clang's fast math, and no pragma wholly undoes them. But the
 * middle one of these pragmas is an error under most, and a NaN or an infinity is under the rest.
 */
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

extern char fg_compile_with_no_single_precision_constant[sizeof 1.0 == sizeof(double) ? 1 : -1];

/* gcc's vectoriser has two faults. Where it packs straight-line code, older releases turn a double
 * into a float and back by doing nothing. So only FG_NEVER_NARROWS functions are packed. */
#if __GNUC__ < 14
#pragma GCC optimize("no-tree-slp-vectorize")
#ifdef __OPTIMIZE__
#define FG_NEVER_NARROWS __attribute__((optimize("tree-slp-vectorize"), flatten))
#endif
#endif

/* And it fuses products whose sums and differences alternate, whatever it is told of contraction.
 * So it is not told of the instructions: Arm's complex ones, and for gcc 12.1 and 12.2 x86's FMA,
 * which FG_VECTORISED functions get back. */
#if defined(__aarch64__) && (defined(__ARM_FEATURE_COMPLEX) || defined(__ARM_FEATURE_SVE))
#pragma GCC target("arch=armv8-a")
#elif (defined(__x86_64__) || defined(__i386__)) && __GNUC__ == 12 && __GNUC_MINOR__ < 3
#define FG_FUSES
#if defined(__AVX512VL__) && defined(__AVX512BW__) && defined(__AVX512DQ__)
#define FG_WITHHELD "fma,avx512vl,avx512bw,avx512dq"
#elif defined(__FMA__) || defined(__AVX512F__)
#define FG_WITHHELD "fma"
#elif defined(__FMA4__)
#define FG_WITHHELD "fma4"
#endif
#ifdef FG_WITHHELD
#pragma GCC target("no-fma,no-fma4,no-avx512f")
#endif
#endif

#endif

#ifndef FG_NEVER_NARROWS
#define FG_NEVER_NARROWS
#endif

#endif
