/* The CPU platform. */
#ifndef FOLDGEN_PLATFORM_CPU_H
#define FOLDGEN_PLATFORM_CPU_H

#include "foldgen/foldgen.h"

#define FG_INLINE static inline __attribute__((always_inline, unused))

/* A function is compiled for each vector width, and the loader picks the widest the CPU has.
 * One whose loops spell out vectors of 32 bytes has no use for wider ones. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__clang__) && __GNUC__ >= 12 && !defined(FG_NO_DISPATCH) && !defined(FG_WITHHELD)
#define FG_DISPATCHED
#define FG_VECTORISED \
    static __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#define FG_VECTORISED_TO_32 static __attribute__((target_clones("default", "arch=x86-64-v3")))
#define FG_ASKS_AHEAD (!__builtin_cpu_is("amdfam19h")) /* Zen 4 streams faster unasked */
#else
#define FG_ASKS_AHEAD 1
#define FG_VECTORISED static
#define FG_VECTORISED_TO_32 FG_VECTORISED
#endif

#if defined(FG_DISPATCHED) || (defined(__AVX__) && (defined(__clang__) || __GNUC__ >= 12))
#define FG_PICK __builtin_shufflevector
#endif

/* No iteration of the next loop touches what another writes; and it should be unrolled a little. */
#if defined(__clang__)
#define FG_INDEPENDENT
#define FG_BY_FOURS
#else
#define FG_INDEPENDENT _Pragma("GCC ivdep")
#define FG_BY_FOURS _Pragma("GCC unroll 4")
#endif

#define fg_add_f32(a, b) ((a) + (b))
#define fg_add_f64(a, b) ((a) + (b))

enum {
    FG_AHEAD = 4096, /* bytes by which requests for memory lead the work */
    FG_TURNS = 4     /* that arrays take at asking: two arrive sooner if they alternate */
};

/* Asks for one turn's share, in whole cache lines, of the memory that follows some that is about to
 * be read. It may be past the array. */
FG_INLINE void fg_prefetch_share(const void *memory, size_t bytes, size_t turn)
{
    for (size_t line = bytes / 64 * turn / FG_TURNS; line < bytes / 64 * (turn + 1) / FG_TURNS;
         line++)
        __builtin_prefetch((const void *)((uintptr_t)memory + FG_AHEAD + 64 * line));
}

#endif
