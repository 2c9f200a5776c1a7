/* Setting groups on the GPU: a stable sort of the items' places by their keys, a digit at a time
 * from the lowest. Each digit takes three kernels, and no block waits for another.
 *
 * 1. A block counts the digits of a range of tiles, and notes how many came before each tile.
 * 2. A warp does the same for one digit over all the ranges.
 * 3. A block ranks a tile's items, sorts them in shared memory, and writes each digit's together.
 *
 * The first digit's pass drops the keys that are out of range. */
#ifndef FOLDGEN_GPU_SORTING_H
#define FOLDGEN_GPU_SORTING_H

#include "foldgen/core/groups.h"
#include "foldgen/gpu/dealing.h"
#include "foldgen/gpu/lanes.h"
#include "foldgen/gpu/launch.h"
#include "foldgen/platform/atomics.h"
#include "foldgen/platform/scheduling.h"

enum { FG_SORTERS = 512, FG_SORTED_EACH = FG_SORTED_TILE / FG_SORTERS };
enum { FG_SORT_AHEAD = 256 * FG_SORTED_TILE };
enum { FG_SOUGHT_EACH = 4, FG_SOUGHT = FG_SOUGHT_EACH * FG_SORTERS };

#define FG_NO_KEY UINT32_MAX

typedef struct fg_sort_job {
    size_t n;
    uint32_t count;
    unsigned shift, bits; /* of the digit */
    unsigned ranges, range_tiles;
    const uint32_t *keys, *rows; /* null for the first digit */
    uint32_t *to_keys, *to_rows;
    uint32_t *in_tiles;  /* by tile and digit: how many are in its range's earlier tiles */
    uint32_t *in_ranges; /* by digit and range: how many are in it and, then, in the earlier ones */
    uint32_t *totals;    /* by digit */
    uint32_t *kept;      /* the items whose keys are in range */
    uint32_t *starts;
} fg_sort_job;

/* A thread's first item in a tile. A warp has a run of it, whose items alternate among its lanes.
 */
FG_INLINE size_t fg_first_to_sort(size_t tile)
{
    return tile * FG_SORTED_TILE + fg_thread() / FG_WARP * FG_WARP * FG_SORTED_EACH + fg_lane();
}

/* Loads its words of an array of n. Those past the end have every bit set. */
template <class Word>
FG_INLINE void fg_load_to_sort(const Word *array, size_t n, size_t tile, Word *words)
{
    const size_t first = fg_least(fg_first_to_sort(tile), n);
    const unsigned left = (unsigned)fg_least(n - first, FG_SORTED_TILE);
    if (left > (FG_SORTED_EACH - 1) * FG_WARP)
        FG_EACH_OF(FG_SORTED_EACH, words[k] = (array + first)[k * FG_WARP]);
    else
        FG_EACH_OF(FG_SORTED_EACH,
                   words[k] = k * FG_WARP < left ? (array + first)[k * FG_WARP] : ~(Word)0);
}

template <class Key>
FG_INLINE void fg_load_keys(const Key *given, const fg_sort_job *job, size_t tile, uint32_t *keys)
{
    Key loaded[FG_SORTED_EACH];
    fg_load_to_sort(job->keys ? (const Key *)job->keys : given, job->keys ? *job->kept : job->n,
                    tile, loaded);
    fg_after_loads();
    FG_EACH_OF(FG_SORTED_EACH, keys[k] = loaded[k] < job->count ? (uint32_t)loaded[k] : FG_NO_KEY);
}

FG_INLINE unsigned fg_digit_of(const fg_sort_job *job, uint32_t key)
{
    return key >> job->shift & ((1U << job->bits) - 1);
}

/* The sum of the words of the lanes before this one. */
FG_INLINE uint32_t fg_sum_before(uint32_t word)
{
    uint32_t sum = word;
    FG_UNROLL
    for (unsigned distance = 1; distance < FG_WARP; distance *= 2) {
        const uint32_t other = fg_fetch_word(sum, (fg_lane() - distance) % FG_WARP, FG_ALL_LANES);
        sum += fg_lane() >= distance ? other : 0;
    }
    return sum - word;
}

