/* The CPU platform. */
#ifndef FOLDGEN_PLATFORM_CPU_H
#define FOLDGEN_PLATFORM_CPU_H

#include <math.h>

#include "foldgen/extremes.h"

#define FG_INLINE static inline __attribute__((always_inline, unused))

/* A function is compiled for each vector width, and the loader picks the widest the CPU has.
 * exact.h says why some must do without fused instructions. */
#if defined(FG_WITHHELD)
#define FG_VECTORISED static __attribute__((target(FG_WITHHELD)))
#define FG_VECTORISED_UNFUSED static
#elif defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__clang__) && __GNUC__ >= 12 && !defined(FG_NO_DISPATCH)
#define FG_DISPATCHED
#define FG_VECTORISED \
    static __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#ifdef FG_FUSES
#define FG_VECTORISED_UNFUSED static __attribute__((target_clones("default", "avx2")))
#endif
#else
#define FG_VECTORISED static
#endif

#ifndef FG_VECTORISED_UNFUSED
#define FG_VECTORISED_UNFUSED FG_VECTORISED
#endif

/* No iteration of the next loop touches what another writes. */
#if defined(__clang__)
#define FG_INDEPENDENT
#else
#define FG_INDEPENDENT _Pragma("GCC ivdep")
#endif

#define FG_ASSUME(truth) ((truth) ? (void)0 : __builtin_unreachable())

#define fg_add_f32(a, b) ((a) + (b))
#define fg_add_f64(a, b) ((a) + (b))
#define fg_lesser_f32(a, b) fg_plain_lesser_f32(a, b)
#define fg_greater_f32(a, b) fg_plain_greater_f32(a, b)
#define fg_widen_f16 fg_f16_to_float
#define fg_narrow_f16 fg_f16_from_float
#define fg_narrow_bf16 fg_bf16_from_float

#endif
