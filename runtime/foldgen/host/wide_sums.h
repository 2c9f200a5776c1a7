/* The trees of sums_f32.h and sums_f64.h in vectors of 64 bytes. */
#ifndef FOLDGEN_HOST_WIDE_SUMS_H
#define FOLDGEN_HOST_WIDE_SUMS_H

#include "foldgen/host/sums_f64.h"
#include "foldgen/host/widths.h"

#ifdef FG_MAY_BE_WIDE

typedef float fg_f32x4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef float fg_f32x16 __attribute__((vector_size(64), aligned(4), may_alias));
typedef double fg_f64x8 __attribute__((vector_size(64), aligned(8), may_alias));

#define FG_WIDE_PAIRS_F32(a, b)                                                 \
    (FG_PICK(a, b, 0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, 12, 14, 28, 30) + \
     FG_PICK(a, b, 1, 3, 17, 19, 5, 7, 21, 23, 9, 11, 25, 27, 13, 15, 29, 31))
#define FG_WIDE_PAIRS_F64(a, b) \
    (FG_PICK(a, b, 0, 8, 2, 10, 4, 12, 6, 14) + FG_PICK(a, b, 1, 9, 3, 11, 5, 13, 7, 15))

/* The sums of the pairs of lanes of a, and then of b. */
#define FG_LANES_F32(a, b)                                                     \
    (FG_PICK(a, b, 0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27) + \
     FG_PICK(a, b, 4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31))
#define FG_LANES_F64(a, b) \
    (FG_PICK(a, b, 0, 1, 4, 5, 8, 9, 12, 13) + FG_PICK(a, b, 2, 3, 6, 7, 10, 11, 14, 15))

/* A stretch is held as its fours. Lane j has four j of each sixteen. */
FG_INLINE void fg_hold_f32_wide(const float *stretch, float *held, size_t k)
{
    const fg_f32x16 *in = (const fg_f32x16 *)stretch;
    const fg_f32x16 a = FG_WIDE_PAIRS_F32(in[0], in[1]), b = FG_WIDE_PAIRS_F32(in[2], in[3]);
    ((fg_f32x16 *)held)[k] = FG_WIDE_PAIRS_F32(a, b);
}

FG_INLINE float fg_sum_of_fours(const float *held, size_t k)
{
    const fg_f32x4 sixteens = FG_FOUR((const fg_f32x4 *)held, k);
    return FG_FOUR(sixteens, 0);
}

FG_INLINE void fg_sum_held_f32_wide(const float *held, float *sums)
{
    const fg_f32x16 *in = (const fg_f32x16 *)held;
    const fg_f32x16 a = FG_LANES_F32(in[0], in[1]), b = FG_LANES_F32(in[2], in[3]);
    const fg_f32x16 c = FG_LANES_F32(in[4], in[5]), d = FG_LANES_F32(in[6], in[7]);
    const fg_f32x16 first = FG_LANES_F32(a, b), second = FG_LANES_F32(c, d);
    const fg_f32x16 halves = FG_WIDE_PAIRS_F32(first, second);
    const fg_f32x16 wholes = FG_WIDE_PAIRS_F32(halves, halves);
    *(fg_f32x8 *)sums = FG_PICK(wholes, wholes, 0, 4, 8, 12, 1, 5, 9, 13);
}

FG_INLINE void fg_sum_held_f64_wide(const double *held, double *sums)
{
    const fg_f64x8 *in = (const fg_f64x8 *)held;
    const fg_f64x8 a = FG_WIDE_PAIRS_F64(in[0], in[1]), b = FG_WIDE_PAIRS_F64(in[2], in[3]);
    const fg_f64x8 c = FG_WIDE_PAIRS_F64(in[4], in[5]), d = FG_WIDE_PAIRS_F64(in[6], in[7]);
    const fg_f64x8 first = FG_LANES_F64(a, b), second = FG_LANES_F64(c, d);
    *(fg_f64x8 *)sums = FG_LANES_F64(first, second);
}

#define fg_hold_f64_wide(stretch, held, k) fg_sum_held_f64_wide(stretch, (held) + 8 * (k))

FG_END_OF_SUM(fg_end_sum_f32_wide, float, 16, fg_sum_of_fours, fg_sum_held_f32_wide,
              fg_sum_eights_f32)
FG_END_OF_SUM(fg_end_sum_f64_wide, double, 8, FG_EIGHT, fg_sum_held_f64_wide, fg_sum_eights_f64)

#endif
#endif
