/* What the public runtime functions need of a system, the CPU or a GPU. */
#ifndef FOLDGEN_SYSTEM_H
#define FOLDGEN_SYSTEM_H

#include "foldgen/core/policy.h"
#include "foldgen/core/sizes.h"

typedef struct fg_system_calls {
    /* Gives the policy its workspace. `close` follows even if this fails. */
    fg_status (*open)(fg_policy *policy);
    void (*close)(fg_policy *policy);
    fg_status (*allocate)(fg_policy *policy, const char *what, void **memory, size_t bytes);
    fg_status (*deallocate)(fg_policy *policy, void *memory);
    fg_status (*copy)(fg_policy *policy, void *destination, const void *source, size_t bytes);
    fg_status (*sync)(fg_policy *policy);
    fg_status (*move)(fg_policy *policy, void *stream);
} fg_system_calls;

/* Defined only in a build with a GPU back end. */
FG_EXTERN const fg_system_calls *fg_gpu_calls(void);
FG_EXTERN fg_status fg_gpu_find(fg_policy *policy);
FG_EXTERN bool fg_gpu_can_reach(const fg_policy *policy, const void *memory);

/* Takes memory from the allocator in the policy's options. */
static inline fg_status fg_user_allocate(fg_policy *policy, const char *what, void **memory,
                                         size_t bytes)
{
    const fg_allocator *allocator = &policy->options.allocator;
    void *given = allocator->allocate(allocator->context, bytes);
    if (!given)
        return fg_fail(policy, FG_ERROR_MEMORY, "%s: the allocator did not give %zu bytes", what,
                       bytes);
    if ((uintptr_t)given % 16 != 0) {
        allocator->deallocate(allocator->context, given);
        return fg_fail(policy, FG_ERROR_ARGUMENT,
                       "%s: the allocator's memory is not aligned to 16 bytes", what);
    }
    *memory = given;
    return FG_OK;
}

#endif
