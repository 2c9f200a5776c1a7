/* The CPU back end: everything above a unit's innermost loops, which are generated. */
#ifndef FOLDGEN_HOST_H
#define FOLDGEN_HOST_H

#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "foldgen/call.h"
#include "foldgen/platform.h"

/* Items in a leaf: a power of four whose partial results stay in the L1 cache. */
#define FG_LEAF(accumulator) \
    (sizeof(accumulator) <= 8 ? 4096 : sizeof(accumulator) <= 32 ? 1024 : 64)

enum {
    FG_LANEWISE_LEAF = 32768,         /* for operators that keep no partial results */
    FG_STRETCH = 64,                  /* items that the innermost loops take */
    FG_AHEAD = 4096,                  /* bytes by which requests for memory lead the work */
    FG_TURNS = 4,                     /* that arrays take at asking for a stretch */
    FG_BYTES_PER_THREAD = 128 * 1024, /* less work than this does not repay waking a thread */
    FG_TASKS_PER_THREAD = 16          /* so that power-of-two tasks share out evenly */
};

/* Room for any accumulator. Generated code reaches it with memcpy. */
typedef struct fg_value {
    unsigned char bytes[FG_MAX_ACCUMULATOR_BYTES];
} fg_value;

typedef struct fg_host_reduction {
    size_t size;       /* of the accumulator */
    size_t item_bytes; /* read for each item */
    size_t leaf;
    /* The tree of 1 to `leaf` items from position `at`, which the snippets number from `i`. */
    void (*fold)(const void *args, size_t at, size_t i, size_t count, void *value);
    /* Combines `right` into `left`. */
    void (*join)(void *left, const void *right);
    /* Writes the result of n items from their tree, which is not read if n is 0. */
    void (*deliver)(const void *args, const void *tree, size_t n, void *result);
} fg_host_reduction;

typedef struct fg_host_transform {
    size_t item_bytes;
    void (*sweep)(const void *args, size_t begin, size_t end);
} fg_host_transform;

/* Asks for the memory that follows some that is about to be read. It may be past the array. */
FG_INLINE void fg_host_prefetch(const void *memory, size_t bytes)
{
    for (size_t k = 0; k < bytes; k += 64)
        __builtin_prefetch((const void *)((uintptr_t)memory + FG_AHEAD + k));
}

/* One turn's share of that, in whole cache lines. Two arrays arrive sooner if they alternate. */
FG_INLINE void fg_host_prefetch_share(const void *memory, size_t bytes, size_t turn)
{
    const size_t first = bytes / 64 * turn / FG_TURNS, end = bytes / 64 * (turn + 1) / FG_TURNS;
    fg_host_prefetch((const char *)memory + 64 * first, 64 * (end - first));
}

/* How many threads n items deserve. */
static inline size_t fg_host_threads(const fg_policy *policy, size_t n, size_t item_bytes)
{
#ifdef _OPENMP
    const size_t deserved = n / (FG_BYTES_PER_THREAD / FG_MIN(item_bytes, FG_BYTES_PER_THREAD));
    if (deserved > 1)
        return fg_least(deserved, (size_t)(policy->options.threads ? policy->options.threads
                                                                   : omp_get_max_threads()));
#endif
    (void)policy, (void)n, (void)item_bytes;
    return 1;
}

/* Runs tasks 0 to count - 1, a consecutive share on each thread. */
static inline void fg_host_for(size_t threads, size_t count, void (*task)(const void *, size_t),
                               const void *job)
{
#ifdef _OPENMP
    if (threads > 1) {
#pragma omp parallel for num_threads((int)threads) schedule(static)
        for (size_t k = 0; k < count; k++)
            task(job, k);
        return;
    }
#endif
    (void)threads;
    for (size_t k = 0; k < count; k++)
        task(job, k);
}

/* The same for tasks of uneven cost: each thread takes the next when it is free. */
static inline void fg_host_for_uneven(size_t threads, size_t count,
                                      void (*task)(const void *, size_t), const void *job)
{
#ifdef _OPENMP
    if (threads > 1) {
#pragma omp parallel for num_threads((int)threads) schedule(dynamic)
        for (size_t k = 0; k < count; k++)
            task(job, k);
        return;
    }
#endif
    fg_host_for(threads, count, task, job);
}

/* Some consecutive items of a reduction. */
typedef struct fg_host_range {
    const fg_host_reduction *unit;
    const void *args;
    size_t at, i, count;
} fg_host_range;

