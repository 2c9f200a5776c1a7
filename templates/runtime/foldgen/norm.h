/* A Euclidean norm that neither overflows nor underflows.
 *
 * It takes three sums: of the plain squares, of the large ones scaled down, and of all of them
 * scaled up. The first gives the result unless it overflowed, or its denormal squares may have lost
 * more than a rounding. Scaling by a power of two changes no digit. */
#ifndef FOLDGEN_NORM_H
#define FOLDGEN_NORM_H

#include <float.h>

#include "foldgen/platform.h"

/* With a plain sum up to `large` the large one is 0, and from `small` on the small one overflows.
 */
#define FG_NORM(name, type, least, large, down, small, up)                                      \
    FG_INLINE FG_MAYBE_UNUSED type fg_plain_square_##name(type value)                           \
    {                                                                                           \
        return value * value;                                                                   \
    }                                                                                           \
    FG_INLINE FG_MAYBE_UNUSED type fg_large_square_##name(type value)                           \
    {                                                                                           \
        return fg_plain_square_##name((value * value > (large) ? value : 0) * (down));          \
    }                                                                                           \
    FG_INLINE FG_MAYBE_UNUSED type fg_small_square_##name(type value)                           \
    {                                                                                           \
        return fg_plain_square_##name(value * (up));                                            \
    }                                                                                           \
    FG_INLINE FG_MAYBE_UNUSED bool fg_may_be_large_##name(type plain)                           \
    {                                                                                           \
        return !(plain <= (large));                                                             \
    }                                                                                           \
    FG_INLINE FG_MAYBE_UNUSED bool fg_may_be_small_##name(type plain)                           \
    {                                                                                           \
        return !(plain >= (small));                                                             \
    }                                                                                           \
    FG_INLINE FG_MAYBE_UNUSED type fg_root_##name(type plain, type scaled_down, type scaled_up, \
                                                  size_t n)                                     \
    {                                                                                           \
        const bool over = plain == INFINITY;                                                    \
        const bool under = plain < (type)n * (least);                                           \
        const type sum = over ? scaled_down : under ? scaled_up : plain;                        \
        return (type)sqrt((double)sum) * (over ? 1 / (down) : under ? 1 / (up) : 1);            \
    }

FG_NORM(f32, float, FLT_MIN, 0x1p40F, 0x1p-82F, 0x1p-70F, 0x1p100F)
FG_NORM(f64, double, DBL_MIN, 0x1p400, 0x1p-600, 0x1p-170, 0x1p600)

#endif
