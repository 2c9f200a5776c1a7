/* Storing misaligned chunks. Item by item, each would write a little of many sectors, many times
 * over. So the lanes that have consecutive chunks deal them out through shared memory, and store
 * neighbouring items. */
#ifndef FOLDGEN_GPU_DEALING_H
#define FOLDGEN_GPU_DEALING_H

#include "foldgen/gpu/simt.h"

/* Runs a statement for each k below a constant. */
#define FG_EACH_OF(count, ...)                 \
    do {                                       \
        FG_UNROLL                              \
        for (unsigned k = 0; k < (count); k++) \
            __VA_ARGS__;                       \
    } while (0)

typedef struct fg_dealer {
    bool on;
    fg_bytes16 *stage; /* a chunk for each of the warp's lanes */
    unsigned rank, width;
    bool filled;   /* every lane has a whole chunk; otherwise there are */
    unsigned left; /* this many items */
} fg_dealer;

template <class Part, unsigned count> struct alignas(FG_GRAIN(count * sizeof(Part))) fg_hand {
    Part parts[count];
};

/* Where a byte of the hands lies in the stage. Those of several times 16 bytes would all start in
 * the same few banks, so each row of 128 has its sixteens in another order. */
FG_INLINE unsigned fg_shuffled(unsigned byte, const size_t hand_bytes, const size_t part_bytes)
{
    const bool crowds = 128 % hand_bytes == 0 && hand_bytes > 16 && part_bytes <= 16;
    return crowds ? byte ^ (byte / 8 & (unsigned)(hand_bytes - 16)) : byte;
}

template <class Part, unsigned count>
FG_INLINE void fg_deal(Part *memory, fg_hand<Part, count> hand, fg_dealer dealer)
{
    const unsigned bytes = sizeof hand, grain = FG_GRAIN(bytes), size = sizeof(Part);
    char *stage = (char *)dealer.stage;
    const unsigned back = dealer.rank * (count - 1), first = fg_lane() * count - back;
    FG_EACH_OF(bytes / grain,
               __builtin_memcpy(
                   __builtin_assume_aligned(
                       stage + fg_shuffled(fg_lane() * bytes + k * grain, bytes, size), grain),
                   (char *)&hand + k * grain, grain));
    fg_sync_warp();
    FG_EACH_OF(count, hand.parts[k] =
                          *(const Part *)(stage + fg_shuffled((first + k * dealer.width) * size,
                                                              bytes, size)));
    const int left = (int)(dealer.left - dealer.rank);
    memory -= back;
    FG_UNROLL
    for (unsigned k = 0; k < count; k++, memory += dealer.width)
        if (dealer.filled || (int)(k * dealer.width) < left)
            *memory = hand.parts[k];
    fg_sync_warp();
}

#endif
