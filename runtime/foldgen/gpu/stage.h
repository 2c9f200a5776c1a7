/* *Narrow* columns are a few with no gaps. Their groups would put each lane on a cache line of its
 * own. So a *team* of threads copies a step of them to shared memory, in the order of its
 * addresses, and each thread then folds one group of one column from that *stage*.
 *
 * A block has a team for each index that its tile has in the second level. A stage starts with
 * `skew` empty items, so that its chunks are aligned as those in memory are. After each group's
 * worth of chunks come 16 bytes of padding, which spread the groups over the banks. */
#ifndef FOLDGEN_GPU_STAGE_H
#define FOLDGEN_GPU_STAGE_H

#include "foldgen/gpu/tiles.h"

typedef struct fg_team {
    fg_bytes16 *stage;
    unsigned size, rank;
    unsigned skew;
} fg_team;

/* All of a block's stages, for chunks of `bytes`. The cells take the same memory in turn. */
#define FG_STAGE_PARTS(threads, turns, bytes, cell_words)                           \
    FG_MAX((bytes) / 16 * (turns) * (threads) + (1 + (bytes) / 16) * (threads) / 2, \
           FG_PARTS(sizeof(uint32_t) * (cell_words)))

FG_INLINE fg_team fg_find_team(const fg_columns_job *job, const fg_seat *seat, fg_bytes16 *stages,
                               const unsigned turns, const size_t bytes, unsigned skew)
{
    const unsigned size = job->groups * (unsigned)job->width.extent;
    const unsigned parts = (size * turns + 1) * (unsigned)(bytes / 16) + job->groups;
    return fg_team{stages + seat->outer * parts, size, fg_thread() - seat->outer * size, skew};
}

FG_INLINE fg_bytes16 *fg_staged(const fg_columns_job *job, const fg_team *team, unsigned chunk,
                                const unsigned turns, const size_t bytes)
{
    const unsigned group = fg_narrow_quotient(&job->width, chunk / turns);
    return team->stage + (chunk * (unsigned)(bytes / 16) + group);
}

/* The skew can push a group's last items past its padding. */
template <class Item> FG_INLINE const Item *fg_past_padding(const Item *item, bool past)
{
    return (const Item *)((const char *)item + (past ? 16 : 0));
}

FG_INLINE void fg_put_parts(fg_bytes16 *to, const void *value, size_t bytes)
{
    FG_EACH_PART(bytes / 16, bytes, fg_put_part(to + k, value, bytes, k));
}

#endif
