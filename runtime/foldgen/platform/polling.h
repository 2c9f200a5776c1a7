/* The GPU primitives by which a block waits for a word from another, which must have started. */
#ifndef FOLDGEN_PLATFORM_POLLING_H
#define FOLDGEN_PLATFORM_POLLING_H

#include "foldgen/platform/platform.h"

/* fg_post and fg_poll write and read 64 bits whole, where all the GPU sees them, and order nothing
 * else. A thread calls fg_pause with a word that it found to be zero, before it polls again. */
#if defined(fg_pause)
#elif defined(__HIP__)
#define fg_post(word, value) \
    __hip_atomic_store(word, (uint64_t)(value), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#define fg_poll(word) __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#define fg_pause(word) __builtin_amdgcn_s_sleep(1)
#elif __CUDA_ARCH__ >= 700
#define fg_post(word, value)                                                               \
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(word), "l"((uint64_t)(value)) \
                 : "memory")
FG_INLINE uint64_t fg_poll(const uint64_t *word)
{
    uint64_t value;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
    return value;
}
#define fg_pause(word) ((void)0)
#else
#define fg_post(word, value) ((void)(*(volatile uint64_t *)(word) = (value)))
#define fg_poll(word) (*(const volatile uint64_t *)(word))
#define fg_pause(word) ((void)0)
#endif

#endif
