/* Making, merging and finishing states on the CPU. */
#ifndef FOLDGEN_HOST_PIECES_H
#define FOLDGEN_HOST_PIECES_H

#include "foldgen/core/pieces.h"
#include "foldgen/host/reduce.h"

/* Room for any accumulator. Generated code reaches it with memcpy. */
typedef struct fg_value {
    unsigned char bytes[FG_MAX_ACCUMULATOR_BYTES];
} fg_value;

static inline fg_status fg_run_pieces(fg_policy *policy, const fg_pieces_call *given,
                                      const fg_host_reduction *unit, fg_launcher *launch)
{
    const fg_pieces_call piece = {given->call, given->first,
                                  fg_state_header_of(unit->identity, given->first, given->call.n)};
    const fg_call *call = &piece.call;
    FG_TRY(fg_check_policy(policy, call, launch));
    FG_TRY(fg_check_reduce(policy, call));
    FG_TRY(fg_check_inputs_apart(policy, call, 1));
    if (!fg_is_range(piece.first, call->n))
        return fg_fail(policy, FG_ERROR_ARGUMENT, "%s: first + n is past 2^62", call->name);
    if (policy->options.system == FG_DEVICE)
        return launch(policy, call);

    char *node = (char *)memset((void *)call->result.start, 0, call->result.size);
    memcpy(node, &piece.header, sizeof piece.header);
    node += sizeof piece.header;
    fg_host_range range = {unit, call->args, 0, piece.first, 0};
    for (; range.at < call->n;
         range.at += range.count, range.i += range.count, node += unit->size) {
        range.count = (size_t)fg_first_subtree(range.i, call->n - range.at);
        memcpy(node, fg_host_reduce(policy, &range, NULL), unit->size);
    }
    return FG_OK;
}

/* Reads a state's header, if it is a sound one of this unit. */
static inline fg_status fg_open_state(const void *state, uint64_t unit, fg_state_header *header)
{
    if (!state)
        return FG_ERROR_ARGUMENT;
    memcpy(header, state, sizeof *header);
    if (header->magic == FG_STATE_MAGIC && header->version > FG_STATE_VERSION)
        return FG_ERROR_UNSUPPORTED;
    const fg_state_header sound = fg_state_header_of(unit, header->first, header->count);
    if (memcmp(header, &sound, sizeof sound) != 0 || !fg_is_range(header->first, header->count))
        return FG_ERROR_ARGUMENT;
    return FG_OK;
}

/* Appends right's subtrees to left's. Each one that is a right child takes up its sibling. */
static inline fg_status fg_merge_states(void *left, const void *right,
                                        const fg_host_reduction *unit)
{
    fg_state_header own;
    fg_state_header other;
    FG_TRY(fg_open_state(left, unit->identity, &own));
    FG_TRY(fg_open_state(right, unit->identity, &other));
    if (other.first != own.first + own.count)
        return FG_ERROR_ARGUMENT;
    const size_t bytes = sizeof own + FG_STATE_NODES * unit->size;
    if (other.count > 0 &&
        ((uintptr_t)left - (uintptr_t)right < bytes || (uintptr_t)right - (uintptr_t)left < bytes))
        return FG_ERROR_ARGUMENT;

    const char *next = (const char *)right + sizeof other;
    char *top = (char *)left + sizeof own + fg_count_subtrees(own.first, own.count) * unit->size;
    const uint64_t end = other.first + other.count;
    const fg_float_mode mode = fg_begin_floats(left);
    for (uint64_t start = other.first; start < end; next += unit->size, top += unit->size) {
        uint64_t size = fg_first_subtree(start, end - start);
        fg_value value;
        memcpy(&value, next, unit->size);
        for (uint64_t from = start, span = size; (from & span) && from - own.first >= span;
             from -= span, span *= 2) {
            top -= unit->size;
            unit->join(top, &value);
            memcpy(&value, top, unit->size);
            memset(top, 0, unit->size);
        }
        memcpy(top, &value, unit->size);
        start += size;
    }
    fg_end_floats(mode);
    own = fg_state_header_of(unit->identity, own.first, own.count + other.count);
    memcpy(left, &own, sizeof own);
    return FG_OK;
}

static inline fg_status fg_finish_state(const void *state, const fg_host_reduction *unit,
                                        const void *args, void *result)
{
    fg_state_header header;
    FG_TRY(fg_open_state(state, unit->identity, &header));
    if (header.first != 0 || !result)
        return FG_ERROR_ARGUMENT;

    const char *nodes = (const char *)state + sizeof header;
    const size_t count = fg_count_subtrees(0, header.count);
    fg_value trees[2];
    const fg_float_mode mode = fg_begin_floats(args);
    for (size_t k = count; k-- > 0;) {
        memcpy(&trees[k % 2], nodes + k * unit->size, unit->size);
        if (k + 1 < count)
            unit->join(&trees[k % 2], &trees[(k + 1) % 2]);
    }
    unit->deliver(args, count > 0 ? &trees[0] : NULL, (size_t)header.count, result);
    fg_end_floats(mode);
    return FG_OK;
}

#endif
