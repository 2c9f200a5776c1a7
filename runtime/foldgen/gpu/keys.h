/* Keys on the GPU. The scratch memory holds a table of as many as fit, and more take several
 * passes. A small one lies among the tickets, where nothing need clear it first.
 *
 * Each block adds its items to a table in shared memory, and that to the whole one at its end. If
 * its table has a *slot* for every key, it has as many copies as fit, for lanes that meet on a key.
 * If not, the first key to want a slot keeps it, as a frequent one is likely to, and the rest go
 * without. A warp's lanes rejoin after each run, as those that a rare item parts might otherwise
 * stay apart to the end. */
#ifndef FOLDGEN_GPU_KEYS_H
#define FOLDGEN_GPU_KEYS_H

#include "foldgen/core/cells.h"
#include "foldgen/core/keys.h"
#include "foldgen/gpu/dealing.h"
#include "foldgen/gpu/loads.h"
#include "foldgen/gpu/refits.h"
#include "foldgen/platform/clusters.h"
#include "foldgen/platform/scheduling.h"

enum {
    FG_TABLE_BYTES = 180 << 10, /* the most, which leaves some L1 cache for loads in flight */
    FG_MOST_COPIES = 32,
    FG_LEAST_CHUNKS = 256,   /* that a block takes */
    FG_CACHED_TILE = 1 << 16 /* the items that a block takes if it has too few slots */
};

typedef struct fg_keys_plan {
    size_t cells;
    unsigned sweeps;
    unsigned chunk;                   /* the items that a thread takes together */
    const fg_kernel *keyed, *results; /* of one size, whatever the policy's */
} fg_keys_plan;

typedef struct fg_keys_job {
    size_t n, tile;
    unsigned head; /* the items before the first tile, which is then aligned */
    const void *keys;
    size_t first;   /* this pass's first key */
    unsigned count; /* and how many it has */
    unsigned slots; /* one more, for the items that are left out, or else a power of two */
    unsigned copy_bits;
    unsigned sweep;
    bool on_tickets; /* the table is there, so it starts as zeros and must end so */
    uint64_t *table; /* an array of `count` for each cell */
    void *results;   /* with none, their kernel clears the table */
    fg_foresight sight;
} fg_keys_job;

FG_FUNCTION bool fg_has_all_slots(const fg_keys_job *job)
{
    return job->slots > job->count;
}

FG_INLINE fg_cells fg_whole_cells(const fg_keys_job *job, unsigned key)
{
    return fg_cells{job->table + key, job->count, FG_IN_GRID};
}

FG_INLINE fg_cells fg_slot_cells(const fg_keys_job *job, unsigned slot, unsigned copy,
                                 const fg_sharing sharing)
{
    uint64_t *table = (uint64_t *)fg_launch_memory();
    table = (uint64_t *)((char *)(table + copy) + slot * (8U << job->copy_bits));
    return fg_cells{table, job->slots << job->copy_bits, sharing};
}

FG_INLINE unsigned fg_own_copy(const fg_keys_job *job)
{
    return fg_thread() & ((1U << job->copy_bits) - 1);
}

/* After the cells, each slot has its key plus one, if there are too few. */
FG_INLINE uint32_t *fg_slot_owners(const fg_keys_job *job, const unsigned cells)
{
    return (uint32_t *)((uint64_t *)fg_launch_memory() + cells * job->slots);
}

FG_INLINE bool fg_claim_slot(const fg_keys_job *job, const unsigned cells, unsigned key)
{
    uint32_t *owner = fg_slot_owners(job, cells) + (key & (job->slots - 1));
    uint32_t seen = fg_atomic_read(owner);
    if (seen == 0)
        seen = fg_atomic_swap_if(owner, 0U, key + 1);
    return seen == 0 || seen == key + 1;
}

FG_FUNCTION size_t fg_table_words(const fg_keys_job *job, size_t cells)
{
    return (cells * job->slots << job->copy_bits) +
           (fg_has_all_slots(job) ? 0 : (job->slots + 1) / 2);
}

