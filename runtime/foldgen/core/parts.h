/* Writes the state of a part, on either system. docs/parts.md gives its format. */
#ifndef FOLDGEN_CORE_PARTS_H
#define FOLDGEN_CORE_PARTS_H

#include "foldgen/math/limbs.h"

/* It never reads the state, which a GPU may be writing to the host. */
typedef struct fg_part_writer {
    fg_state_header *header;
    uint64_t *next;
    uint64_t check;
} fg_part_writer;

FG_INLINE uint64_t fg_part_check(uint64_t check, uint64_t word)
{
    check = (check ^ word) * 0x9e3779b97f4a7c15U + 1;
    return check ^ check >> 32;
}

FG_INLINE void fg_write_word(fg_part_writer *writer, uint64_t word)
{
    *writer->next++ = word;
    writer->check = fg_part_check(writer->check, word);
}

FG_INLINE fg_part_writer fg_begin_part(void *state, uint64_t unit, uint64_t count)
{
    const fg_state_header header = {FG_PART_MAGIC, FG_PART_VERSION, unit, 0, count, 0};
    const fg_part_writer writer = {(fg_state_header *)state,
                                   (uint64_t *)((fg_state_header *)state + 1),
                                   fg_part_check(fg_part_check(0, unit), count)};
    *writer.header = header;
    return writer;
}

/* Writes an exact sum as one integer. Gives the shadow that is saved with it. */
FG_INLINE double fg_write_limbs(fg_part_writer *writer, const fg_limbs *sum, double shadow)
{
    const unsigned low = sum->low, high = sum->high;
    int64_t carry = 0;
    uint64_t any = 0;
    for (unsigned first = 0; first < FG_LIMBS; first += 2) {
        uint64_t word = (uint64_t)carry;
        if (first + 1 < low || first >= high) {
            carry >>= 63; /* Few limbs are set, and on a GPU one thread writes them all. */
        } else {
            for (unsigned k = first; k < first + 2; k++, carry >>= 32) {
                carry += k >= low && k < high ? sum->limb[k] : 0;
                word = (uint64_t)carry << 32 | word >> 32;
            }
        }
        any |= word;
        fg_write_word(writer, word);
    }
    return any && shadow == 0 ? 0 : shadow;
}

FG_INLINE void fg_end_part(fg_part_writer *writer, const void *tree, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 8) {
        uint64_t word = 0;
        __builtin_memcpy(&word, (const char *)tree + at, fg_least(8, bytes - at));
        fg_write_word(writer, word);
    }
    writer->header->check = writer->check;
}

#endif
