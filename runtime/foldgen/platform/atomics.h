/* The GPU primitives that only keys and their sorting need. */
#ifndef FOLDGEN_PLATFORM_ATOMICS_H
#define FOLDGEN_PLATFORM_ATOMICS_H

#include "foldgen/platform/platform.h"

/* Each takes a uint32_t or a uint64_t in shared or global memory, gives its old value, and orders
 * nothing else. */
#if defined(__CUDACC__) && !defined(__HIP__)

FG_INLINE unsigned *fg_atom(uint32_t *word)
{
    return word;
}

FG_INLINE unsigned long long *fg_atom(uint64_t *word)
{
    return (unsigned long long *)word;
}

#define fg_atomic_add(word, value) atomicAdd(fg_atom(word), value)
#define fg_atomic_or(word, value) atomicOr(fg_atom(word), value)
#define fg_atomic_xor(word, value) atomicXor(fg_atom(word), value)
#define fg_atomic_max(word, value) atomicMax(fg_atom(word), value)
#define fg_atomic_swap_if(word, expected, value) atomicCAS(fg_atom(word), expected, value)
#define fg_atomic_read(word) (*(const volatile __typeof__(*(word)) *)(word))

/* One of those on global memory, whose old value is not wanted, and its name in PTX. In a kernel
 * with a fence, ptxas would still have it sent back. */
#define FG_RED(operation, word, ...)                                                         \
    asm volatile("red.global." operation " [%0], %1;" ::"l"(__cvta_generic_to_global(word)), \
                 __VA_ARGS__                                                                 \
                 : "memory")
#define fg_atomic_send(atomic, operation, word, value)            \
    do {                                                          \
        if (sizeof(value) == 8)                                   \
            FG_RED(operation "64", word, "l"((uint64_t)(value))); \
        else                                                      \
            FG_RED(operation "32", word, "r"((uint32_t)(value))); \
    } while (0)

#else

#define fg_atomic_add(word, value) __atomic_fetch_add(word, value, __ATOMIC_RELAXED)
#define fg_atomic_or(word, value) __atomic_fetch_or(word, value, __ATOMIC_RELAXED)
#define fg_atomic_xor(word, value) __atomic_fetch_xor(word, value, __ATOMIC_RELAXED)
#define fg_atomic_read(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define fg_atomic_send(atomic, operation, word, value) ((void)atomic(word, value))

template <class Word> FG_INLINE Word fg_atomic_swap_if(Word *word, Word expected, Word value)
{
    (void)__atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED);
    return expected;
}

template <class Word> FG_INLINE Word fg_atomic_max(Word *word, Word value)
{
#if defined(__HIP__)
    return __hip_atomic_fetch_max(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
#else
    const Word old = *word;
    *word = old < value ? value : old;
    return old;
#endif
}

#endif

/* The lanes whose words agree with this one's in a bit. The whole warp must call it. nvcc makes
 * twice as many instructions of the plain form. */
FG_INLINE fg_lanes fg_lanes_alike(uint32_t word, const uint32_t bit)
{
#if defined(__CUDACC__) && !defined(__HIP__)
    asm volatile("{.reg .pred set;\n"
                 "and.b32 %0, %0, %1;\n"
                 "setp.ne.u32 set, %0, 0;\n"
                 "vote.sync.ballot.b32 %0, set, 0xffffffff;\n"
                 "@!set not.b32 %0, %0;}"
                 : "+r"(word)
                 : "r"(bit));
    return word;
#else
    return fg_ballot(word & bit) ^ (word & bit ? 0 : ~(fg_lanes)0);
#endif
}

#endif