/* The tree of a range that is not empty, on this thread. */
static inline void fg_host_tree(fg_host_range range, void *value)
{
    if (range.count <= range.unit->leaf) {
        range.unit->fold(range.args, range.at, range.i, range.count, value);
        return;
    }
    fg_host_range right = range;
    range.count = (size_t)1 << fg_top_bit(range.count - 1);
    right.at += range.count;
    right.i += range.count;
    right.count -= range.count;

    fg_value right_value;
    fg_host_tree(range, value);
    fg_host_tree(right, &right_value);
    range.unit->join(value, &right_value);
}

/* Combines `count` neighbouring subtrees, `stride` bytes apart, into the first. */
static inline void fg_host_join_all(const fg_host_reduction *unit, char *values, size_t count,
                                    size_t stride)
{
    for (size_t step = 1; step < count; step *= 2)
        for (size_t k = 0; k + step < count; k += 2 * step)
            unit->join(values + k * stride, values + (k + step) * stride);
}

typedef struct fg_host_split {
    fg_host_range whole;
    unsigned shift; /* each task folds 2^shift items */
    char *partials;
} fg_host_split;

static inline void fg_host_subtree(const void *job, size_t task)
{
    const fg_host_split *split = (const fg_host_split *)job;
    fg_host_range part = split->whole;
    const size_t offset = task << split->shift;
    part.at += offset;
    part.i += offset;
    part.count = fg_least(part.count - offset, (size_t)1 << split->shift);

    fg_value value; /* neighbouring partials share cache lines, so each is written once */
    fg_host_tree(part, &value);
    memcpy(split->partials + task * part.unit->size, &value, part.unit->size);
}

/* The tree of a range that is not empty, on the threads it deserves. */
static inline void fg_host_shared_tree(fg_policy *policy, fg_host_range range, void *value)
{
    const fg_host_reduction *unit = range.unit;
    const size_t threads = fg_host_threads(policy, range.count, unit->item_bytes);
    if (threads == 1) {
        fg_host_tree(range, value);
        return;
    }
    const size_t most =
        fg_least(2 * threads * FG_TASKS_PER_THREAD, policy->options.workspace_bytes / unit->size);
    /* A task is a leaf or more, unless that would leave too few to share out evenly. */
    const size_t shortest = fg_least(unit->leaf, range.count / (8 * threads));
    const unsigned shift = fg_log2_up(FG_MAX(fg_divide_up(range.count, most), shortest));
    const fg_host_split split = {range, shift, (char *)policy->workspace};
    const size_t tasks = fg_shift_up(range.count, shift);
    fg_host_for(threads, tasks, fg_host_subtree, &split);
    fg_host_join_all(unit, split.partials, tasks, unit->size);
    memcpy(value, split.partials, unit->size);
}

static inline fg_status fg_run_reduce(fg_policy *policy, const fg_call *call,
                                      const fg_host_reduction *unit, fg_launcher *launch)
{
    FG_TRY(fg_check_policy(policy, call, launch));
    FG_TRY(fg_check_reduce(policy, call));
    if (policy->options.system == FG_DEVICE)
        return launch(policy, call);

    const fg_host_range range = {unit, call->args, 0, 0, call->n};
    fg_value tree;
    if (call->n > 0)
        fg_host_shared_tree(policy, range, &tree);
    unit->deliver(call->args, call->n > 0 ? &tree : NULL, call->n, (void *)call->result.start);
    return FG_OK;
}

typedef struct fg_host_shares {
    const fg_host_transform *unit;
    const fg_call *call;
    size_t share;
} fg_host_shares;

static inline void fg_host_share(const void *job, size_t task)
{
    const fg_host_shares *shares = (const fg_host_shares *)job;
    const size_t begin = task * shares->share;
    shares->unit->sweep(shares->call->args, begin,
                        fg_least(begin + shares->share, shares->call->n));
}

static inline fg_status fg_run_transform(fg_policy *policy, const fg_call *call,
                                         const fg_host_transform *unit, fg_launcher *launch)
{
    FG_TRY(fg_check_policy(policy, call, launch));
    FG_TRY(fg_check_transform(policy, call));
    if (call->n == 0)
        return FG_OK;
    if (policy->options.system == FG_DEVICE)
        return launch(policy, call);

    /* Shares are multiples of 64 items, so that threads do not write the same cache line. */
    const size_t threads = fg_host_threads(policy, call->n, unit->item_bytes);
    const fg_host_shares shares = {unit, call, 64 * fg_divide_up(call->n, 64 * threads)};
    fg_host_for(threads, fg_divide_up(call->n, shares.share), fg_host_share, &shares);
    return FG_OK;
}

#endif
