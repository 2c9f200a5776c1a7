/* A call of a unit with dims, or along an axis, and how its dims are arranged as levels. */
#ifndef FOLDGEN_CORE_VIEW_H
#define FOLDGEN_CORE_VIEW_H

#include "foldgen/core/call.h"
#include "foldgen/core/levels.h"

enum { FG_MAX_DIMS = 6, FG_NO_TRACK = -1 };

/* What the spec says. */
typedef struct fg_view_shape {
    unsigned dims;
    unsigned over; /* a bit for each dim that is reduced; in a transform, for each dim */
    unsigned tracks;
    unsigned inner, outer; /* levels. The steps have a spare row after theirs */
    unsigned lead;         /* the track that should be walked in the order of memory */
    bool any_order;        /* of the items of one result */
    bool flat;             /* it is an axis, and rows are found by their items' positions */
    const int *track_of;   /* each of the call's arrays */
} fg_view_shape;

typedef struct fg_view {
    fg_call call; /* first, so a launcher that is given its address has the whole */
    const fg_view_shape *shape;
    const size_t *extents;
    const size_t *strides; /* a row for each track */
    fg_level *levels;      /* these two are in the call's `args` */
    size_t *steps;
    size_t length, lines; /* set once the call is checked and arranged */
    bool crosswise;       /* the lines are nearer to each other in memory than their items are */
} fg_view;

/* Levels before they are set. Each takes the strides of its fastest dim. */
typedef struct fg_order {
    unsigned count;
    struct fg_merged {
        size_t extent;
        unsigned dim;
    } level[FG_MAX_DIMS];
} fg_order;

static inline size_t fg_stride(const fg_view *view, unsigned track, unsigned dim)
{
    return view->strides[track * view->shape->dims + dim];
}

static inline size_t *fg_steps(const fg_view *view, unsigned level)
{
    return view->steps + (size_t)level * view->shape->tracks;
}

static inline size_t *fg_spare_steps(const fg_view *view)
{
    return fg_steps(view, view->shape->inner + view->shape->outer);
}

static inline size_t fg_magnitude(size_t stride)
{
    return fg_least(stride, 0 - stride);
}

/* Orders dims by how far they move a track. One that does not move it comes last. */
static inline size_t fg_distance(const fg_view *view, unsigned track, unsigned dim)
{
    return fg_magnitude(fg_stride(view, track, dim)) - 1;
}

/* Moves a level to an earlier place. */
static inline void fg_promote(fg_order *order, unsigned from, unsigned to)
{
    const fg_order before = *order;
    for (unsigned k = to; k <= from; k++)
        order->level[k] = before.level[k == to ? from : k - 1];
}

/* The levels of some dims: in the unit's order or, if `sorted`, in that of the lead's memory. */
static inline fg_order fg_order_of(const fg_view *view, unsigned dims, bool sorted)
{
    const fg_view_shape *shape = view->shape;
    fg_order each = FG_ZERO;
    for (unsigned dim = shape->dims; dim-- > 0;) {
        if (!(dims >> dim & 1) || view->extents[dim] == 1)
            continue;
        unsigned to = each.count;
        while (sorted && to > 0 &&
               fg_distance(view, shape->lead, dim) <
                   fg_distance(view, shape->lead, each.level[to - 1].dim))
            to--;
        each.level[each.count].extent = view->extents[dim];
        each.level[each.count].dim = dim;
        fg_promote(&each, each.count++, to);
    }
    fg_order order = each;
    order.count = each.count > 0;
    for (unsigned k = 1; k < each.count; k++) {
        const unsigned top = order.count - 1;
        bool merges = true;
        for (unsigned track = 0; track < shape->tracks; track++)
            merges &= fg_stride(view, track, each.level[k].dim) ==
                      fg_stride(view, track, order.level[top].dim) * order.level[top].extent;
        if (merges)
            order.level[top].extent *= each.level[k].extent;
        else
            order.level[order.count++] = each.level[k];
    }
    return order;
}

