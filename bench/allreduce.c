/* Times fg_sum_f64_allreduce of one item a rank beside MPI_Allreduce of one double, and the steps
 * that make up the difference. docs/pieces.md has the commands and the figures. */
#include <stdio.h>
#include <stdlib.h>

#include "stock_mpi.h"

enum { BATCHES = 2001, CALLS = 50, PLAIN = 0, SCAN, MESSAGE, FOLDGEN, MERGE, CASES };

typedef struct bench {
    fg_policy *policy;
    int ranks;
    fg_sum_f64_state left, right;
} bench;

static void require(bool holds)
{
    if (!holds) {
        (void)fputs("a call failed or gave a wrong result\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void call_once(const bench *on, int which)
{
    enum { WORDS = (sizeof(fg_envelope) + sizeof(fg_sum_f64_state)) / sizeof(double) };
    static double message[WORDS];
    const double one = 1;
    double sum = 0;
    switch (which) {
    case PLAIN:
        MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        require(sum == on->ranks);
        break;
    case SCAN:
        MPI_Exscan(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        break;
    case MESSAGE:
        MPI_Allreduce(MPI_IN_PLACE, message, WORDS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        break;
    case FOLDGEN:
        require(fg_sum_f64_allreduce(on->policy, MPI_COMM_WORLD, 1, &one, &sum) == FG_OK);
        require(sum == on->ranks);
        break;
    default: {
        fg_sum_f64_state left = on->left;
        require(fg_sum_f64_merge(&left, &on->right) == FG_OK);
    }
    }
}

/* Microseconds a call, on the slowest rank. */
static double time_batch(const bench *on, int which)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int k = 0; k < CALLS; k++)
        call_once(on, which);
    double time = 1e6 * (MPI_Wtime() - start) / CALLS;
    MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return time;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    static const char *const names[CASES] = {
        "MPI_Allreduce, one double", "MPI_Exscan, one double", "MPI_Allreduce, 1 KiB of doubles",
        "fg_sum_f64_allreduce", "fg_sum_f64_merge, 38 + 21 subtrees"};
    static double times[CASES][BATCHES];
    static bench on;
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &on.ranks);
    require(fg_policy_create(&on.policy, &(fg_policy_options){.system = FG_HOST}) == FG_OK);

    /* Ends that lie beside a multiple of 2^20 give a piece many subtrees. */
    const size_t span = (size_t)1 << 20;
    double *zeros = calloc(span, sizeof *zeros);
    require(fg_sum_f64_piece(on.policy, 1, span - 2, zeros, &on.left) == FG_OK);
    require(fg_sum_f64_piece(on.policy, span - 1, span, zeros, &on.right) == FG_OK);
    free(zeros);

    /* The cases take turns, so that a busy spell slows them alike. */
    for (int batch = 0; batch < BATCHES; batch++)
        for (int which = 0; which < CASES; which++)
            times[which][batch] = time_batch(&on, which);
    if (rank == 0)
        (void)printf("%d ranks; us a call, least and median of %d batches of %d\n", on.ranks,
                     BATCHES, CALLS);
    for (int which = 0; rank == 0 && which < CASES; which++) {
        qsort(times[which], BATCHES, sizeof(double), ascending);
        (void)printf("%-36s %7.2f %7.2f\n", names[which], times[which][0],
                     times[which][BATCHES / 2]);
    }
    fg_policy_destroy(on.policy);
    MPI_Finalize();
    return 0;
}
