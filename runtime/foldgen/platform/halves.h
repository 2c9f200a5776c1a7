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

FG_INLINE fg_f16 fg_narrow_f16(float value)
{
    fg_f16 half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
    return half;
}

FG_INLINE fg_bf16 fg_narrow_bf16(float value)
{
#if __CUDA_ARCH__ >= 800
    fg_bf16 half;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
    return half;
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
