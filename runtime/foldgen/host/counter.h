/* Subtrees that wait on a stack, as in a binary counter. */
#ifndef FOLDGEN_HOST_COUNTER_H
#define FOLDGEN_HOST_COUNTER_H

#include "foldgen/host/threads.h"

/* What a level of the stack takes. */
FG_INLINE size_t fg_room_for(size_t bytes)
{
    return FG_ROOM_ALIGNMENT * fg_divide_up(bytes, FG_ROOM_ALIGNMENT);
}

/* How many waiting subtrees are joined to that of the `count` items from `i` on. */
FG_INLINE int fg_joins_after(size_t i, size_t count, size_t length)
{
    return i + count < length ? __builtin_ctzll(i + count) - __builtin_ctzll(count)
                              : __builtin_popcountll(i);
}

#endif
