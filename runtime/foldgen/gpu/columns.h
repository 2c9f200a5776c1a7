/* Launching the kernels for columns. tiles.h says how they work. */
#ifndef FOLDGEN_GPU_COLUMNS_H
#define FOLDGEN_GPU_COLUMNS_H

#include "foldgen/core/view.h"
#include "foldgen/gpu/stage.h"

enum {
    FG_TILE_CHUNKS = 16,    /* across a tile of long columns: enough to read whole cache lines */
    FG_SHORT_CHUNKS = 8192, /* for each processor. A call of fewer is *short* */
    FG_SLIM_CHUNKS = 2,     /* across a tile of such a call, if that spares its blocks a meeting */
    FG_LONG_CHUNKS = 16384  /* from which a call is *long*, so that meetings take little of it */
};

typedef struct fg_columns_plan {
    unsigned slots, deep;  /* a thread has `deep` rows of its slots in flight */
    unsigned threads;      /* that have cells */
    unsigned turn_levels;  /* a group has up to 2^turn_levels turns of those, or half again */
    unsigned levels;       /* the subtrees of steps that a column's stack holds */
    unsigned narrow_turns; /* the chunks that a thread stages */
    unsigned few;          /* the most items that it takes in a brief call */
} fg_columns_plan;

/* The memory of each input that a view uses much of. */
static inline fg_foresight fg_view_inputs(const fg_view *view)
{
    if (view->shape->flat)
        return fg_inputs_of(&view->call);
    fg_foresight sight = FG_ZERO;
    for (size_t k = 0; k < view->call.array_count; k++) {
        const fg_array *array = &view->call.arrays[k];
        const int track = view->shape->track_of[k];
        if (track == FG_NO_TRACK || array->use & (FG_WRITTEN | FG_ONCE) || view->call.n == 0)
            continue;
        size_t before = 0, span = 1;
        for (unsigned dim = 0; dim < view->shape->dims; dim++) {
            const size_t stride = fg_stride(view, (unsigned)track, dim);
            const size_t reach = fg_magnitude(stride) * (view->extents[dim] - 1);
            before += (ptrdiff_t)stride < 0 ? reach : 0;
            span += reach;
        }
        if (span / 2 <= view->call.n && array->bytes == array->size)
            fg_foresee(&sight, (const char *)array->start - before * array->size,
                       span * array->size);
    }
    return sight;
}

/* The track of an array that has the lines nearer than their items where the lead has not, or the
 * reverse. It has neither as a broadcast. */
static inline int fg_find_transposed(const fg_view *view)
{
    for (size_t k = 0; k < view->call.array_count && view->shape->outer > 0; k++) {
        const int track = view->shape->track_of[k];
        if (track == FG_NO_TRACK)
            continue;
        const size_t along = fg_magnitude(view->steps[track]);
        const size_t across = fg_magnitude(fg_steps(view, view->shape->inner)[track]);
        if (along && across && (view->crosswise ? along < across : across < along))
            return track;
    }
    return FG_NO_TRACK;
}

/* The size of the fewest equal parts of at most `most`. */
static inline size_t fg_even_part(size_t count, size_t most)
{
    return fg_divide_up(count, fg_divide_up(count, most));
}

static inline size_t fg_chunks_each(const fg_policy *policy, const fg_view *view,
                                    const fg_columns_plan *plan)
{
    return view->call.n / plan->slots / policy->processors;
}

static inline bool fg_is_long(const fg_policy *policy, const fg_view *view,
                              const fg_columns_plan *plan)
{
    return fg_chunks_each(policy, view, plan) >= FG_LONG_CHUNKS || !fg_allows_brief(policy);
}

/* Chooses the rows in a group, and the direction of the slots. */
static inline void fg_choose_groups(const fg_policy *policy, const fg_view *view,
                                    const fg_columns_plan *plan, bool transposed,
                                    fg_columns_job *job)
{
    const fg_level *outer = view->levels + view->shape->inner;
    const size_t columns = outer[0].extent, slots = plan->slots, length = view->length;

    /* Long groups spare the block work, if there are still enough to fill the GPU. But a few
     * columns need groups that are close in memory, and so does a transposed array. */
    const size_t share = fg_chunks_each(policy, view, plan);
    const size_t filling = FG_MAX(fg_least(share / 320, 32), share / 1024);
    const size_t longest =
        columns < 2 * slots || transposed ? 0 : (size_t)plan->deep << plan->turn_levels;
    /* A small call is quickest if each thread waits for memory once, unless three times would spare
     * the block all its work. */
    const size_t deep = plan->deep;
    const bool slight = length <= 4 * deep || columns < 64 * slots;
    const bool small = share < (slight ? 4096 : 2048) && length <= 32 * deep;
    const size_t rows = FG_MAX(fg_least(filling, longest), small ? deep : 2 * deep);
    const bool alone = length <= rows + rows / 2 && !(small && length > 3 * deep);
    job->row_shift = alone ? fg_log2_up(length) : fg_top_bit(small ? deep : rows);
    const size_t groups = fg_shift_up(length, job->row_shift);

    const bool many = columns >= 8 * slots, ragged = columns % slots != 0;
    job->direction = FG_ACROSS;
    if (ragged && !many && columns * groups <= plan->threads && outer[1].extent >= slots)
        job->direction = FG_ALONG;
    else if (ragged && columns < 2 * slots && view->levels->last && groups > 1)
        job->direction = FG_DOWN;

    /* A thread's results fill only part of each sector unless one access stores them. That matters
     * where it has many, and they are large beside its items. */
    const size_t size = view->call.result.size, stored = size * slots;
    const bool askew = share < FG_SHORT_CHUNKS || (view->lines > columns && columns * size % 16);
    const bool splits = slots > 4 ? stored > 32 || (ragged && askew) : slots > 2 && size == 16;
    job->spread =
        many && splits && groups == 1 && length < (size < 16 ? 8 : 16) && length <= stored / 4;
}

