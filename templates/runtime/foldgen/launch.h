/* Chooses a kernel and a grid for a call, and launches it. */
#ifndef FOLDGEN_LAUNCH_H
#define FOLDGEN_LAUNCH_H

#include "foldgen/call.h"
#include "foldgen/gpu.h"
#include "foldgen/wide.h"

/* HIP counts a grid's threads in 32 bits, and a block has up to 1024. */
#ifndef FG_MAX_BLOCKS
#define FG_MAX_BLOCKS ((size_t)1 << 21)
#endif

/* A kernel compiled for one block size. */
typedef struct fg_kernel {
    unsigned size;  /* the unit's block size that selects it */
    unsigned block; /* its threads: the same, or fewer where the spec leaves that open */
    const void *entry;
} fg_kernel;

/* What suits an architecture. Lists of them rise by architecture and end with a zero. */
typedef struct fg_tuning {
    int architecture;
    unsigned block;
    unsigned thread_bytes; /* that a thread should read, when there are enough to fill the GPU */
    unsigned flat_runs; /* how many times that it may read, if its block then meets others once */
    unsigned ballast;   /* shared bytes for each thread of a streaming transform: see fg_ballast */
} fg_tuning;

typedef struct fg_plan {
    const fg_kernel *kernels; /* each of the call's kinds of kernel, by rising block size */
    unsigned sizes;           /* how many block sizes each kind has */
    const fg_tuning *tunings;
    unsigned chunk, items; /* that a thread takes together, and at once: powers of two */
    /* Not 0 for a transform that keeps memory busy with fewer threads than would fit: then it is
     * one more than the shared bytes that each thread has anyway. */
    unsigned streaming;
    /* The rest is for reductions. */
    size_t item_bytes;
    size_t partial_bytes; /* that an accumulator takes in scratch memory */
    unsigned climb_rows;  /* partials that each lane folds when blocks meet */
    unsigned column_rows, column_levels;
} fg_plan;

typedef struct fg_work {
    const fg_call *call;
    const fg_plan *plan;
    void *result; /* where kernels write it */
} fg_work;

/* The row for the policy's GPU: its vendor's newest that is not newer, or else its oldest. */
static inline const fg_tuning *fg_choose_tuning(const fg_policy *policy, const fg_tuning *row)
{
    while (row[1].architecture && (row[1].architecture <= policy->architecture ||
                                   row->architecture / 1000 < policy->architecture / 1000))
        row++;
    return row;
}

/* The kernel of the policy's block size, or else the nearest to the tuned one. */
static inline fg_status fg_choose_kernel(fg_policy *policy, const fg_work *work, unsigned kind,
                                         const fg_kernel **chosen)
{
    const unsigned forced = (unsigned)policy->options.block_size;
    const unsigned wanted = forced ? forced : fg_choose_tuning(policy, work->plan->tunings)->block;
    const fg_kernel *kernel = work->plan->kernels + (size_t)kind * work->plan->sizes;
    for (unsigned k = 1; k < work->plan->sizes && kernel[1].size <= wanted; k++)
        kernel++;
    *chosen = kernel;
    if (forced && kernel->size != forced)
        return fg_fail(policy, FG_ERROR_ARGUMENT,
                       "%s was not generated for block size %u: use %u, or add it to block_sizes",
                       work->call->name, forced, kernel->size);
    return FG_OK;
}

/* Shared memory that a block holds only so that fewer run at once. Memory serves a transform best
 * with just enough requests in flight. */
static inline unsigned fg_ballast(const fg_policy *policy, const fg_plan *plan, unsigned block)
{
    const unsigned wanted = plan->streaming ? fg_choose_tuning(policy, plan->tunings)->ballast : 0;
    return block <= 256 && wanted > plan->streaming ? block * (wanted - plan->streaming) : 0;
}

static inline fg_status fg_launch(fg_policy *policy, const fg_work *work, const fg_kernel *kernel,
                                  size_t blocks, void *job)
{
    const fg_call *call = work->call;
    fg_known_kernel *known = &policy->known[(uintptr_t)kernel->entry / 16 % FG_KNOWN_KERNELS];
    if (known->entry != kernel->entry) {
        known->entry = NULL;
        FG_TRY(fg_gpu_check(policy, call->name,
                            fg_vendor_inspect(kernel->entry, &known->starts_early)));
        known->entry = kernel->entry;
    }
    void *arguments[] = {(void *)call->args, job};
    return fg_gpu_check(policy, call->name,
                        fg_vendor_launch(kernel->entry, (unsigned)blocks, kernel->block,
                                         fg_ballast(policy, work->plan, kernel->block), arguments,
                                         fg_gpu_stream(policy), known->starts_early));
}

