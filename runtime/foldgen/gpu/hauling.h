/* Loading long chunks. If each lane read its own, one access would touch as many cache lines as
 * there are lanes, and L1 would bound the speed. So the warp reads a line's worth of each chunk
 * with neighbouring lanes, and deals the parts out through shared memory. */
#ifndef FOLDGEN_GPU_HAULING_H
#define FOLDGEN_GPU_HAULING_H

#include "foldgen/gpu/loads.h"

/* Each lane's share of the stage has a part to spare, so that lanes reach different banks. */
enum { FG_HAULED_BYTES = 128, FG_HAULING_PARTS = FG_HAULED_BYTES / 16 + 1 };

/* As fg_load_wide. The whole warp calls it, for consecutive chunks. */
template <class Part, unsigned bytes>
FG_INLINE void fg_haul(void *items, const void *memory, size_t, fg_bytes16 *stages)
{
    const unsigned count = bytes / sizeof(Part), most = FG_HAULED_BYTES / sizeof(Part);
    const unsigned lane = fg_lane();
    const Part *first = (const Part *)memory - (size_t)lane * count;
    Part *stage = (Part *)(stages + (size_t)(fg_thread() - lane) * FG_HAULING_PARTS), parts[count];
    FG_UNROLL
    for (unsigned k = 0; k < count; k++) {
        const unsigned done = k / most * most, each = FG_MIN(count - done, most);
        const unsigned part = (k - done) * FG_WARP + lane;
        parts[k] = first[part / each * count + done + part % each];
    }
    FG_UNROLL
    for (unsigned done = 0; done < count; done += most) {
        const unsigned each = FG_MIN(count - done, most);
        fg_sync_warp();
        FG_UNROLL
        for (unsigned k = 0; k < most;
             k++) { /* Until its count is a constant, it is not unrolled. */
            const unsigned part = k * FG_WARP + lane;
            if (k < each)
                stage[part / each * (each | 1) + part % each] = parts[done + k];
        }
        fg_sync_warp();
        FG_UNROLL
        for (unsigned k = 0; k < most; k++) {
            if (k >= each)
                continue;
            const Part part = stage[lane * (each | 1) + k];
            __builtin_memcpy((char *)items + (done + k) * sizeof part, &part, sizeof part);
        }
    }
}

#endif