/* A warp replaces each of some words by the sum of those before it, and gives the sum of all. */
FG_INLINE uint32_t fg_sum_in_place(uint32_t *words, unsigned count)
{
    const unsigned each = FG_WARPS(count), first = fg_lane() * each,
                   end = FG_MIN(first + each, count);
    uint32_t own = 0;
    for (unsigned k = first; k < end; k++)
        own += words[k];
    uint32_t before = fg_sum_before(own);
    const uint32_t all = fg_fetch_word(before + own, FG_WARP - 1, FG_ALL_LANES);
    for (unsigned k = first; k < end; k++) {
        const uint32_t word = words[k];
        words[k] = before;
        before += word;
    }
    return all;
}

template <class Key> FG_KERNEL(FG_SORTERS) fg_count_digits(const Key *given, const fg_sort_job job)
{
    enum { COPIES = 8 }; /* for lanes that have one digit */
    FG_SHARED(uint32_t, counts, FG_DIGITS * COPIES);
    for (unsigned k = fg_thread(); k < FG_DIGITS * COPIES; k += FG_SORTERS)
        counts[k] = 0;
    fg_await_inputs();
    const size_t first = (size_t)fg_block() * job.range_tiles;
    const size_t end = fg_least(first + job.range_tiles, fg_divide_up(job.n, FG_SORTED_TILE));
    uint32_t total = 0;
    for (size_t tile = first; tile < end; tile++) {
        uint32_t keys[FG_SORTED_EACH];
        fg_load_keys(given, &job, tile, keys);
        fg_barrier();
        FG_UNROLL
        for (unsigned k = 0; k < FG_SORTED_EACH; k++)
            if (keys[k] != FG_NO_KEY)
                (void)fg_atomic_add(
                    &counts[fg_digit_of(&job, keys[k]) * COPIES + fg_thread() % COPIES], 1U);
        fg_barrier();
        if (fg_thread() < FG_DIGITS) {
            job.in_tiles[tile * FG_DIGITS + fg_thread()] = total;
            total = 0;
            FG_EACH_OF(COPIES, total += counts[fg_thread() * COPIES + k]);
        }
    }
    if (fg_thread() < FG_DIGITS)
        job.in_ranges[fg_thread() * job.ranges + fg_block()] = total;
}

FG_KERNEL(64) fg_sum_ranges(const void *, const fg_sort_job job)
{
    fg_await_inputs();
    if (fg_thread() >= FG_WARP)
        return;
    const uint32_t all = fg_sum_in_place(job.in_ranges + fg_block() * job.ranges, job.ranges);
    if (fg_thread() == 0)
        job.totals[fg_block()] = all;
}

/* How many of its warp's items have each item's digit, and come before it. Leaves the warp's count
 * of each digit in `counts`. */
FG_INLINE void fg_rank_in_warp(const fg_sort_job *job, const uint32_t *keys, uint16_t *counts,
                               unsigned *ranks)
{
    FG_UNROLL
    for (unsigned k = 0; k < FG_SORTED_EACH; k++) {
        const unsigned digit = fg_digit_of(job, keys[k]);
        fg_lanes alike = fg_ballot(keys[k] != FG_NO_KEY);
        FG_UNROLL
        for (unsigned bit = 1; bit < FG_DIGITS; bit *= 2)
            alike &= fg_lanes_alike(digit, bit);
        const unsigned before = counts[digit], below = fg_lanes_below(alike, fg_lane());
        fg_sync_warp();
        if (alike >> fg_lane() == 1)
            counts[digit] = (uint16_t)(before + below + 1);
        fg_sync_warp();
        ranks[k] = before + below;
    }
}

