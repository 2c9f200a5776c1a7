/* Float min and max in which NaN propagates and -0 is below +0, without branches.
 *
 * `a < b ? a : b` and `b < a ? b : a` agree unless the operands are equal or unordered, and then
 * they are b and a. The OR of their bits is -0 if either is, and NaN if either is. */
#ifndef FOLDGEN_EXTREMES_H
#define FOLDGEN_EXTREMES_H

#include "foldgen/platform/platform.h"

#if defined(__NVCC__) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

FG_INLINE float fg_lesser_f32(float a, float b)
{
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

FG_INLINE float fg_greater_f32(float a, float b)
{
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

#else

FG_FUNCTION float fg_lesser_f32(float a, float b)
{
    return fg_bits_float(fg_float_bits(a < b ? a : b) | fg_float_bits(b < a ? b : a));
}

/* The same, with the AND of the signs: fewer instructions than negating before and after. */
FG_FUNCTION float fg_greater_f32(float a, float b)
{
    const uint32_t one = fg_float_bits(a > b ? a : b);
    const uint32_t other = fg_float_bits(b > a ? b : a);
    return fg_bits_float((one & other) | ((one ^ other) & 0x7fffffffU));
}

#endif

FG_FUNCTION uint64_t fg_double_bits(double value)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

FG_FUNCTION double fg_bits_double(uint64_t bits)
{
    double value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

FG_FUNCTION double fg_lesser_f64(double a, double b)
{
    return fg_bits_double(fg_double_bits(a < b ? a : b) | fg_double_bits(b < a ? b : a));
}

FG_FUNCTION double fg_greater_f64(double a, double b)
{
    const uint64_t one = fg_double_bits(a > b ? a : b);
    const uint64_t other = fg_double_bits(b > a ? b : a);
    return fg_bits_double((one & other) | ((one ^ other) & 0x7fffffffffffffffU));
}

#endif
