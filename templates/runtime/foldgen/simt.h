/* What kernels share whatever their types: moving values between lanes, blocks and memory.
 * Every `bytes` is a constant, so these unroll into register moves. */
#ifndef FOLDGEN_SIMT_H
#define FOLDGEN_SIMT_H

#include "foldgen/platform.h"
#include "foldgen/sizes.h"

#define FG_ALL_LANES (~(fg_lanes)0)
#define FG_WORDS(bytes) (((bytes) + 3) / 4)

/* The most warps that a block of this many threads has on any GPU. */
#define FG_MOST_WARPS(threads) (((threads) + 31) / 32)

/* The warps that this many threads fill here. */
#define FG_WARPS(threads) (((threads) + FG_WARP - 1) / FG_WARP)

/* The least power of two that holds this many lanes. */
#define FG_TEAM(lanes) (1U << (((lanes) > 1) + ((lanes) > 2) + ((lanes) > 4) + ((lanes) > 8) + ((lanes) > 16) + ((lanes) > 32)))

FG_INLINE unsigned fg_lane(void)
{
    return fg_thread() % FG_WARP;
}

FG_INLINE unsigned fg_warp(void)
{
    return fg_uniform(fg_thread() / FG_WARP);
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
    FG_UNROLL
    for (size_t k = 0; k < FG_WORDS(bytes); k++)
        fg_set_word(value, bytes, k, fg_exchange_word(fg_get_word(value, bytes, k), distance, lanes));
}

/* Replaces a value with the one in `lane`. */
FG_INLINE void fg_fetch(void *value, size_t bytes, unsigned lane, fg_lanes lanes)
{
    FG_UNROLL
    for (size_t k = 0; k < FG_WORDS(bytes); k++)
        fg_set_word(value, bytes, k, fg_fetch_word(fg_get_word(value, bytes, k), lane, lanes));
}

/* Sets `value` to `other` if `take`. Unlike `?:` on structs, it keeps both in registers. */
FG_INLINE void fg_select(void *value, size_t bytes, bool take, const void *other)
{
    FG_UNROLL
    for (size_t k = 0; k < FG_WORDS(bytes); k++) {
        const uint32_t kept = fg_get_word(value, bytes, k);
        const uint32_t taken = fg_get_word(other, bytes, k);
        fg_set_word(value, bytes, k, take ? taken : kept);
    }
}

/* A thread's own stack. Small values shift up and down it: an index that varies would move the
 * whole array from registers to memory. */
#define FG_PUSH(stack, depth, value) \
    do { \
        FG_UNROLL \
        for (size_t each = sizeof(value) <= 16 ? sizeof(stack) / sizeof(value) - 1 : 0; each > 0; each--) \
            (stack)[each] = (stack)[each - 1]; \
        (stack)[sizeof(value) <= 16 ? 0 : (depth)] = (value); \
        (depth)++; \
    } while (0)

#define FG_POP(stack, depth, value) \
    do { \
        (depth)--; \
        (value) = (stack)[sizeof(value) <= 16 ? 0 : (depth)]; \
        FG_UNROLL \
        for (size_t each = 1; sizeof(value) <= 16 && each < sizeof(stack) / sizeof(value); each++) \
            (stack)[each - 1] = (stack)[each]; \
    } while (0)

/* Leaves a value in slot `slot` of the scratch memory, for another block. */
FG_INLINE void fg_put_partial(uint32_t *partials, size_t slot, const void *value, size_t bytes)
{
    FG_UNROLL
    for (size_t k = 0; k < FG_WORDS(bytes); k++)
        partials[slot * FG_WORDS(bytes) + k] = fg_get_word(value, bytes, k);
}

FG_INLINE void fg_get_partial(const uint32_t *partials, size_t slot, void *value, size_t bytes)
{
    FG_UNROLL
    for (size_t k = 0; k < FG_WORDS(bytes); k++)
        fg_set_word(value, bytes, k, fg_read_published(&partials[slot * FG_WORDS(bytes) + k]));
}

