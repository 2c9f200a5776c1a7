/* The GPU primitives that only kernels which store items need. */
#ifndef FOLDGEN_PLATFORM_WRITING_H
#define FOLDGEN_PLATFORM_WRITING_H

#include "foldgen/platform/platform.h"

#if defined(__CUDACC__) && !defined(__HIP__)

/* Whether this block is among the first, which may start while the kernel before is running. */
FG_INLINE bool fg_may_be_early(unsigned block)
{
    unsigned processors = 0;
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%nsmid;" : "=r"(processors));
#endif
    return fg_block() < processors * (2048 / block);
}

#elif !defined(fg_may_be_early)
#define fg_may_be_early(block) false
#endif

/* Writes 8 or 16 bytes in one access. nvcc may split a plain assignment. */
#if defined(__NVCC__) && defined(__CUDACC__)
#define fg_write_whole __stwb
#else
#define fg_write_whole(to, part) (*(to) = (part))
#endif

/* Copies 16 bytes to shared memory, perhaps through no register. A thread's are there once it has
 * awaited them. */
#if defined(__NVCC__) && __CUDA_ARCH__ >= 800
#define fg_start_copy(to, from)                                                                    \
    asm volatile(                                                                                  \
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint32_t)__cvta_generic_to_shared(to)), \
        "l"(from)                                                                                  \
        : "memory")
#define fg_await_copies() asm volatile("cp.async.wait_all;" ::: "memory")
#else
#define fg_start_copy(to, from) (*(to) = *(from))
#define fg_await_copies() ((void)0)
#endif

/* Writes 16 bytes that must not take the place of others in L1. */
#if defined(__NVCC__) && __CUDA_ARCH__ >= 700
#define fg_write_past(to, part)                                                        \
    asm volatile("st.global.L1::no_allocate.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), \
                 "r"((part).x), "r"((part).y), "r"((part).z), "r"((part).w)            \
                 : "memory")
#else
#define fg_write_past fg_write_whole
#endif

#endif