FG_INLINE void fg_clear_slots(const fg_keys_job *job, const unsigned cells, const unsigned block)
{
    const unsigned words = (unsigned)fg_table_words(job, cells);
    for (unsigned k = fg_thread(); k < words; k += block)
        ((uint64_t *)fg_launch_memory())[k] = 0;
}

/* Chooses a pass's tiles and tables. A table is no larger than its tile repays. */
static inline void fg_share_keys(const fg_policy *policy, const fg_keys_plan *plan, size_t room,
                                 fg_keys_job *job)
{
    const size_t least = (size_t)FG_LEAST_CHUNKS << fg_log2_up(plan->chunk),
                 bytes = 8 * plan->cells;
    const size_t share =
        fg_least(fg_divide_up(job->n, (size_t)policy->processors), (size_t)1 << 31);
    room = fg_least(fg_least(room, FG_TABLE_BYTES), FG_MAX(share, 4096) + 2 * bytes + 8);
    job->tile = share;
    job->slots = job->count + 1;
    job->copy_bits = 0;
    if (job->slots * bytes <= room) {
        job->copy_bits = fg_top_bit(fg_least(room / (job->slots * bytes), FG_MOST_COPIES));
    } else {
        job->slots = 1U << fg_top_bit((room - 4) / (bytes + 4));
        job->tile = FG_MAX(fg_least(share, FG_CACHED_TILE), fg_divide_up(job->n, FG_MAX_BLOCKS));
    }
    job->tile = fg_divide_up(job->tile, least) * least;
}

static inline fg_status fg_enqueue_keys(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_keys_plan *plan = (const fg_keys_plan *)work->plan;
    const fg_call *call = work->call;
    const fg_keys_call *keyed = (const fg_keys_call *)call;
    int room = 0;
    FG_TRY(fg_gpu_check(policy, call->name,
                        fg_vendor_allow_shared(plan->keyed->entry, policy->device, &room)));
    const size_t bytes = 8 * plan->cells;
    const size_t most = fg_least(policy->scratch_bytes / bytes,
                                 fg_least(FG_MAX_BLOCKS * plan->results->threads, UINT32_MAX - 1));
    fg_keys_job job = FG_ZERO;
    job.n = call->n;
    job.keys = keyed->keys.start;
    fg_foresight inputs = fg_inputs_of(call);
    fg_foresee(&inputs, job.keys, job.n * keyed->keys.size);
    job.head = fg_head_of(&inputs, job.n, plan->chunk);
    job.on_tickets = keyed->count <= policy->ticket_count / 2 / plan->cells;
    job.table = (uint64_t *)(job.on_tickets ? (void *)policy->tickets : policy->scratch);
    for (; job.first < keyed->count; job.first += job.count) {
        job.count = (unsigned)fg_least(keyed->count - job.first, most);
        fg_share_keys(policy, plan, (size_t)room, &job);
        /* Unlike a memset, a kernel lets the next one start early. */
        const size_t blocks = fg_divide_up(job.count, plan->results->threads);
        job.results = NULL;
        if (!job.on_tickets)
            FG_TRY(fg_launch(policy, call, plan->results, blocks, 0, &job));
        job.results = work->result;
        for (job.sweep = 0; job.sweep < plan->sweeps && job.n > 0; job.sweep++) {
            const size_t tiles = fg_divide_up(job.n - job.head, job.tile);
            job.sight = fg_share_out(policy, inputs, tiles, plan->keyed->threads, true);
            FG_TRY(fg_launch(policy, call, plan->keyed, tiles,
                             8 * (unsigned)fg_table_words(&job, plan->cells), &job));
        }
        policy->ballasted = false; /* This has no use for L1, so it may start early. */
        FG_TRY(fg_launch(policy, call, plan->results, blocks, 0, &job));
    }
    return FG_OK;
}

static inline fg_status fg_launch_keys(fg_policy *policy, const fg_call *call,
                                       const fg_keys_plan *plan)
{
    return fg_submit(policy, call, plan, fg_enqueue_keys);
}

#endif
