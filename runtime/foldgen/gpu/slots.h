/* A chunk of a unit with dims. Its *slots* are a constant step apart, but for where they bend round
 * the end of the first level. Each stream moves in wide accesses if its own slots allow that. */
#ifndef FOLDGEN_GPU_SLOTS_H
#define FOLDGEN_GPU_SLOTS_H

#include "foldgen/core/levels.h"
#include "foldgen/gpu/stores.h"

#define FG_KNOB(name, usual) (getenv("K_" name) ? (unsigned)atoi(getenv("K_" name)) : (usual))

typedef struct fg_slots {
    uint32_t taken; /* a bit for each that has an item */
    uint32_t bends; /* and for each that is a turn, not a step, from the one before */
    const size_t *step, *turn;
    bool broken; /* they run past the end of the second level, so none is taken */
} fg_slots;

FG_INLINE uint32_t fg_low_bits(unsigned count)
{
    return (uint32_t)(((uint64_t)1 << count) - 1);
}

/* Finds `count` items of a line from `number` on. They take the slots from `first`. */
FG_INLINE fg_slots fg_seek(size_t *at, fg_levels levels, const size_t *turn, size_t number,
                           unsigned first, unsigned count)
{
    const fg_digits digits = fg_locate(at, levels, number);
    fg_advance(at, levels.tracks, levels.steps, 0 - (size_t)first);
    fg_slots slots = {fg_low_bits(count) << first, 0, levels.steps, turn, false};
    const size_t left = levels.level->extent - digits.first;
    if (levels.count > 1 && count > 1 && left < count) {
        slots.bends = levels.level->starts << (left + first) & slots.taken;
        slots.broken =
            levels.count > 2 && digits.second + fg_bits_set(slots.bends) >= levels.level[1].extent;
        slots.taken = slots.broken ? 0 : slots.taken;
    }
    return slots;
}

/* Whether all `count` slots are taken, and consecutive on a track. */
FG_INLINE bool fg_is_run(fg_slots slots, const unsigned count, const unsigned track)
{
    return slots.taken == fg_low_bits(count) &&
           (count == 1 || (slots.step[track] == 1 && (!slots.bends || slots.turn[track] == 1)));
}

/* How far a track moves to reach a slot from the one before. */
FG_INLINE size_t fg_to_slot(fg_slots slots, unsigned slot, const unsigned track)
{
    const size_t step = slots.step[track], turn = slots.turn[track];
    return slot == 0 ? 0 : slots.bends >> slot & 1 ? turn : step;
}

/* Runs a statement for each slot that a shim's `chunk` takes, as `item` at `place`. */
#define FG_EACH_SLOT(count, ...)                                                   \
    do {                                                                           \
        auto place = chunk->at;                                                    \
        FG_UNROLL                                                                  \
        for (unsigned slot = 0; slot < (count); slot++) {                          \
            FG_UNROLL                                                              \
            for (unsigned on = 0; on < sizeof place.on / sizeof *place.on; on++)   \
                place.on[on] += fg_to_slot(chunk->slots, slot, on);                \
            if (chunk->slots.taken >> slot & 1) {                                  \
                auto *item = chunk->items + slot;                                  \
                __VA_ARGS__                                                        \
            }                                                                      \
        }                                                                          \
    } while (0)

/* ---- Items of one or two bytes ----
 *
 * Packing or unpacking them waits for their loads. So they are held as they arrive, whichever way
 * they were read, until all of a thread's loads are in flight. */

enum { FG_ONE_BY_ONE, FG_PACKED, FG_ASKEW /* plus the items before the first whole word */ };

template <class Part, unsigned count> struct fg_small {
    enum { EACH = 4 / sizeof(Part), WORDS = count / EACH, BITS = 8 * sizeof(Part) };
    uint32_t words[count];
    unsigned way;
};

template <class Part, unsigned count>
FG_INLINE void fg_fetch_small(fg_small<Part, count> *held, const void *memory, fg_slots slots,
                              const unsigned track, const bool once)
{
    const unsigned each = held->EACH, words = held->WORDS;
    const Part *first = (const Part *)memory;
    if (!fg_is_run(slots, count, track)) {
        held->way = FG_ONE_BY_ONE;
        FG_UNROLL
        for (unsigned slot = 0; slot < count; slot++) {
            first += (ptrdiff_t)fg_to_slot(slots, slot, track);
            if (slots.taken >> slot & 1)
                held->words[slot] = *first;
        }
    } else if (fg_is_wide(memory, count * sizeof(Part))) {
        held->way = FG_PACKED;
        fg_load_wide(held->words, memory, count * sizeof(Part), once);
    } else { /* the whole words in the middle, then the items at both ends */
        const unsigned before = (0U - (unsigned)(uintptr_t)memory) % 4 / sizeof(Part);
        held->way = FG_ASKEW + before;
        FG_UNROLL
        for (unsigned k = 0; k + 1 < words; k++)
            held->words[k] = ((const fg_bytes4 *)(first + before))[k];
        FG_UNROLL
        for (unsigned k = 0; k < each; k++)
            held->words[words - 1 + k] = first[k < before ? k : count - each + k];
    }
}

/* The word of the items that are held singly from `first` on. */
template <class Part, unsigned count>
FG_INLINE uint32_t fg_pack_word(const fg_small<Part, count> *held, const unsigned first)
{
    uint32_t word = 0;
    FG_UNROLL
    for (unsigned k = 0; k < held->EACH; k++)
        word |= held->words[first + k] << k * held->BITS;
    return word;
}

/* Leaves them in the first words, as they would be in memory. */
template <class Part, unsigned count> FG_INLINE void fg_pack_small(fg_small<Part, count> *held)
{
    const unsigned words = held->WORDS;
    if (held->way == FG_ONE_BY_ONE) {
        FG_UNROLL
        for (unsigned k = 0; k < words; k++)
            held->words[k] = fg_pack_word(held, k * held->EACH);
    } else if (held->way != FG_PACKED) {
        const unsigned before = (held->way - FG_ASKEW) * held->BITS;
        const uint32_t ends = fg_pack_word(held, words - 1);
        uint32_t low = (uint32_t)((uint64_t)ends << (32 - before));
        FG_UNROLL
        for (unsigned k = 0; k < words; k++) {
            const uint32_t high = k + 1 < words ? held->words[k] : ends >> before;
            held->words[k] = (uint32_t)(((uint64_t)high << 32 | low) >> (32 - before));
            low = high;
        }
    }
}

#define FG_UNPACK_SMALL(count, member, held)                                                   \
    do {                                                                                       \
        fg_pack_small(&(held));                                                                \
        FG_UNROLL                                                                              \
        for (unsigned slot = 0; slot < (count); slot++) {                                      \
            const uint32_t word =                                                              \
                (held).words[slot / (held).EACH] >> slot % (held).EACH * (held).BITS;          \
            __builtin_memcpy(&chunk->items[slot].member, &word, sizeof chunk->items->member);  \
        }                                                                                      \
    } while (0)

#endif
