/* A reduction on the GPU: how long its tiles are, and where their blocks meet. */
#ifndef FOLDGEN_GPU_REDUCE_H
#define FOLDGEN_GPU_REDUCE_H

#include "foldgen/gpu/board.h"
#include "foldgen/gpu/foresight.h"

/* The most tiles, and words of their trees, that meet on a board. More meet sooner by tickets. */
#ifndef FG_MOST_POSTED
#define FG_MOST_POSTED 512
#endif
enum { FG_MOST_POSTED_WORDS = 2048 };

/* What all of a reduction's forms know of its kernels. */
typedef struct fg_fold_plan {
    const fg_tuning *tunings;
    unsigned chunk, items; /* that a thread takes together, and at once: powers of two */
    size_t item_bytes;
    size_t partial_words; /* that an accumulator takes in scratch memory */
    unsigned climb_rows;  /* partials that each lane folds when blocks meet */
    bool stretches;       /* its tiles may be made longer, so that they meet only once */
    unsigned longest;     /* the items for a thread that repay a costly meeting, in a long call */
    size_t ticket_words;  /* for each two tiles */
} fg_fold_plan;

/* Where warps meet to combine their subtrees. N of them need fewer than 2N partials, and at most
 * N / 31 tickets and one more for each level. */
typedef struct fg_meeting {
    uint32_t *partials;
    uint32_t *tickets;
} fg_meeting;

typedef struct fg_reduce_job {
    size_t n;
    unsigned head;  /* the items before the first tile */
    unsigned shift; /* each thread folds 2^shift items */
    fg_meeting meeting;
    void *result;
    unsigned posted; /* tiles, if they meet on a board */
    uint32_t *started;
    fg_foresight sight;
} fg_reduce_job;

typedef struct fg_reduce_plan {
    const fg_fold_plan *fold;
    bool collects; /* its blocks can meet on a board */
    void (*refit)(const fg_policy *, const fg_fold_plan *, size_t, size_t, fg_reduce_job *);
    const fg_kernel *reduce;
} fg_reduce_plan;

#define fg_policy_meeting(policy) (fg_meeting{(uint32_t *)(policy)->scratch, (policy)->tickets})

/* The most tiles that one reduction can have. */
static inline size_t fg_room(const fg_policy *policy, const fg_fold_plan *plan)
{
    return fg_least(policy->scratch_bytes / (2 * sizeof(uint32_t) * plan->partial_words),
                    FG_MAX_BLOCKS);
}

/* How many items each thread should fold, as a shift, for there to be at most `room` tiles.
 * So many as are `posted` can meet on a board. */
static inline unsigned fg_choose_shift(const fg_policy *policy, const fg_fold_plan *plan, size_t n,
                                       unsigned block, size_t room, size_t posted = 0)
{
    const fg_tuning *tuning = fg_choose_tuning(policy, plan->tunings);
    const size_t filling = (size_t)policy->processors * 2048;
    const size_t group = FG_MAX((size_t)plan->climb_rows * policy->warp, posted);
    unsigned shift = fg_log2_up(plan->items);
    while (plan->item_bytes << (shift + 1) <= tuning->thread_bytes && n >> (shift + 1) >= filling)
        shift++;
    /* With many times enough to fill it, the fastest memory wants fewer meetings still. */
    if (plan->stretches && plan->item_bytes << shift <= tuning->thread_bytes &&
        n >> (shift + 1) >= 4 * filling)
        shift++;
    /* A second level of tickets costs a microsecond, which longer blocks can save a short call. The
     * less of the GPU that one group of blocks fills, the sooner their length costs more. */
    const size_t runs = group * block >= filling / 4    ? tuning->flat_runs
                        : group * block >= filling / 16 ? tuning->flat_runs / 2
                                                        : 1;
    if (plan->stretches && fg_divide_up(n, (size_t)block << shift) <= group * runs)
        room = fg_least(room, group);
    while (fg_divide_up(n, (size_t)block << shift) > room)
        shift++;
    return shift;
}

