/* Sets of a warp's lanes, and positions that they share. */
#ifndef FOLDGEN_GPU_LANES_H
#define FOLDGEN_GPU_LANES_H

#include "foldgen/gpu/simt.h"

/* at + row * FG_WARP + lane, which is below 2^32. With the low bits kept apart, a compiler sees
 * that each row of a bit mask is at a constant distance from the first. */
FG_INLINE size_t fg_lane_position(unsigned at, unsigned row)
{
    const unsigned first = at + fg_lane();
    return ((size_t)(first / FG_WARP) + row) * FG_WARP | first % FG_WARP;
}

/* How many of a set of lanes are below `lane`. */
FG_INLINE unsigned fg_lanes_below(fg_lanes lanes, unsigned lane)
{
    return fg_bits_set(lanes & (((fg_lanes)1 << lane) - 1));
}

/* `count` lanes from `first`; at least one. */
FG_INLINE fg_lanes fg_lane_run(unsigned first, unsigned count)
{
    return FG_ALL_LANES >> (FG_WARP - count) << first;
}

/* The size that `lane` has. If all lanes name the same one, the compiler knows that they agree. */
FG_INLINE size_t fg_fetch_size(size_t size, unsigned lane)
{
    const uint32_t low = fg_fetch_word((uint32_t)size, lane, FG_ALL_LANES);
    return (size_t)fg_fetch_word((uint32_t)(size >> 32), lane, FG_ALL_LANES) << 32 | low;
}

#endif
