/* Items whose size suits no wide access. A block copies its tile of each array to a *tray* in
 * shared memory, 16 bytes at a time, and threads take whole items from there. Results go back the
 * same way. A tray has 16 bytes to spare, so that its items are aligned as those in memory are. */
#ifndef FOLDGEN_GPU_TRAYS_H
#define FOLDGEN_GPU_TRAYS_H

#include "foldgen/gpu/simt.h"
#include "foldgen/platform/writing.h"

#define FG_TRAY(name, bytes) FG_SHARED(fg_bytes16, name, (bytes) / 16 + 1)

/* Where the items from `memory` lie on a tray. */
template <class Item> FG_INLINE Item *fg_on_tray(fg_bytes16 *tray, Item *memory)
{
    return (Item *)((char *)tray + (uintptr_t)memory % 16);
}

FG_INLINE void fg_foresee_tray(const void *memory, unsigned bytes, const unsigned block)
{
    FG_ROLLED
    for (unsigned at = fg_thread() * 128; at < bytes; at += block * 128)
        fg_prefetch_l2((const char *)memory + at);
}

/* The block fills a tray, which is done after fg_await_copies and a barrier, or else empties one.
 * Each array has another `turn`, so that no warp waits for the single bytes at the ends of all. */
FG_INLINE void fg_carry(void *to, const void *from, unsigned bytes, const unsigned block,
                        const unsigned turn, const bool fills)
{
    const unsigned head = FG_MIN((0U - (unsigned)(uintptr_t)(fills ? from : to)) % 16, bytes);
    const unsigned parts = (bytes - head) / 16;
    fg_bytes16 *to_parts = (fg_bytes16 *)((char *)to + head);
    const fg_bytes16 *from_parts = (const fg_bytes16 *)((const char *)from + head);
    FG_ROLLED
    for (unsigned k = fg_thread(); k < parts; k += block) {
        if (fills)
            fg_start_copy(&to_parts[k], &from_parts[k]);
        else
            fg_write_whole(&to_parts[k], from_parts[k]);
    }
    const unsigned rank = (fg_thread() + 32 * turn) % block;
    const unsigned at = rank < head ? rank : rank + 16 * parts;
    if (at < bytes)
        ((char *)to)[at] = ((const char *)from)[at];
}

#endif
