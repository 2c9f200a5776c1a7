/* The levels of an f32 sum's tree, as sums.h describes. */
#ifndef FOLDGEN_HOST_SUMS_F32_H
#define FOLDGEN_HOST_SUMS_F32_H

#include "foldgen/host/sums.h"

#ifdef FG_PICK

typedef float fg_f32x8 __attribute__((vector_size(32), aligned(4), may_alias));

/* In each lane of the result, the sums of the pairs in that lane of a, and then of b. */
#define FG_PAIRS_F32(a, b) \
    (FG_PICK(a, b, 0, 2, 8, 10, 4, 6, 12, 14) + FG_PICK(a, b, 1, 3, 9, 11, 5, 7, 13, 15))

FG_INLINE void fg_sum_eights_f32(const float *stretch, float *sums)
{
    const fg_f32x8 *in = (const fg_f32x8 *)stretch;
    const fg_f32x8 a = FG_PAIRS_F32(in[0], in[1]), b = FG_PAIRS_F32(in[2], in[3]);
    const fg_f32x8 c = FG_PAIRS_F32(in[4], in[5]), d = FG_PAIRS_F32(in[6], in[7]);
    const fg_f32x8 first = FG_PAIRS_F32(a, b), second = FG_PAIRS_F32(c, d);
    *(fg_f32x8 *)sums = FG_PICK(first, second, 0, 1, 2, 3, 8, 9, 10, 11) +
                        FG_PICK(first, second, 4, 5, 6, 7, 12, 13, 14, 15);
}

#else

FG_INLINE void fg_sum_eights_f32(const float *stretch, float *sums)
{
    float fours[16];
    for (size_t k = 0; k < 16; k++)
        fours[k] = FG_FOUR(stretch, k);
    for (size_t k = 0; k < 8; k++)
        sums[k] = fours[2 * k] + fours[2 * k + 1];
}

#endif
#ifdef FG_MAY_BE_WIDE

typedef float fg_f32x4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef float fg_f32x16 __attribute__((vector_size(64), aligned(4), may_alias));

#define FG_WIDE_PAIRS_F32(a, b)                                                 \
    (FG_PICK(a, b, 0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, 12, 14, 28, 30) + \
     FG_PICK(a, b, 1, 3, 17, 19, 5, 7, 21, 23, 9, 11, 25, 27, 13, 15, 29, 31))
/* The sums of the pairs of lanes of a, and then of b. */
#define FG_LANES_F32(a, b)                                                     \
    (FG_PICK(a, b, 0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27) + \
     FG_PICK(a, b, 4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31))
#define FG_HELD_F32 (wide ? 16 : 8)

#else
#define FG_HELD_F32 8
#endif

/* A wide stretch is held as its fours. Lane k has four k of each sixteen. */
FG_INLINE void fg_hold_f32(const float *stretch, float *held, size_t k,
                           const bool wide FG_MAYBE_UNUSED)
{
#ifdef FG_MAY_BE_WIDE
    if (wide) {
        const fg_f32x16 *in = (const fg_f32x16 *)stretch;
        const fg_f32x16 a = FG_WIDE_PAIRS_F32(in[0], in[1]), b = FG_WIDE_PAIRS_F32(in[2], in[3]);
        ((fg_f32x16 *)held)[k] = FG_WIDE_PAIRS_F32(a, b);
        return;
    }
#endif
    fg_sum_eights_f32(stretch, held + 8 * k);
}

FG_INLINE void fg_sum_held_f32(const float *held, float *sums, const bool wide FG_MAYBE_UNUSED)
{
#ifdef FG_MAY_BE_WIDE
    if (wide) {
        const fg_f32x16 *in = (const fg_f32x16 *)held;
        const fg_f32x16 a = FG_LANES_F32(in[0], in[1]), b = FG_LANES_F32(in[2], in[3]);
        const fg_f32x16 c = FG_LANES_F32(in[4], in[5]), d = FG_LANES_F32(in[6], in[7]);
        const fg_f32x16 first = FG_LANES_F32(a, b), second = FG_LANES_F32(c, d);
        const fg_f32x16 halves = FG_WIDE_PAIRS_F32(first, second);
        const fg_f32x16 wholes = FG_WIDE_PAIRS_F32(halves, halves);
        *(fg_f32x8 *)sums = FG_PICK(wholes, wholes, 0, 4, 8, 12, 1, 5, 9, 13);
        return;
    }
#endif
    fg_sum_eights_f32(held, sums);
}

FG_INLINE float fg_sum_first_f32(const float *held, const bool wide FG_MAYBE_UNUSED)
{
#ifdef FG_MAY_BE_WIDE
    if (wide) {
        const fg_f32x4 sixteens = FG_FOUR((const fg_f32x4 *)held, 0);
        return FG_FOUR(sixteens, 0);
    }
#endif
    return FG_EIGHT(held, 0);
}

FG_END_OF_SUM(f32, float, FG_HELD_F32)

#endif
