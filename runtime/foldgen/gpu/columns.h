/* Columns: the lines of a reduction, where they are nearer to each other than their items are.
 *
 * A block takes a tile of columns from the first two outer levels, and goes down them in steps. In
 * a step each column has several *groups* of rows. A thread folds the groups in its slots, which
 * lie across the columns if there are enough, or else down them or along the second level. The
 * block then joins each column's groups in shared memory, where each has a *cell*. */
#ifndef FOLDGEN_GPU_COLUMNS_H
#define FOLDGEN_GPU_COLUMNS_H

#include "foldgen/core/view.h"
#include "foldgen/gpu/reduce.h"
#include "foldgen/gpu/slots.h"

typedef struct fg_columns_plan {
    unsigned slots, deep; /* a thread has `deep` rows of its slots in flight */
    unsigned threads;     /* that have cells */
    unsigned
        turn_levels; /* a group has at most 2^turn_levels turns of `deep` rows, or half again */
    unsigned levels; /* the subtrees of steps that a column's stack holds */
} fg_columns_plan;

typedef enum fg_direction { FG_ACROSS, FG_DOWN, FG_ALONG } fg_direction;

typedef struct fg_columns_job {
    size_t length;
    size_t first;               /* this launch's first tile */
    fg_level tiles;             /* in this launch */
    fg_level across, along;     /* tiles in each of the two levels */
    fg_level threads[3];        /* of a block, in each direction */
    fg_level width, columns;    /* of a tile: in the first level, and in both */
    fg_direction direction;     /* of the slots */
    unsigned row_gap, cell_gap; /* between them */
    bool spread;                /* across, a slot is as far from the next as there are threads */
    bool backs;                 /* there are columns for a whole chunk of them */
    unsigned groups, depth;     /* of a tile: in a step, and in the second level */
    unsigned block;             /* threads launched */
    unsigned row_shift;         /* a group has 2^row_shift rows */
    unsigned shift, parts,
        fan; /* `parts` blocks take 2^shift rows each, and meet 2^fan at a time */
    fg_meeting meeting;
} fg_columns_job;

/* ---- In a kernel ---- */

/* A block's share. Its columns are counted in each of the two levels. */
typedef struct fg_tile {
    size_t column, outer, rest;
    unsigned width, depth;
    unsigned number, part;
} fg_tile;

/* A thread's share of that. */
typedef struct fg_seat {
    int column;
    unsigned outer;
    unsigned back;         /* its first slots that repeat another thread's, to make a whole chunk */
    unsigned row, row_gap; /* of its first slot in a step, and between slots */
    unsigned cell, cell_gap; /* the same */
    uint32_t taken;          /* the slots that have a column */
    bool seated;             /* whether it has cells at all */
} fg_seat;

/* Its rows in one step. */
typedef struct fg_group {
    unsigned rows, gap; /* in the first slot, and from there to the next */
    uint32_t taken;     /* the slots that have the first row */
    unsigned shorter;   /* the rows of the last of those */
    bool whole;         /* every slot has every row */
} fg_group;

FG_INLINE unsigned fg_take_small(unsigned *number, const fg_level *level)
{
    const unsigned whole = *number;
    *number = fg_narrow_quotient(level, whole);
    return whole - *number * (unsigned)level->extent;
}

/* `outer` are the two levels. */
FG_INLINE fg_tile fg_find_tile(const fg_columns_job *job, const fg_level *outer)
{
    fg_tile tile;
    tile.part = fg_block();
    tile.number = fg_take_small(&tile.part, &job->tiles);
    tile.rest = job->first + tile.number;
    const unsigned width = (unsigned)job->width.extent;
    if (job->across.narrow) {
        tile.column = fg_take_digit(&tile.rest, &job->across, true) * width;
        tile.outer = fg_take_digit(&tile.rest, &job->along, true) * job->depth;
    } else {
        tile.column = fg_take_digit(&tile.rest, &job->across, false) * width;
        tile.outer = fg_take_digit(&tile.rest, &job->along, false) * job->depth;
    }
    tile.width = (unsigned)fg_least(outer[0].extent - tile.column, width);
    tile.depth = (unsigned)fg_least(outer[1].extent - tile.outer, job->depth);
    return tile;
}

