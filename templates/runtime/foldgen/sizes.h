/* Arithmetic on sizes. The macros are constant expressions, because only the C compiler knows how
 * large a user's own c_type is. */
#ifndef FOLDGEN_SIZES_H
#define FOLDGEN_SIZES_H

#include "foldgen/foldgen.h"

#ifdef __cplusplus
#define FG_STATIC_ASSERT static_assert
#define FG_ALIGNOF alignof
#define FG_ALIGNAS alignas
#define FG_ZERO \
    {           \
    }
#define FG_EXTERN extern "C" FG_PRIVATE
#else
#define FG_STATIC_ASSERT _Static_assert
#define FG_ALIGNOF _Alignof
#define FG_ALIGNAS _Alignas
#define FG_ZERO \
    {           \
        0       \
    }
#define FG_EXTERN extern FG_PRIVATE
#endif

#define FG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FG_MAX(a, b) ((a) < (b) ? (b) : (a))

/* How many things of `size` bytes fit in `room`, as a power of two from 1 to 32. */
#define FG_FIT(size, room)                                                            \
    (1 << ((2 * (size) <= (room)) + (4 * (size) <= (room)) + (8 * (size) <= (room)) + \
           (16 * (size) <= (room)) + (32 * (size) <= (room))))

/* The widest access, up to 16 bytes, that divides `bytes`. */
#define FG_GRAIN(bytes) (((bytes) | 16U) & ~(((bytes) | 16U) - 1U))

/* How many consecutive items a thread takes: `bytes` of them, or as many more as make whole 16-byte
 * accesses, if those fit in its registers. */
#define FG_CHUNK(size, bytes) \
    FG_MAX(FG_FIT(size, bytes), (size) <= 8 * FG_GRAIN(size) ? (int)(16 / FG_GRAIN(size)) : 1)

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

FG_FUNCTION unsigned fg_bits_set(uint64_t word)
{
    return (unsigned)fg_population(word);
}

/* The place of the highest set bit of a word that is not zero. */
FG_FUNCTION unsigned fg_top_bit(uint64_t word)
{
    return 63U - (unsigned)fg_leading_zeros(word);
}

/* The least shift for which 2^shift reaches `count`. */
FG_FUNCTION unsigned fg_log2_up(size_t count)
{
    return count > 1 ? fg_top_bit(count - 1) + 1 : 0;
}

#endif
