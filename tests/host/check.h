/* What the programs that try the CPU back end share. */
#ifndef CHECK_H
#define CHECK_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "foldgen/foldgen.h"

#define CHECK(condition) check(condition, __FILE__, __LINE__, #condition)
#define OK(call) CHECK((call) == FG_OK)

static inline void check(bool holds, const char *file, int line, const char *condition)
{
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
        _Exit(1);
    }
}

static inline fg_policy *policy_of(int threads, size_t workspace_bytes)
{
    const fg_policy_options options = {
        .system = FG_HOST, .threads = threads, .workspace_bytes = workspace_bytes};
    fg_policy *policy;
    OK(fg_policy_create(&policy, &options));
    return policy;
}

static inline void run_on_stack(size_t bytes, void *(*function)(void *), void *argument)
{
    pthread_attr_t small;
    pthread_t thread;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, bytes) == 0);
    CHECK(pthread_attr_setguardsize(&small, 1 << 20) == 0); /* no frame steps over this */
    CHECK(pthread_create(&thread, &small, function, argument) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

#endif
