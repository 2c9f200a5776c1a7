/* A transform with dims on the GPU. Each thread takes chunks, which are numbered along the lines
 * or, if an array is transposed, patch by patch. */
#ifndef FOLDGEN_GPU_PATCHES_H
#define FOLDGEN_GPU_PATCHES_H

#include "foldgen/gpu/slots.h"
#include "foldgen/gpu/spread.h"
#include "foldgen/gpu/transform.h"

typedef struct fg_patches_plan {
    const fg_tuning *tunings;
    unsigned slots, loads; /* in a chunk, and the chunks that a thread takes */
    bool streams;          /* these two are as for a flat transform */
    unsigned ballast_from;
    const fg_kernel *patches, *brief;
} fg_patches_plan;

/* What it takes to find a call's chunks. Each allows for those before it. */
typedef enum fg_course {
    FG_STRAIGHT,
    FG_BENT,
    FG_SKEWED,
    FG_VAST /* the number of a chunk, a line or an item may reach 2^31 */
} fg_course;

typedef struct fg_patches_job {
    size_t first; /* this launch's first chunk */
    size_t length, lines;
    fg_level across;                /* patches in a line */
    unsigned chunk_bits, line_bits; /* a patch has 2^chunk_bits chunks of 2^line_bits lines */
    /* A line's first chunk leaves (skew + the lead's position) & skew_mask slots empty, so that the
     * lead's later chunks are aligned. */
    unsigned skew, skew_mask;
    fg_course course;
} fg_patches_job;

/* Finds the slots of the chunk that has this number. On a straight course, a ragged one
 * takes none. */
FG_INLINE fg_slots fg_find_chunk(size_t *at, const unsigned lead, fg_levels inner, fg_levels outer,
                                 const fg_patches_job *job, size_t number, const unsigned slots,
                                 const fg_course course)
{
    const bool narrow = course != FG_VAST;
    size_t line = fg_cut(number, narrow) >> (job->chunk_bits + job->line_bits);
    size_t chunk = fg_take_digit(&line, &job->across, narrow);
    if (job->line_bits > 0) {
        chunk = fg_cut(chunk << job->chunk_bits | (number & fg_low_bits(job->chunk_bits)), narrow);
        const unsigned own = (unsigned)number >> job->chunk_bits & fg_low_bits(job->line_bits);
        line = fg_cut(line << job->line_bits | own, narrow);
    }
    (void)(narrow ? fg_locate_as(at, outer, line, true) : fg_locate(at, outer, line));

    const unsigned skew =
        course < FG_SKEWED ? 0 : (job->skew + (unsigned)at[lead]) & job->skew_mask;
    const unsigned first = chunk == 0 ? skew : 0;
    const size_t item = fg_cut(chunk * slots + first - skew, narrow);
    const size_t length = fg_cut(job->length, narrow);
    const bool exists = (line < fg_cut(job->lines, narrow)) & (item < length);
    if (course == FG_STRAIGHT) {
        fg_advance(at, inner.tracks, inner.steps, item);
        return fg_slots{exists && length - item >= slots ? fg_low_bits(slots) : 0, 0, false};
    }
    const unsigned count = (unsigned)fg_least(fg_cut(length - item, narrow), slots - first);
    return fg_seek(at, inner, item, first, exists ? count : 0, narrow);
}

/* Sets the skew, if the lead is consecutive along a line and some line starts it misaligned. */
static inline void fg_choose_skew(const fg_view *view, unsigned slots, fg_patches_job *job)
{
    const fg_view_shape *shape = view->shape;
    const bool straight = view->levels->last || fg_spare_steps(view)[shape->lead] == 0;
    const fg_array *lead = NULL; /* of those on its track, stores cost most when misaligned */
    for (size_t k = 0; k < view->call.array_count; k++)
        if (shape->track_of[k] == (int)shape->lead && !(lead && lead->use & FG_WRITTEN))
            lead = &view->call.arrays[k];
    if (!lead || view->steps[shape->lead] != 1 || !straight)
        return;
    while (job->skew < slots &&
           ((uintptr_t)lead->start - job->skew * lead->size) % FG_GRAIN(slots * lead->size) != 0)
        job->skew++;
    size_t offsets = job->skew;
    for (unsigned level = 0; level < shape->outer; level++)
        offsets |= fg_steps(view, shape->inner + level)[shape->lead];
    job->skew_mask = offsets & (slots - 1) ? slots - 1 : 0;
}

/* Whether some array moves along a line, and jumps at its end. */
static inline bool fg_bends(const fg_view *view)
{
    for (unsigned track = 0; track < view->shape->tracks; track++)
        if (view->steps[track] != 0 &&
            fg_steps(view, view->shape->inner)[track] != view->length * view->steps[track])
            return true;
    return false;
}

