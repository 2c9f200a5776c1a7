/* Inside a policy. Private to the runtime and generated code: a change to this layout needs a new
 * FG_RUNTIME_VERSION.
 *
 * What generated code needs of the runtime is inline in these headers. So a shared runtime exports
 * the public functions alone, and a kernel is launched by the copy of the vendor's runtime that
 * registered it. */
#ifndef FOLDGEN_POLICY_H
#define FOLDGEN_POLICY_H

#include <stdarg.h>
#include <stdio.h>

#include "foldgen/core/limits.h"
#include "foldgen/foldgen.h"

enum { FG_MESSAGE_BYTES = 256, FG_COUNTER_WORDS = 4, FG_KNOWN_KERNELS = 61 };

/* A flag that only tests set. Calls of few items then take the kernels that many would. */
enum { FG_NEVER_BRIEF = 1 << 30 };

/* Pinned host memory in which kernels leave what the host must read. */
typedef struct fg_mailbox {
    uint64_t result[FG_MAX_RESULT_BYTES / 8];
    uint64_t bad_segment; /* its number plus one, until the host reports it */
} fg_mailbox;

/* A kernel that this policy has launched before. */
typedef struct fg_known_kernel {
    const void *entry;
    int early_registers; /* see fg_vendor_inspect */
} fg_known_kernel;

struct fg_policy {
    int runtime_version;            /* stays first in every version */
    char message[FG_MESSAGE_BYTES]; /* and this second */
    fg_policy_options options;      /* as given, with the system and workspace size settled */
    void *workspace;
    bool (*can_reach)(const fg_policy *policy, const void *memory);

    /* The rest serves the GPU. */
    int device;
    int architecture; /* FG_SM or FG_GFX */
    unsigned processors;
    unsigned warp;
    uint32_t *tickets;   /* the start of the workspace: all zero between kernels */
    size_t ticket_count; /* FG_COUNTER_WORDS more follow them, as zero between calls */
    void *scratch;       /* the rest of the workspace: holds nothing between calls */
    size_t scratch_bytes;
    fg_mailbox *mailbox;
    void *event;
    bool busy, ballasted; /* work was enqueued since the last wait; the last kernel held ballast */
    fg_known_kernel known[FG_KNOWN_KERNELS];
};

/* Architectures, numbered by the versions that their drivers report. */
#define FG_SM(major, minor) ((major)*10 + (minor))
#define FG_GFX(major, minor) (1000 + FG_SM(major, minor))

/* Records why a call failed and returns `status`. */
FG_PRINTF(3, 4)
static inline fg_status fg_fail(fg_policy *policy, fg_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(policy->message, sizeof policy->message, format, arguments);
    va_end(arguments);
    return status;
}

/* Returns from the calling function unless a step succeeds. */
#define FG_TRY(...)                               \
    do {                                          \
        const fg_status fg_tried = (__VA_ARGS__); \
        if (fg_tried != FG_OK)                    \
            return fg_tried;                      \
    } while (0)

#endif
