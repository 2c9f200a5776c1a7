/* A table of keys. Each key has a *cell* of 64 bits for each number in its accumulator, in a form
 * that is zero for no items and that one integer operation updates, in any order. So a table is
 * cleared with memset, and GPU threads share one by atomic operations. */
#ifndef FOLDGEN_CORE_CELLS_H
#define FOLDGEN_CORE_CELLS_H

#include "foldgen/math/limbs.h"
#ifdef FG_WARP
#include "foldgen/platform/atomics.h"
#endif

typedef enum fg_update {
    FG_CELL_SUM,
    FG_CELL_COUNT,   /* the sum of ones. In shared memory either half of the cell takes them */
    FG_CELL_PRODUCT, /* of numbers whose lowest bits are flipped */
    FG_CELL_OR,
    FG_CELL_XOR,
    FG_CELL_MAX
} fg_update;

typedef enum fg_sharing { FG_UNSHARED, FG_IN_BLOCK, FG_IN_GRID } fg_sharing;

/* Those of one key. Kernels make `sharing` a constant. */
typedef struct fg_cells {
    uint64_t *first;
    size_t gap;
    fg_sharing sharing;
} fg_cells;

FG_INLINE uint64_t *fg_cell(fg_cells cells, unsigned k)
{
    return cells.first + k * cells.gap;
}

FG_INLINE uint64_t fg_updated(uint64_t old, const fg_update update, uint64_t word)
{
    switch (update) {
    case FG_CELL_PRODUCT:
        return (old ^ 1) * (word ^ 1) ^ 1;
    case FG_CELL_OR:
        return old | word;
    case FG_CELL_XOR:
        return old ^ word;
    case FG_CELL_MAX:
        return FG_MAX(old, word);
    default:
        return old + word;
    }
}

#ifdef FG_WARP
template <class Word>
FG_INLINE void fg_update_atomically(Word *cell, const fg_sharing sharing, const fg_update update,
                                    Word word)
{
#define FG_UPDATE(atomic, operation)                   \
    if (sharing == FG_IN_GRID)                         \
        fg_atomic_send(atomic, operation, cell, word); \
    else                                               \
        (void)atomic(cell, word)
    if (update == FG_CELL_PRODUCT) {
        for (Word seen = fg_atomic_read(cell), old = ~seen; old != seen;) {
            old = seen;
            seen = fg_atomic_swap_if(cell, old, (Word)fg_updated(old, update, word));
        }
    } else if (update == FG_CELL_OR) {
        FG_UPDATE(fg_atomic_or, "or.b");
    } else if (update == FG_CELL_XOR) {
        FG_UPDATE(fg_atomic_xor, "xor.b");
    } else if (update == FG_CELL_MAX) {
        FG_UPDATE(fg_atomic_max, "max.u");
    } else {
        FG_UPDATE(fg_atomic_add, "add.u");
    }
#undef FG_UPDATE
}

/* Shared memory may have only loops for 64 bits. This adds to the low half, and gives what is left
 * to add to the high one. */
FG_INLINE uint32_t fg_add_low_half(uint64_t *cell, uint64_t word, bool *vanishes)
{
    const uint32_t low = (uint32_t)word, sum = fg_atomic_add((uint32_t *)cell, low) + low;
    *vanishes = sum == 0 && low != 0;
    return (uint32_t)(word >> 32) + (sum < low);
}
#endif

/* A `narrow` cell's high half means nothing. */
FG_INLINE void fg_update_cell(fg_cells cells, unsigned k, const fg_update update, const bool narrow,
                              uint64_t word)
{
    uint64_t *cell = fg_cell(cells, k);
    (void)narrow;
    if (cells.sharing == FG_UNSHARED) {
        *cell = fg_updated(*cell, update, word);
        return;
    }
#ifdef FG_WARP
    bool vanishes;
    if (word == 0)
        return;
    if (cells.sharing == FG_IN_BLOCK && update == FG_CELL_COUNT) {
        (void)fg_atomic_add((uint32_t *)cell + fg_thread() / 16 % 2, 1U); /* in a bank of its own */
    } else if (narrow) {
        fg_update_atomically((uint32_t *)cell, cells.sharing, update, (uint32_t)word);
    } else if (cells.sharing == FG_IN_GRID || update != FG_CELL_SUM) {
        fg_update_atomically(cell, cells.sharing, update, word);
    } else if (const uint32_t high = fg_add_low_half(cell, word, &vanishes)) {
        (void)fg_atomic_add((uint32_t *)cell + 1, high);
    }
#endif
}

