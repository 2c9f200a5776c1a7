/* Axes on the CPU. Columns are folded a strip at a time, so reads are consecutive and vectorise. */
#ifndef FOLDGEN_HOST_AXIS_H
#define FOLDGEN_HOST_AXIS_H

#include "foldgen/host/segments.h"

enum { FG_STRIP_BYTES = 2048, FG_STRIP_ROWS = 8 };

/* One accumulator for each column of a strip. Generated code reaches them as a <unit>_cell, which
 * may alias these bytes. */
typedef struct fg_strip {
    FG_ALIGNAS(FG_ROOM_ALIGNMENT) unsigned char bytes[FG_STRIP_BYTES];
} fg_strip;

typedef struct fg_host_strips {
    const fg_host_reduction *unit;
    const fg_axis_call *axis;
    size_t width, across; /* columns in a strip, and strips in a row */
    /* When threads share one strip: which, and the 2^shift rows that each task folds. */
    size_t shared;
    unsigned shift;
    char *partials;
} fg_host_strips;

static inline size_t fg_strip_width(const fg_host_strips *job, size_t strip)
{
    return fg_least(job->width, job->axis->inner - strip % job->across * job->width);
}

/* The room that the trees of this many rows need: a strip for each level. */
static inline size_t fg_strip_tree_bytes(size_t rows)
{
    return (fg_log2_up(fg_divide_up(rows, FG_STRIP_ROWS)) + 1) * sizeof(fg_strip);
}

/* Leaves the trees in `values`, and uses the strips after it. */
static inline void fg_strip_tree(const fg_host_strips *job, size_t at, size_t i, size_t rows,
                                 size_t width, fg_strip *values)
{
    const size_t pitch = job->axis->inner;
    if (rows <= FG_STRIP_ROWS) {
        job->unit->strip(job->axis->call.args, at + i * pitch, pitch, i, rows, width, values);
        return;
    }
    const size_t left = (size_t)1 << (fg_log2_up(rows) - 1);
    fg_strip_tree(job, at, i, left, width, values);
    fg_strip_tree(job, at, i + left, rows - left, width, values + 1);
    job->unit->join_strips(values, values + 1, width);
}

static inline void fg_strip_rows(const fg_host_strips *job, size_t strip, size_t first, size_t rows,
                                 fg_strip *values)
{
    const fg_axis_call *axis = job->axis;
    const size_t at =
        strip / job->across * axis->length * axis->inner + strip % job->across * job->width;
    fg_strip_tree(job, at, first, rows, fg_strip_width(job, strip), values);
}

static inline void fg_strip_deliver(const fg_host_strips *job, size_t strip, const void *values)
{
    const fg_axis_call *axis = job->axis;
    const size_t first = strip / job->across * axis->inner + strip % job->across * job->width;
    for (size_t k = 0; k < fg_strip_width(job, strip); k++)
        job->unit->deliver(axis->call.args, (const char *)values + k * job->unit->size,
                           axis->length, fg_host_result(&axis->call, first + k));
}

static inline void fg_whole_strip(const void *opaque, size_t strip, char *room)
{
    const fg_host_strips *job = (const fg_host_strips *)opaque;
    fg_strip_rows(job, strip, 0, job->axis->length, (fg_strip *)room);
    fg_strip_deliver(job, strip, room);
}

static inline void fg_part_of_strip(const void *opaque, size_t task, char *room)
{
    const fg_host_strips *job = (const fg_host_strips *)opaque;
    const size_t first = task << job->shift;
    fg_strip_rows(job, job->shared, first,
                  fg_least(job->axis->length - first, (size_t)1 << job->shift), (fg_strip *)room);
    memcpy(job->partials + task * sizeof(fg_strip), room, job->width * job->unit->size);
}

static inline void fg_host_all_columns(fg_policy *policy, fg_host_strips job)
{
    const fg_axis_call *axis = job.axis;
    const size_t strips = axis->outer * job.across;
    const size_t threads = fg_host_threads(policy, axis->call.n, job.unit->item_bytes);
    const size_t for_one = fg_host_threads(policy, axis->length * job.width, job.unit->item_bytes);
    if (strips >= 4 * threads || strips >= for_one) {
        const fg_host_tasks whole = {fg_whole_strip, &job, strips,
                                     fg_strip_tree_bytes(axis->length), false};
        fg_host_for(policy, threads, whole);
        return;
    }
    const size_t most =
        fg_least(for_one * FG_TASKS_PER_THREAD, fg_host_partials_bytes(policy) / sizeof(fg_strip));
    job.shift = fg_log2_up(fg_divide_up(axis->length, most));
    job.partials = (char *)policy->workspace;
    const fg_host_tasks parts = {fg_part_of_strip, &job, fg_shift_up(axis->length, job.shift),
                                 fg_strip_tree_bytes((size_t)1 << job.shift), false};
    for (job.shared = 0; job.shared < strips; job.shared++) {
        fg_host_for(policy, for_one, parts);
        const fg_float_mode own = fg_begin_floats(axis->call.args);
        for (size_t k = 0; k < fg_strip_width(&job, job.shared); k++)
            fg_host_join_all(job.unit, job.partials + k * job.unit->size, parts.count,
                             sizeof(fg_strip));
        fg_strip_deliver(&job, job.shared, job.partials);
        fg_end_floats(own);
    }
}

static inline fg_status fg_run_axis(fg_policy *policy, const fg_axis_call *given,
                                    const fg_host_reduction *unit, fg_launcher *launch)
{
    fg_axis_call own = *given;
    fg_axis_call *axis = &own;
    FG_TRY(fg_check_policy(policy, &axis->call, launch));
    FG_TRY(fg_check_axis(policy, axis));
    if (axis->outer == 0 || axis->inner == 0)
        return FG_OK;
    if (axis->length <= 1) { /* each result has its own item or none, as rows have */
        axis->outer *= axis->inner;
        axis->inner = 1;
    }
    if (policy->options.system == FG_DEVICE)
        return launch(policy, &axis->call);

    if (axis->inner == 1) {
        const fg_host_segments rows = {unit, &axis->call, NULL, axis->outer, axis->length, 0, 0};
        fg_host_all_segments(policy, rows, axis->call.n, axis->length);
    } else {
        const size_t width = fg_least(axis->inner, FG_STRIP_BYTES / unit->size);
        const fg_host_strips job = {unit, axis, width, fg_divide_up(axis->inner, width),
                                    0,    0,    NULL};
        fg_host_all_columns(policy, job);
    }
    return FG_OK;
}

#endif
