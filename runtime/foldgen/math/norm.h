/* A Euclidean norm that neither overflows nor underflows.
 *
 * Beside the plain sum of squares it keeps a scaled one: of the large squares, scaled down, or if
 * there are none of all of them, scaled up and negated. The plain sum gives the result unless it
 * overflowed, or its denormal squares may have lost more than a rounding. Scaling by a power of two
 * changes no digit. */
#ifndef FOLDGEN_NORM_H
#define FOLDGEN_NORM_H

#include <float.h>

#include "foldgen/platform/platform.h"

/* A square over `large` is large. With a plain sum of `small` or more, scaling up overflows. */
#define FG_NORM(name, type, least, large, down, small, up)                           \
    FG_INLINE FG_MAYBE_UNUSED type fg_scaled_square_##name(type value)               \
    {                                                                                \
        const bool is_large = value * value > (large);                               \
        const type scaled = value * (is_large ? (down) : (up));                      \
        return scaled * (is_large ? scaled : -scaled);                               \
    }                                                                                \
    FG_INLINE FG_MAYBE_UNUSED type fg_add_scaled_##name(type a, type b)              \
    {                                                                                \
        return (a > 0) == (b > 0) ? a + b : a > b ? a : b;                           \
    }                                                                                \
    FG_INLINE FG_MAYBE_UNUSED bool fg_may_be_large_##name(type plain)                \
    {                                                                                \
        return plain > (large);                                                      \
    }                                                                                \
    FG_INLINE FG_MAYBE_UNUSED bool fg_is_small_##name(type plain)                    \
    {                                                                                \
        return plain < (small);                                                      \
    }                                                                                \
    FG_INLINE FG_MAYBE_UNUSED type fg_root_##name(type plain, type scaled, size_t n) \
    {                                                                                \
        const bool over = plain == INFINITY;                                         \
        const bool under = plain < (type)n * (least);                                \
        const type sum = over ? scaled : under ? 0 - scaled : plain;                 \
        return (type)sqrt((double)sum) * (over ? 1 / (down) : under ? 1 / (up) : 1); \
    }

FG_NORM(f32, float, FLT_MIN, 0x1p40F, 0x1p-82F, 0x1p-70F, 0x1p100F)
FG_NORM(f64, double, DBL_MIN, 0x1p400, 0x1p-600, 0x1p-170, 0x1p600)

#endif
