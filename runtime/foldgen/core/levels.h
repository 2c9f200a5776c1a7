/* Finding an item of a unit with dims.
 *
 * A *track* is a number that each index moves by a stride of its own, such as an operand's
 * position. A *level* is a dim, or several that merge because every track runs straight on from one
 * to the next. A unit's `args` hold its levels, fastest first, and for each a row of *steps*, one
 * for each track. Tracks and steps wrap around, so a negative stride is a large one.
 *
 * The *inner* levels number the items of a line, and the *outer* ones number the lines. In a
 * reduction a line is the items of one result. */
#ifndef FOLDGEN_CORE_LEVELS_H
#define FOLDGEN_CORE_LEVELS_H

#include "foldgen/core/sizes.h"
#include "foldgen/platform/platform.h"

/* Keeps a place in registers. */
#ifdef FG_WARP
#define FG_IN_FULL FG_UNROLL
#else
#define FG_IN_FULL _Pragma("GCC unroll 16")
#endif

typedef struct fg_level {
    size_t extent;
    uint64_t factor;       /* with `shift`, divides by the extent, unless the level is narrow */
    uint32_t small_factor; /* does so for numbers below 2^31 */
    uint32_t starts;       /* a bit at each multiple of the extent */
    unsigned shift;
    bool regular; /* see fg_mark_regular */
    bool narrow;  /* only numbers below 2^31 are divided */
    bool last;    /* the levels after it have an extent of 1 */
} fg_level;

/* A level that divides the numbers below `count`, which is at most 2^63. */
static inline fg_level fg_level_of(size_t extent, size_t count)
{
    const bool narrow = FG_MAX(count, extent) < (size_t)1 << 31;
    fg_level level = {extent, 0, 0, 1, fg_log2_up(extent), false, narrow, true};
    for (size_t bit = extent; bit < 32; bit += extent)
        level.starts |= (uint32_t)1 << bit;
    /* The factors are 2^(31 + shift) / extent and 2^(63 + shift) / extent, rounded up. */
    uint64_t rest = ((uint64_t)1 << level.shift) - 1;
    if (extent < (size_t)1 << 31)
        level.small_factor = (uint32_t)((rest << 31 | 0x7fffffff) / extent + 1);
    for (unsigned bit = 0; !narrow && bit < 64; bit++) {
        level.factor = 2 * level.factor + (rest >= extent);
        rest = 2 * (rest >= extent ? rest - extent : rest) + 1;
    }
    level.factor++;
    return level;
}

FG_INLINE unsigned fg_narrow_quotient(const fg_level *level, unsigned number)
{
#ifdef __CUDA_ARCH__ /* where the plain product takes three instructions */
    return __umulhi(2 * number, level->small_factor) >> level->shift;
#else
    return (unsigned)((uint64_t)(2 * number) * level->small_factor >> 32) >> level->shift % 32;
#endif
}

FG_INLINE size_t fg_wide_quotient(const fg_level *level, size_t number)
{
    const uint64_t low = (uint32_t)(2 * (uint64_t)number), high = (uint64_t)number >> 31;
    const uint64_t below = (uint32_t)level->factor, above = level->factor >> 32;
    const uint64_t middle = high * below + (low * below >> 32);
    return (high * above + (middle >> 32) + ((low * above + (uint32_t)middle) >> 32)) >>
           level->shift;
}

/* Lets a compiler use 32 bits for a number that is known to be narrow. */
FG_INLINE size_t fg_cut(size_t number, bool narrow)
{
    return narrow ? (unsigned)number : number;
}

/* Divides a number by a level's extent, and returns the remainder. */
FG_INLINE size_t fg_take_digit(size_t *number, const fg_level *level, bool narrow)
{
    const size_t whole = *number;
    *number = narrow ? fg_narrow_quotient(level, (unsigned)whole) : fg_wide_quotient(level, whole);
    return narrow ? (unsigned)whole - (unsigned)*number * (unsigned)level->extent
                  : whole - *number * level->extent;
}

FG_INLINE void fg_advance(size_t *at, const unsigned tracks, const size_t *step, size_t count)
{
    FG_IN_FULL
    for (unsigned track = 0; track < tracks; track++)
        at[track] += count * step[track];
}

/* Some neighbouring levels of a unit's `args`. */
typedef struct fg_levels {
    const fg_level *level;
    const size_t *steps;
    unsigned count, tracks;
} fg_levels;

/* A number's places in the first two of them. */
typedef struct fg_digits {
    size_t first, second;
} fg_digits;

FG_INLINE fg_digits fg_locate_as(size_t *at, fg_levels levels, size_t number, const bool narrow)
{
    fg_digits digits = {0, 0};
    FG_IN_FULL
    for (unsigned k = 0; k < levels.count; k++) {
        const bool last = k + 1 == levels.count || (levels.count > 3 && levels.level[k].last);
        const size_t digit =
            last ? fg_cut(number, narrow) : fg_take_digit(&number, &levels.level[k], narrow);
        fg_advance(at, levels.tracks, levels.steps + (size_t)k * levels.tracks, digit);
        digits.first = k == 0 ? digit : digits.first;
        digits.second = k == 1 ? digit : digits.second;
        if (last)
            break;
    }
    return digits;
}

/* Moves a place on to the item, or the line, that has this number. */
FG_INLINE fg_digits fg_locate(size_t *at, fg_levels levels, size_t number)
{
    return levels.count > 1 && levels.level->narrow ? fg_locate_as(at, levels, number, true)
                                                    : fg_locate_as(at, levels, number, false);
}

#endif
