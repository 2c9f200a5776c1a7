/* What the public runtime functions need of a system, the CPU or a GPU. */
#ifndef FOLDGEN_SYSTEM_H
#define FOLDGEN_SYSTEM_H

#include "foldgen/core/policy.h"
#include "foldgen/core/sizes.h"

typedef enum fg_service { FG_OPEN, FG_ALLOCATE, FG_FREE, FG_COPY, FG_SYNC, FG_MOVE } fg_service;

typedef struct fg_request {
    fg_service service;
    const char *what;
    void *target; /* the pointer to set, the memory to free or to write, or the stream to move to */
    const void *source;
    size_t bytes;
} fg_request;

/* Defined only in a build with a GPU back end. */
FG_EXTERN fg_status fg_gpu_serve(fg_policy *policy, fg_request request);
FG_EXTERN void fg_gpu_close(fg_policy *policy);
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
