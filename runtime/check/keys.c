/* Draws the keys of a call, and defines its results for each key or group. */
#include <stdlib.h>

#include "fg_check.h"
#include "foldgen/core/sizes.h"

enum { STRAY_EVERY = 29, DRAWS_OF_EACH = 8 };

/* Unless the job is timed, some are out of range: just, far, or only in their upper half. */
static int64_t draw_key(const fg_check_job *job, size_t row)
{
    const int64_t count = (int64_t)job->key_count;
    const int64_t strays[] = {-1, count, INT32_MAX, INT32_MIN, (int64_t)1 << 32, INT64_MIN};
    if (count == 0 || (!job->period && row % STRAY_EVERY == 2))
        return strays[row / STRAY_EVERY % FG_CHECK_COUNT(strays)];
    const int64_t even = fg_check_integer(0, count - 1);
    switch (job->keying) {
    case FG_CHECK_SKEWED:
        return even >> fg_check_integer(0, fg_log2_up(job->key_count));
    case FG_CHECK_SORTED:
        return (int64_t)(row * job->key_count / job->rows);
    case FG_CHECK_EQUAL:
        return count - 1;
    default:
        return even;
    }
}

void fg_check_draw_keys(fg_check_job *job)
{
    void *keys = fg_check_provide("keys", job->key_type, job->rows, false);
    /* Keys repeat only once nearly all have had their turn. */
    const size_t enough = fg_least(DRAWS_OF_EACH * job->key_count, job->rows);
    const size_t fresh = FG_MAX(fg_check_fresh(job->rows), enough);
    for (size_t row = 0; row < fresh; row++)
        fg_check_set_integer(keys, job->key_type->size, row, (uint64_t)draw_key(job, row));
    fg_check_repeat(keys, job->key_type->size, fresh, job->rows);
    job->keys = keys;
}

static int64_t given_key(const fg_check_job *job, size_t row)
{
    const size_t size = job->key_type->size;
    if (job->key_type->kind == FG_CHECK_SIGNED)
        return size == 4 ? ((const int32_t *)job->keys)[row] : ((const int64_t *)job->keys)[row];
    if (size == 4)
        return ((const uint32_t *)job->keys)[row];
    return size == 2 ? ((const uint16_t *)job->keys)[row] : ((const uint8_t *)job->keys)[row];
}

void fg_check_define_keys(const fg_check_arguments *arguments, char *leaves)
{
    const fg_check_job *job = &arguments->job;
    const fg_check_reduction *reduction = &arguments->unit->reduction;
    /* Each key has a list of its rows, in order. They count from 1, and 0 ends it. */
    size_t *first = fg_check_allocate(job->key_count * sizeof *first);
    size_t *next = fg_check_allocate(job->rows * sizeof *next);
    for (size_t row = job->rows; row-- > 0;) {
        const int64_t key =
            job->key_type ? given_key(job, row) : arguments->unit->key(arguments->given, row);
        if (key >= 0 && key < (int64_t)job->key_count) {
            next[row] = first[key];
            first[key] = row + 1;
        }
    }
    for (size_t k = 0; k < job->count; k++) {
        size_t n = 0;
        for (size_t link = first[k / job->columns]; link; link = next[link - 1], n++)
            reduction->leaf(arguments->given, (link - 1) * job->columns + k % job->columns,
                            link - 1, leaves + n * reduction->leaf_bytes);
        reduction->fold(arguments->given, leaves, n, job->results, k);
    }
    free(next);
    free(first);
}
