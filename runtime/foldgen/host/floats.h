/* A thread's floating-point mode. Snippets run as on a GPU, whatever the program has set: they
 * round to nearest, keep denormals and never trap. */
#ifndef FOLDGEN_HOST_FLOATS_H
#define FOLDGEN_HOST_FLOATS_H

#include <stdint.h>

/* The two common CPUs have the mode in registers, which are quick to read and need no libm. */
#if defined(__x86_64__)

/* MXCSR less its six flags, and above it the x87's rounding, which libm also consults. */
typedef uint32_t fg_float_mode;
enum { FG_SSE_FLAGS = 0x3f, FG_X87_ROUNDING = 0xc00, FG_PLAIN_FLOATS = 0x1f80 };

static inline fg_float_mode fg_swap_float_mode(fg_float_mode wanted)
{
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    const fg_float_mode found = (sse & ~(uint32_t)FG_SSE_FLAGS) | (x87 & FG_X87_ROUNDING) << 16;
    if (found != wanted) {
        sse = (sse & FG_SSE_FLAGS) | (wanted & 0xffff);
        x87 = (uint16_t)((x87 & ~FG_X87_ROUNDING) | wanted >> 16);
        __asm__ volatile("ldmxcsr %0\n\tfldcw %1" : : "m"(sse), "m"(x87) : "memory");
    }
    return found;
}

#elif defined(__aarch64__)

typedef uint64_t fg_float_mode; /* FPCR */
enum { FG_PLAIN_FLOATS = 0 };

static inline fg_float_mode fg_swap_float_mode(fg_float_mode wanted)
{
    fg_float_mode found;
    __asm__ volatile("mrs %0, fpcr" : "=r"(found));
    if (found != wanted)
        __asm__ volatile("msr fpcr, %0" : : "r"(wanted) : "memory");
    return found;
}

#endif

/* fg_begin_floats sets the GPU's mode and gives the thread's own. A compiler does not know that
 * arithmetic depends on the mode, so it is told that the snippets' `args` may have changed. */
#if defined(__x86_64__) || defined(__aarch64__)
#define fg_enter_floats(own) (*(own) = fg_swap_float_mode(FG_PLAIN_FLOATS))
#define fg_end_floats(own) ((void)((own) != FG_PLAIN_FLOATS && fg_swap_float_mode(own)))
#else
#include <fenv.h>
typedef fenv_t fg_float_mode;
#define fg_enter_floats(own) ((void)fegetenv(own), (void)fesetenv(FE_DFL_ENV))
#define fg_end_floats(own) ((void)fesetenv(&(own)))
#endif

static inline fg_float_mode fg_begin_floats(const void *args)
{
    fg_float_mode own;
    fg_enter_floats(&own);
    __asm__ volatile("" : : "r"(args) : "memory");
    return own;
}

#endif