/* Adds one table's cell to another's. Nothing else is changing the first. */
FG_INLINE void fg_merge_cell(fg_cells to, fg_cells from, unsigned k, const fg_update update,
                             const bool narrow)
{
    const uint64_t word = *fg_cell(from, k);
    const bool halves = update == FG_CELL_COUNT && to.sharing == FG_IN_GRID;
    fg_update_cell(to, k, update, narrow, halves ? (uint32_t)word + (word >> 32) : word);
}

/* ---- Floats as ranks, which rise from 0 for -infinity. A NaN has the highest. ---- */

#define FG_RANKS(name, type, word, bits_of, from_bits)                                          \
    FG_INLINE word fg_rank_##name(type value)                                                   \
    {                                                                                           \
        const word sign = ~(~(word)0 >> 1), bits = bits_of(value), lowest = bits_of(-INFINITY); \
        return value != value ? ~(word)0 : (bits & sign ? ~bits : bits | sign) - ~lowest;       \
    }                                                                                           \
    FG_INLINE type fg_of_rank_##name(word rank)                                                 \
    {                                                                                           \
        const word sign = ~(~(word)0 >> 1), bits = rank + ~bits_of(-INFINITY);                  \
        return rank == ~(word)0 ? NAN : from_bits(bits & sign ? bits ^ sign : ~bits);           \
    }

FG_RANKS(f32, float, uint32_t, fg_float_bits, fg_bits_float)
FG_RANKS(f64, double, uint64_t, fg_double_bits, fg_bits_double)

/* ---- Indices of extremes, which a second sweep finds. The least has the highest word. ---- */

FG_INLINE uint64_t fg_index_word(int64_t index, bool negative)
{
    return index < 0 ? 0 : ~((uint64_t)index << 1 | negative);
}

FG_INLINE int64_t fg_index_of(uint64_t word)
{
    return (int64_t)~word >> 1;
}

/* Zeros of either sign have one rank, so the index says which was first. */
#define FG_SIGNED_AS(value, word) ((value) != 0 ? (value) : (word) % 2 ? 0.0F : -0.0F)

/* ---- Exact sums: a cell of flags, and then limbs, which carry when they wrap round ---- */

enum {
    FG_SAW_MINUS_ZERO = 1,
    FG_SAW_OTHER = 2, /* it need not be set while some limb is not zero */
    FG_SAW_INFINITY = 4,
    FG_SAW_MINUS_INFINITY = 8,
    FG_FIRST_LIMB_f32 = FG_PLACES_f32 / 32,
    FG_FIRST_LIMB_f64 = 0,
    FG_LIMB_CELLS_f32 = 10,
    FG_LIMB_CELLS_f64 = FG_LIMBS
};

FG_INLINE void fg_flag_sum(fg_cells cells, unsigned sum, unsigned flags)
{
    fg_update_cell(cells, sum, FG_CELL_OR, true, flags);
}