/* `repeats` says that an item may be taken twice. */
FG_INLINE fg_seat fg_find_seat(const fg_columns_job *job, const fg_tile *tile, const unsigned slots,
                               const bool repeats)
{
    const bool across = job->direction == FG_ACROSS, adjacent = across && !job->spread;
    unsigned outer = fg_thread();
    const unsigned column =
        fg_take_small(&outer, &job->threads[FG_ACROSS]) * (adjacent ? slots : 1);
    const unsigned group = fg_take_small(&outer, &job->threads[FG_DOWN]);
    unsigned count = slots;
    if (column >= tile->width || outer >= tile->depth || outer >= job->threads[FG_ALONG].extent)
        count = 0;
    else if (adjacent)
        count = FG_MIN(tile->width - column, slots);
    else if (across)
        count = fg_narrow_quotient(&job->threads[FG_ACROSS], tile->width - column - 1) + 1;
    else if (job->direction == FG_ALONG)
        count = fg_narrow_quotient(&job->threads[FG_ALONG], tile->depth - outer - 1) + 1;
    fg_seat seat;
    seat.back = repeats && adjacent && count > 0 && job->backs ? slots - count : 0;
    seat.taken = fg_low_bits(count + seat.back);
    seat.column = (int)column - (int)seat.back;
    seat.outer = outer;
    seat.row = group << job->row_shift;
    seat.row_gap = job->row_gap;
    seat.cell =
        group * (unsigned)job->columns.extent + outer * (unsigned)job->width.extent + column;
    seat.cell_gap = job->cell_gap;
    seat.seated = outer < job->threads[FG_ALONG].extent;
    return seat;
}

/* For a step of `count` rows. */
FG_INLINE fg_group fg_find_group(const fg_columns_job *job, const fg_seat *seat, unsigned count,
                                 const unsigned slots)
{
    const unsigned most = 1U << job->row_shift, gap = seat->row_gap;
    const unsigned left = seat->taken && seat->row < count ? count - seat->row : 0;
    const unsigned rows = FG_MIN(left, most);
    fg_group group = {rows, gap, seat->taken, rows, false};
    if (rows > 0 && left < (slots - 1) * gap + rows) {
        const unsigned last =
            fg_narrow_quotient(&job->threads[FG_DOWN], (left - 1) >> job->row_shift);
        group.taken = fg_low_bits(last + 1);
        group.shorter = FG_MIN(left - last * gap, most);
    }
    group.whole = group.taken == fg_low_bits(slots) && group.shorter == rows;
    return group;
}

FG_INLINE uint32_t fg_slots_with_row(const fg_group *group, unsigned row, const unsigned slots)
{
    return group->whole ? fg_low_bits(slots) : group->taken >> (row >= group->shorter);
}

FG_INLINE void fg_put_part(fg_bytes16 *to, const void *value, size_t bytes, size_t k)
{
    fg_bytes16 part = FG_ZERO;
    __builtin_memcpy(&part, (const char *)value + 16 * k, fg_least(16, bytes - 16 * k));
    *to = part;
}

FG_INLINE void fg_get_part(fg_bytes16 part, void *value, size_t bytes, size_t k)
{
    __builtin_memcpy((char *)value + 16 * k, &part, fg_least(16, bytes - 16 * k));
}

/* A level of this thread's stack. Those of `threads` threads lie side by side in shared memory. */
#define FG_PARTS(bytes) (((bytes) + 15) / 16)

