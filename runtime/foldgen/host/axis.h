/* Reductions with dims, or along an axis, on the CPU. Long rows are folded as segments are. Other
 * lines are folded side by side, a *strip* of them at a time, so that the loops vectorise. */
#ifndef FOLDGEN_HOST_AXIS_H
#define FOLDGEN_HOST_AXIS_H

#include "foldgen/core/view_checks.h"
#include "foldgen/host/counter.h"
#include "foldgen/host/cursor.h"
#include "foldgen/host/segments.h"

enum {
    FG_STRIP_BYTES = 8192,          /* of accumulators */
    FG_INDEXED_STRIP_BYTES = 32768, /* of those that are seldom joined */
    FG_LEAST_STRIP_BYTES = 2048,
    FG_NARROW_STRIP = 8, /* a loop over fewer lines than this costs more than it saves */
    FG_SHORT_LINE = 32
};

/* A strip is `width` lines from `line`, all in the first outer level. Generated code reaches its
 * accumulators as <unit>_cell, which may alias any bytes. */
typedef struct fg_host_strips {
    /* The trees of up to `any_rows` items from `i`. If that is 0 there is no limit, and it uses the
     * room of a strip after `trees` for each of their levels. */
    void (*fold)(const void *args, size_t line, size_t width, size_t i, size_t rows, void *trees);
    size_t any_rows;
    /* The tree of up to `column_rows` items from `i`, of one line. */
    void (*column)(const void *args, size_t line, size_t i, size_t rows, void *tree);
    size_t column_rows;
    void (*join)(void *left, const void *right, size_t width);
    void (*deliver)(const void *args, size_t line, size_t width, const void *trees, size_t n);
} fg_host_strips;

typedef struct fg_strips_job {
    const fg_host_strips *unit;
    const fg_view *view;
    size_t size, bytes;   /* of an accumulator, and of a strip's */
    size_t width, across; /* lines in a strip, and strips in the first outer level */
    size_t together;      /* the strips that share memory, one for each place in the next level */
    /* When threads share one strip: which, and the 2^shift items of a line that each task folds. */
    size_t shared;
    unsigned shift;
    char *partials;
} fg_strips_job;

typedef struct fg_strip {
    size_t line, width;
} fg_strip;

static inline fg_strip fg_find_strip(const fg_strips_job *job, size_t number)
{
    const size_t lines = job->view->levels[job->view->shape->inner].extent;
    const size_t set = number / job->together, first = set % job->across * job->width;
    const size_t rest = set / job->across * job->together + number % job->together;
    const fg_strip strip = {rest * lines + first, fg_least(job->width, lines - first)};
    return strip;
}

/* Leaves the trees in `values`, and uses a strip's room after that for each of their levels. */
static inline void fg_strip_tree(const fg_strips_job *job, fg_strip strip, size_t i, size_t rows,
                                 char *values)
{
    const fg_host_strips *unit = job->unit;
    const void *args = job->view->call.args;
    if (strip.width < FG_NARROW_STRIP && rows <= unit->column_rows) {
        for (size_t k = 0; k < strip.width; k++)
            unit->column(args, strip.line + k, i, rows, values + k * job->size);
    } else if (unit->any_rows ? rows <= unit->any_rows : strip.width >= FG_NARROW_STRIP) {
        unit->fold(args, strip.line, strip.width, i, rows, values);
    } else {
        const size_t left = (size_t)1 << fg_top_bit(rows - 1);
        fg_strip_tree(job, strip, i, left, values);
        fg_strip_tree(job, strip, i + left, rows - left, values + job->bytes);
        unit->join(values, values + job->bytes, strip.width);
    }
}

static inline void fg_whole_strip(const void *opaque, size_t task, char *room)
{
    const fg_strips_job *job = (const fg_strips_job *)opaque;
    const fg_strip strip = fg_find_strip(job, task);
    fg_strip_tree(job, strip, 0, job->view->length, room);
    job->unit->deliver(job->view->call.args, strip.line, strip.width, room, job->view->length);
}

static inline void fg_part_of_strip(const void *opaque, size_t task, char *room)
{
    const fg_strips_job *job = (const fg_strips_job *)opaque;
    const size_t first = task << job->shift;
    fg_strip_tree(job, fg_find_strip(job, job->shared), first,
                  fg_least(job->view->length - first, (size_t)1 << job->shift), room);
    memcpy(job->partials + task * job->bytes, room, job->bytes);
}