/* Whether a call does best to take its items singly. A chunk that is ragged, bent or misaligned
 * makes its warp's path long. That is the time of a brief call, and bounds any call in which most
 * warps have one. */
static inline bool fg_goes_singly(const fg_policy *policy, const fg_view *view, unsigned slots)
{
    const size_t n = view->call.n, brief = (size_t)policy->processors * 128 * slots;
    if (n <= brief)
        return true;
    unsigned starts = 0; /* a bit for each place in 16 bytes at which an array does */
    for (size_t k = 0; k < view->call.array_count; k++)
        starts |= 1U << (uintptr_t)view->call.arrays[k].start % 16;
    const bool differ = fg_bits_set(starts) > 1, ragged = view->length % slots != 0;
    if (view->crosswise) {
        /* Patches suit a transpose unless one of its sides is shorter than a chunk. */
        const size_t side = view->levels[view->shape->inner].extent;
        const bool few = side <= slots && (differ || 2 * side > slots || n <= 4 * brief);
        return few || 2 * view->length <= slots || (differ && slots >= 16);
    }
    /* Bends cost less where every array has them in the same chunks. */
    const size_t straight = (view->shape->tracks > 1 ? 32 : 10) * (size_t)slots;
    if ((differ && slots >= 8) || (ragged && view->length < straight && fg_bends(view)))
        return true;
    fg_mark_regular(view, 0, slots);
    return n <= 16 * brief && (ragged || starts > 1 || !view->levels->regular);
}

static inline fg_status fg_enqueue_patches(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_patches_plan *plan = (const fg_patches_plan *)work->plan;
    fg_view view = *(const fg_view *)work->call;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, plan->patches, &kernel));
    const size_t tile = (size_t)kernel->threads * plan->loads;

    const fg_order order = fg_arrange_items(&view);
    if (plan->brief && fg_allows_brief(policy) && fg_goes_singly(policy, &view, plan->slots) &&
        fg_can_spread(&view, plan->brief))
        return fg_launch_spread(policy, &view, order, plan->slots, plan->brief);

    /* A line bends round a second level if that aligns the lead, or fills empty slots. */
    if (order.count > 1 && view.length % plan->slots != 0) {
        const bool dense = fg_steps(&view, view.shape->inner)[view.shape->lead] == view.length;
        if (view.length < 2 * (size_t)plan->slots || (dense && !view.crosswise)) {
            fg_set_line(&view, &order, 2);
            view.lines = fg_set_levels(&view, true, &order, 2, order.count);
            view.crosswise = false;
        }
    }
    fg_patches_job job = FG_ZERO;
    job.length = view.length;
    job.lines = view.lines;
    if (!view.crosswise || view.length >= 4 * (size_t)plan->slots)
        fg_choose_skew(&view, plan->slots, &job);
    const size_t chunks = fg_divide_up(job.length + job.skew_mask, plan->slots);
    if (view.crosswise) {
        /* Large items need few lines to fill a sector, and wider patches split fewer stores. */
        const unsigned bits = fg_log2_up(tile);
        const unsigned least = FG_MIN(fg_log2_up(chunks), plan->slots > 2 ? 2U : 4U);
        job.line_bits = FG_MIN(fg_log2_up(job.lines), FG_MAX(bits, least) - least);
        job.chunk_bits = FG_MIN(fg_log2_up(chunks), bits - job.line_bits);
    }
    const size_t across = fg_shift_up(chunks, job.chunk_bits);
    const size_t patches = across * fg_shift_up(job.lines, job.line_bits);
    const size_t end = patches << (job.chunk_bits + job.line_bits);
    const size_t greatest = FG_MAX(end + tile, job.length + 2 * tile * plan->slots);
    job.across = fg_level_of(across, greatest);
    fg_mark_regular(&view, 0, plan->slots);
    job.course = view.levels->last ? FG_STRAIGHT : FG_BENT;
    job.course = !job.across.narrow ? FG_VAST : job.skew_mask ? FG_SKEWED : job.course;
    const bool lasts = end / plan->loads / policy->processors >= plan->ballast_from;
    const bool streams = plan->streams && !view.crosswise && lasts;
    const unsigned ballast = streams ? fg_ballast(policy, plan->tunings, 0, kernel->threads) : 0;
    for (; job.first < end; job.first += FG_MAX_BLOCKS * tile)
        FG_TRY(fg_launch(policy, work->call, kernel,
                         fg_least(fg_divide_up(end - job.first, tile), FG_MAX_BLOCKS), ballast,
                         &job));
    return FG_OK;
}

static inline fg_status fg_launch_patches(fg_policy *policy, const fg_call *call,
                                          const fg_patches_plan *plan)
{
    return fg_submit(policy, call, plan, fg_enqueue_patches);
}

#endif
