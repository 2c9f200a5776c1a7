/* foldgen's runtime: policies, statuses and memory. C99 or C++, with no GPU SDK. */
#ifndef FOLDGEN_FOLDGEN_H
#define FOLDGEN_FOLDGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "foldgen/half.h"
#include "foldgen/qualifiers.h"
#include "foldgen/state.h"

/* Generated code and the runtime work together only when they agree on this number. */
#define FG_RUNTIME_VERSION 1

/* Complex numbers, laid out as C's are. */
/* clang-format off */
typedef struct fg_cf32 { float re, im; } fg_cf32;
typedef struct fg_cf64 { double re, im; } fg_cf64;
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif

typedef enum fg_status {
    FG_OK = 0,
    FG_ERROR_ARGUMENT = 1,    /* the call was refused */
    FG_ERROR_NO_DEVICE = 2,   /* no GPU, no driver, or a build without a GPU back end */
    FG_ERROR_UNSUPPORTED = 3, /* this build cannot serve the GPU, its driver or the option */
    FG_ERROR_MEMORY = 4,      /* an allocation failed */
    FG_ERROR_DEVICE = 5       /* the GPU or its driver reported a fault */
} fg_status;

typedef enum fg_system {
    FG_AUTO = 0, /* the GPU if there is one, else the CPU */
    FG_HOST = 1,
    FG_DEVICE = 2
} fg_system;

/* Bits of fg_policy_options.flags. */
enum {
    FG_NOSYNC = 1,        /* calls only enqueue their work, and a graph can capture them */
    FG_CHECK_POINTERS = 2 /* refuse memory that the policy's system cannot reach */
};

/* For fg_policy_options.device: the GPU with this CUDA or HIP ordinal. */
#define FG_GPU(ordinal) ((ordinal) + 1)

/* Gives memory of the policy's system, aligned to at least 16 bytes, or null. */
typedef struct fg_allocator {
    void *(*allocate)(void *context, size_t bytes);
    void (*deallocate)(void *context, void *memory);
    void *context;
} fg_allocator;

/* Zero is the default for every member. */
typedef struct fg_policy_options {
    fg_system system;
    void *stream;           /* a cudaStream_t or hipStream_t */
    unsigned flags;         /* FG_NOSYNC, FG_CHECK_POINTERS */
    int threads;            /* the most CPU threads to use; 1 is sequential */
    int block_size;         /* one of the generated sizes; the CPU ignores it */
    int device;             /* FG_GPU(ordinal); the default is the current device */
    fg_allocator allocator; /* serves the workspace and fg_malloc */
    size_t workspace_bytes; /* at least 256 KiB; the default is 4 MiB */
    uint64_t reserved[8];   /* later options take their room from here: leave it zero */
} fg_policy_options;

/* Where and how calls run. One thread uses a policy at a time; policies are independent. */
typedef struct fg_policy fg_policy;

/* Makes a policy and its workspace. Null options mean the defaults. On failure *policy is null
 * and fg_policy_message(NULL) says why. */
FG_PUBLIC fg_status fg_policy_create(fg_policy **policy, const fg_policy_options *options);

/* Waits for the policy's work and frees it. Null is allowed. It waits for the whole GPU, which
 * spoils any stream capture that is under way there. */
FG_PUBLIC void fg_policy_destroy(fg_policy *policy);

/* Moves the policy to another stream, whose later work waits for the policy's earlier calls. */
FG_PUBLIC fg_status fg_policy_on(fg_policy *policy, void *stream);

/* FG_HOST or FG_DEVICE: what FG_AUTO chose. A null policy gives FG_AUTO. */
FG_PUBLIC fg_system fg_policy_system(const fg_policy *policy);

/* Why the policy's last failed call failed, or "". For null, why this thread's last
 * fg_policy_create did. */
FG_PUBLIC const char *fg_policy_message(const fg_policy *policy);

FG_PUBLIC const char *fg_status_string(fg_status status);

/* Allocates memory of the policy's system. Zero bytes give a null pointer and FG_OK. */
FG_PUBLIC fg_status fg_malloc(fg_policy *policy, void **memory, size_t bytes);

/* Waits for the policy's work, then frees what fg_malloc gave. Null is allowed. */
FG_PUBLIC fg_status fg_free(fg_policy *policy, void *memory);

/* Copies within or between host memory and the policy's, in order with the policy's calls. */
FG_PUBLIC fg_status fg_copy(fg_policy *policy, void *destination, const void *source, size_t bytes);

/* Waits for the policy's stream, and reports a fault that was found while running. */
FG_PUBLIC fg_status fg_sync(fg_policy *policy);

#ifdef __cplusplus
}
#endif

#endif
