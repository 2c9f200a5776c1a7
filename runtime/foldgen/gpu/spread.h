/* A transform with dims that takes its items singly. Neighbouring threads take neighbouring items,
 * and each thread's own are *spread* evenly along one level, so that none bends or is misaligned.
 * That level is made the line. Positions have 32 bits, so an address takes one instruction. */
#ifndef FOLDGEN_GPU_SPREAD_H
#define FOLDGEN_GPU_SPREAD_H

#include "foldgen/core/view.h"
#include "foldgen/gpu/launch.h"

typedef struct fg_spread_job {
    unsigned threads, length;
    fg_level below; /* the lines that lie side by side, for each item of which the lead has a run */
    fg_level across; /* the threads that share a line */
} fg_spread_job;

/* Finds a thread's first item, and gives the number of its last. */
FG_INLINE unsigned fg_find_spread(size_t *at, fg_levels inner, fg_levels outer,
                                  const fg_spread_job *job, size_t number)
{
    const unsigned beside = (unsigned)fg_take_digit(&number, &job->below, true);
    const unsigned item = (unsigned)fg_take_digit(&number, &job->across, true);
    (void)fg_locate_as(at, outer, (unsigned)number * (unsigned)job->below.extent + beside, true);
    fg_advance(at, inner.tracks, inner.steps, item);
    return fg_narrow_quotient(&job->across, job->length - item - 1);
}

FG_INLINE void fg_advance_near(size_t *at, const unsigned tracks, const size_t *step,
                               unsigned count)
{
    FG_UNROLL
    for (unsigned track = 0; track < tracks; track++)
        at[track] = (size_t)(int)((unsigned)at[track] + count * (unsigned)step[track]);
}

/* Whether every position is within 2^31 of the first, and one launch has a thread for each item. */
static inline bool fg_can_spread(const fg_view *view, const fg_kernel *kernel)
{
    const size_t most = (size_t)1 << 31;
    for (unsigned track = 0; track < view->shape->tracks; track++) {
        size_t reach = 0;
        for (unsigned dim = 0; dim < view->shape->dims; dim++)
            reach += fg_least(fg_magnitude(fg_stride(view, track, dim)), most) *
                     fg_least(view->extents[dim] - 1, most >> 1);
        if (reach >= most)
            return false;
    }
    return view->call.n <= fg_least(FG_MAX_BLOCKS * kernel->threads, most >> 1);
}

/* The level along which to spread `each` items. A transposed array is best read along its own
 * nearest, if a thread can have all of that. Otherwise it is the slowest that leaves few slots
 * empty, or the longest. */
static inline unsigned fg_level_to_spread(const fg_view *view, const fg_order *order, size_t each)
{
    if (view->crosswise && order->level[1].extent <= each)
        return 1;
    unsigned level = 0;
    for (unsigned k = 1; k < order->count; k++)
        if (order->level[k].extent >= fg_least(order->level[level].extent, 8 * each))
            level = k;
    return level;
}

static inline fg_status fg_launch_spread(fg_policy *policy, fg_view *view, fg_order order,
                                         unsigned slots, const fg_kernel *kernel)
{
    const size_t busy = (size_t)policy->processors * kernel->threads;
    const size_t each = fg_least(fg_divide_up(view->call.n, busy), slots);
    const unsigned level = fg_level_to_spread(view, &order, each);
    size_t below = 1;
    for (unsigned k = 0; k < level; k++)
        below *= order.level[k].extent;
    fg_promote(&order, level, 0);
    fg_set_line(view, &order, order.count > 0);
    const size_t across = fg_divide_up(view->length, each);
    const size_t threads = across * fg_set_levels(view, true, &order, 1, order.count);
    for (unsigned track = 0; track < view->shape->tracks; track++)
        fg_spare_steps(view)[track] = across * view->steps[track];
    fg_spread_job job = {(unsigned)threads, (unsigned)view->length, fg_level_of(below, 0),
                         fg_level_of(across, 0)};
    return fg_launch(policy, &view->call, kernel, fg_divide_up(threads, kernel->threads), 0, &job);
}

#endif
