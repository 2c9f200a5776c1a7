/* A call with segments, and its checks. */
#ifndef FOLDGEN_SHAPES_H
#define FOLDGEN_SHAPES_H

#include "foldgen/core/overlaps.h"

/* `call` comes first, so a launcher that is given its address has the whole. */
typedef struct fg_segments_call {
    fg_call call;
    size_t count;
    fg_array begins, ends;
} fg_segments_call;

/* Whether a segment lies within n items. Its offsets are signed. */
FG_FUNCTION bool fg_is_segment(int64_t begin, int64_t end, size_t n)
{
    return (uint64_t)begin <= (uint64_t)end && (uint64_t)end <= n;
}

static inline fg_status fg_check_segments(fg_policy *policy, const fg_segments_call *segments)
{
    const fg_call *call = &segments->call;
    const size_t count = segments->count;
    FG_TRY(fg_check_array(policy, call, &segments->begins, count));
    FG_TRY(fg_check_array(policy, call, &segments->ends, count));
    FG_TRY(fg_check_arrays(policy, call));
    FG_TRY(fg_check_array(policy, call, &call->result, count));
    FG_TRY(fg_check_inputs_apart(policy, call, count));
    FG_TRY(fg_check_apart(policy, call, count, &segments->begins, count));
    return fg_check_apart(policy, call, count, &segments->ends, count);
}

#endif
