/* The tree of a float sum on the CPU. Each stretch goes up its first levels alone, and is then
 * *held* until eight can go up together, so that vectors stay full. -0 pads whatever is short.
 *
 * Left to itself, a compiler separates neighbours with slow shuffles between the 16-byte lanes of a
 * vector, and a sum runs at a third of the speed. sums_f32.h and sums_f64.h add within the lanes
 * for as long as they can. */
#ifndef FOLDGEN_HOST_SUMS_H
#define FOLDGEN_HOST_SUMS_H

#include "foldgen/host/reduce.h"
#include "foldgen/host/widths.h"

#define FG_FOUR(v, k) (((v)[4 * (k)] + (v)[4 * (k) + 1]) + ((v)[4 * (k) + 2] + (v)[4 * (k) + 3]))
#define FG_EIGHT(v, k) (FG_FOUR(v, 2 * (k)) + FG_FOUR(v, 2 * (k) + 1))
_Static_assert(FG_STRETCH == 64, "a stretch has eight eights");

/* Room for eight stretches, and for the padding after any of them. */
enum { FG_HELD_BYTES = 15 * 64 };

/* Keeps a stretch in registers: a loop that only copies it would become a call to memcpy. */
#ifdef FG_PICK
#define FG_UNROLLED_STRETCH _Pragma("GCC unroll 64")
#else
#define FG_UNROLLED_STRETCH
#endif

/* Defines the sum of `count` items, whose last stretches are held, and the rest in `sums`. Each
 * stretch is held as `part` values. */
#define FG_END_OF_SUM(scalar, type, part)                                                     \
    FG_INLINE type fg_end_sum_##scalar(type *held, type *sums, size_t count, const bool wide) \
    {                                                                                         \
        if (count <= FG_STRETCH)                                                              \
            return fg_sum_first_##scalar(held, wide);                                         \
        size_t groups = (count - 1) / (8 * FG_STRETCH);                                       \
        type *rest = held + ((count - 1) / FG_STRETCH % 8 + 1) * (part);                      \
        for (int k = 0; k < 7 * (part); k++)                                                  \
            rest[k] = -0.0F;                                                                  \
        fg_sum_held_##scalar(held, sums + 8 * groups, wide);                                  \
        for (; groups > 0; groups /= 8) {                                                     \
            for (size_t k = 8; k < FG_STRETCH; k++)                                           \
                sums[8 * groups + k] = -0.0F;                                                 \
            for (size_t k = 0; k <= groups / 8; k++)                                          \
                fg_sum_eights_##scalar(sums + k * FG_STRETCH, sums + 8 * k);                  \
        }                                                                                     \
        return FG_EIGHT(sums, 0);                                                             \
    }

#endif