/* Lays a block's threads out, and sets the spare row to the step between slots. */
static inline void fg_seat_threads(const fg_policy *policy, const fg_view *view,
                                   const fg_columns_plan *plan, bool transposed,
                                   fg_columns_job *job)
{
    const unsigned first = view->shape->inner;
    const size_t columns = view->levels[first].extent, outers = view->levels[first + 1].extent;
    const size_t slots = plan->slots, most = plan->threads;
    const size_t groups = fg_shift_up(view->length, job->row_shift);
    size_t each[3] = {1, 1, 1}, threads[3];
    each[job->direction] = slots;
    const size_t chunks = fg_divide_up(columns, each[FG_ACROSS]);
    const size_t wanted = fg_divide_up(groups, each[FG_DOWN]);
    /* Narrower tiles have more rows, so fewer blocks meet, and a transposed array has runs. */
    const size_t share = fg_chunks_each(policy, view, plan);
    size_t widest = FG_TILE_CHUNKS;
    if (job->direction == FG_ACROSS && (transposed || !fg_is_long(policy, view, plan)))
        widest /= transposed || chunks < 2 * widest ? 4 : 2;
    /* With several steps, each column needs a thread, and a step's groups must be a subtree. */
    threads[FG_ACROSS] = fg_even_part(chunks, fg_least(widest, most / FG_MAX(each[FG_ACROSS], 2)));
    threads[FG_DOWN] = (size_t)1 << fg_top_bit(most / threads[FG_ACROSS]);
    threads[FG_ALONG] = 1;
    const size_t slimmest =
        fg_least(threads[FG_ACROSS], share < FG_SHORT_CHUNKS ? (size_t)FG_SLIM_CHUNKS : most);
    if (wanted <= most / slimmest || job->direction == FG_ALONG) {
        /* Blocks are small enough to reach every processor. */
        const size_t seats =
            fg_least(FG_MAX(share >> job->row_shift, FG_MAX(wanted * slimmest, 64)), most);
        threads[FG_DOWN] = wanted;
        threads[FG_ACROSS] = fg_even_part(chunks, seats / wanted);
        threads[FG_ALONG] =
            fg_even_part(fg_divide_up(outers, each[FG_ALONG]), seats / wanted / threads[FG_ACROSS]);
    }
    for (unsigned k = 0; k < 3; k++)
        job->threads[k] = fg_level_of(threads[k], 0);
    job->width = fg_level_of(threads[FG_ACROSS] * each[FG_ACROSS], 0);
    job->groups = (unsigned)(threads[FG_DOWN] * each[FG_DOWN]);
    job->depth = (unsigned)(threads[FG_ALONG] * each[FG_ALONG]);

    const size_t gap = job->spread ? threads[FG_ACROSS] : 1;
    const unsigned levels[3] = {first, 0, first + 1};
    const size_t gaps[3] = {gap, threads[FG_DOWN] << job->row_shift, threads[FG_ALONG]};
    const size_t cells[3] = {gap, threads[FG_DOWN] * job->width.extent * job->depth,
                             threads[FG_ALONG] * job->width.extent};
    job->row_gap = job->direction == FG_DOWN ? (unsigned)gaps[FG_DOWN] : 0;
    job->cell_gap = (unsigned)cells[job->direction];
    job->backs = columns >= slots;
    fg_mark_regular(view, first, plan->slots);
    for (unsigned track = 0; track < view->shape->tracks; track++)
        fg_spare_steps(view)[track] =
            gaps[job->direction] * fg_steps(view, levels[job->direction])[track];
}

