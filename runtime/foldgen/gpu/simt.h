/* What kernels share whatever their types: moving values between lanes and between blocks.
 * Every `bytes` is a constant, so these unroll into register moves. */
#ifndef FOLDGEN_SIMT_H
#define FOLDGEN_SIMT_H

#include "foldgen/core/sizes.h"
#include "foldgen/platform/platform.h"

/* The widest access, up to 16 bytes, that divides `bytes`. */
#define FG_GRAIN(bytes) (((bytes) | 16U) & ~(((bytes) | 16U) - 1U))

#define FG_ALL_LANES (~(fg_lanes)0)
#define FG_WORDS(bytes) (((bytes) + 3) / 4)

/* The most warps that a block of this many threads has on any GPU. */
#define FG_MOST_WARPS(threads) (((threads) + 31) / 32)

/* The warps that this many threads fill here. */
#define FG_WARPS(threads) (((threads) + FG_WARP - 1) / FG_WARP)

/* The least power of two that holds this many lanes. */
#define FG_TEAM(lanes)                                                                       \
    (1U << (((lanes) > 1) + ((lanes) > 2) + ((lanes) > 4) + ((lanes) > 8) + ((lanes) > 16) + \
            ((lanes) > 32)))

/* Runs a statement for each k below `count`, which are the parts of a value of `bytes`. Unrolled,
 * that keeps the value in registers. One too large for them would only take minutes to compile. */
#define FG_REGISTER_BYTES 512
/* clang-format off */
#define FG_EACH_PART(count, bytes, ...) \
    if ((bytes) <= FG_REGISTER_BYTES) FG_UNROLL for (size_t k = 0; k < (count); k++) __VA_ARGS__; \
    else FG_ROLLED for (size_t k = 0; k < (count); k++) __VA_ARGS__
/* clang-format on */

/* Sets each word k of a value. */
#define FG_SET_WORDS(value, bytes, word) \
    FG_EACH_PART(FG_WORDS(bytes), bytes, fg_set_word(value, bytes, k, word))

#define fg_lane() ((unsigned)(fg_thread() % FG_WARP))
#define fg_warp() ((unsigned)fg_uniform(fg_thread() / FG_WARP))

FG_INLINE uint32_t fg_get_word(const void *value, size_t bytes, size_t k)
{
    uint32_t word = 0;
    __builtin_memcpy(&word, (const char *)value + 4 * k, fg_least(4, bytes - 4 * k));
    return word;
}

FG_INLINE void fg_set_word(void *value, size_t bytes, size_t k, uint32_t word)
{
    __builtin_memcpy((char *)value + 4 * k, &word, fg_least(4, bytes - 4 * k));
}

/* Swaps a value with the lane whose index differs by the bit `distance`. */
FG_INLINE void fg_exchange(void *value, size_t bytes, unsigned distance, fg_lanes lanes)
{
    FG_SET_WORDS(value, bytes, fg_exchange_word(fg_get_word(value, bytes, k), distance, lanes));
}

/* Replaces a value with the one in `lane`. */
FG_INLINE void fg_fetch(void *value, size_t bytes, unsigned lane, fg_lanes lanes)
{
    lane = fg_disguise(lane);
    FG_SET_WORDS(value, bytes, fg_fetch_word(fg_get_word(value, bytes, k), lane, lanes));
}

FG_INLINE uint32_t fg_either(uint32_t kept, uint32_t taken, bool take)
{
    return take ? taken : kept;
}

/* Sets `value` to `other` if `take`. Unlike `?:` on structs, it keeps both in registers. */
FG_INLINE void fg_select(void *value, size_t bytes, bool take, const void *other)
{
    FG_SET_WORDS(value, bytes,
                 fg_either(fg_get_word(value, bytes, k), fg_get_word(other, bytes, k), take));
}

/* Leaves a value in slot `slot` of the scratch memory, for another block. */
FG_INLINE void fg_put_partial(uint32_t *partials, size_t slot, const void *value, size_t bytes)
{
    FG_EACH_PART(FG_WORDS(bytes), bytes,
                 partials[slot * FG_WORDS(bytes) + k] = fg_get_word(value, bytes, k));
}

FG_INLINE void fg_get_partial(const uint32_t *partials, size_t slot, void *value, size_t bytes)
{
    FG_SET_WORDS(value, bytes, fg_read_published(&partials[slot * FG_WORDS(bytes) + k]));
}

/* Whether this warp is the last of `expected` to arrive. If so it can read what all of them wrote,
 * and the ticket is ready for the next launch. No warp waits for another. */
FG_INLINE bool fg_last_to_arrive(uint32_t *ticket, uint32_t expected)
{
    uint32_t before = 0;
    fg_sync_warp();
    if (fg_lane() == 0)
        before = fg_take_ticket(ticket, expected);
    if (fg_fetch_word(before, 0, FG_ALL_LANES) != expected - 1)
        return false;
    fg_acquire_warp();
    return true;
}

#endif
