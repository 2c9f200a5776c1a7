/* The tree of an f32 sum over one stretch, in AVX vectors.
 *
 * Left to itself, a compiler separates neighbours with slow shuffles between the halves of a
 * vector, and a sum runs at a third of the speed. These add within the halves for as long as they
 * can. Narrower vectors have no halves, and need no help. */
#ifndef FOLDGEN_HOST_SUMS_F32_H
#define FOLDGEN_HOST_SUMS_F32_H

#include "foldgen/host/reduce.h"

#define FG_FOUR(v, k) (((v)[4 * (k)] + (v)[4 * (k) + 1]) + ((v)[4 * (k) + 2] + (v)[4 * (k) + 3]))
#define FG_SIXTEEN(v) ((FG_FOUR(v, 0) + FG_FOUR(v, 1)) + (FG_FOUR(v, 2) + FG_FOUR(v, 3)))

#if defined(FG_DISPATCHED) || (defined(__AVX__) && (defined(__clang__) || __GNUC__ >= 12))
_Static_assert(FG_STRETCH == 64, "the trees below have 64 leaves");

typedef float fg_f32x4 __attribute__((vector_size(16)));
typedef float fg_f32x8 __attribute__((vector_size(32), aligned(4), may_alias));

/* Keeps a stretch in registers: a loop that only copies it would become a call to memcpy. */
#define FG_UNROLLED_STRETCH _Pragma("GCC unroll 64")
#define FG_PICK __builtin_shufflevector

/* In each half of the result, the sums of the pairs in that half of a, and then of b. */
#define FG_PAIRS_F32(a, b) \
    (FG_PICK(a, b, 0, 2, 8, 10, 4, 6, 12, 14) + FG_PICK(a, b, 1, 3, 9, 11, 5, 7, 13, 15))

/* The sums of each eight of 32 values. */
FG_INLINE fg_f32x4 fg_sum_eights_f32(const float *values)
{
    const fg_f32x8 *in = (const fg_f32x8 *)values;
    const fg_f32x8 first = FG_PAIRS_F32(in[0], in[1]);
    const fg_f32x8 second = FG_PAIRS_F32(in[2], in[3]);
    const fg_f32x8 fours = FG_PAIRS_F32(first, second);
    return FG_PICK(fours, fours, 0, 1, 2, 3) + FG_PICK(fours, fours, 4, 5, 6, 7);
}

FG_INLINE float fg_sum_stretch_f32(const float *stretch)
{
    const fg_f32x4 first = fg_sum_eights_f32(stretch);
    const fg_f32x4 second = fg_sum_eights_f32(stretch + 32);
    const fg_f32x4 sums = FG_PICK(first, second, 0, 2, 4, 6) + FG_PICK(first, second, 1, 3, 5, 7);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

#else

#define FG_UNROLLED_STRETCH

FG_INLINE float fg_sum_stretch_f32(const float *stretch)
{
    float sums[16];
    for (size_t k = 0; k < 16; k++)
        sums[k] = FG_FOUR(stretch, k);
    return FG_SIXTEEN(sums);
}

#endif
#endif
