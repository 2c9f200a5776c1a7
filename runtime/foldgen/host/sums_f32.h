/* The tree of an f32 sum. Each stretch goes up three levels alone, and is then *held* until eight
 * can go up together, so that vectors stay full. -0 pads whatever is short.
 *
 * Left to itself, a compiler separates neighbours with slow shuffles between the 16-byte lanes of a
 * vector, and a sum runs at a third of the speed. These add within lanes for as long as they can.
 */
#ifndef FOLDGEN_HOST_SUMS_F32_H
#define FOLDGEN_HOST_SUMS_F32_H

#include "foldgen/host/reduce.h"

#define FG_FOUR(v, k) (((v)[4 * (k)] + (v)[4 * (k) + 1]) + ((v)[4 * (k) + 2] + (v)[4 * (k) + 3]))
#define FG_EIGHT(v, k) (FG_FOUR(v, 2 * (k)) + FG_FOUR(v, 2 * (k) + 1))
_Static_assert(FG_STRETCH == 64, "a stretch has eight eights");

#ifdef FG_PICK

typedef float fg_f32x8 __attribute__((vector_size(32), aligned(4), may_alias));

/* Keeps a stretch in registers: a loop that only copies it would become a call to memcpy. */
#define FG_UNROLLED_STRETCH _Pragma("GCC unroll 64")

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

#define FG_UNROLLED_STRETCH

FG_INLINE void fg_sum_eights_f32(const float *stretch, float *sums)
{
    float fours[16];
    for (size_t k = 0; k < 16; k++)
        fours[k] = FG_FOUR(stretch, k);
    for (size_t k = 0; k < 8; k++)
        sums[k] = fours[2 * k] + fours[2 * k + 1];
}

#endif

/* Defines the sum of `count` items. The last stretches are held, as `part` values each, with room
 * for seven more. Each eight before those have left their sums. */
#define FG_END_OF_SUM(name, type, part, of_first, of_held, of_sums) \
    FG_INLINE type name(type *held, type *sums, size_t count)       \
    {                                                               \
        if (count <= FG_STRETCH)                                    \
            return of_first(held, 0);                               \
        const size_t last = (count - 1) / FG_STRETCH;               \
        for (size_t k = (part); k < 8 * (size_t)(part); k++)        \
            held[last % 8 * (part) + k] = -0.0F;                    \
        of_held(held, sums + last / 8 * 8);                         \
        for (size_t top = last / 8; top > 0; top /= 8) {            \
            for (size_t k = 8; k < FG_STRETCH; k++)                 \
                sums[8 * top + k] = -0.0F;                          \
            for (size_t k = 0; k <= top / 8; k++)                   \
                of_sums(sums + k * FG_STRETCH, sums + 8 * k);       \
        }                                                           \
        return FG_EIGHT(sums, 0);                                   \
    }
#define fg_hold_f32(stretch, held, k) fg_sum_eights_f32(stretch, (held) + 8 * (k))
#define fg_sum_held_f32 fg_sum_eights_f32
FG_END_OF_SUM(fg_end_sum_f32, float, 8, FG_EIGHT, fg_sum_eights_f32, fg_sum_eights_f32)

#endif
