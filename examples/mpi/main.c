/* Sums a million floats that the ranks share. Any number of ranks prints the same bits.
 *
 *     foldgen generate series.toml -o gen
 *     mpicc -std=c11 -O2 -Igen gen/series.c gen/fg_runtime.c main.c -lm -o series
 *     mpiexec -n 3 ./series
 */
#include <stdio.h>
#include <stdlib.h>

#include "series_mpi.h"

enum { TERMS = 1000000 };

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* Ranks hold consecutive runs, in rank order. */
    const size_t first = (size_t)TERMS * (size_t)rank / (size_t)ranks;
    const size_t n = (size_t)TERMS * (size_t)(rank + 1) / (size_t)ranks - first;
    float *x = malloc(n * sizeof *x);
    for (size_t k = 0; x && k < n; k++)
        x[k] = 1 / (float)(first + k + 1);

    /* A rank that has no policy or no array still makes the call, and then every rank fails. */
    fg_policy *policy = NULL;
    (void)fg_policy_create(&policy, &(fg_policy_options){.system = FG_HOST});
    float sum = 0;
    const fg_status status = series_sum_allreduce(policy, MPI_COMM_WORLD, n, x, &sum);
    if (status != FG_OK)
        (void)fprintf(stderr, "rank %d: %s\n", rank, fg_policy_message(policy));
    else if (rank == 0)
        (void)printf("%.9g = %a\n", (double)sum, (double)sum);

    fg_policy_destroy(policy);
    free(x);
    MPI_Finalize();
    return status == FG_OK ? 0 : 1;
}
