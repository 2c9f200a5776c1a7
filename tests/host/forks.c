/* Threaded calls in the children of a process that has used OpenMP. The arguments are who used it,
 * and two libraries of small.toml, each with a runtime of its own. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "small.h"

enum { N = 1 << 21, LIBRARIES = 2, PATIENCE = 30 };

typedef struct library {
    __typeof__(fg_policy_create) *create;
    __typeof__(fg_policy_destroy) *destroy;
    __typeof__(small_third) *plain;
    __typeof__(small_third_axis) *axis;
    __typeof__(small_scale) *scale;
    fg_policy *policy;
} library;

static const fg_policy_options options = {.system = FG_HOST, .threads = 3};
static library libraries[LIBRARIES];
static float x[N];

static void load(char **paths)
{
    for (library *each = libraries; each < libraries + LIBRARIES; each++) {
        void *handle = dlopen(*paths++, RTLD_NOW);
        CHECK(handle);
        *(void **)&each->create = dlsym(handle, "fg_policy_create");
        *(void **)&each->destroy = dlsym(handle, "fg_policy_destroy");
        *(void **)&each->plain = dlsym(handle, "small_third");
        *(void **)&each->axis = dlsym(handle, "small_third_axis");
        *(void **)&each->scale = dlsym(handle, "small_scale");
        OK(each->create(&each->policy, &options));
    }
}

static void call(const library *each, fg_policy *policy)
{
    float sums[64];
    OK(each->scale(policy, N, 1, x, x));
    OK(each->plain(policy, N, 1, x, sums));
    CHECK(sums[0] == N);
    OK(each->axis(policy, 64, N / 64, 1, 1, x, sums));
    CHECK(sums[0] * 64 == N && sums[63] * 64 == N);
}

static void call_with_old_and_new_policies(void)
{
    for (const library *each = libraries; each < libraries + LIBRARIES; each++) {
        fg_policy *fresh;
        OK(each->create(&fresh, &options));
        call(each, each->policy);
        call(each, fresh);
        each->destroy(fresh);
    }
}

/* Returns in the child. The parent waits for it, makes its own calls and ends. */
static void become_child(void)
{
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(PATIENCE);
        return;
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    if (libraries[0].policy)
        call_with_old_and_new_policies();
    _Exit(0);
}

int main(int count, char **words)
{
    CHECK(count == 2 + LIBRARIES);
    const bool loads_late = strcmp(words[1], "program, before loading") == 0;
    if (!loads_late)
        load(words + 2);
#pragma omp parallel for num_threads(3) if (strncmp(words[1], "program", 7) == 0)
    for (size_t k = 0; k < N; k++)
        x[k] = 1;
    if (strcmp(words[1], "one library") == 0)
        call(&libraries[0], libraries[0].policy);

    become_child();
    if (loads_late)
        load(words + 2);
    call_with_old_and_new_policies();
    become_child();
    call_with_old_and_new_policies();
    return 0;
}