/* Raises that shift to suit the threads of a kernel that the GPU holds at once. */
static inline fg_status fg_lengthen(fg_policy *policy, const fg_call *call,
                                    const fg_fold_plan *plan, const fg_kernel *kernel,
                                    unsigned *shift)
{
    int early;
    FG_TRY(fg_inspect(policy, call->name, kernel->entry, &early));
    const size_t each = 65536 / (fg_divide_up(FG_MAX(early, 32), 8) * 8) / kernel->threads;
    const size_t at_once = FG_MAX(each, 1) * kernel->threads * policy->processors;
    /* Beside the last kernel's, blocks land unevenly if they take a little over half of the GPU. */
    *shift += early && call->n >> *shift > at_once / 2 && call->n >> *shift <= at_once / 16 * 13;
    while ((size_t)2 << *shift <= plan->longest && call->n >> *shift >= 3 * at_once)
        ++*shift;
    return FG_OK;
}

static inline fg_status fg_enqueue_reduce(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_reduce_plan *plan = (const fg_reduce_plan *)work->plan;
    const fg_call *call = work->call;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, call, plan->fold->tunings, plan->reduce, &kernel));
    const size_t threads = kernel->threads, room = fg_room(policy, plan->fold);
    const size_t words = fg_least(policy->ticket_count / 2, FG_MOST_POSTED_WORDS);
    const size_t most = plan->collects ? fg_least(fg_least(2 * threads, FG_MOST_POSTED),
                                                  words / plan->fold->partial_words)
                                       : 0;
    fg_reduce_job job = FG_ZERO;
    job.n = call->n;
    job.sight = fg_inputs_of(call);
    job.shift = fg_choose_shift(policy, plan->fold, job.n, threads, room, most);
    FG_TRY(fg_lengthen(policy, call, plan->fold, kernel, &job.shift));
    /* A board with few places, of large accumulators, is not worth idle processors. */
    if (plan->refit)
        plan->refit(policy, plan->fold, threads,
                    most < policy->processors ? room : fg_least(most, room), &job);
    job.result = work->result;
    const size_t blocks = job.n ? fg_divide_up(job.n - job.head, threads << job.shift) : 1;
    job.meeting = fg_policy_meeting(policy);
    job.posted = blocks > 1 && blocks <= most ? (unsigned)blocks : 0;
    job.started = fg_start_counter(policy);
    job.sight = fg_share_out(policy, job.sight, blocks, threads, true);
    return fg_launch(policy, call, kernel, blocks, 0, &job);
}

/* Submits a call with one result. If that is not in GPU memory, the kernel writes the mailbox. */
static inline fg_status fg_submit_for_result(fg_policy *policy, const fg_call *call,
                                             const void *plan,
                                             fg_status (*enqueue)(fg_policy *, const void *))
{
    void *result = (void *)call->result.start;
    int owner = policy->device;
    if (fg_gpu_waits(policy))
        (void)fg_vendor_locate(result, &owner);
    if (owner >= 0) {
        if (owner != policy->device)
            return fg_refuse(policy, call, &call->result, "is on another GPU than the policy");
        FG_TRY(fg_check_array(policy, call, &call->result, 1));
        return fg_submit(policy, call, plan, enqueue);
    }
    /* A result may have members that the unit leaves alone. */
    const fg_work work = {call, plan, memcpy(policy->mailbox->result, result, call->result.size)};
    FG_TRY(fg_gpu_submit(policy, call->name, enqueue, &work));
    memcpy(result, policy->mailbox->result, call->result.size);
    return FG_OK;
}

static inline fg_status fg_launch_reduce(fg_policy *policy, const fg_call *call,
                                         const fg_reduce_plan *plan)
{
    return fg_submit_for_result(policy, call, plan, fg_enqueue_reduce);
}

#endif
