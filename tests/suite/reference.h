/* Scalars as the manual describes them, written for clarity and with none of foldgen's tricks. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "units.h"

/* What a trial's values are like. */
extern enum flavour { SPREAD, NEAR_ONE, TIES, SPECIAL, FLAVOURS } flavour;
uint64_t draw_integer(void);
double draw_real(double tiny);

/* A two-byte float with `digits` stored digits, by arithmetic on its value. */
static inline float from_half(unsigned bits, int digits)
{
    const int top = (1 << (15 - digits)) - 1;
    const int exponent = (int)(bits & 0x7fff) >> digits;
    const int fraction = (int)bits & ((1 << digits) - 1);
    double size = fraction ? NAN : INFINITY;
    if (exponent < top)
        size = ldexp(fraction + (exponent ? 1 << digits : 0),
                     (exponent ? exponent : 1) - top / 2 - digits);
    return (float)(bits & 0x8000 ? -size : size);
}

static inline uint16_t to_half(float value, int digits)
{
    const int top = (1 << (15 - digits)) - 1;
    const int sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return (uint16_t)(isnan(value) ? 0x7fff : sign | top << digits);
    int exponent = value == 0 ? 1 : ilogbf(value) + top / 2;
    exponent = exponent < 1 ? 1 : exponent;
    const long steps = lrint(ldexp(fabsf(value), digits + top / 2 - exponent));
    const long size = ((long)(exponent - 1) << digits) + steps;
    return (uint16_t)(sign | (size < (long)top << digits ? size : (long)top << digits));
}

/* For floats and integers alike. */
#define IS_NAN(x) isnan((double)(x))
#define BELOW(a, b) ((a) < (b) || ((a) == (b) && signbit((double)(a)) && !signbit((double)(b))))

#define COMBINE_min(a, b) (IS_NAN(a) ? (a) : IS_NAN(b) || BELOW(b, a) ? (b) : (a))
#define COMBINE_max(a, b) (IS_NAN(a) ? (a) : IS_NAN(b) || BELOW(a, b) ? (b) : (a))
#define COMBINE_nanmin(a, b) (IS_NAN(a) || BELOW(b, a) ? (b) : (a))
#define COMBINE_nanmax(a, b) (IS_NAN(a) || BELOW(a, b) ? (b) : (a))
#define COMBINE_argmin(a, b) \
    (!IS_NAN((a).value) && (IS_NAN((b).value) || (b).value < (a).value) ? (b) : (a))
#define COMBINE_argmax(a, b) \
    (!IS_NAN((a).value) && (IS_NAN((b).value) || (b).value > (a).value) ? (b) : (a))
#define COMBINE_all(a, b) ((a) && (b))
#define COMBINE_any(a, b) ((a) || (b))
#define COMBINE_bit_and(a, b) ((a) & (b))
#define COMBINE_bit_or(a, b) ((a) | (b))
#define COMBINE_bit_xor(a, b) ((a) ^ (b))
#define COMBINE_sum(a, b) ((a) + (b))
#define COMBINE_product(a, b) ((a) * (b))
#define WRAPPING_sum(a, b) ((uint64_t)(a) + (uint64_t)(b))
#define WRAPPING_product(a, b) ((uint64_t)(a) * (uint64_t)(b))

#endif