FG_INLINE void fg_push(fg_bytes16 *stacks, const size_t threads, unsigned level, const void *value,
                       size_t bytes)
{
    fg_bytes16 *own = stacks + (unsigned)(level * FG_PARTS(bytes) * threads + fg_thread());
    FG_EACH_PART(FG_PARTS(bytes), bytes, fg_put_part(&own[k * threads], value, bytes, k));
}

FG_INLINE void fg_peek(const fg_bytes16 *stacks, const size_t threads, unsigned level, void *value,
                       size_t bytes)
{
    const fg_bytes16 *own = stacks + (unsigned)(level * FG_PARTS(bytes) * threads + fg_thread());
    FG_EACH_PART(FG_PARTS(bytes), bytes, fg_get_part(own[k * threads], value, bytes, k));
}

/* Each word of the cells has an array of its own, padded so that regular strides miss no bank. */
#define FG_PADDED(cell) ((cell) + (cell) / 32)

FG_INLINE void fg_put_cell(uint32_t *cells, const size_t count, unsigned cell, const void *value,
                           size_t bytes)
{
    FG_EACH_PART(FG_WORDS(bytes), bytes,
                 cells[k * FG_PADDED(count) + FG_PADDED(cell)] = fg_get_word(value, bytes, k));
}

FG_INLINE void fg_get_cell(const uint32_t *cells, const size_t count, unsigned cell, void *value,
                           size_t bytes)
{
    FG_SET_WORDS(value, bytes, cells[k * FG_PADDED(count) + FG_PADDED(cell)]);
}

/* As fg_last_to_arrive, for a whole block. */
FG_INLINE bool fg_last_block(uint32_t *ticket, uint32_t expected, bool *answer)
{
    fg_barrier();
    if (fg_warp() == 0) {
        const bool last = fg_last_to_arrive(ticket, expected);
        if (fg_lane() == 0)
            *answer = last;
    }
    fg_barrier();
    return *answer;
}

/* ---- On the host ---- */

/* The size of the fewest equal parts of at most `most`. */
static inline size_t fg_even_part(size_t count, size_t most)
{
    return fg_divide_up(count, fg_divide_up(count, most));
}