static inline fg_status fg_submit(fg_policy *policy, const fg_call *call, const fg_plan *plan,
                                  fg_status (*enqueue)(fg_policy *, const void *))
{
    const fg_work work = {call, plan, (void *)call->result.start};
    return fg_gpu_submit(policy, call->name, enqueue, &work);
}

/* ---- Transforms ---- */

typedef struct fg_transform_job {
    size_t first, n;
} fg_transform_job;

static inline fg_status fg_enqueue_transform(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, work, 0, &kernel));
    const size_t tile = (size_t)kernel->block * work->plan->items;
    for (fg_transform_job job = {0, work->call->n}; job.first < job.n;
         job.first += FG_MAX_BLOCKS * tile)
        FG_TRY(fg_launch(policy, work, kernel,
                         fg_least(fg_divide_up(job.n - job.first, tile), FG_MAX_BLOCKS), &job));
    return FG_OK;
}

static inline fg_status fg_launch_transform(fg_policy *policy, const fg_call *call,
                                            const fg_plan *plan)
{
    return fg_submit(policy, call, plan, fg_enqueue_transform);
}

/* ---- Reductions ---- */

/* Where warps meet to combine their subtrees. N of them need fewer than 2N partials, and at most
 * N / 31 tickets and one more for each level. */
typedef struct fg_meeting {
    uint32_t *partials;
    uint32_t *tickets;
} fg_meeting;

typedef struct fg_reduce_job {
    size_t n;
    unsigned shift; /* each thread folds 2^shift items */
    fg_meeting meeting;
    void *result;
} fg_reduce_job;

static inline fg_meeting fg_policy_meeting(const fg_policy *policy)
{
    const fg_meeting meeting = {(uint32_t *)policy->scratch, policy->tickets};
    return meeting;
}

/* The most tiles that one reduction can have. */
static inline size_t fg_room(const fg_policy *policy, const fg_plan *plan)
{
    return fg_least(policy->scratch_bytes / (2 * plan->partial_bytes), FG_MAX_BLOCKS);
}

/* Several reductions can share a meeting if their tiles are numbered in one series. This is the
 * most tiles that they can have in all, and the part of the meeting for the one that starts at
 * `tile`. */
static inline size_t fg_shared_room(const fg_policy *policy, const fg_plan *plan)
{
    return fg_least(fg_room(policy, plan), 2 * policy->ticket_count);
}

FG_INLINE fg_meeting fg_meeting_at(fg_meeting meeting, size_t tile, size_t bytes)
{
    meeting.partials += 2 * tile * FG_WORDS(bytes);
    meeting.tickets += tile / 2;
    return meeting;
}

/* How many items each thread should fold, as a shift, for there to be at most `room` tiles. */
static inline unsigned fg_choose_shift(const fg_policy *policy, const fg_plan *plan, size_t n,
                                       unsigned block, size_t room)
{
    const fg_tuning *tuning = fg_choose_tuning(policy, plan->tunings);
    const size_t filling = (size_t)policy->processors * 2048;
    const size_t group = (size_t)plan->climb_rows * policy->warp;
    unsigned shift = fg_log2_up(plan->items);
    while (plan->item_bytes << (shift + 1) <= tuning->thread_bytes && n >> (shift + 1) >= filling)
        shift++;
    /* A second level of tickets costs a microsecond, which longer blocks can save a short call. The
     * less of the GPU that one group of blocks fills, the sooner their length costs more. */
    const size_t runs = group * block >= filling / 4    ? tuning->flat_runs
                        : group * block >= filling / 16 ? tuning->flat_runs / 2
                                                        : 1;
    if (fg_divide_up(n, (size_t)block << shift) <= group * runs)
        room = fg_least(room, group);
    while (fg_divide_up(n, (size_t)block << shift) > room)
        shift++;
    return shift;
}

static inline fg_status fg_enqueue_reduce(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_call *call = work->call;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, work, 0, &kernel));
    const unsigned shift =
        fg_choose_shift(policy, work->plan, call->n, kernel->block, fg_room(policy, work->plan));
    const size_t blocks = call->n ? fg_divide_up(call->n, (size_t)kernel->block << shift) : 1;
    fg_reduce_job job = {call->n, shift, fg_policy_meeting(policy), work->result};
    return fg_launch(policy, work, kernel, blocks, &job);
}

/* Submits a call with one result. If that is not in GPU memory, the kernel writes the mailbox. */
static inline fg_status fg_submit_for_result(fg_policy *policy, const fg_call *call,
                                             const fg_plan *plan,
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
                                         const fg_plan *plan)
{
    return fg_submit_for_result(policy, call, plan, fg_enqueue_reduce);
}

#endif
