/* For operators that give the same bits in any order, and so keep a total in each lane. */
#ifndef FOLDGEN_HOST_LANES_H
#define FOLDGEN_HOST_LANES_H

#include <string.h>

#include "foldgen/core/levels.h"

/* gcc would unroll a short loop before it vectorises, and then leave its choices scalar. This
 * lets it unroll only afterwards. */
#if defined(__GNUC__) && !defined(__clang__)
#define FG_AS_A_LOOP _Pragma("GCC unroll 2")
#else
#define FG_AS_A_LOOP
#endif

#define fg_truth_all(a, b) ((uint8_t)((a) & (b)))
#define fg_truth_any(a, b) ((uint8_t)((a) | (b)))

/* A float's *ordinal* is an integer in the same order, with -0 below +0. Adding `turn` brings the
 * NaNs of one sign round to those of the other, at the end that wins. Compilers vectorise an
 * extreme of those at any length, and take its last few items in a cycle each. */
#define FG_ORDINAL_EXTREME(name, type, whole, word, pick, turn)            \
    FG_INLINE word name##_mirrored(word bits)                              \
    {                                                                      \
        return bits ^ ((word)((whole)bits >> (8 * sizeof bits - 1)) >> 1); \
    }                                                                      \
    FG_INLINE whole name##_of(type value)                                  \
    {                                                                      \
        word bits;                                                         \
        memcpy(&bits, &value, sizeof bits);                                \
        return (whole)(name##_mirrored(bits) + (turn));                    \
    }                                                                      \
    FG_INLINE whole name##_join(whole a, whole b)                          \
    {                                                                      \
        return pick(a, b);                                                 \
    }                                                                      \
    FG_INLINE type name##_value(whole total)                               \
    {                                                                      \
        const word bits = name##_mirrored((word)total - (turn));           \
        type value;                                                        \
        memcpy(&value, &bits, sizeof value);                               \
        return value;                                                      \
    }
FG_ORDINAL_EXTREME(fg_ordinal_min_f32, float, int32_t, uint32_t, FG_MIN, UINT32_MAX >> 9)
FG_ORDINAL_EXTREME(fg_ordinal_max_f32, float, int32_t, uint32_t, FG_MAX, 0 - (UINT32_MAX >> 9))
FG_ORDINAL_EXTREME(fg_ordinal_min_f64, double, int64_t, uint64_t, FG_MIN, UINT64_MAX >> 12)
FG_ORDINAL_EXTREME(fg_ordinal_max_f64, double, int64_t, uint64_t, FG_MAX, 0 - (UINT64_MAX >> 12))

#endif
