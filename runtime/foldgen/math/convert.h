/* The conversions that C would get wrong if it were left to make them. */
#ifndef FOLDGEN_CONVERT_H
#define FOLDGEN_CONVERT_H

#include <assert.h>

#include "foldgen/platform/halves.h"

/* ---- Copies ---- */

/* nvcc breaks a struct into its members wherever it can see every use of them, which for thousands
 * takes minutes. It cannot see through this. */
#if defined(__NVCC__) && defined(__CUDACC__)
FG_OUTLINE void fg_copy_large(void *to, const void *from, size_t bytes)
{
    typedef uint64_t __attribute__((may_alias)) word;
    size_t done = 0;
    for (; ((uintptr_t)to | (uintptr_t)from) % 8 == 0 && done + 8 <= bytes; done += 8)
        *(word *)((char *)to + done) = *(const word *)((const char *)from + done);
    for (; done < bytes; done++)
        ((char *)to)[done] = ((const char *)from)[done];
}
#else
#define fg_copy_large __builtin_memcpy
#endif

#define FG_COPY(to, from) __builtin_memcpy((void *)&(to), (const void *)&(from), sizeof(to))
#define FG_COPY_LARGE(to, from) fg_copy_large((void *)&(to), (const void *)&(from), sizeof(to))

/* ---- Bools: any byte but zero is true, though a compiler takes it that there are only two ---- */

FG_FUNCTION bool fg_truth(const void *stored)
{
    return *(const unsigned char *)stored != 0;
}

/* ---- Half floats: a wider value passes through a float, and must still round only once ---- */

/* The value if it is a float, or else its neighbour whose last bit is 1. That is never halfway
 * between two half floats, so it rounds as the value would. */
FG_FUNCTION float fg_odd_float(double value)
{
    const float nearest = (float)value;
    const bool below = nearest < value;
    const bool above = nearest > value;
    const uint32_t inwards = fg_float_bits(nearest) - (value < 0 ? below : above);
    return fg_bits_float(inwards | (uint32_t)(below | above));
}

/* The nearest float, unless that would round to another half float than the value does. */
#define FG_ROUNDERS(half)                                                                  \
    FG_FUNCTION float fg_##half##_double(double value)                                     \
    {                                                                                      \
        const float nearest = (float)value;                                                \
        const float odd = fg_odd_float(value);                                             \
        const bool same =                                                                  \
            fg_##half##_from_float(nearest).bits == fg_##half##_from_float(odd).bits;      \
        return same ? nearest : odd;                                                       \
    }                                                                                      \
    FG_FUNCTION float fg_##half##_unsigned(uint64_t value)                                 \
    {                                                                                      \
        const uint64_t lost = value >> 53 ? value & 0x7ff : 0;                             \
        return fg_##half##_double((double)((value - lost) | (uint64_t)(lost != 0) << 11)); \
    }                                                                                      \
    FG_FUNCTION float fg_##half##_signed(int64_t value)                                    \
    {                                                                                      \
        const float size =                                                                 \
            fg_##half##_unsigned(value < 0 ? 0 - (uint64_t)value : (uint64_t)value);       \
        return value < 0 ? -size : size;                                                   \
    }
FG_ROUNDERS(f16)
FG_ROUNDERS(bf16)

/* Every whole number that an f16 does not overflow at is a float, as is any up to 2^24. */
#define FG_TO_F16(...) FG_TO_HALF(f16, false, __VA_ARGS__)
#define FG_TO_BF16(...) FG_TO_HALF(bf16, true, __VA_ARGS__)

/* A CPU takes the longer way for every value, as that vectorises. */
#if defined(__CUDACC__) || defined(__HIP__)
#define FG_NEVER_BRANCHES false
#else
#define FG_NEVER_BRANCHES true
#endif

/* The compiler keeps the one branch that suits the value's type. */
#define FG_TO_HALF(half, large, ...)                                                     \
    __extension__({                                                                      \
        FG_LET fg_given = +(__VA_ARGS__);                                                \
        FG_IS_FLOATING(fg_given)                                                         \
        ? (sizeof fg_given > 4 ? fg_##half##_double((double)fg_given) : (float)fg_given) \
        : (large) && FG_NEVER_BRANCHES && sizeof fg_given == 4                           \
            ? fg_##half##_double((double)fg_given)                                       \
        : !(large) || (uint64_t)fg_given + (1U << 24) <= 1U << 25 ? (float)fg_given      \
        : fg_given > 0 ? fg_##half##_unsigned((uint64_t)fg_given)                        \
                       : fg_##half##_signed((int64_t)fg_given);                          \
    })

/* `place op= value`, for a half float. */
#define FG_UPDATE(to_half, place, op, ...)              \
    __extension__({                                     \
        float *const fg_place = &(place);               \
        *fg_place = to_half(*fg_place op(__VA_ARGS__)); \
    })

#ifdef __cplusplus
#define FG_LET const auto
#else
#define FG_LET const __auto_type
#endif

#define FG_IS_FLOATING(value) \
    (__builtin_classify_type((__typeof__(+(value)))0) == __builtin_classify_type(0.0))

#endif
