/* The generator's arithmetic on sizes, for the types whose size only the C compiler knows. */
#ifndef FOLDGEN_CORE_OPAQUE_H
#define FOLDGEN_CORE_OPAQUE_H

#include "foldgen/core/sizes.h"

/* How many things of `size` bytes fit in `room`, as a power of two from 1 to 32. */
#define FG_FIT(size, room)                                                            \
    (1 << ((2 * (size) <= (room)) + (4 * (size) <= (room)) + (8 * (size) <= (room)) + \
           (16 * (size) <= (room)) + (32 * (size) <= (room))))

/* How many consecutive items a thread takes: `bytes` of them, or as many more as make whole 16-byte
 * accesses, if those fit in its registers. */
#define FG_CHUNK(size, bytes) \
    FG_MAX(FG_FIT(size, bytes), (size) <= 8 * FG_GRAIN(size) ? (int)(16 / FG_GRAIN(size)) : 1)

#ifdef __cplusplus
template <size_t first, size_t... rest> struct fg_widest {
    enum { bytes = FG_MAX(first, (size_t)fg_widest<rest...>::bytes) };
};
template <size_t last> struct fg_widest<last> {
    enum { bytes = last };
};
#endif

#endif
