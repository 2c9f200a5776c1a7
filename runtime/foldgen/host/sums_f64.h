/* The tree of an f64 sum, as sums_f32.h describes. */
#ifndef FOLDGEN_HOST_SUMS_F64_H
#define FOLDGEN_HOST_SUMS_F64_H

#include "foldgen/host/sums_f32.h"

#ifdef FG_PICK

typedef double fg_f64x4 __attribute__((vector_size(32), aligned(8), may_alias));

#define FG_PAIRS_F64(a, b) (FG_PICK(a, b, 0, 4, 2, 6) + FG_PICK(a, b, 1, 5, 3, 7))

/* The sum of every other four of 32 values. */
FG_INLINE void fg_sum_fours_f64(const fg_f64x4 *in, fg_f64x4 *sums)
{
    const fg_f64x4 first = FG_PAIRS_F64(in[0], in[2]), second = FG_PAIRS_F64(in[4], in[6]);
    *sums = FG_PICK(first, second, 0, 1, 4, 5) + FG_PICK(first, second, 2, 3, 6, 7);
}

FG_INLINE void fg_sum_eights_f64(const double *stretch, double *sums)
{
    const fg_f64x4 *in = (const fg_f64x4 *)stretch;
    fg_f64x4 fours[4];
    fg_sum_fours_f64(in, &fours[0]);
    fg_sum_fours_f64(in + 1, &fours[1]);
    fg_sum_fours_f64(in + 8, &fours[2]);
    fg_sum_fours_f64(in + 9, &fours[3]);
    ((fg_f64x4 *)sums)[0] = fours[0] + fours[1];
    ((fg_f64x4 *)sums)[1] = fours[2] + fours[3];
}

#else

FG_INLINE void fg_sum_eights_f64(const double *stretch, double *sums)
{
    double fours[16];
    for (size_t k = 0; k < 16; k++)
        fours[k] = FG_FOUR(stretch, k);
    for (size_t k = 0; k < 8; k++)
        sums[k] = fours[2 * k] + fours[2 * k + 1];
}

#endif

#define fg_hold_f64(stretch, held, k) fg_sum_eights_f64(stretch, (held) + 8 * (k))
#define fg_sum_held_f64 fg_sum_eights_f64
FG_END_OF_SUM(fg_end_sum_f64, double, 8, FG_EIGHT, fg_sum_eights_f64, fg_sum_eights_f64)

#endif
