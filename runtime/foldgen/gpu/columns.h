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
    unsigned levels;      /* the subtrees of steps that a column's stack holds */
    bool regroups;        /* the operator gives the same bits in any grouping */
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
    unsigned groups, depth;     /* of a tile: in a step, and in the second level */
    unsigned block;             /* threads launched */
    unsigned row_shift;         /* a group has 2^row_shift rows */
    unsigned shift, parts, fan; /* `parts` blocks take 2^shift rows each, and meet 2^fan at a time */
    fg_meeting meeting;
} fg_columns_job;

/* ---- In a kernel ---- */

/* A block's share, or a thread's. Columns are counted in each level. */
typedef struct fg_tile {
    size_t column, outer, rest;
    unsigned number, part;
} fg_tile;

typedef struct fg_seat {
    size_t column, outer;
    unsigned row, row_gap;   /* of its first slot in a step, and between slots */
    unsigned cell, cell_gap; /* the same */
    uint32_t taken;          /* the slots that have a column */
    bool seated;             /* whether it has cells at all */
} fg_seat;

FG_INLINE unsigned fg_take_small(unsigned *number, const fg_level *level)
{
    const unsigned whole = *number;
    *number = fg_narrow_quotient(level, whole);
    return whole - *number * (unsigned)level->extent;
}

FG_INLINE fg_tile fg_find_tile(const fg_columns_job *job)
{
    fg_tile tile;
    tile.part = fg_block();
    tile.number = fg_take_small(&tile.part, &job->tiles);
    tile.rest = job->first + tile.number;
    tile.column = fg_take_digit(&tile.rest, &job->across, job->across.narrow) * job->width.extent;
    tile.outer = fg_take_digit(&tile.rest, &job->along, job->along.narrow) * job->depth;
    return tile;
}

/* How many slots lie before `left`, if they are as far apart as a direction has threads. */
FG_INLINE uint32_t fg_slots_before(const fg_level *threads, size_t left, const unsigned slots)
{
    const unsigned most = slots * (unsigned)threads->extent;
    return fg_low_bits(fg_narrow_quotient(threads, (unsigned)fg_least(left, most) - 1) + 1);
}

/* `outer` are the two levels. */
FG_INLINE fg_seat fg_find_seat(const fg_columns_job *job, const fg_tile *tile,
                               const fg_level *outer, const unsigned slots)
{
    const fg_direction direction = job->direction;
    const unsigned down = (unsigned)job->threads[FG_DOWN].extent;
    const unsigned along = (unsigned)job->threads[FG_ALONG].extent;
    const unsigned width = (unsigned)job->width.extent, columns = (unsigned)job->columns.extent;
    unsigned second = fg_thread();
    const unsigned column =
        fg_take_small(&second, &job->threads[FG_ACROSS]) * (direction == FG_ACROSS ? slots : 1);
    const unsigned group = fg_take_small(&second, &job->threads[FG_DOWN]);
    fg_seat seat;
    seat.column = tile->column + column;
    seat.outer = tile->outer + second;
    seat.row = group << job->row_shift;
    seat.row_gap = direction == FG_DOWN ? down << job->row_shift : 0;
    seat.cell = group * columns + second * width + column;
    seat.cell_gap = direction == FG_ACROSS ? 1 : direction == FG_DOWN ? down * columns : along * width;
    seat.seated = second < along;
    seat.taken = fg_low_bits(slots);
    if (!seat.seated || seat.column >= outer[0].extent || seat.outer >= outer[1].extent)
        seat.taken = 0;
    else if (direction == FG_ACROSS)
        seat.taken = fg_low_bits((unsigned)fg_least(outer[0].extent - seat.column, slots));
    else if (direction == FG_ALONG)
        seat.taken = fg_slots_before(&job->threads[FG_ALONG], outer[1].extent - seat.outer, slots);
    return seat;
}

