/* One call of a unit: what it was given, and the checks that come before any work. */
#ifndef FOLDGEN_CALL_H
#define FOLDGEN_CALL_H

#include "foldgen/policy.h"
#include "foldgen/sizes.h"

/* Bits of fg_array.use. A scattered array is reached by stride or index, so its extent is unknown.
 */
enum { FG_READ = 0, FG_WRITTEN = 1, FG_SCATTERED = 2, FG_REPEATED = 4 };

/* A pointer argument. Of each item, the bytes from `offset` to `offset + bytes` are used. */
typedef struct fg_array {
    const char *name;
    const void *start;
    unsigned use;
    size_t size, alignment;
    size_t offset, bytes;
} fg_array;

#define FG_ITEMS(type, count) (count) * sizeof(type), FG_ALIGNOF(type), 0, (count) * sizeof(type)
#define FG_MEMBERS(type, member) \
    sizeof(type), FG_ALIGNOF(type), offsetof(type, member), sizeof(((type *)0)->member)

#define FG_NO_ARRAY               \
    {                             \
        NULL, NULL, 0, 0, 0, 0, 0 \
    }

typedef struct fg_call {
    const char *name;
    const void *args; /* the unit's params and references */
    const fg_array *arrays;
    size_t array_count;
    size_t n;
    fg_array result;
} fg_call;

/* Runs a checked call on the GPU. Null in code built without a GPU back end. */
typedef fg_status fg_launcher(fg_policy *policy, const fg_call *call);

#ifdef FG_WITH_GPU
#define FG_LAUNCHER(launcher) launcher
#else
#define FG_LAUNCHER(launcher) NULL
#endif

/* Refuses a call because of one of its pointers. */
static inline fg_status fg_refuse(fg_policy *policy, const fg_call *call, const fg_array *array,
                                  const char *why)
{
    return fg_fail(policy, FG_ERROR_ARGUMENT, "%s: %s %s", call->name, array->name, why);
}

static inline fg_status fg_check_policy(fg_policy *policy, const fg_call *call, fg_launcher *launch)
{
    if (!policy)
        return FG_ERROR_ARGUMENT;
    if (policy->runtime_version != FG_RUNTIME_VERSION)
        return fg_fail(
            policy, FG_ERROR_UNSUPPORTED,
            "%s was generated for runtime %d and linked to runtime %d: generate it again",
            call->name, FG_RUNTIME_VERSION, policy->runtime_version);
    if (policy->options.system == FG_DEVICE && !launch)
        return fg_fail(policy, FG_ERROR_UNSUPPORTED,
                       "%s was compiled without FG_WITH_GPU: define it, or use FG_HOST",
                       call->name);
    return FG_OK;
}

static inline fg_status fg_check_address(fg_policy *policy, const fg_call *call,
                                         const fg_array *array)
{
    if (!array->start)
        return fg_refuse(policy, call, array, "is null");
    if ((uintptr_t)array->start & (array->alignment - 1))
        return fg_refuse(policy, call, array, "is not aligned for its type");
    return FG_OK;
}

/* Checks an array of which `count` items are used. */
static inline fg_status fg_check_array(fg_policy *policy, const fg_call *call,
                                       const fg_array *array, size_t count)
{
    if (count == 0)
        return FG_OK;
    FG_TRY(fg_check_address(policy, call, array));
    if ((array->use & FG_REPEATED) && count > 1)
        return fg_refuse(policy, call, array, "is written, so its stride cannot be 0");
    size_t bytes = 1;
    if (!(array->use & FG_SCATTERED) &&
        (__builtin_mul_overflow(count, array->size, &bytes) || bytes > PTRDIFF_MAX ||
         bytes > UINTPTR_MAX - (uintptr_t)array->start))
        return fg_refuse(policy, call, array, "would be larger than memory: is a count negative?");
    if ((policy->options.flags & FG_CHECK_POINTERS) &&
        !(policy->can_reach(policy, array->start) &&
          policy->can_reach(policy, (const char *)array->start + (bytes - 1))))
        return fg_refuse(policy, call, array,
                         policy->options.system == FG_DEVICE
                             ? "is not wholly in memory that the policy's GPU can reach"
                             : "is in GPU memory, and the policy runs on the CPU");
    return FG_OK;
}

static inline fg_status fg_check_arrays(fg_policy *policy, const fg_call *call)
{
    if (call->n > PTRDIFF_MAX)
        return fg_fail(policy, FG_ERROR_ARGUMENT, "%s: n is past PTRDIFF_MAX: is it negative?",
                       call->name);
    for (size_t k = 0; k < call->array_count; k++)
        FG_TRY(fg_check_array(policy, call, &call->arrays[k], call->n));
    return FG_OK;
}

static inline bool fg_overlap(const fg_array *a, size_t a_count, const fg_array *b, size_t b_count)
{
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
    if (a->start != b->start || a->size != b->size)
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

/* Checks a call with one result, which a GPU that is waited for may deliver to the host. */
static inline fg_status fg_check_reduce(fg_policy *policy, const fg_call *call)
{
    FG_TRY(fg_check_arrays(policy, call));
    if (policy->options.system == FG_DEVICE)
        return fg_check_address(policy, call, &call->result);
    return fg_check_array(policy, call, &call->result, 1);
}

#endif