/* Sets the inner or the outer levels to an order's, from `first` to before `end`. Returns the
 * product of their extents. */
static inline size_t fg_set_levels(const fg_view *view, bool outer, const fg_order *order,
                                   unsigned first, unsigned end)
{
    const fg_view_shape *shape = view->shape;
    const unsigned start = outer ? shape->inner : 0;
    size_t count = 1;
    for (unsigned k = first; k < end; k++)
        count *= order->level[k].extent;
    for (unsigned k = 0; k < (outer ? shape->outer : shape->inner); k++) {
        const bool used = first + k < end && count > 0;
        view->levels[start + k] = fg_level_of(used ? order->level[first + k].extent : 1, count);
        view->levels[start + k].last = first + k + 1 >= end;
        for (unsigned track = 0; track < shape->tracks; track++)
            fg_steps(view, start + k)[track] =
                used ? fg_stride(view, track, order->level[first + k].dim) : 0;
    }
    return count;
}

/* Notes whether a track that steps by 1 along a level reaches every chunk of `slots` there at a
 * multiple of that number. */
static inline void fg_mark_regular(const fg_view *view, unsigned level, unsigned slots)
{
    const fg_view_shape *shape = view->shape;
    size_t offsets = view->lines == 1 && view->levels->last ? 0 : view->levels[level].extent;
    for (unsigned track = 0; track < shape->tracks; track++)
        for (unsigned other = 0; other < shape->inner + shape->outer; other++)
            if (other != level && fg_steps(view, level)[track] == 1)
                offsets |= fg_steps(view, other)[track];
    view->levels[level].regular = offsets % slots == 0;
}

/* Sets the inner levels, and the spare row to the *jump*: how much more than a step it is from the
 * last item of the first level to the one after it. */
static inline void fg_set_line(fg_view *view, const fg_order *order, unsigned end)
{
    view->length = fg_set_levels(view, false, order, 0, end);
    for (unsigned track = 0; end > 1 && track < view->shape->tracks; track++)
        fg_spare_steps(view)[track] =
            fg_steps(view, 1)[track] - view->levels->extent * view->steps[track];
}

/* Arranges a reduction that has results. Unless it is crosswise, line k is that of result k.
 * Returns the order of its lines. */
static inline fg_order fg_arrange_results(fg_view *view)
{
    const fg_view_shape *shape = view->shape;
    const fg_order over = fg_order_of(view, shape->over, shape->any_order);
    fg_set_line(view, &over, over.count);
    fg_order kept = fg_order_of(view, ~shape->over, true);
    view->crosswise = view->length > 1 && kept.count > 0 &&
                      fg_distance(view, shape->lead, kept.level[0].dim) <
                          fg_distance(view, shape->lead, over.level[0].dim);
    if (!view->crosswise)
        kept = fg_order_of(view, ~shape->over, false);
    view->lines = fg_set_levels(view, true, &kept, 0, kept.count);
    return kept;
}

/* Arranges a transform that has items, with one level in a line. If an array is transposed against
 * the lead it is crosswise, and that array's fastest level is the next. Returns their order. */
static inline fg_order fg_arrange_items(fg_view *view)
{
    fg_order order = fg_order_of(view, view->shape->over, true);
    for (size_t array = 0; array < view->call.array_count && !view->crosswise; array++) {
        const int track = view->shape->track_of[array];
        if (track == FG_NO_TRACK || fg_stride(view, (unsigned)track, order.level[0].dim) == 0)
            continue;
        unsigned nearest = 0;
        for (unsigned k = 1; k < order.count; k++)
            if (fg_distance(view, (unsigned)track, order.level[k].dim) <
                fg_distance(view, (unsigned)track, order.level[nearest].dim))
                nearest = k;
        view->crosswise = nearest > 0;
        if (view->crosswise)
            fg_promote(&order, nearest, 1);
    }
    fg_set_line(view, &order, order.count > 0);
    view->lines = fg_set_levels(view, true, &order, 1, order.count);
    return order;
}

#endif
