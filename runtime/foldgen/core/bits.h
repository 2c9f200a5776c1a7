/* Bitmaps, lowest bit first. */
#ifndef FOLDGEN_BITS_H
#define FOLDGEN_BITS_H

#include "foldgen/platform/platform.h"

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define FG_BIT_OF_EACH_BYTE UINT64_C(0x0102040810204080)
#else
#define FG_BIT_OF_EACH_BYTE UINT64_C(0x8040201008040201)
#endif

FG_INLINE bool fg_bit(const uint8_t *bitmap, size_t place)
{
    return bitmap[(ptrdiff_t)place >> 3] >> place % 8 & 1;
}

/* Makes a byte of each of the low eight bits. */
FG_INLINE void fg_spread_byte(uint8_t *bytes, unsigned bits)
{
    const uint64_t spread = (bits & 0xff) * UINT64_C(0x0101010101010101) & FG_BIT_OF_EACH_BYTE;
    memcpy(bytes, &spread, sizeof spread);
}

/* The same for `count` bits, so that loops on the CPU vectorise. */
FG_INLINE void fg_spread_bits(uint8_t *bytes, const uint8_t *bitmap, size_t first, size_t count)
{
    const uint8_t *low = bitmap + first / 8;
    const uint8_t *high = low + (first % 8 > 0);
    for (size_t k = 0; k < count / 8; k++)
        fg_spread_byte(bytes + 8 * k, (low[k] | (unsigned)high[k] << 8) >> first % 8);
    for (size_t k = count - count % 8; k < count; k++)
        bytes[k] = fg_bit(bitmap, first + k);
}

/* An fg_array of the bytes that hold n bits from `first`. */
#define FG_BITMAP(name, bitmap, first, n)                                                  \
    {                                                                                      \
        name, (const void *)((uintptr_t)(bitmap) + ((bitmap) ? (first) / 8 : 0)), FG_ONCE, \
            (n) > 0 ? ((first) % 8 + (n) + 7) / 8 : 0, 1, 0, 0                             \
    }

#endif
