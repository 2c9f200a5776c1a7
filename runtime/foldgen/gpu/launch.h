/* Chooses a kernel for a call, and launches it. */
#ifndef FOLDGEN_GPU_LAUNCH_H
#define FOLDGEN_GPU_LAUNCH_H

#include "foldgen/core/call.h"
#include "foldgen/gpu/driver.h"
#include "foldgen/gpu/simt.h"

/* HIP counts a grid's threads in 32 bits, and a block has up to 1024. */
#ifndef FG_MAX_BLOCKS
#define FG_MAX_BLOCKS ((size_t)1 << 21)
#endif

/* A kernel compiled for one block size. Lists of them rise by size and end with a zero. */
typedef struct fg_kernel {
    unsigned size;    /* the unit's block size that selects it */
    unsigned threads; /* the same, or fewer where the spec leaves that open */
    const void *entry;
} fg_kernel;

/* What suits some architectures. Lists of them rise by architecture and end with a zero. */
typedef struct fg_tuning {
    int from; /* the oldest of them */
    unsigned block;
    unsigned thread_bytes; /* that a thread should read, when there are enough to fill the GPU */
    unsigned flat_runs; /* how many times that it may read, if its block then meets others once */
    unsigned ballast;   /* shared bytes for each thread of a streaming transform */
} fg_tuning;

typedef struct fg_work {
    const fg_call *call;
    const void *plan; /* of the call's form */
    void *result;     /* where kernels write it */
} fg_work;

/* A call is *brief* if it has so few items that its time is that of its slowest warp. */
#define fg_allows_brief(policy) (!((policy)->options.flags & FG_NEVER_BRIEF))

/* The row for the policy's GPU: its vendor's newest that is not newer, or else its oldest. */
static inline const fg_tuning *fg_choose_tuning(const fg_policy *policy, const fg_tuning *row)
{
    while (row[1].from &&
           (row[1].from <= policy->architecture || row->from / 1000 < policy->architecture / 1000))
        row++;
    return row;
}

/* The kernel of the policy's block size, or else the nearest to the tuned one. */
static inline fg_status fg_choose_kernel(fg_policy *policy, const fg_call *call,
                                         const fg_tuning *tunings, const fg_kernel *kernel,
                                         const fg_kernel **chosen)
{
    const unsigned forced = (unsigned)policy->options.block_size;
    const unsigned wanted = forced ? forced : fg_choose_tuning(policy, tunings)->block;
    while (kernel[1].size && kernel[1].size <= wanted)
        kernel++;
    *chosen = kernel;
    if (forced && kernel->size != forced)
        return fg_fail(policy, FG_ERROR_ARGUMENT,
                       "%s was not generated for block size %u: use %u, or add it to block_sizes",
                       call->name, forced, kernel->size);
    return FG_OK;
}

/* As fg_vendor_inspect, which it asks only once. */
static inline fg_status fg_inspect(fg_policy *policy, const char *what, const void *entry,
                                   int *early)
{
    fg_known_kernel *known = &policy->known[(uintptr_t)entry / 16 % FG_KNOWN_KERNELS];
    *early = known->early_registers;
    if (known->entry != entry)
        FG_TRY(fg_gpu_check(policy, what, fg_vendor_inspect(entry, early)));
    *known = fg_known_kernel{entry, *early};
    return FG_OK;
}

static inline fg_status fg_launch(fg_policy *policy, const fg_call *call, const fg_kernel *kernel,
                                  size_t blocks, unsigned shared_bytes, void *job)
{
    int registers;
    FG_TRY(fg_inspect(policy, call->name, kernel->entry, &registers));
    /* Kernels that overlap share one split of L1 and shared memory, so ballast would shrink L1. */
    const bool early = registers > 0 && (shared_bytes > 0 || !policy->ballasted);
    policy->ballasted = shared_bytes > 0;
    void *arguments[] = {(void *)call->args, job};
    return fg_gpu_check(policy, call->name,
                        fg_vendor_launch(kernel->entry, (unsigned)blocks, kernel->threads,
                                         shared_bytes, arguments, fg_gpu_stream(policy), early));
}

static inline fg_status fg_submit(fg_policy *policy, const fg_call *call, const void *plan,
                                  fg_status (*enqueue)(fg_policy *, const void *))
{
    const fg_work work = {call, plan, (void *)call->result.start};
    return fg_gpu_submit(policy, call->name, enqueue, &work);
}

#endif
