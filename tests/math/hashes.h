/* A hash of a function's results: the sum of a hash of each, so that any order gives it. */
#ifndef TESTS_MATH_HASHES_H
#define TESTS_MATH_HASHES_H

#include "functions.h"

enum { SAMPLES = 1 << 17 };

FG_FUNCTION uint64_t scrambled(uint64_t word)
{
    for (int round = 0; round < 3; round++)
        word = (word ^ word >> 29) * 0x9e3779b97f4a7c15U + 1;
    return word ^ word >> 32;
}

/* Any bits at all for an even `k`, and a magnitude from 2^-8 to 2^8 for an odd one. */
FG_FUNCTION double drawn(uint64_t k)
{
    const uint64_t word = scrambled(k);
    return fg_real_of(k % 2 ? (word & 0x80ffffffffffffffU) + ((uint64_t)1015 << 52) : word);
}

FG_FUNCTION float drawnf(uint64_t k)
{
    const uint32_t word = (uint32_t)scrambled(k);
    return fg_real_off(k % 2 ? (word & 0x87ffffffU) + (119U << 23) : word);
}

/* All NaNs are alike. */
FG_FUNCTION uint64_t hash_of(uint64_t k, double result)
{
    return scrambled(scrambled(k) + (result == result ? fg_word_of(result) : 1));
}

/* Defines the hash of sample k of a function and of its twin, and that of float k. */
#define SAMPLE(name, real, draw, call)                                 \
    FG_FUNCTION uint64_t sample_##name(uint64_t k)                     \
    {                                                                  \
        FG_MAYBE_UNUSED const real x = draw(k), y = draw(k + SAMPLES); \
        return hash_of(k, call);                                       \
    }
#define UNARY(name, ...)                                           \
    SAMPLE(name, double, drawn, fg_##name(x))                      \
    SAMPLE(name##f, float, drawnf, fg_##name##f(x))                \
    FG_MATH uint64_t every_##name##f(uint64_t k)                   \
    {                                                              \
        return hash_of(k, fg_##name##f(fg_real_off((uint32_t)k))); \
    }
#define BINARY(name, ...) \
    SAMPLE(name, double, drawn, fg_##name(x, y)) SAMPLE(name##f, float, drawnf, fg_##name##f(x, y))

EACH_UNARY(UNARY)
EACH_BINARY(BINARY)

#endif
