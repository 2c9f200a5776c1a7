/* Between floats and half floats, by a GPU's own instructions where it has them. */
#ifndef FOLDGEN_PLATFORM_HALVES_H
#define FOLDGEN_PLATFORM_HALVES_H

#include "foldgen/platform/platform.h"

#if defined(__HIP__)

#define fg_narrow_bf16 fg_bf16_from_float

/* The empty asm keeps a conversion from merging with arithmetic into a mixed-precision FMA. */
FG_INLINE float fg_widen_f16(fg_f16 half)
{
    float value = (float)__builtin_bit_cast(_Float16, half.bits);
#if defined(__HIP_DEVICE_COMPILE__)
    asm("" : "+v"(value));
#endif
    return value;
}

FG_INLINE fg_f16 fg_narrow_f16(float value)
{
#if defined(__HIP_DEVICE_COMPILE__)
    asm("" : "+v"(value));
#endif
    const fg_f16 half = {__builtin_bit_cast(uint16_t, (_Float16)value)};
    return half;
}

#elif defined(__CUDACC__)

FG_INLINE float fg_widen_f16(fg_f16 half)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half.bits));
    return value;
}

/* Each conversion gives a whole word. Where one gives 16 bits and their low byte is stored alone,
 * ptxas 12.0 and 13.0 convert the half float's value to a byte. */
FG_INLINE fg_f16 fg_narrow_f16(float value)
{
    uint32_t word;
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(0.0F), "f"(value));
#else
    asm("{.reg .b16 h; cvt.rn.f16.f32 h, %1; mov.b32 %0, {h, 0};}" : "=r"(word) : "f"(value));
#endif
    return fg_f16{(uint16_t)word};
}

FG_INLINE fg_bf16 fg_narrow_bf16(float value)
{
#if __CUDA_ARCH__ >= 800
    uint32_t word;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(0.0F), "f"(value));
    return fg_bf16{(uint16_t)word};
#else
    return fg_bf16_from_float(value);
#endif
}

#else

#define fg_widen_f16 fg_f16_to_float
#define fg_narrow_f16 fg_f16_from_float
#define fg_narrow_bf16 fg_bf16_from_float

#endif

#endif