/* Whether every array has its columns side by side, and its rows one after another. */
static inline bool fg_has_no_gaps(const fg_view *view)
{
    const fg_view_shape *shape = view->shape;
    for (size_t k = 0; k < view->call.array_count; k++) {
        const int track = shape->flat ? 0 : shape->track_of[k];
        if (track != FG_NO_TRACK && (fg_steps(view, shape->inner)[track] != 1 ||
                                     view->steps[track] != view->levels[shape->inner].extent))
            return false;
    }
    return view->levels->last;
}

/* Lays up to `most` threads out in teams, if the columns are narrow, and so long that a short last
 * group wastes little. From 32 columns on, only a long call repays that. */
static inline bool fg_seat_teams(const fg_policy *policy, const fg_view *view,
                                 const fg_columns_plan *plan, unsigned most, fg_columns_job *job)
{
    const fg_level *outer = view->levels + view->shape->inner;
    const size_t columns = outer[0].extent, rows = (size_t)plan->narrow_turns * plan->slots;
    const size_t widest = fg_least(fg_is_long(policy, view, plan) ? most : 31, most / 2);
    if (columns > widest || view->length < 3 * rows || !fg_has_no_gaps(view))
        return false;
    size_t groups = fg_divide_up(view->length, rows);
    if (groups * columns > most)
        groups = (size_t)1 << fg_top_bit(most / columns);
    job->row_shift = fg_log2_up(rows);
    job->groups = (unsigned)groups;
    job->depth = (unsigned)fg_even_part(outer[1].extent, most / (groups * columns));
    job->threads[FG_ACROSS] = job->width = fg_level_of(columns, 0);
    job->threads[FG_DOWN] = fg_level_of(groups, 0);
    job->threads[FG_ALONG] = fg_level_of(job->depth, 0);
    return true;
}

/* `shallow` is the kernel for columns of one group, which need no cells. */
static inline fg_status fg_enqueue_columns(fg_policy *policy, const fg_view *view,
                                           const fg_columns_plan *plan, size_t partial_words,
                                           const fg_kernel *general, const fg_kernel *shallow,
                                           const fg_kernel *narrow)
{
    const fg_level *outer = view->levels + view->shape->inner;
    fg_columns_job job = FG_ZERO;
    job.length = view->length;
    job.meeting = fg_policy_meeting(policy);
    fg_kernel kernel;
    if (narrow && fg_seat_teams(policy, view, plan, narrow->threads, &job)) {
        kernel = *narrow;
    } else {
        const bool transposed = fg_find_transposed(view) != FG_NO_TRACK;
        fg_choose_groups(policy, view, plan, transposed, &job);
        fg_seat_threads(policy, view, plan, transposed, &job);
        kernel = job.groups == 1 ? *shallow : *general;
    }
    const size_t seated = job.threads[0].extent * job.threads[1].extent * job.threads[2].extent;
    kernel.threads = job.block = policy->warp * (unsigned)fg_divide_up(seated, policy->warp);
    job.columns = fg_level_of(job.width.extent * job.depth, 0);
    const size_t across = fg_divide_up(outer[0].extent, job.width.extent);
    const size_t along = fg_divide_up(outer[1].extent, job.depth);
    const size_t tiles = view->lines / outer[0].extent / outer[1].extent * along * across;
    job.across = fg_level_of(across, tiles);
    job.along = fg_level_of(along, tiles);

    /* Columns are shared among blocks only as far as it takes to keep the GPU evenly busy. */
    const size_t columns = job.columns.extent;
    const size_t room =
        fg_least(fg_least(policy->ticket_count, FG_MAX_BLOCKS),
                 policy->scratch_bytes / (sizeof(uint32_t) * partial_words * columns));
    const size_t enough = fg_least(
        room, FG_MAX((size_t)policy->processors * (tiles < 8 ? 32 : 12), view->call.n >> 15));
    job.shift = job.row_shift + fg_log2_up(job.groups);
    const unsigned deepest = job.shift + plan->levels;
    while (job.shift < deepest && job.length > (size_t)1 << job.shift &&
           fg_shift_up(job.length, job.shift) > enough / tiles)
        job.shift++;
    const size_t parts = fg_shift_up(job.length, job.shift);
    if (parts > FG_MAX(room, 1))
        return fg_fail(policy, FG_ERROR_MEMORY,
                       "%s: columns of %zu rows need a larger workspace_bytes", view->call.name,
                       job.length);
    job.parts = (unsigned)parts;
    job.fan = 2 + fg_top_bit((size_t)plan->threads * plan->slots / columns);

    const size_t most = parts > 1 ? room / parts : FG_MAX_BLOCKS;
    for (; job.first < tiles; job.first += most) {
        job.tiles = fg_level_of(fg_least(most, tiles - job.first), 0);
        const size_t blocks = job.tiles.extent * parts;
        job.sight = fg_share_out(policy, fg_view_inputs(view), blocks, kernel.threads, false);
        FG_TRY(fg_launch(policy, &view->call, &kernel, blocks, 0, &job));
    }
    return FG_OK;
}

#endif
