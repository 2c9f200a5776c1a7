/* Reductions with dims, or along an axis, on the GPU. Every line has the same length, so the host
 * picks the kernel. Lines that are not columns are rows. */
#ifndef FOLDGEN_LAUNCH_AXIS_H
#define FOLDGEN_LAUNCH_AXIS_H

#include "foldgen/gpu/brief.h"
#include "foldgen/gpu/meetings.h"

typedef struct fg_axis_plan {
    const fg_fold_plan *fold;
    const fg_columns_plan *tiles;
    fg_launcher *plain; /* of a unit with no dims, which is quickest for a single row */
    /* A row for one or more blocks, for each warp, or for each team of lanes; columns; or few items
     * of either. A unit with one result has only the first. One with exact sums has teams of one,
     * and none of the rest. */
    const fg_kernel *blockrows, *warprows, *teamrows, *columns, *shallow, *brief, *narrow;
} fg_axis_plan;

typedef struct fg_axis_job {
    size_t first, end; /* this launch's rows */
    size_t length;
    void *results;
    unsigned width; /* lanes in a team */
    unsigned shift; /* each thread folds 2^shift items */
    unsigned parts; /* that share one row */
    fg_meeting meeting;
    fg_foresight sight;
    unsigned abreast; /* the rows, if neighbouring blocks take the same part of each */
} fg_axis_job;

/* Launches a kernel on all the rows. A block takes `each` parts. */
static inline fg_status fg_launch_lines(fg_policy *policy, const fg_view *view,
                                        const fg_kernel *kernel, fg_axis_job *job, size_t each)
{
    const size_t most = FG_MAX(FG_MAX_BLOCKS * each / job->parts, 1);
    /* Rows of short runs, or of a transposed array, lie within each other and share cache lines. */
    const bool mingled = (!view->levels->last && view->levels->extent < 32) ||
                         fg_find_transposed(view) != FG_NO_TRACK;
    for (job->first = 0; job->first < view->lines; job->first = job->end) {
        job->end = job->first + fg_least(most, view->lines - job->first);
        const size_t blocks = fg_divide_up((job->end - job->first) * job->parts, each);
        job->abreast = mingled ? (unsigned)(job->end - job->first) : 0;
        job->sight = fg_share_out(policy, fg_view_inputs(view), blocks, kernel->threads, false);
        FG_TRY(fg_launch(policy, &view->call, kernel, blocks, 0, job));
    }
    return FG_OK;
}

/* Whether the kernels for rows are quick even for few items: there is one row, or there are plenty
 * that each fill a warp. */
static inline bool fg_suits_rows(const fg_policy *policy, const fg_view *view,
                                 const fg_fold_plan *plan)
{
    const bool fill = view->lines >= 2 * (size_t)policy->processors &&
                      view->length > (size_t)plan->chunk * policy->warp;
    return !view->crosswise && view->levels->last && (view->lines == 1 || fill);
}

/* Gives each row one block or more, of a kernel for so many threads as it has. */
static inline fg_status fg_share_rows(fg_policy *policy, const fg_view *view,
                                      const fg_axis_plan *axis, fg_kernel kernel, fg_axis_job *job)
{
    const fg_fold_plan *plan = axis->fold;
    const size_t block = kernel.threads, rows = view->lines, length = view->length;
    const size_t processors = policy->processors;
    /* A row is shared among blocks only as far as it takes to keep the GPU evenly busy. */
    size_t room = rows == 1 ? fg_room(policy, plan) : fg_shared_room(policy, plan);
    job->shift = fg_log2_up(plan->items);
    if (rows == 1)
        job->shift = fg_choose_shift(policy, plan, length, kernel.threads, room);
    else
        room = fg_least(room, processors * 32768 / block);
    /* A warp spends longer finding its first items through dims, so it takes more where it can. */
    if (!view->shape->flat && view->call.n >> (job->shift + 1) >= processors * 2048)
        job->shift++;
    /* A meeting takes as long as a few more runs. */
    if (rows > 1 && length <= block << (job->shift + (rows >= 2 * processors ? 2 : 1)))
        room = 0;
    while ((block << job->shift) < length &&
           rows * fg_divide_up(length, block << job->shift) > room)
        job->shift++;
    job->parts = (unsigned)FG_MAX(fg_divide_up(length, block << job->shift), 1);
    const size_t warps = fg_divide_up(length, (size_t)policy->warp << job->shift);
    if (axis->columns)
        kernel.threads = (unsigned)fg_least(FG_MAX(warps, 1) * policy->warp, block);
    return fg_launch_lines(policy, view, &kernel, job, 1);
}

