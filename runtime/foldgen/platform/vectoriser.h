/* Holds gcc's vectoriser back from changing results. It comes straight after exact.h, in the CPU's
 * source of any spec whose snippets could meet its faults. */
#ifndef FOLDGEN_PLATFORM_VECTORISER_H
#define FOLDGEN_PLATFORM_VECTORISER_H

#if defined(__GNUC__) && !defined(__clang__)

/* Where it packs straight-line code, older releases turn a double
 * into a float and back by doing nothing. So only FG_NEVER_NARROWS functions are packed. Those
 * could not inline a helper's copy for constant arguments. */
#if __GNUC__ < 14
#pragma GCC optimize("no-tree-slp-vectorize", "no-ipa-cp")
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

#include "foldgen/platform/platform.h"

#ifndef FG_NEVER_NARROWS
#define FG_NEVER_NARROWS
#endif

#if defined(FG_WITHHELD)
#undef FG_VECTORISED
#define FG_VECTORISED static __attribute__((target(FG_WITHHELD)))
#define FG_VECTORISED_UNFUSED static
#elif defined(FG_DISPATCHED) && defined(FG_FUSES)
#define FG_VECTORISED_UNFUSED static __attribute__((target_clones("default", "avx2")))
#else
#define FG_VECTORISED_UNFUSED FG_VECTORISED
#endif

#endif
