/* Pieces of a longer array. A state holds, from left to right, the largest whole subtrees that its
 * items make. Their sizes follow from its range: they rise to a pivot and then fall. */
#ifndef FOLDGEN_PIECES_H
#define FOLDGEN_PIECES_H

#include "foldgen/core/overlaps.h"

typedef struct fg_pieces_call {
    fg_call call;
    size_t first;
    fg_state_header header; /* set once the call is checked */
} fg_pieces_call;

static inline fg_state_header fg_state_header_of(uint64_t unit, uint64_t first, uint64_t count)
{
    fg_state_header header = {FG_STATE_MAGIC, FG_STATE_VERSION, unit, first, count, 0};
    const uint64_t words[] = {unit, first, count};
    for (size_t k = 0; k < 3; k++) {
        header.check = (header.check ^ words[k]) * 0x9e3779b97f4a7c15U + 1;
        header.check ^= header.check >> 32;
    }
    return header;
}

static inline bool fg_is_range(uint64_t first, uint64_t count)
{
    return first <= FG_STATE_LIMIT && count <= FG_STATE_LIMIT - first;
}

/* How many of a range's items lie before its pivot. There is a subtree for each set bit of that
 * number, and one for each set bit of the number after it. */
static inline uint64_t fg_before_pivot(uint64_t first, uint64_t count)
{
    if (first == 0)
        return 0;
    const unsigned level = fg_top_bit((first - 1) ^ (first + count));
    return ((first + count) >> level << level) - first;
}

/* The size of the first subtree of a range that is not empty. */
static inline uint64_t fg_first_subtree(uint64_t first, uint64_t count)
{
    const uint64_t before = fg_before_pivot(first, count);
    return before ? before & (0 - before) : (uint64_t)1 << fg_top_bit(count);
}

static inline size_t fg_count_subtrees(uint64_t first, uint64_t count)
{
    const uint64_t before = fg_before_pivot(first, count);
    return fg_bits_set(before) + fg_bits_set(count - before);
}

#endif
