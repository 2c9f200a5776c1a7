/* The compiler builtins that platform/hip.h uses, modelled on AMD's ISA guides, so that its own
 * functions run on the emulator. A wave of 64 lanes is a GFX9, and one of 32 a GFX10. */
#ifndef AMD_BUILTINS_H
#define AMD_BUILTINS_H

#include <stdio.h>
#include <stdlib.h>

#include "emulator.h"
#include "rocm/hip/hip_runtime.h"

#if EMU_WARP == 64
#define __GFX9__
#endif

static inline unsigned amd_lane()
{
    return emu_thread() % EMU_WARP;
}

[[noreturn]] static inline void amd_unknown(int control)
{
    (void)fprintf(stderr, "emulator: this GPU has no control 0x%x\n", (unsigned)control);
    abort();
}

/* The place in its row of 16 from which a lane reads. It is outside 0 to 15 if there is none. */
static inline int amd_dpp_source(int control, int place)
{
    const int amount = control & 15;
    if (control <= 0xff) /* quad_perm */
        return (place & ~3) | (control >> 2 * (place & 3) & 3);
    if (control >= 0x101 && control <= 0x10f) /* row_shl */
        return place + amount;
    if (control >= 0x111 && control <= 0x11f) /* row_shr */
        return place - amount;
    if (control >= 0x121 && control <= 0x12f) /* row_ror */
        return (place - amount) & 15;
    if (control >= 0x160 && control <= 0x16f && EMU_WARP == 32) /* row_xmask */
        return place ^ amount;
    amd_unknown(control);
}

static inline uint32_t amd_dpp(uint32_t old, uint32_t word, int control, int rows, int banks,
                               bool zero_if_none, uint64_t active)
{
    const unsigned lane = amd_lane();
    const int source = amd_dpp_source(control, (int)(lane % 16));
    const bool exists = source >= 0 && source < 16;
    const uint64_t moved =
        emu_collective(control, word, exists ? lane / 16 * 16 + source : lane, active);
    if (!(rows >> lane / 16 & 1) || !(banks >> lane % 16 / 4 & 1))
        return old;
    return exists ? (uint32_t)moved : zero_if_none ? 0 : old;
}

/* Within each 32 lanes, a lane's number goes through three masks of five bits: and, or, xor. */
static inline uint32_t amd_swizzle(uint32_t word, int pattern, uint64_t active)
{
    if (pattern & 0x8000)
        amd_unknown(pattern);
    const unsigned source = ((amd_lane() & pattern) | pattern >> 5) ^ pattern >> 10;
    return (uint32_t)emu_collective(pattern, word, (amd_lane() & 32) | (source & 31), active);
}

/* Adds the bits of a mask that are below this lane's, in the half that starts at lane `first`. */
static inline unsigned amd_count_below(uint32_t mask, unsigned first, unsigned added)
{
    return added +
           __builtin_popcountll((uint64_t)mask << first & (((uint64_t)1 << amd_lane()) - 1));
}

/* The hardware knows which lanes are active. Here they are the calling function's `lanes`. A word
 * from any other is poisoned. */
#define __builtin_amdgcn_update_dpp(...) amd_dpp(__VA_ARGS__, lanes)
#define __builtin_amdgcn_ds_swizzle(word, pattern) amd_swizzle(word, pattern, lanes)
#define __builtin_amdgcn_ds_bpermute(address, word) \
    emu_collective(EMU_FETCH, word, (unsigned)(address) / 4 % EMU_WARP, lanes)
#define __builtin_amdgcn_mbcnt_lo(mask, added) amd_count_below(mask, 0, added)
#define __builtin_amdgcn_mbcnt_hi(mask, added) amd_count_below(mask, 32, added)

#define AMD_WHOLE(operation, word) \
    emu_collective(operation, word, 0, ~(uint64_t)0 >> (64 - EMU_WARP))
#define __builtin_amdgcn_ballot_w32(test) ((uint32_t)AMD_WHOLE(EMU_BALLOT, test))
#define __builtin_amdgcn_ballot_w64(test) AMD_WHOLE(EMU_BALLOT, test)
#define __builtin_amdgcn_uicmp(test, zero, not_equal) AMD_WHOLE(EMU_BALLOT, (test) != (zero))
#define __builtin_amdgcn_readfirstlane(word) AMD_WHOLE(EMU_UNIFORM, word)
#define __builtin_amdgcn_wave_barrier() ((void)AMD_WHOLE(EMU_SYNC, 0))
#define __builtin_amdgcn_s_barrier() emu_barrier(0)
#define __builtin_amdgcn_fence(order, scope) ((void)0)

#define __builtin_amdgcn_workgroup_id_x emu_block
#define __builtin_amdgcn_workitem_id_x emu_thread
#define __builtin_amdgcn_workitem_id_y() 0U
#define __builtin_amdgcn_workitem_id_z() 0U
#define __builtin_amdgcn_workgroup_size_x() 0U /* only ever multiplied by those zeros */
#define __builtin_amdgcn_workgroup_size_y() 0U

#define __hip_atomic_load(at, order, scope) __atomic_load_n(at, order)
#define __hip_atomic_store(at, value, order, scope) __atomic_store_n(at, value, order)
#define __hip_atomic_fetch_add(at, amount, order, scope) __atomic_fetch_add(at, amount, order)
#define ext_vector_type(words) vector_size(4 * (words))

#endif
