/* A transform with dims on the GPU. Each thread takes chunks, which are numbered along the lines or,
 * if an array is transposed, patch by patch. */
#ifndef FOLDGEN_GPU_PATCHES_H
#define FOLDGEN_GPU_PATCHES_H

#include "foldgen/core/view.h"
#include "foldgen/gpu/slots.h"
#include "foldgen/gpu/transform.h"

typedef struct fg_patches_plan {
    const fg_tuning *tunings;
    unsigned slots, loads; /* in a chunk, and the chunks that a thread takes */
    const fg_kernel *patches;
} fg_patches_plan;

typedef struct fg_patches_job {
    size_t first; /* this launch's first chunk */
    size_t length, lines;
    fg_level across;            /* patches in a line */
    unsigned chunk_bits, line_bits; /* a patch has 2^chunk_bits chunks of 2^line_bits lines */
    /* A line's first chunk leaves (skew + the lead's position) & skew_mask slots empty, so that the
     * lead's later chunks are aligned. */
    unsigned skew, skew_mask;
} fg_patches_job;

typedef struct fg_patch_chunk {
    size_t line, chunk;
} fg_patch_chunk;

FG_INLINE fg_patch_chunk fg_find_chunk(const fg_patches_job *job, size_t number)
{
    size_t band = number >> (job->chunk_bits + job->line_bits);
    const size_t patch = fg_take_digit(&band, &job->across, job->across.narrow);
    const unsigned chunk = (unsigned)number & ((1U << job->chunk_bits) - 1);
    const unsigned line = (unsigned)number >> job->chunk_bits & ((1U << job->line_bits) - 1);
    const fg_patch_chunk found = {band << job->line_bits | line, patch << job->chunk_bits | chunk};
    return found;
}

/* Finds a chunk's slots, given the place of its line and the lead's position there. */
FG_INLINE fg_slots fg_seek_chunk(size_t *at, fg_levels levels,
                                 const fg_patches_job *job, fg_patch_chunk own, size_t lead,
                                 const unsigned slots)
{
    const unsigned skew = (job->skew + (unsigned)lead) & job->skew_mask;
    const unsigned first = own.chunk == 0 ? skew : 0;
    const size_t number = own.chunk * slots + first - skew;
    const bool exists = own.line < job->lines && number < job->length;
    return fg_seek(at, levels, number, first,
                   exists ? (unsigned)fg_least(job->length - number, slots - first) : 0);
}

/* Sets the skew, if the lead is consecutive along a line and some line starts it misaligned. */
static inline void fg_choose_skew(const fg_view *view, unsigned slots, fg_patches_job *job)
{
    const fg_view_shape *shape = view->shape;
    const bool straight = view->levels->last || fg_spare_steps(view)[shape->lead] == 0;
    size_t k = 0;
    while (k < view->call.array_count && shape->track_of[k] != (int)shape->lead)
        k++;
    if (k == view->call.array_count || view->steps[shape->lead] != 1 || !straight)
        return;
    const fg_array *lead = &view->call.arrays[k];
    while (job->skew < slots &&
           ((uintptr_t)lead->start - job->skew * lead->size) % FG_GRAIN(slots * lead->size) != 0)
        job->skew++;
    size_t offsets = job->skew;
    for (unsigned level = 0; level < shape->outer; level++)
        offsets |= fg_steps(view, shape->inner + level)[shape->lead];
    job->skew_mask = offsets % slots != 0 ? slots - 1 : 0;
}

static inline fg_status fg_enqueue_patches(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_patches_plan *plan = (const fg_patches_plan *)work->plan;
    fg_view view = *(const fg_view *)work->call;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, plan->patches, &kernel));
    const size_t tile = (size_t)kernel->threads * plan->loads;

    /* A line bends round a second level if that aligns the lead, or fills chunks that were empty. */
    const fg_order order = fg_arrange_items(&view);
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
    fg_choose_skew(&view, plan->slots, &job);
    const size_t chunks = fg_divide_up(job.length + job.skew_mask, plan->slots);
    if (view.crosswise) {
        const unsigned bits = fg_log2_up(tile);
        job.line_bits = FG_MIN(fg_log2_up(job.lines), bits - FG_MIN(fg_log2_up(chunks), FG_KNOB("PATCH", 3U)));
        job.chunk_bits = FG_MIN(fg_log2_up(chunks), bits - job.line_bits);
    }
    const size_t across = fg_shift_up(chunks, job.chunk_bits);
    const size_t patches = across * fg_shift_up(job.lines, job.line_bits);
    job.across = fg_level_of(across, patches + tile);
    const size_t end = patches << (job.chunk_bits + job.line_bits);
    for (; job.first < end; job.first += FG_MAX_BLOCKS * tile)
        FG_TRY(fg_launch(policy, work->call, kernel,
                         fg_least(fg_divide_up(end - job.first, tile), FG_MAX_BLOCKS), FG_KNOB("BALLAST", 0) * kernel->threads, &job));
    return FG_OK;
}

static inline fg_status fg_launch_patches(fg_policy *policy, const fg_call *call,
                                          const fg_patches_plan *plan)
{
    return fg_submit(policy, call, plan, fg_enqueue_patches);
}

#endif