/* Returns what carries into the next limb. */
FG_INLINE int64_t fg_add_to_cell(fg_cells cells, unsigned sum, unsigned limb, int64_t amount)
{
    uint64_t *cell = fg_cell(cells, sum + 1 + limb);
    uint64_t added = (uint64_t)amount, old = 0;
    bool vanishes = false;
    if (cells.sharing == FG_UNSHARED) {
        old = *cell;
        *cell = old + added;
    }
#ifdef FG_WARP
    if (cells.sharing == FG_IN_GRID)
        old = fg_atomic_add(cell, added);
    if (cells.sharing == FG_IN_BLOCK) {
        const uint32_t high = fg_add_low_half(cell, added, &vanishes);
        added = (uint64_t)high << 32;
        old = high ? (uint64_t)fg_atomic_add((uint32_t *)cell + 1, high) << 32 : 1;
    }
#endif
    const uint64_t total = old + added;
    if (vanishes || total == 0)
        fg_flag_sum(cells, sum, FG_SAW_OTHER);
    if ((int64_t)((old ^ total) & (added ^ total)) >= 0)
        return 0;
    return (int64_t)added < 0 ? -((int64_t)1 << 32) : (int64_t)1 << 32;
}

FG_INLINE void fg_add_to_cells(fg_cells cells, unsigned sum, unsigned limb, int64_t amount)
{
    while (amount != 0)
        amount = fg_add_to_cell(cells, sum, limb++, amount);
}

/* For an item that is zero or not finite. A NaN counts as both infinities. */
FG_INLINE unsigned fg_flags_of(double value)
{
    if (value == 0)
        return fg_double_bits(value) ? FG_SAW_MINUS_ZERO : FG_SAW_OTHER;
    return (value < 0 ? 0 : FG_SAW_INFINITY) | (value > 0 ? 0 : FG_SAW_MINUS_INFINITY);
}

FG_INLINE void fg_add_to_sum_f32(fg_cells cells, unsigned sum, float value)
{
    if ((fg_float_bits(value) << 1) - 1 >= (0xffU << 24) - 1)
        fg_flag_sum(cells, sum, fg_flags_of(value));
    else
        fg_add_to_cells(cells, sum, fg_limb_of(value), (int64_t)fg_units_of(value));
}

FG_INLINE void fg_add_to_sum_f64(fg_cells cells, unsigned sum, double value)
{
    const fg_addend addend = fg_addend_of(value);
    if (addend.units == 0)
        fg_flag_sum(cells, sum, fg_flags_of(value));
    fg_add_to_cells(cells, sum, addend.place / 32, fg_lowest_digit(addend));
    fg_add_to_cells(cells, sum, addend.place / 32 + 1, fg_upper_digits(addend));
}

FG_INLINE void fg_merge_sum(fg_cells to, fg_cells from, unsigned sum, unsigned limbs)
{
    fg_merge_cell(to, from, sum, FG_CELL_OR, true);
    for (unsigned k = 0; k < limbs; k++)
        fg_add_to_cells(to, sum, k, (int64_t)*fg_cell(from, sum + 1 + k));
}

/* Sets `limbs` to a sum whose cells are those from `first` on, and gives its shadow. */
FG_INLINE double fg_read_sum(fg_cells cells, unsigned sum, unsigned first, unsigned count,
                             fg_limbs *limbs)
{
    unsigned flags = (unsigned)*fg_cell(cells, sum);
    fg_clear_limbs(limbs, 1);
    for (unsigned k = first; k < first + count && k < FG_LIMBS; k++) {
        int64_t word = (int64_t)*fg_cell(cells, sum + 1 + k - first);
        if (word == 0)
            continue;
        flags |= FG_SAW_OTHER;
        fg_reach_limbs(limbs, k, FG_MIN(k + 2, (unsigned)FG_LIMBS));
        if (k + 1 < FG_LIMBS)
            limbs->limb[k] += fg_take_signed_digit(&word);
        limbs->limb[k + (k + 1 < FG_LIMBS)] += word;
    }
    const double up = flags & FG_SAW_INFINITY ? INFINITY : flags & FG_SAW_OTHER ? 0.0 : -0.0;
    return flags & FG_SAW_MINUS_INFINITY ? up - INFINITY : up;
}

/* Whether that sum has any items. */
FG_INLINE bool fg_has_addends(fg_cells cells, unsigned sum, const fg_limbs *limbs)
{
    return (uint32_t)*fg_cell(cells, sum) != 0 || limbs->low != limbs->high;
}

#endif