template <class Key> FG_KERNEL(FG_SORTERS) fg_place_digits(const Key *given, const fg_sort_job job)
{
    FG_SHARED(uint32_t, sorted, FG_SORTED_TILE + FG_SORTERS); /* and what each drops */
    FG_SHARED(uint16_t, counts, FG_MOST_WARPS(FG_SORTERS) * FG_DIGITS);
    FG_SHARED(uint32_t, within, FG_DIGITS + 1); /* where each digit starts in the tile, and */
    FG_SHARED(uint32_t, starts, FG_DIGITS);     /* in the whole, less that */
    const unsigned digit = fg_thread(), warp = fg_thread() / FG_WARP;
    uint16_t *own = counts + warp * FG_DIGITS;
    for (unsigned k = fg_lane(); k < FG_DIGITS; k += FG_WARP)
        own[k] = 0;
    fg_sync_warp();
    fg_await_inputs();
    uint32_t before = 0, total = 0, keys[FG_SORTED_EACH];
    if (digit < FG_DIGITS) {
        before = job.in_tiles[(size_t)fg_block() * FG_DIGITS + digit] +
                 job.in_ranges[digit * job.ranges + fg_block() / job.range_tiles];
        total = job.totals[digit];
    }
    unsigned ranks[FG_SORTED_EACH];
    fg_load_keys(given, &job, fg_block(), keys);
    /* Few blocks run at once, so each asks for its rows, and for the keys of a later tile. */
    const size_t asked = (size_t)fg_block() * FG_SORTED_TILE + fg_thread() * FG_SORTED_EACH;
    if (job.rows && asked < job.n)
        fg_prefetch_l2(job.rows + asked);
    if (asked + FG_SORT_AHEAD < job.n)
        fg_prefetch_l2((job.keys ? (const Key *)job.keys : given) + (asked + FG_SORT_AHEAD));
    fg_rank_in_warp(&job, keys, own, ranks);
    fg_barrier();

    if (digit < FG_DIGITS) {
        unsigned items = 0;
        FG_EACH_OF(FG_SORTERS / FG_WARP, items += counts[k * FG_DIGITS + digit]);
        within[digit] = items;
        starts[digit] = total;
    }
    fg_barrier();
    if (warp < 2) {
        const uint32_t all = fg_sum_in_place(warp ? starts : within, FG_DIGITS);
        if (fg_lane() == 0 && warp == 0)
            within[FG_DIGITS] = all;
        if (fg_lane() == 0 && warp == 1 && fg_block() == 0 && !job.keys)
            *job.kept = all;
    }
    fg_barrier();
    if (digit < FG_DIGITS) {
        unsigned place = within[digit];
        starts[digit] += before - place;
        FG_UNROLL
        for (unsigned k = 0; k < FG_SORTERS / FG_WARP; k++) {
            const unsigned items = counts[k * FG_DIGITS + digit];
            counts[k * FG_DIGITS + digit] = (uint16_t)place;
            place += items;
        }
    }
    fg_barrier();
    FG_UNROLL
    for (unsigned k = 0; k < FG_SORTED_EACH; k++) {
        const unsigned its = fg_digit_of(&job, keys[k]);
        ranks[k] += own[its];
        ranks[k] = keys[k] == FG_NO_KEY ? FG_SORTED_TILE + fg_thread() : ranks[k];
        sorted[ranks[k]] = keys[k];
    }
    fg_barrier();
    const unsigned items = within[FG_DIGITS];
    if (items == 0)
        return;
    uint32_t rows[FG_SORTED_EACH], places[FG_SORTED_EACH];
    if (job.rows)
        fg_load_to_sort(job.rows, job.n, fg_block(), rows);
    else
        FG_EACH_OF(FG_SORTED_EACH, rows[k] = (uint32_t)fg_first_to_sort(fg_block()) + k * FG_WARP);

    /* Threads take turns at the sorted keys, and then at their rows. Any that are left over write
     * the last again, which spares a branch. */
    FG_UNROLL
    for (unsigned k = 0; k < FG_SORTED_EACH; k++) {
        const unsigned rank = FG_MIN(k * FG_SORTERS + fg_thread(), items - 1);
        const uint32_t key = sorted[rank];
        places[k] = starts[fg_digit_of(&job, key)] + rank;
        job.to_keys[places[k]] = key;
    }
    fg_barrier();
    FG_EACH_OF(FG_SORTED_EACH, sorted[ranks[k]] = rows[k]);
    fg_barrier();
    FG_EACH_OF(FG_SORTED_EACH,
               job.to_rows[places[k]] = sorted[FG_MIN(k * FG_SORTERS + fg_thread(), items - 1)]);
}

