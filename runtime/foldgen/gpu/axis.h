/* Axes on the GPU. Every row has the same length, so the host picks one of four kernels. */
#ifndef FOLDGEN_LAUNCH_AXIS_H
#define FOLDGEN_LAUNCH_AXIS_H

#include "foldgen/core/shapes.h"
#include "foldgen/gpu/meetings.h"

typedef struct fg_axis_plan {
    const fg_fold_plan *fold;
    unsigned column_rows;   /* that a thread folds at a step */
    unsigned column_levels; /* the subtrees of steps that its stack holds */
    /* A row for each team of lanes, for each warp, or for one or more blocks; or columns. */
    const fg_kernel *teamrows, *warprows, *blockrows, *columns;
} fg_axis_plan;

/* A thread's own stack. Small values shift up and down it: an index that varies would move the
 * whole array from registers to memory. */
#define FG_PUSH(stack, depth, value)                                                              \
    do {                                                                                          \
        FG_UNROLL                                                                                 \
        for (size_t each = sizeof(value) <= 16 ? sizeof(stack) / sizeof(value) - 1 : 0; each > 0; \
             each--)                                                                              \
            (stack)[each] = (stack)[each - 1];                                                    \
        (stack)[sizeof(value) <= 16 ? 0 : (depth)] = (value);                                     \
        (depth)++;                                                                                \
    } while (0)

#define FG_POP(stack, depth, value)                                                                \
    do {                                                                                           \
        (depth)--;                                                                                 \
        (value) = (stack)[sizeof(value) <= 16 ? 0 : (depth)];                                      \
        FG_UNROLL                                                                                  \
        for (size_t each = 1; sizeof(value) <= 16 && each < sizeof(stack) / sizeof(value); each++) \
            (stack)[each - 1] = (stack)[each];                                                     \
    } while (0)

typedef struct fg_axis_job {
    size_t first, end; /* this launch's rows, or tiles of columns */
    size_t length, inner, results_count;
    void *results;
    unsigned width; /* lanes in a team; for columns, the lanes that take different columns */
    unsigned shift; /* each thread folds 2^shift items; for columns, each warp 2^shift rows */
    unsigned parts; /* that share one row or one tile of columns */
    fg_meeting meeting;
} fg_axis_job;

/* Launches a kernel on `count` rows or tiles, at most `most` at a time. A block takes `each` parts.
 */
static inline fg_status fg_launch_slices(fg_policy *policy, const fg_work *work,
                                         const fg_kernel *kernel, fg_axis_job *job, size_t count,
                                         size_t most, size_t each)
{
    most = fg_least(most, FG_MAX(FG_MAX_BLOCKS * each / job->parts, 1));
    for (job->first = 0; job->first < count; job->first = job->end) {
        job->end = job->first + fg_least(most, count - job->first);
        FG_TRY(fg_launch(policy, work->call, kernel,
                         fg_divide_up((job->end - job->first) * job->parts, each), 0, job));
    }
    return FG_OK;
}

static inline fg_status fg_enqueue_rows(fg_policy *policy, const fg_work *work, fg_axis_job *job)
{
    const fg_axis_plan *axis = (const fg_axis_plan *)work->plan;
    const fg_fold_plan *plan = axis->fold;
    const size_t rows = job->results_count, length = job->length;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, axis->teamrows, &kernel));
    const size_t block = kernel->threads;
    if (length <= (size_t)plan->chunk * policy->warp) {
        job->width = 1U << fg_log2_up(fg_divide_up(length, plan->chunk));
        return fg_launch_slices(policy, work, kernel, job, rows, rows,
                                block / job->width * (plan->items / plan->chunk));
    }
    if (length < block * plan->items) {
        FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, axis->warprows, &kernel));
        return fg_launch_slices(policy, work, kernel, job, rows, rows, block / policy->warp);
    }
    /* A row is shared among blocks only as far as it takes to keep the GPU evenly busy. */
    const size_t room =
        fg_least(fg_shared_room(policy, plan), (size_t)policy->processors * 32768 / block);
    job->shift = fg_log2_up(plan->items);
    while ((block << job->shift) < length &&
           rows * fg_divide_up(length, block << job->shift) > room)
        job->shift++;
    job->parts = (unsigned)fg_divide_up(length, block << job->shift);
    FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, axis->blockrows, &kernel));
    return fg_launch_slices(policy, work, kernel, job, rows, rows, 1);
}

/* A warp takes a tile of neighbouring columns. If there are too few to fill its lanes, it has
 * several lanes on each column, taking turns down the rows. */
static inline fg_status fg_enqueue_columns(fg_policy *policy, const fg_work *work, fg_axis_job *job)
{
    const fg_axis_plan *axis = (const fg_axis_plan *)work->plan;
    const fg_fold_plan *plan = axis->fold;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, axis->columns, &kernel));
    size_t tiles = fg_divide_up(job->results_count, policy->warp);
    job->width = policy->warp;
    if (job->inner <= policy->warp / 2 &&
        job->length * job->inner >= (size_t)axis->column_rows * policy->warp / 2) {
        job->width = 1U << fg_log2_up(job->inner);
        tiles = job->results_count / job->inner;
    }
    const size_t room =
        fg_least(policy->ticket_count,
                 policy->scratch_bytes / (2 * sizeof(uint32_t) * plan->partial_words * job->width));
    const size_t enough =
        fg_least(room, (size_t)policy->processors * (job->width < policy->warp ? 4096 : 1024) /
                           policy->warp);
    job->shift = fg_log2_up((size_t)axis->column_rows * (policy->warp / job->width));
    const unsigned deepest = job->shift + axis->column_levels;
    while (job->shift < deepest && job->length > (size_t)1 << job->shift &&
           tiles * fg_shift_up(job->length, job->shift) > enough)
        job->shift++;
    const size_t parts = fg_shift_up(job->length, job->shift);
    if (parts > room)
        return fg_fail(policy, FG_ERROR_MEMORY,
                       "%s: columns of %zu rows need a larger workspace_bytes", work->call->name,
                       job->length);
    job->parts = (unsigned)parts;
    return fg_launch_slices(policy, work, kernel, job, tiles, parts > 1 ? room / parts : tiles,
                            kernel->threads / policy->warp);
}

static inline fg_status fg_enqueue_axis(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_axis_call *axis = (const fg_axis_call *)work->call;
    fg_axis_job job = {0,
                       0,
                       axis->length,
                       axis->inner,
                       axis->outer * axis->inner,
                       work->result,
                       1,
                       0,
                       1,
                       fg_policy_meeting(policy)};
    return axis->inner == 1 ? fg_enqueue_rows(policy, work, &job)
                            : fg_enqueue_columns(policy, work, &job);
}

static inline fg_status fg_launch_axis(fg_policy *policy, const fg_call *call,
                                       const fg_axis_plan *plan)
{
    return fg_submit(policy, call, plan, fg_enqueue_axis);
}

#endif
