/* The largest state's _allreduce, on a thread whose stack has three states and this many KiB. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include "large_mpi.h"

enum { N = 100 };

static large_vector x[N];
static large_vector sum;

static void *call(void *policy)
{
    OK(large_vectors_allreduce(policy, MPI_COMM_WORLD, N, x, &sum));
    return NULL;
}

int main(int count, char **words)
{
    int level;
    int ranks;
    MPI_Init_thread(&count, &words, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(count == 2 && level >= MPI_THREAD_SERIALIZED);
    for (size_t k = 0; k < N; k++)
        x[k].v[127] = 1;
    const size_t bytes = 3 * sizeof(large_vectors_state) + (strtoul(words[1], NULL, 10) << 10);
    fg_policy *policy = policy_of(1, 0);
    run_on_stack(bytes, call, policy);
    CHECK(sum.v[127] == N * ranks);
    fg_policy_destroy(policy);
    return MPI_Finalize();
}