/* Lays a block's threads and slots out, and sets the spare row to the step between slots. */
static inline void fg_shape_tile(const fg_policy *policy, const fg_view *view,
                                 const fg_columns_plan *plan, fg_columns_job *job)
{
    const unsigned first = view->shape->inner;
    const size_t columns = view->levels[first].extent, outers = view->levels[first + 1].extent;
    const size_t slots = plan->slots, most = FG_KNOB("THREADS", plan->threads);

    /* Long groups spare the block work. But a few columns need groups that are close in memory. */
    const size_t longest = (size_t)plan->deep << plan->turn_levels;
    const size_t share =
        view->call.n / slots / ((size_t)policy->processors * FG_KNOB("FILL", 1024));
    const size_t rows = columns < FG_KNOB("BROAD", 2) * slots
                            ? 2 * (size_t)plan->deep
                            : FG_MAX(fg_least(share, longest), 2 * (size_t)plan->deep);
    job->row_shift = view->length <= rows + rows / 2 ? fg_log2_up(view->length) : fg_top_bit(rows);
    const size_t groups = fg_shift_up(view->length, job->row_shift);
    job->direction = FG_ACROSS;
    if (columns % slots != 0 && columns < FG_KNOB("WIDE", 8) * slots) {
        if (columns * groups <= most && outers >= slots)
            job->direction = FG_ALONG;
        else if (columns < 2 * slots && view->levels->last && groups > 1)
            job->direction = FG_DOWN;
    }
    /* A thread's results fill only part of each sector unless one access stores them. That matters
     * where they are many, and large beside the items. */
    const size_t stored = view->call.result.size * slots;
    job->spread = job->direction == FG_ACROSS && slots > 4 && columns >= 8 * slots &&
                  view->length * 16 <= FG_KNOB("SPREAD", 4) * stored &&
                  (columns % slots != 0 || stored > 32) && groups == 1 && view->length < 8;

    size_t each[3] = {1, 1, 1}, threads[3];
    each[job->direction] = slots;
    const size_t chunks = fg_divide_up(columns, each[FG_ACROSS]);
    const size_t wanted = fg_divide_up(groups, each[FG_DOWN]);
    /* With several steps, each column needs a thread, and a step's groups must be a subtree. */
    threads[FG_ACROSS] =
        fg_even_part(chunks, fg_least(FG_KNOB("ACROSS", 16), most / FG_MAX(each[FG_ACROSS], 2)));
    threads[FG_DOWN] = (size_t)1 << fg_top_bit(most / threads[FG_ACROSS]);
    threads[FG_ALONG] = 1;
    if (wanted <= most / threads[FG_ACROSS] || job->direction == FG_ALONG) {
        threads[FG_DOWN] = wanted;
        threads[FG_ACROSS] = fg_even_part(chunks, most / wanted);
        threads[FG_ALONG] =
            fg_even_part(fg_divide_up(outers, each[FG_ALONG]), most / wanted / threads[FG_ACROSS]);
    }
    for (unsigned k = 0; k < 3; k++)
        job->threads[k] = fg_level_of(threads[k], 0);
    job->width = fg_level_of(threads[FG_ACROSS] * each[FG_ACROSS], 0);
    job->groups = (unsigned)(threads[FG_DOWN] * each[FG_DOWN]);
    job->depth = (unsigned)(threads[FG_ALONG] * each[FG_ALONG]);
    job->columns = fg_level_of(job->width.extent * job->depth, 0);
    job->block =
        policy->warp * (unsigned)fg_divide_up(threads[0] * threads[1] * threads[2], policy->warp);

    const size_t gap = job->spread ? threads[FG_ACROSS] : 1;
    const unsigned levels[3] = {first, 0, first + 1};
    const size_t gaps[3] = {gap, threads[FG_DOWN] << job->row_shift, threads[FG_ALONG]};
    const size_t cells[3] = {gap, threads[FG_DOWN] * job->columns.extent,
                             threads[FG_ALONG] * job->width.extent};
    job->row_gap = job->direction == FG_DOWN ? (unsigned)gaps[FG_DOWN] : 0;
    job->cell_gap = (unsigned)cells[job->direction];
    job->backs = columns >= slots;
    fg_mark_regular(view, first, plan->slots);
    for (unsigned track = 0; track < view->shape->tracks; track++)
        fg_spare_steps(view)[track] =
            gaps[job->direction] * fg_steps(view, levels[job->direction])[track];
}

/* `shallow` is the kernel for columns of one group, which need no cells. */
static inline fg_status fg_enqueue_columns(fg_policy *policy, const fg_view *view,
                                           const fg_columns_plan *plan, size_t partial_words,
                                           fg_kernel kernel, fg_kernel shallow)
{
    const fg_level *outer = view->levels + view->shape->inner;
    fg_columns_job job = FG_ZERO;
    job.length = view->length;
    job.meeting = fg_policy_meeting(policy);
    fg_shape_tile(policy, view, plan, &job);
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
    const size_t enough =
        fg_least(room, (size_t)policy->processors *
                           (tiles < 8 ? FG_KNOB("FEW", 32) : FG_KNOB("BLOCKS", 12)));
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

    kernel = job.groups == 1 ? shallow : kernel;
    kernel.threads = job.block;
    const size_t most = parts > 1 ? room / parts : FG_MAX_BLOCKS;
    for (; job.first < tiles; job.first += most) {
        job.tiles = fg_level_of(fg_least(most, tiles - job.first), 0);
        FG_TRY(fg_launch(policy, &view->call, &kernel, job.tiles.extent * parts, 0, &job));
    }
    return FG_OK;
}

#endif
