/* A transform on the GPU: one tile for each block. */
#ifndef FOLDGEN_GPU_TRANSFORM_H
#define FOLDGEN_GPU_TRANSFORM_H

#include "foldgen/core/heads.h"
#include "foldgen/gpu/launch.h"

typedef struct fg_transform_plan {
    const fg_tuning *tunings;
    unsigned items;         /* that a thread takes */
    unsigned most_on_trays; /* of a tile, if it has those: see trays.h */
    bool streams;           /* it keeps memory busy with fewer threads than would fit */
    bool heavy;             /* its arithmetic takes longer than its memory */
    unsigned ballast_from;  /* threads for each processor */
    unsigned staged_bytes;  /* of shared memory that each thread has anyway */
    const fg_kernel *transform;
} fg_transform_plan;

/* Items that do not fill a tile are slow to take, so several blocks share those after the last, and
 * one more takes the head before the first. */
typedef struct fg_transform_job {
    size_t first, n;     /* this launch's first item, and the end of all */
    unsigned tiles;      /* its blocks that have whole ones */
    unsigned tile, part; /* the items of one of those, and of a later block */
    unsigned head;
} fg_transform_job;

/* Gives a block's count of items. */
FG_INLINE unsigned fg_find_items(const fg_transform_job *job, size_t *start)
{
    *start = job->first + (size_t)fg_block() * job->tile;
    if (fg_block() < job->tiles)
        return job->tile;
    *start -= (fg_block() - job->tiles) * (job->tile - job->part);
    if (*start < job->n)
        return (unsigned)fg_least(job->n - *start, job->part);
    *start = 0;
    return job->head;
}

/* Shared memory that a block holds only so that fewer run at once. Memory serves a transform best
 * with just enough requests in flight. */
static inline unsigned fg_ballast(const fg_policy *policy, const fg_tuning *tunings,
                                  unsigned staged_bytes, unsigned threads)
{
    const unsigned wanted = fg_choose_tuning(policy, tunings)->ballast;
    return threads <= 256 && wanted > staged_bytes ? threads * (wanted - staged_bytes) : 0;
}

static inline fg_status fg_enqueue_transform(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_transform_plan *plan = (const fg_transform_plan *)work->plan;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, plan->transform, &kernel));
    /* Where items are slow to take, a short call spreads them over all the processors. The slower
     * they are, the more threads repay starting. */
    bool slow = plan->heavy || plan->most_on_trays, large = false;
    for (size_t k = 0; k < work->call->array_count; k++) {
        const fg_array *array = &work->call->arrays[k];
        const bool misaligned = array->use <= FG_WRITTEN && (uintptr_t)array->start % 16;
        slow |= misaligned;
        large |= misaligned && array->size > 8;
    }
    const size_t threads = large ? 1024 : plan->heavy ? 512 : 256;
    const size_t share = fg_divide_up(work->call->n, threads * policy->processors);
    const unsigned each = slow && 2 * share <= plan->items ? (unsigned)share : plan->items;
    const size_t most = plan->most_on_trays ? plan->most_on_trays : SIZE_MAX;
    const size_t tile = fg_least((size_t)kernel->threads * each, most);
    const bool lasts = work->call->n / plan->items / policy->processors >= plan->ballast_from;
    const unsigned ballast =
        plan->streams && lasts
            ? fg_ballast(policy, plan->tunings, plan->staged_bytes, kernel->threads)
            : 0;
    const unsigned head = work->call->n < 16 * tile || plan->most_on_trays
                              ? 0
                              : fg_choose_head(work->call, 16, 128, tile);
    const size_t n = work->call->n, part = fg_least(tile, 2 * (size_t)kernel->threads);
    fg_transform_job job = {head, n, 0, (unsigned)tile, (unsigned)part, head};
    size_t tiles = (n - head) / tile;
    for (size_t left = tiles + fg_divide_up((n - head) % tile, part) + (head > 0); left > 0;) {
        const size_t blocks = fg_least(left, FG_MAX_BLOCKS);
        job.tiles = (unsigned)fg_least(tiles, blocks);
        FG_TRY(fg_launch(policy, work->call, kernel, blocks, ballast, &job));
        job.first += job.tiles * tile + (blocks - job.tiles) * part;
        tiles -= job.tiles, left -= blocks;
    }
    return FG_OK;
}

static inline fg_status fg_launch_transform(fg_policy *policy, const fg_call *call,
                                            const fg_transform_plan *plan)
{
    return fg_submit(policy, call, plan, fg_enqueue_transform);
}

#endif
