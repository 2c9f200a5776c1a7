/* The streams of a chunk that cannot move in wide accesses, beside those that do. */
#ifndef FOLDGEN_GPU_MIXED_H
#define FOLDGEN_GPU_MIXED_H

#include "foldgen/gpu/loads.h"

/* Runs a statement for `count` of a shim's `items`, each as `item` at its own `at`. With `moves`
 * false they are all at 0, so that a compiler loads once. */
#define FG_EACH_ITEM(count, moves, ...)                                   \
    do {                                                                  \
        const size_t first = at;                                          \
        FG_UNROLL                                                         \
        for (unsigned each = 0; each < (count); each++) {                 \
            auto *item = items + each;                                    \
            const size_t at FG_MAYBE_UNUSED = (moves) ? first + each : 0; \
            __VA_ARGS__                                                   \
        }                                                                 \
    } while (0)

/* As fg_load_wide, for whole words that are aligned only as a Part is. It loads the aligned words
 * in the middle, and a word's worth of parts from both ends. */
template <class Part>
FG_INLINE void fg_load_askew(void *items, const void *memory, const size_t bytes, bool)
{
    const unsigned before = (0U - (unsigned)(uintptr_t)memory) % 4, last = (unsigned)bytes / 4 - 1;
    const char *start = (const char *)memory;
    uint32_t ends = 0;
    FG_UNROLL
    for (unsigned k = 0; k < 4; k += sizeof(Part))
        ends += (uint32_t) * (const Part *)((k < before ? start : start + 4 * last) + k) << 8 * k;
    uint32_t low = ends << (32 - 8 * before) % 32;
    FG_UNROLL
    for (unsigned k = 0; k <= last; k++) {
        const uint32_t high =
            k < last ? ((const fg_bytes4 *)(start + before))[k] : ends >> 8 * before;
        fg_set_word(items, bytes, k, (uint32_t)(((uint64_t)high << 32 | low) << 8 * before >> 32));
        low = high;
    }
}

/* The next `count` bits, a power of two up to 32, from the bytes that hold them and no others. */
FG_INLINE uint32_t fg_bits_at(const uint8_t *bitmap, size_t first, const unsigned count)
{
    const uint8_t *bytes = bitmap + first / 8;
    const unsigned skipped = first % 8;
    const unsigned last = (skipped + count - 1) / 8;
    uint32_t bits = 0;
    FG_UNROLL
    for (unsigned k = 0; k < (count + 7) / 8; k++)
        bits |= (uint32_t)bytes[k] << 8 * k;
    /* If they end before one more byte, this is any that is safe to read. */
    const uint32_t beyond = count > 1 ? bytes[last] : 0;
    if (count <= 16)
        return (bits | beyond << 8 * ((count + 7) / 8)) >> skipped;
    return (uint32_t)((bits | (uint64_t)beyond << 32) >> skipped);
}

#define FG_READ_BITS(count, member, bitmap, first_bit)              \
    do {                                                            \
        const uint32_t bits = fg_bits_at(bitmap, first_bit, count); \
        FG_UNROLL                                                   \
        for (unsigned each = 0; each < (count); each++)             \
            items[each].member = bits >> each & 1;                  \
    } while (0)

#endif
