/* Loops that spell out their vectors: of 32 bytes or, where they are told `wide`, of 64. */
#ifndef FOLDGEN_HOST_WIDTHS_H
#define FOLDGEN_HOST_WIDTHS_H

#include "foldgen/platform/platform.h"

#if defined(FG_DISPATCHED) || (defined(__AVX__) && (defined(__clang__) || __GNUC__ >= 12))
#define FG_PICK __builtin_shufflevector
#if defined(FG_DISPATCHED) || defined(__AVX512F__)
#define FG_MAY_BE_WIDE
#endif
#endif

/* Defines a function, which calls name##_as with the `wide` that suits the CPU. */
#ifdef FG_DISPATCHED
#define FG_IN_EACH_WIDTH(name, guard, parameters, ...)          \
    FG_VECTORISED_AT_64 guard void name##_wide parameters       \
    {                                                           \
        name##_as(__VA_ARGS__, true);                           \
    }                                                           \
    FG_VECTORISED_TO_32 guard void name##_narrow parameters     \
    {                                                           \
        name##_as(__VA_ARGS__, false);                          \
    }                                                           \
    static void name parameters                                 \
    {                                                           \
        (FG_HAS_64 ? name##_wide : name##_narrow)(__VA_ARGS__); \
    }
#else
#define FG_IN_EACH_WIDTH(name, guard, parameters, ...) \
    FG_VECTORISED guard void name parameters           \
    {                                                  \
        name##_as(__VA_ARGS__, true);                  \
    }
#endif

#endif
