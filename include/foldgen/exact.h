/* Keeps floating-point code as written. Generated sources include this before anything else.
 *
 * nvcc has no such pragma: it needs --fmad=false. */
#ifndef FOLDGEN_EXACT_H
#define FOLDGEN_EXACT_H

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__)
#error "fast math changes foldgen's results: compile this file with -fno-fast-math"
#endif

#if defined(__clang__) && !defined(__NVCC__)
#pragma clang fp contract(off)
#elif defined(__GNUC__) && !defined(__CUDACC__)
/* The last two change no value; without them loops that compare floats stay scalar at -O2. */
#pragma GCC optimize("fp-contract=off", "no-trapping-math", "vect-cost-model=dynamic")
#endif

#endif
