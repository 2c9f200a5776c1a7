/* Blocks that wait for others' values. They draw numbers as they start, and wait only for those
 * with lower ones. Values are posted on a *board* among the tickets, which is zero between kernels.
 * Each word of one has a mark beside it, so no fence is needed. */
#ifndef FOLDGEN_GPU_BOARD_H
#define FOLDGEN_GPU_BOARD_H

#include "foldgen/core/policy.h"
#include "foldgen/gpu/simt.h"
#include "foldgen/platform/polling.h"

enum { FG_POSTED = 1 };

#define fg_start_counter(policy) ((policy)->tickets + (policy)->ticket_count + FG_COUNTER_WORDS - 1)

/* It comes before fg_await_inputs: nothing else uses the counter, and no kernel starts until every
 * block of the last one has drawn. */
FG_INLINE unsigned fg_draw_number(uint32_t *started, unsigned blocks, unsigned *shared)
{
    if (blocks <= 1)
        return 0;
    if (fg_thread() == 0)
        *shared = fg_take_number(started, blocks);
    fg_barrier();
    return *shared;
}

FG_INLINE void fg_post_node(uint64_t *node, const void *value, size_t bytes)
{
    FG_EACH_PART(FG_WORDS(bytes), bytes,
                 fg_post(&node[k], (uint64_t)FG_POSTED << 32 | fg_get_word(value, bytes, k)));
}

/* The whole warp calls it, and lanes that `want` a node wait for it. */
FG_INLINE void fg_await_node(uint64_t *node, void *value, size_t bytes, bool wants,
                             const bool clears)
{
    for (bool waits = wants; fg_ballot(waits);) {
        const uint64_t *lacking = NULL;
        if (waits) {
            FG_EACH_PART(FG_WORDS(bytes), bytes, ({
                             const uint64_t word = fg_poll(&node[k]);
                             lacking = word >> 32 == FG_POSTED ? lacking : &node[k];
                             fg_set_word(value, bytes, k, (uint32_t)word);
                         }));
        }
        waits = lacking != NULL;
        if (waits)
            fg_pause(lacking);
    }
    if (wants && clears) {
        FG_EACH_PART(FG_WORDS(bytes), bytes, fg_post(&node[k], 0));
    }
}

#endif