/* Each key starts after all the lesser ones. A thread searches for several at once. */
FG_KERNEL(FG_SORTERS) fg_find_starts(const void *, const fg_sort_job job)
{
    fg_await_inputs();
    const size_t blocks = fg_least((size_t)job.count / FG_SOUGHT + 1, FG_MAX_BLOCKS);
    const uint32_t kept = job.n > 0 ? *job.kept : 0;
    for (size_t key = (size_t)fg_block() * FG_SOUGHT + fg_thread(); key <= job.count;
         key += blocks * FG_SOUGHT) {
        uint32_t sought[FG_SOUGHT_EACH], low[FG_SOUGHT_EACH] = {0};
        FG_EACH_OF(FG_SOUGHT_EACH, sought[k] = (uint32_t)fg_least(key + k * FG_SORTERS, job.count));
        for (uint32_t left = kept; left > 0; left /= 2) {
            const uint32_t *middle = job.keys + left / 2, step = left - left / 2;
            FG_EACH_OF(FG_SOUGHT_EACH, low[k] += middle[low[k]] < sought[k] ? step : 0);
        }
        FG_EACH_OF(FG_SOUGHT_EACH, job.starts[sought[k]] = low[k]);
    }
}

static inline fg_status fg_enqueue_sort(fg_policy *policy, const void *opaque)
{
    static const fg_kernel counting[] = {{0, FG_SORTERS, FG_ENTRY(fg_count_digits<uint32_t>)},
                                         {0, FG_SORTERS, FG_ENTRY(fg_count_digits<uint64_t>)}};
    static const fg_kernel placing[] = {{0, FG_SORTERS, FG_ENTRY(fg_place_digits<uint32_t>)},
                                        {0, FG_SORTERS, FG_ENTRY(fg_place_digits<uint64_t>)}};
    static const fg_kernel summing = {0, 64, FG_ENTRY(fg_sum_ranges)};
    static const fg_kernel starting = {0, FG_SORTERS, FG_ENTRY(fg_find_starts)};
    const fg_call *call = ((const fg_work *)opaque)->call;
    const fg_sort_call *sort = (const fg_sort_call *)call;
    const fg_groups *groups = sort->groups;
    const size_t pitch = fg_groups_pitch(groups->most_items),
                 tiles = fg_divide_up(call->n, FG_SORTED_TILE);
    const bool is_wide = call->arrays->size == sizeof(uint64_t);

    fg_sort_job job = FG_ZERO;
    job.n = call->n;
    /* No 32-bit key is as large as a negative one's bits. */
    job.count = (uint32_t)(is_wide ? sort->count : fg_least(sort->count, (size_t)1 << 31));
    job.range_tiles = (unsigned)FG_MAX(fg_divide_up(tiles, FG_MOST_RANGES), 1);
    job.ranges = (unsigned)fg_divide_up(tiles, job.range_tiles);
    job.in_tiles = groups->spare + 2 * pitch;
    job.in_ranges = job.in_tiles + tiles * FG_DIGITS;
    job.totals = job.in_ranges + (size_t)job.ranges * FG_DIGITS;
    job.kept = job.totals + FG_DIGITS;
    job.starts = groups->starts;
    const unsigned bits = fg_log2_up(job.count);
    for (unsigned left = FG_MAX((bits + 7) / 8, 1U); left > 0 && tiles > 0; left--) {
        const bool wide = is_wide && !job.keys;
        job.bits = (bits - job.shift + left - 1) / left;
        job.to_keys = left % 2 ? groups->keys : groups->spare;
        job.to_rows = left % 2 ? groups->rows : groups->spare + pitch;
        FG_TRY(fg_launch(policy, call, &counting[wide], job.ranges, 0, &job));
        FG_TRY(fg_launch(policy, call, &summing, FG_DIGITS, 0, &job));
        FG_TRY(fg_launch(policy, call, &placing[wide], tiles, 0, &job));
        job.keys = job.to_keys;
        job.rows = job.to_rows;
        job.shift += job.bits;
    }
    job.count = (uint32_t)sort->count;
    return fg_launch(policy, call, &starting, fg_least(sort->count / FG_SOUGHT + 1, FG_MAX_BLOCKS),
                     0, &job);
}

FG_EXTERN FG_IN_EACH_SPEC fg_status fg_gpu_sort_groups(fg_policy *policy, const fg_call *call)
{
    return fg_submit(policy, call, NULL, fg_enqueue_sort);
}

#endif
