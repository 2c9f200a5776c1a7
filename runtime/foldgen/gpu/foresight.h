/* What a kernel's first blocks ask L2 for, while they wait for the kernel before. */
#ifndef FOLDGEN_GPU_FORESIGHT_H
#define FOLDGEN_GPU_FORESIGHT_H

#include "foldgen/gpu/launch.h"

enum {
    FG_MOST_FORESEEN = 4, /* arrays */
    FG_LINE_BYTES = 128,
    FG_FORESEEN_EACH = 32,    /* bytes for each thread, if blocks read in order */
    FG_FORESEEN_ALL = 8 << 20 /* the most that a call may have otherwise */
};

typedef struct fg_foreseen {
    const char *start;
    size_t bytes;
    size_t pitch;   /* from one block's share to the next */
    unsigned asked; /* of each */
} fg_foreseen;

typedef struct fg_foresight {
    unsigned count, blocks, threads;
    fg_foreseen arrays[FG_MOST_FORESEEN];
} fg_foresight;

static inline void fg_foresee(fg_foresight *sight, const void *start, size_t bytes)
{
    if (sight->count < FG_MOST_FORESEEN && bytes > 0)
        sight->arrays[sight->count++] = {(const char *)start, bytes, 0, 0};
}

/* Those of a call's inputs that have each of its items. */
static inline fg_foresight fg_inputs_of(const fg_call *call)
{
    fg_foresight sight = FG_ZERO;
    for (const fg_array *array = call->arrays; array < call->arrays + call->array_count; array++)
        if (array->use == FG_READ && array->bytes == array->size)
            fg_foresee(&sight, array->start, call->n * array->size);
    return sight;
}

static inline fg_foresight fg_share_out(const fg_policy *policy, fg_foresight sight, size_t blocks,
                                        unsigned threads, bool in_order)
{
    size_t all = 0;
    for (unsigned k = 0; k < sight.count; k++)
        all += sight.arrays[k].bytes;
    const bool fits = all <= FG_FORESEEN_ALL;
    const size_t early = fg_least(blocks, (size_t)policy->processors * 2048 / threads);
    const size_t each = (size_t)threads * FG_FORESEEN_EACH * (fits ? 8 : 1);
    const size_t shares = FG_MAX(fits ? early : blocks, 1);
    const size_t parts = fg_divide_up(all / shares, each);
    sight.threads = threads;
    sight.blocks = fits || in_order ? (unsigned)early : 0;
    for (unsigned k = 0; k < sight.count; k++) {
        sight.arrays[k].pitch = fg_divide_up(sight.arrays[k].bytes, shares);
        sight.arrays[k].asked = (unsigned)(sight.arrays[k].pitch / FG_MAX(parts, 1));
    }
    return sight;
}

/* The first block also asks for each array's end, where a ragged run takes several turns. */
FG_INLINE void fg_look_ahead(const fg_foresight *sight)
{
    const unsigned own = fg_thread() * FG_LINE_BYTES;
    FG_ROLLED
    for (unsigned k = 0; fg_block() < FG_MAX(sight->blocks, 1) && k < sight->count; k++) {
        const fg_foreseen *array = &sight->arrays[k];
        const size_t first = fg_block() * array->pitch;
        const size_t end = fg_least(first + array->asked, array->bytes);
        FG_ROLLED
        for (size_t at = first + own; at < end; at += sight->threads * FG_LINE_BYTES)
            fg_prefetch_l2(array->start + at);
        if (fg_block() == 0 && own < array->bytes)
            fg_prefetch_l2(array->start + (array->bytes - 1 - own));
    }
}

#endif
