/* Checks that what a call writes is apart from what else it uses. */
#ifndef FOLDGEN_CORE_OVERLAPS_H
#define FOLDGEN_CORE_OVERLAPS_H

#include "foldgen/core/call.h"

static inline bool fg_overlap(const fg_array *a, size_t a_count, const fg_array *b, size_t b_count)
{
    a_count = FG_USED(a, a_count);
    b_count = FG_USED(b, b_count);
    if (((a->use | b->use) & FG_SCATTERED) || a_count == 0 || b_count == 0)
        return false;
    return (uintptr_t)a->start < (uintptr_t)b->start + b_count * b->size &&
           (uintptr_t)b->start < (uintptr_t)a->start + a_count * a->size;
}

static inline fg_status fg_check_apart(fg_policy *policy, const fg_call *call, size_t results,
                                       const fg_array *array, size_t count)
{
    if (fg_overlap(&call->result, results, array, count))
        return fg_fail(policy, FG_ERROR_ARGUMENT, "%s: %s overlaps %s", call->name,
                       call->result.name, array->name);
    return FG_OK;
}

/* For results that are written while inputs are still being read. */
static inline fg_status fg_check_inputs_apart(fg_policy *policy, const fg_call *call,
                                              size_t results)
{
    for (size_t k = 0; k < call->array_count; k++)
        FG_TRY(fg_check_apart(policy, call, results, &call->arrays[k], call->n));
    return FG_OK;
}

/* Two of a transform's arrays may be the same items, if no byte is written through both. */
static inline bool fg_conflict(const fg_array *a, const fg_array *b, size_t n)
{
    if (!((a->use | b->use) & FG_WRITTEN) || !fg_overlap(a, n, b, n))
        return false;
    if (a->start != b->start || a->size != b->size || ((a->use | b->use) & FG_ONCE))
        return true;
    return (a->use & b->use & FG_WRITTEN) && a->offset < b->offset + b->bytes &&
           b->offset < a->offset + a->bytes;
}

static inline fg_status fg_check_transform(fg_policy *policy, const fg_call *call)
{
    FG_TRY(fg_check_arrays(policy, call));
    for (size_t k = 1; k < call->array_count; k++)
        for (size_t j = 0; j < k; j++)
            if (fg_conflict(&call->arrays[j], &call->arrays[k], call->n))
                return fg_fail(policy, FG_ERROR_ARGUMENT,
                               "%s: %s overlaps %s; an output may only be exactly an input",
                               call->name, call->arrays[k].name, call->arrays[j].name);
    return FG_OK;
}

/* What a reduction with a `body` or a pointer param must check too. Its result is written last, so
 * it may lie in an input, or be exactly a param. */
static inline fg_status fg_check_fused(fg_policy *policy, const fg_call *call, fg_launcher *launch)
{
    FG_TRY(fg_check_policy(policy, call, launch));
    FG_TRY(fg_check_transform(policy, call));
    for (size_t k = 0; k < call->array_count; k++) {
        const fg_array *array = &call->arrays[k];
        const bool exactly = array->start == call->result.start && array->size == call->result.size;
        if (array->use & FG_ONCE ? array->bytes > 0 && !exactly : array->use & FG_WRITTEN)
            FG_TRY(fg_check_apart(policy, call, 1, array, call->n));
    }
    return FG_OK;
}

#endif