/* All the threads take each strip in turn. */
static inline void fg_share_strips(fg_policy *policy, fg_strips_job job, size_t strips,
                                   size_t threads, size_t room_bytes)
{
    const fg_view *view = job.view;
    const size_t most =
        fg_least(threads * FG_TASKS_PER_THREAD, fg_host_partials_bytes(policy) / job.bytes - 1);
    job.shift = fg_log2_up(fg_divide_up(view->length, most));
    job.partials =
        (char *)policy->workspace + (0 - (uintptr_t)policy->workspace) % FG_ROOM_ALIGNMENT;
    const fg_host_tasks parts = {fg_part_of_strip, &job, fg_shift_up(view->length, job.shift),
                                 room_bytes, false};
    for (job.shared = 0; job.shared < strips; job.shared++) {
        fg_host_for(policy, threads, parts);
        const fg_strip strip = fg_find_strip(&job, job.shared);
        const fg_float_mode own = fg_begin_floats(view->call.args);
        for (size_t step = 1; step < parts.count; step *= 2)
            for (size_t k = 0; k + step < parts.count; k += 2 * step)
                job.unit->join(job.partials + k * job.bytes, job.partials + (k + step) * job.bytes,
                               strip.width);
        job.unit->deliver(view->call.args, strip.line, strip.width, job.partials, view->length);
        fg_end_floats(own);
    }
}

static inline void fg_host_all_strips(fg_policy *policy, const fg_view *view, fg_order *kept,
                                      const fg_host_reduction *unit)
{
    fg_strips_job job = {unit->strips, view, unit->size, 0, 0, 0, 1, 0, 0, NULL};
    /* Where a few short lines are neighbours, a strip takes one from each set of them. */
    if (kept->count > 1 &&
        kept->level[0].extent < fg_least(FG_NARROW_STRIP, kept->level[1].extent) &&
        view->length <= FG_SHORT_LINE) {
        job.together = kept->level[0].extent;
        fg_promote(kept, 1, 0);
        (void)fg_set_levels(view, true, kept, 0, kept->count);
    }
    const size_t lines = kept->level[0].extent, levels = fg_log2_up(view->length) + 1;
    const size_t threads = fg_host_threads(policy, view->call.n, unit->item_bytes);
    /* Strips are wide only if the workspace has room for them all, as stacks may be small. */
    const size_t own = fg_host_partials_bytes(policy) / threads / FG_ROOM_SPACING * FG_ROOM_SPACING;
    const size_t room =
        FG_MAX(own / (levels + 1) / FG_ROOM_ALIGNMENT * FG_ROOM_ALIGNMENT, FG_LEAST_STRIP_BYTES);
    /* Unless neighbouring lines are neighbours in memory, the cache must hold all of a strip. */
    const size_t cached = FG_STRIP_BYTES * (size_t)2 / job.together / view->length;
    const size_t widest = view->crosswise && job.together == 1
                              ? lines
                              : fg_least(lines, FG_MAX(cached / unit->item_bytes, FG_NARROW_STRIP));
    const size_t bytes = job.unit->any_rows ? FG_INDEXED_STRIP_BYTES : FG_STRIP_BYTES;
    job.width = FG_MAX(fg_least(widest, fg_least(bytes, room) / unit->size), 1);
    job.across = fg_divide_up(lines, job.width);
    job.bytes = fg_room_for(job.width * unit->size);

    const size_t strips = view->lines / lines * job.across;
    const size_t for_one = fg_host_threads(policy, view->length * job.width, unit->item_bytes);
    const fg_host_tasks whole = {fg_whole_strip, &job, strips, levels * job.bytes, false};
    if (strips >= 8 * threads || for_one <= 1 || (strips >= for_one && for_one < threads))
        fg_host_for(policy, threads, whole);
    else
        fg_share_strips(policy, job, strips, for_one, whole.room_bytes);
}

static inline fg_status fg_run_axis(fg_policy *policy, fg_view *view, const fg_host_reduction *unit,
                                    fg_launcher *launch)
{
    FG_TRY(fg_check_view(policy, view, launch));
    FG_TRY(fg_check_view_results(policy, view));
    if (view->lines == 0)
        return FG_OK;
    fg_order kept = fg_arrange_results(view);
    if (policy->options.system == FG_DEVICE)
        return launch(policy, &view->call);

    /* Alone, a tree of less than a stretch costs more than a running total does. */
    const size_t longest = unit->strips && !unit->strips->any_rows ? FG_STRETCH - 1 : FG_SHORT_LINE;
    if (view->crosswise || (kept.count > 0 && view->length - 1 < longest)) {
        fg_host_all_strips(policy, view, &kept, unit);
    } else {
        /* With dims, the unit's `fold` takes a row's number plus `i` for a position. */
        const size_t pitch = view->shape->flat ? view->length : 1;
        const fg_host_segments rows = {unit,         &view->call, NULL, view->lines, pitch,
                                       view->length, 0,           0,    NULL};
        fg_host_all_segments(policy, rows, view->call.n, view->length);
    }
    return FG_OK;
}

#endif
