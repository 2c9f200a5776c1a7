/* Arithmetic on sizes, and what C and C++ spell differently. */
#ifndef FOLDGEN_SIZES_H
#define FOLDGEN_SIZES_H

#include "foldgen/foldgen.h"

/* clang-format off */
#ifdef __cplusplus
#define FG_STATIC_ASSERT static_assert
#define FG_ALIGNOF alignof
#define FG_ALIGNAS alignas
#define FG_ZERO {}
#define FG_EXTERN extern "C" FG_PRIVATE
#else
#define FG_STATIC_ASSERT _Static_assert
#define FG_ALIGNOF _Alignof
#define FG_ALIGNAS _Alignas
#define FG_ZERO {0}
#define FG_EXTERN extern FG_PRIVATE
#endif
/* clang-format on */

#define FG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FG_MAX(a, b) ((a) < (b) ? (b) : (a))

FG_FUNCTION size_t fg_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

FG_FUNCTION size_t fg_divide_up(size_t count, size_t group)
{
    return count / group + (count % group != 0);
}

/* The same for a group of 2^shift. `count` is not zero. */
FG_FUNCTION size_t fg_shift_up(size_t count, unsigned shift)
{
    return ((count - 1) >> shift) + 1;
}

#define fg_bits_set(word) ((unsigned)fg_population(word))

/* The place of the highest set bit of a word that is not zero. */
#define fg_top_bit(word) (63U - (unsigned)fg_leading_zeros(word))

/* The least shift for which 2^shift reaches `count`. */
FG_FUNCTION unsigned fg_log2_up(size_t count)
{
    return count > 1 ? fg_top_bit(count - 1) + 1 : 0;
}

#endif
