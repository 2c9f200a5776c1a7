/* Random strides for the operands of a unit with dims. */
#include "units.h"

/* An operand's halos and steps may take its array to this many times its items, and a bit more. */
enum { MOST_GROWTH = 4, SPARE_PLACES = 4096 };

void shuffle_dims(size_t rank, size_t *order)
{
    for (size_t k = 0; k < rank; k++) {
        const size_t other = random_below(k + 1);
        order[k] = k;
        order[k] = order[other];
        order[other] = k;
    }
}

/* From one item of a dim to the next, where the faster dims take `filled` places. */
static size_t draw_pitch(layout kind, size_t filled, size_t faster_pitch)
{
    if (kind == PACKED || kind == REVERSED || kind == BROADCAST)
        return filled;
    if (filled == 1)
        return kind == ANY_VIEW && random_below(3) == 0 ? 2 + random_below(2) : 1;
    const size_t pitches[] = {filled,     filled + faster_pitch,  filled + 2 * faster_pitch,
                              filled + 1, (filled / 16 + 1) * 16, 2 * filled};
    return pitches[random_below(sizeof pitches / sizeof *pitches)];
}

/* Reversed, or for an input a broadcast or a sliding window. With one item, any stride serves. */
static ptrdiff_t distort(ptrdiff_t stride, size_t extent, bool written)
{
    static const ptrdiff_t unused[] = {0, 1, -7, PTRDIFF_MAX, PTRDIFF_MIN};
    const size_t choice = random_below(10);
    if (extent == 1 && choice < sizeof unused / sizeof *unused)
        return unused[choice];
    if (!written && choice >= 7)
        return choice == 7;
    return choice < 3 ? -stride : stride;
}

void draw_strides(layout kind, bool written, size_t rank, const size_t *extents, ptrdiff_t *strides)
{
    const bool shuffled = kind == SHUFFLED || (kind == ANY_VIEW && random_below(2));
    const uint64_t chosen = random_below(3) ? random_bits() : ~(uint64_t)0; /* a bit for each dim */
    size_t order[MOST_DIMS] = {0}, items = 1;
    shuffle_dims(rank, order);
    for (size_t d = 0; d < rank; d++)
        items *= extents[d];
    size_t filled = 1, pitch = 1, slower_items = items;
    for (size_t k = 0; k < rank; k++) { /* the fastest first */
        const size_t d = shuffled ? order[k] : kind == FORTRAN_BOX ? k : rank - 1 - k;
        const size_t extent = extents[d] ? extents[d] : 1;
        pitch = draw_pitch(kind, filled, pitch);
        if (pitch * slower_items > MOST_GROWTH * items + SPARE_PLACES)
            pitch = filled;
        strides[d] = (ptrdiff_t)pitch;
        if (kind == ANY_VIEW)
            strides[d] = distort(strides[d], extents[d], written);
        if (kind == REVERSED && (chosen >> d & 1))
            strides[d] = -strides[d];
        if (kind == BROADCAST && (chosen >> d & 1) && !written)
            strides[d] = 0;
        else
            filled = pitch * extent;
        slower_items /= extent;
    }
}
