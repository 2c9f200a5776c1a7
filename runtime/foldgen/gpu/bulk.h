/* An accumulator that is too large for a GPU thread's registers.
 *
 * Kernels pass accumulators by value, and nvcc spells out every such copy member by member, which
 * for a thousand members takes minutes. In this wrapper each copy is one loop. */
#ifndef FOLDGEN_BULK_H
#define FOLDGEN_BULK_H

#include "foldgen/math/convert.h"

#if defined(__CUDACC__) || defined(__HIP__)
#define FG_DEVICE_METHOD __device__
#else
#define FG_DEVICE_METHOD
#endif

template <class Value> struct fg_bulk {
    Value value;

    fg_bulk() = default;
    FG_DEVICE_METHOD fg_bulk(const Value &from)
    {
        FG_COPY_LARGE(value, from);
    }
    FG_DEVICE_METHOD fg_bulk(const fg_bulk &from) : fg_bulk(from.value)
    {
    }
    FG_DEVICE_METHOD fg_bulk &operator=(const fg_bulk &from)
    {
        if (this != &from)
            FG_COPY_LARGE(value, from.value);
        return *this;
    }
    FG_DEVICE_METHOD operator const Value &() const
    {
        return value;
    }
};

#endif
