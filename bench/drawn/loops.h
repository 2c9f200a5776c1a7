/* What the loops for drawn jobs share. */
#ifndef DRAWN_LOOPS_H
#define DRAWN_LOOPS_H

#include <math.h>

#include "foldgen/foldgen.h"

#ifdef _OPENMP
#include <omp.h>
#endif

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
typedef fg_f16 f16;
typedef fg_bf16 bf16;
typedef float f32;
typedef double f64;

/* In the place of foldgen's. */
typedef struct Groups {
    const i32 *keys;
    size_t n, count;
} Groups;

/* The items of a partial total: one float cannot take millions of small ones. */
enum { BLOCK = 16384 };

static inline size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Half floats by integer arithmetic, which vectorises. */
#define simd_from_f16 fg_f16_to_float
#define simd_to_f16 fg_f16_from_float
#define simd_from_bf16 fg_bf16_to_float
#define simd_to_bf16 fg_bf16_from_float
#define plain_from_bf16 fg_bf16_to_float
#define plain_to_bf16 fg_bf16_from_float

/* And by the CPU's own instructions, which a compiler may not vectorise. */
#ifdef __FLT16_MAX__
typedef _Float16 __attribute__((may_alias)) native_f16;
#define plain_from_f16(half) ((float)*(const native_f16 *)&(half))

static inline f16 plain_to_f16(float value)
{
    f16 half;
    *(native_f16 *)&half = (native_f16)value;
    return half;
}
#else
#define plain_from_f16 fg_f16_to_float
#define plain_to_f16 fg_f16_from_float
#endif

#endif
