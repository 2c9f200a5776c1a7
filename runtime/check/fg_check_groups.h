/* The groups that a call takes. This is a header as only a spec with groups has their functions. */
#ifndef FOLDGEN_CHECK_GROUPS_H
#define FOLDGEN_CHECK_GROUPS_H

#include "fg_check.h"
#include "foldgen/groups.h"

static inline void fg_check_open_groups(fg_policy *policy, fg_check_job *job)
{
    fg_groups *groups = NULL;
    fg_check_must(policy, fg_groups_create(policy, &groups, job->rows, job->key_count));
    if (job->key_type->size == sizeof(int32_t))
        fg_check_must(policy,
                      fg_groups_set_i32(policy, groups, job->rows, job->key_count, job->keys));
    else
        fg_check_must(policy,
                      fg_groups_set_i64(policy, groups, job->rows, job->key_count, job->keys));
    job->groups = groups;
}

static inline void fg_check_close_groups(fg_policy *policy, fg_check_job *job)
{
    fg_check_must(policy, fg_groups_destroy(policy, job->groups));
}

#endif
