/* Columns: the lines of a reduction, where they are nearer to each other than their items are.
 *
 * A block takes a tile of columns from the first two outer levels, and goes down them in steps. In
 * a step each column has several *groups* of rows. A thread folds the groups in its slots, which
 * lie across the columns if there are enough, or else down them or along the second level. The
 * block then joins each column's groups in shared memory, where each has a *cell*. */
#ifndef FOLDGEN_GPU_TILES_H
#define FOLDGEN_GPU_TILES_H

#include "foldgen/gpu/reduce.h"
#include "foldgen/gpu/slots.h"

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
    unsigned parts, shift;      /* so many blocks take 2^shift rows each */
    unsigned fan;               /* and meet 2^fan at a time */
    fg_meeting meeting;
    fg_foresight sight;
} fg_columns_job;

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

/* A level of this thread's stack. Those of `threads` threads lie side by side in shared memory. */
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

#endif
