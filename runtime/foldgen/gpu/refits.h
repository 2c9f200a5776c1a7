/* Changes to a reduction's tiles that only some units' kernels allow. */
#ifndef FOLDGEN_GPU_REFITS_H
#define FOLDGEN_GPU_REFITS_H

#include "foldgen/gpu/reduce.h"

/* Of n items, how many come before chunks that are aligned in all these. 0 if there are no such. */
static inline unsigned fg_head_of(const fg_foresight *inputs, size_t n, unsigned chunk)
{
    for (unsigned head = 0; head < fg_least(n, chunk); head++) {
        size_t misaligned = 0;
        for (unsigned k = 0; k < inputs->count; k++) {
            const size_t size = inputs->arrays[k].bytes / n;
            misaligned |=
                ((uintptr_t)inputs->arrays[k].start + head * size) % FG_GRAIN(chunk * size);
        }
        if (!misaligned)
            return head;
    }
    return 0;
}

/* A kernel whose order is free *peels* its first items, for one warp to fold apart, so that the
 * rest are aligned. One whose items are slow to take *thins* a brief call, to at most four for each
 * thread. That should make at most `most` tiles. */
template <bool peels, bool thins>
static void fg_refit(const fg_policy *policy, const fg_fold_plan *plan, size_t threads, size_t most,
                     fg_reduce_job *job)
{
    if (peels && job->n > threads * plan->items)
        job->head = fg_head_of(&job->sight, job->n, plan->chunk);
    /* Heavy items repay two blocks for each processor. */
    most = fg_least(most, (size_t)policy->processors * (plan->stretches ? 1 : 2));
    const unsigned shift = fg_log2_up(fg_divide_up(job->n, threads * FG_MAX(most, 1)));
    if (thins && fg_allows_brief(policy) && shift <= 2)
        job->shift = FG_MIN(job->shift, shift);
}

#endif
