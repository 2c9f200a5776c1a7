/* The tree of an f64 sum over one stretch, as sums_f32.h describes. */
#ifndef FOLDGEN_HOST_SUMS_F64_H
#define FOLDGEN_HOST_SUMS_F64_H

#include "foldgen/host/sums_f32.h"

#ifdef FG_PICK

typedef double fg_f64x4 __attribute__((vector_size(32), aligned(8), may_alias));

#define FG_PAIRS_F64(a, b) (FG_PICK(a, b, 0, 4, 2, 6) + FG_PICK(a, b, 1, 5, 3, 7))

/* The sums of each four of 16 values. */
FG_INLINE void fg_sum_fours_f64(const double *values, double *sums)
{
    const fg_f64x4 *in = (const fg_f64x4 *)values;
    const fg_f64x4 first = FG_PAIRS_F64(in[0], in[1]);
    const fg_f64x4 second = FG_PAIRS_F64(in[2], in[3]);
    *(fg_f64x4 *)sums = FG_PICK(first, second, 0, 1, 4, 5) + FG_PICK(first, second, 2, 3, 6, 7);
}

FG_INLINE double fg_sum_stretch_f64(const double *stretch)
{
    double fours[16];
    double sums[4];
    fg_sum_fours_f64(stretch, fours);
    fg_sum_fours_f64(stretch + 16, fours + 4);
    fg_sum_fours_f64(stretch + 32, fours + 8);
    fg_sum_fours_f64(stretch + 48, fours + 12);
    fg_sum_fours_f64(fours, sums);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

#else

FG_INLINE double fg_sum_stretch_f64(const double *stretch)
{
    double sums[16];
    for (size_t k = 0; k < 16; k++)
        sums[k] = FG_FOUR(stretch, k);
    return FG_SIXTEEN(sums);
}

#endif

#endif
