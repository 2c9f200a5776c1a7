/* Bitmaps, lowest bit first. */
#ifndef FOLDGEN_BITS_H
#define FOLDGEN_BITS_H

#include "foldgen/platform/platform.h"

FG_INLINE bool fg_bit(const uint8_t *bitmap, size_t place)
{
    return bitmap[(ptrdiff_t)place >> 3] >> place % 8 & 1;
}

/* An fg_array of the bytes that hold n bits from `first`. */
#define FG_BITMAP(name, bitmap, first, n)                                                  \
    {                                                                                      \
        name, (const void *)((uintptr_t)(bitmap) + ((bitmap) ? (first) / 8 : 0)), FG_ONCE, \
            (n) > 0 ? ((first) % 8 + (n) + 7) / 8 : 0, 1, 0, 0                             \
    }

#endif
