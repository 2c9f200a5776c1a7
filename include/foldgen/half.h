/* The two-byte float types and their conversions. Narrowing rounds to nearest, ties to even. */
#ifndef FOLDGEN_HALF_H
#define FOLDGEN_HALF_H

#include <stdint.h>

#include "foldgen/qualifiers.h"

/* IEEE 754 binary16. */
typedef struct fg_f16 {
    uint16_t bits;
} fg_f16;

/* The upper half of a float. */
typedef struct fg_bf16 {
    uint16_t bits;
} fg_bf16;

FG_FUNCTION uint32_t fg_float_bits(float value)
{
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

FG_FUNCTION float fg_bits_float(uint32_t bits)
{
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

/* Each conversion works out every case and then selects, so that loops over it vectorise. */

FG_FUNCTION float fg_f16_to_float(fg_f16 value)
{
    const uint32_t sign = (uint32_t)(value.bits & 0x8000U) << 16;
    const uint32_t magnitude = value.bits & 0x7fffU;
    const uint32_t subnormal = fg_float_bits((float)(int32_t)magnitude * (1.0F / 16777216.0F));
    const uint32_t rebias = magnitude >= 0x7c00U ? 255U - 31U : 127U - 15U;
    const uint32_t normal = (magnitude << 13) + (rebias << 23);
    return fg_bits_float(sign | (magnitude < 0x400U ? subnormal : normal));
}

FG_FUNCTION fg_f16 fg_f16_from_float(float value)
{
    const uint32_t sign = (fg_float_bits(value) >> 16) & 0x8000U;
    const uint32_t magnitude = fg_float_bits(value) & 0x7fffffffU;
    /* Floats just above 0.5 are 2^-24 apart, as subnormal halves are, so this sum rounds for us. */
    const uint32_t subnormal = fg_float_bits(fg_bits_float(magnitude) + 0.5F) - 0x3f000000U;
    const uint32_t normal = (magnitude - (112U << 23) + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    const uint32_t finite = magnitude < 0x38800000U ? subnormal : normal;
    const uint32_t beyond = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    const fg_f16 half = {(uint16_t)(sign | (magnitude < 0x47800000U ? finite : beyond))};
    return half;
}

FG_FUNCTION float fg_bf16_to_float(fg_bf16 value)
{
    return fg_bits_float((uint32_t)value.bits << 16);
}

FG_FUNCTION fg_bf16 fg_bf16_from_float(float value)
{
    const uint32_t bits = fg_float_bits(value);
    const uint32_t rounded = bits + 0x7fffU + ((bits >> 16) & 1U);
    const uint32_t quiet_nan = bits | 0x400000U;
    const fg_bf16 half = {
        (uint16_t)(((bits & 0x7fffffffU) > 0x7f800000U ? quiet_nan : rounded) >> 16)};
    return half;
}

#endif