/* The slots that have the row `row` after the first of their group, in a step of `rows`. */
FG_INLINE uint32_t fg_slots_with_row(const fg_columns_job *job, const fg_seat *seat, unsigned row,
                                     unsigned rows, const unsigned slots)
{
    row += seat->row;
    if (row + (slots - 1) * seat->row_gap < rows)
        return seat->taken;
    if (row >= rows)
        return 0;
    const size_t groups = fg_shift_up(rows - row, job->row_shift);
    return seat->taken & fg_slots_before(&job->threads[FG_DOWN], groups, slots);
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
    const bool wide = columns % slots == 0 || columns >= FG_KNOB("WIDE", 4) * slots;

    /* Up to three turns, one after another, make a tree. */
    const bool plenty = view->lines / slots >= (size_t)policy->processors * 512;
    const size_t turns = plan->regroups && plenty && columns >= 8 * slots ? FG_KNOB("TURNS", 16) : 3;
    job->row_shift = fg_log2_up(view->length <= turns * plan->deep ? view->length : FG_KNOB("GROUP", 2) * plan->deep);
    const size_t groups = fg_shift_up(view->length, job->row_shift);
    const bool fits = columns * groups <= most && outers >= slots;
    job->direction = wide ? FG_ACROSS : fits ? FG_ALONG : view->levels->last && groups > 1 ? FG_DOWN : FG_ACROSS;

    size_t each[3] = {1, 1, 1}, threads[3];
    each[job->direction] = slots;
    const size_t chunks = fg_divide_up(columns, each[FG_ACROSS]);
    const size_t wanted = fg_divide_up(groups, each[FG_DOWN]);
    /* With several steps, each column needs a thread, and a step's groups must be a subtree. */
    threads[FG_ACROSS] = fg_even_part(chunks, fg_least(FG_KNOB("ACROSS", 32), most / FG_MAX(each[FG_ACROSS], 2)));
    threads[FG_DOWN] = (size_t)1 << fg_top_bit(most / threads[FG_ACROSS]);
    threads[FG_ALONG] = 1;
    if (wanted <= most / threads[FG_ACROSS] || job->direction == FG_ALONG) {
        threads[FG_DOWN] = wanted;
        threads[FG_ACROSS] = fg_even_part(chunks, most / wanted);
        threads[FG_ALONG] = fg_even_part(fg_divide_up(outers, each[FG_ALONG]),
                                         most / wanted / threads[FG_ACROSS]);
    }
    for (unsigned k = 0; k < 3; k++)
        job->threads[k] = fg_level_of(threads[k], 0);
    job->width = fg_level_of(threads[FG_ACROSS] * each[FG_ACROSS], 0);
    job->groups = (unsigned)(threads[FG_DOWN] * each[FG_DOWN]);
    job->depth = (unsigned)(threads[FG_ALONG] * each[FG_ALONG]);
    job->columns = fg_level_of(job->width.extent * job->depth, 0);
    job->block =
        policy->warp * (unsigned)fg_divide_up(threads[0] * threads[1] * threads[2], policy->warp);

    const unsigned levels[3] = {first, 0, first + 1};
    const size_t gaps[3] = {1, threads[FG_DOWN] << job->row_shift, threads[FG_ALONG]};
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
    const size_t enough = fg_least(room, (size_t)policy->processors * FG_KNOB("BLOCKS", 16));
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

    kernel = job.groups == 1 && FG_KNOB("SHALLOW", 1) ? shallow : kernel;
    kernel.threads = job.block;
    const size_t most = parts > 1 ? room / parts : FG_MAX_BLOCKS;
    for (; job.first < tiles; job.first += most) {
        job.tiles = fg_level_of(fg_least(most, tiles - job.first), 0);
        FG_TRY(fg_launch(policy, &view->call, &kernel, job.tiles.extent * parts, 0, &job));
    }
    return FG_OK;
}

#endif
