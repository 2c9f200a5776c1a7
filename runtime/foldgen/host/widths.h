/* Loops that spell out their vectors: of 32 bytes or, where they are told `wide`, of 64. */
#ifndef FOLDGEN_HOST_WIDTHS_H
#define FOLDGEN_HOST_WIDTHS_H

#include "foldgen/platform/platform.h"

/* Calls name or name##_wide, as the caller's `wide` says. */
#if defined(FG_DISPATCHED) || (defined(FG_PICK) && defined(__AVX512F__))
#define FG_MAY_BE_WIDE
#define FG_AT_WIDTH(name, ...) (wide ? name##_wide(__VA_ARGS__) : name(__VA_ARGS__))
#else
#define FG_AT_WIDTH(name, ...) ((void)wide, name(__VA_ARGS__))
#endif

/* Defines a function, which calls name##_as with the `wide` that suits the CPU. */
#ifdef FG_DISPATCHED
#define FG_WIDEST "avx512f,avx512vl,avx512bw,avx512dq,avx512cd,bmi,bmi2,lzcnt,fma,f16c"
#define FG_IN_EACH_WIDTH(name, guard, parameters, ...)                                    \
    static __attribute__((target(FG_WIDEST))) guard void name##_wide parameters           \
    {                                                                                     \
        name##_as(__VA_ARGS__, true);                                                     \
    }                                                                                     \
    FG_VECTORISED_TO_32 guard void name##_narrow parameters                               \
    {                                                                                     \
        name##_as(__VA_ARGS__, false);                                                    \
    }                                                                                     \
    static void name parameters                                                           \
    {                                                                                     \
        (__builtin_cpu_supports("x86-64-v4") ? name##_wide : name##_narrow)(__VA_ARGS__); \
    }
#else
#define FG_IN_EACH_WIDTH(name, guard, parameters, ...) \
    FG_VECTORISED guard void name parameters           \
    {                                                  \
        name##_as(__VA_ARGS__, true);                  \
    }
#endif

#endif
