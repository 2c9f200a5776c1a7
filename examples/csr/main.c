/* Multiplies a sparse matrix by a vector, on the GPU if there is one, and prints the product.
 *
 *     foldgen generate csr.toml -o gen
 *     cc -std=c11 -O2 -I. -Igen gen/csr.c gen/fg_runtime.c main.c -lm -o csr
 *
 * For a GPU, compile with nvcc -O3 --fmad=false -DFG_WITH_GPU and add the .cu files in gen. */
#include <stdio.h>

#include "csr.h"

enum { SIZE = 1000, MOST_ENTRIES = 8 * SIZE };

typedef struct problem {
    int32_t row_starts[SIZE + 1];
    int32_t columns[MOST_ENTRIES];
    double values[MOST_ENTRIES];
    double x[SIZE];
    double y[SIZE];
} problem;

/* Counting from 1, A[r][c] is 1 / (r + c) where c is a larger multiple of r, and x[c] is c. So the
 * first row is nearly full and the last half are empty. */
static size_t build(problem *p)
{
    int32_t entries = 0;
    for (int32_t r = 1; r <= SIZE; r++) {
        for (int32_t c = 2 * r; c <= SIZE; c += r, entries++) {
            p->columns[entries] = c - 1;
            p->values[entries] = 1.0 / (r + c);
        }
        p->row_starts[r] = entries;
        p->x[r - 1] = r;
    }
    return (size_t)entries;
}

/* `p` is in the policy's memory. One array gives both the rows' begins and their ends. */
static fg_status multiply(fg_policy *policy, size_t entries, problem *p)
{
    const struct gather x = {p->x, p->columns};
    return csr_product_segments(policy, entries, SIZE, p->row_starts, p->row_starts + 1, p->values,
                                x, p->y);
}

int main(void)
{
    static problem host;
    const size_t entries = build(&host);
    fg_policy *policy = NULL;
    void *copy = NULL;
    const bool done = fg_policy_create(&policy, NULL) == FG_OK &&
                      fg_malloc(policy, &copy, sizeof host) == FG_OK &&
                      fg_copy(policy, copy, &host, sizeof host) == FG_OK &&
                      multiply(policy, entries, copy) == FG_OK &&
                      fg_copy(policy, host.y, ((problem *)copy)->y, sizeof host.y) == FG_OK;
    if (done) {
        (void)printf("%d rows and %zu entries, on the %s\n", SIZE, entries,
                     fg_policy_system(policy) == FG_DEVICE ? "GPU" : "CPU");
        for (int r = 0; r < SIZE; r++)
            (void)printf("%.17g\n", host.y[r]);
    } else {
        (void)fprintf(stderr, "error: %s\n", fg_policy_message(policy));
    }
    (void)fg_free(policy, copy);
    fg_policy_destroy(policy);
    return done ? 0 : 1;
}
