/* A transform's *head* is the few items that it takes apart, so that it stores whole cache lines.
 */
#ifndef FOLDGEN_CORE_HEADS_H
#define FOLDGEN_CORE_HEADS_H

#include "foldgen/core/call.h"

/* If a written array is not aligned to `grain`, its items before a line starts, which are fewer
 * than `most`. */
static inline unsigned fg_choose_head(const fg_call *call, size_t grain, size_t line, size_t most)
{
    for (const fg_array *array = call->arrays; array < call->arrays + call->array_count; array++) {
        const uintptr_t start = (uintptr_t)array->start;
        if (array->use != FG_WRITTEN || start % grain == 0)
            continue;
        for (unsigned head = 1; head < fg_least(most, line); head++)
            if ((start + head * array->size) % line == 0)
                return head;
    }
    return 0;
}

#endif