static inline fg_status fg_enqueue_lines(fg_policy *policy, const fg_work *work,
                                         const fg_view *view)
{
    const fg_axis_plan *axis = (const fg_axis_plan *)work->plan;
    const fg_fold_plan *plan = axis->fold;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, axis->blockrows, &kernel));
    fg_brief_job brief = FG_ZERO;
    if (axis->brief && fg_allows_brief(policy) && !fg_suits_rows(policy, view, plan) &&
        fg_plan_brief(policy, view, plan, axis->tiles->few, axis->brief->threads, &brief))
        return fg_launch_brief(policy, view, *axis->brief, &brief);
    if (view->crosswise && axis->columns)
        return fg_enqueue_columns(policy, view, axis->tiles, plan->partial_words, axis->columns,
                                  axis->shallow, axis->narrow);

    fg_mark_regular(view, 0, plan->chunk);
    const size_t block = kernel->threads, rows = view->lines, length = view->length;
    fg_axis_job job = {0, 0, length, work->result, 1, 0, 1, fg_policy_meeting(policy), FG_ZERO, 0};
    if (axis->teamrows && !axis->columns) {
        const bool many = view->crosswise && rows >= (size_t)policy->processors * 128;
        if (length <= FG_SHORT_ALONE || (many && length >> FG_ALONE_BITS == 0)) {
            FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, axis->teamrows, &kernel));
            return fg_launch_lines(policy, view, kernel, &job, block);
        }
    } else if (axis->teamrows && length <= (size_t)plan->chunk * policy->warp) {
        job.width = 1U << fg_log2_up(fg_divide_up(length, plan->chunk));
        FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, axis->teamrows, &kernel));
        return fg_launch_lines(policy, view, kernel, &job,
                               block / job.width * (plan->items / plan->chunk));
    }
    /* A warp takes its runs in turn. But each with a share of an exact sum has much to do last. */
    const size_t run = (size_t)plan->items * policy->warp, each = rows / policy->processors;
    const bool by_warps = axis->columns ? length <= (each >= 32 ? 2 * run : run)
                                        : length < block * plan->items || each >= 128;
    if (axis->warprows && by_warps) {
        FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, axis->warprows, &kernel));
        return fg_launch_lines(policy, view, kernel, &job, block / policy->warp);
    }
    return fg_share_rows(policy, view, axis, *kernel, &job);
}

/* Whether a row would leave most of a chunk empty, or is made of runs so short that it shares its
 * sectors with its neighbours. Such rows go as columns. */
static inline bool fg_is_stubby(const fg_view *view, size_t chunk)
{
    if (view->lines <= 1 || view->length <= 1)
        return false;
    if (2 * view->length < chunk)
        return true;
    const fg_view_shape *shape = view->shape;
    if (view->levels->last || view->levels->extent >= 4 || view->levels[shape->inner].extent < 64)
        return false;
    /* A short call of a few long ones does better to give each row its own blocks. */
    return (view->length <= 4 * view->lines || view->call.n >= 1 << 20) &&
           fg_magnitude(fg_steps(view, shape->inner)[shape->lead]) <
               fg_magnitude(fg_steps(view, 1)[shape->lead]);
}

/* An array that is transposed against the lead would give a warp with a row one item of each
 * sector. So unless rows are few or short, that array leads, and they are columns. */
static inline fg_status fg_enqueue_axis(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_axis_plan *axis = (const fg_axis_plan *)work->plan;
    fg_view view = *(const fg_view *)work->call;
    fg_view_shape shape = *view.shape;
    const bool turns = axis->columns && !view.crosswise && view.lines >= 8 && view.length >= 64;
    const int transposed = turns ? fg_find_transposed(&view) : FG_NO_TRACK;
    if (transposed != FG_NO_TRACK) {
        shape.lead = (unsigned)transposed;
        view.shape = &shape;
        (void)fg_arrange_results(&view);
    }
    view.crosswise |= axis->columns && fg_is_stubby(&view, axis->fold->chunk);
    return fg_enqueue_lines(policy, work, &view);
}

static inline fg_status fg_launch_axis(fg_policy *policy, const fg_call *call,
                                       const fg_axis_plan *plan)
{
    if (plan->plain && ((const fg_view *)call)->lines == 1)
        return plan->plain(policy, call);
    return plan->teamrows ? fg_submit(policy, call, plan, fg_enqueue_axis)
                          : fg_submit_for_result(policy, call, plan, fg_enqueue_axis);
}

#endif