/* Whether this warp is the last of `expected` to arrive. If so it can read what all of them wrote,
 * and the ticket is ready for the next launch. No warp waits for another. */
FG_INLINE bool fg_last_to_arrive(uint32_t *ticket, uint32_t expected)
{
    uint32_t before = 0;
    fg_release_warp();
    if (fg_lane() == 0)
        before = fg_take_ticket(ticket, expected);
    if (fg_fetch_word(before, 0, FG_ALL_LANES) != expected - 1)
        return false;
    fg_acquire_warp();
    return true;
}

/* Whether fg_load_wide and fg_store_wide can move `bytes` at this address. */
FG_INLINE bool fg_is_wide(const void *memory, size_t bytes)
{
    return (uintptr_t)memory % FG_GRAIN(bytes) == 0;
}

typedef uint32_t __attribute__((may_alias)) fg_bytes4;
typedef uint16_t __attribute__((may_alias)) fg_bytes2;

#define FG_LOAD_AS(grain, read) \
    do { \
        const grain part = read((const grain *)((const char *)memory + at)); \
        __builtin_memcpy((char *)items + at, &part, sizeof part); \
    } while (0)

/* Reads memory into registers by the widest accesses that divide `bytes`. `once` says that the
 * caches need not keep it. Longer chunks always use them, as their accesses share sectors. */
FG_INLINE void fg_load_wide(void *items, const void *memory, size_t bytes, bool once)
{
    FG_UNROLL
    for (size_t at = 0; at < bytes; at += FG_GRAIN(bytes)) {
        if (bytes == 16 && once)
            FG_LOAD_AS(fg_bytes16, fg_read_once);
        else if (FG_GRAIN(bytes) == 16)
            FG_LOAD_AS(fg_bytes16, *);
        else if (FG_GRAIN(bytes) == 8)
            FG_LOAD_AS(fg_bytes8, *);
        else if (FG_GRAIN(bytes) == 4)
            FG_LOAD_AS(fg_bytes4, *);
        else if (FG_GRAIN(bytes) == 2)
            FG_LOAD_AS(fg_bytes2, *);
        else
            FG_LOAD_AS(unsigned char, *);
    }
}

#define FG_STORE_AS(grain) \
    do { \
        grain part; \
        __builtin_memcpy(&part, (const char *)items + at, sizeof part); \
        *(grain *)((char *)memory + at) = part; \
    } while (0)

FG_INLINE void fg_store_wide(void *memory, const void *items, size_t bytes)
{
    FG_UNROLL
    for (size_t at = 0; at < bytes; at += FG_GRAIN(bytes)) {
        if (FG_GRAIN(bytes) == 16)
            FG_STORE_AS(fg_bytes16);
        else if (FG_GRAIN(bytes) == 8)
            FG_STORE_AS(fg_bytes8);
        else if (FG_GRAIN(bytes) == 4)
            FG_STORE_AS(fg_bytes4);
        else if (FG_GRAIN(bytes) == 2)
            FG_STORE_AS(fg_bytes2);
        else
            FG_STORE_AS(unsigned char);
    }
}

/* Moves one member of `count` items in registers from or to its array in memory. */
#define FG_READ_CHUNK(items, count, member, memory, once) \
    do { \
        __typeof__((items)->member) moved[count]; \
        fg_load_wide(moved, memory, sizeof moved, once); \
        FG_UNROLL \
        for (int each = 0; each < (count); each++) \
            __builtin_memcpy(&(items)[each].member, &moved[each], sizeof *moved); \
    } while (0)

#define FG_WRITE_CHUNK(items, count, member, memory) \
    do { \
        __typeof__((items)->member) moved[count]; \
        FG_UNROLL \
        for (int each = 0; each < (count); each++) \
            __builtin_memcpy(&moved[each], &(items)[each].member, sizeof *moved); \
        fg_store_wide(memory, moved, sizeof moved); \
    } while (0)

#endif
