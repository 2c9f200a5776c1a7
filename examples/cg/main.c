/* Solves Poisson's equation in a cube by conjugate gradients, on the GPU if there is one. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cg.h"

enum { SIDE = 31, POINTS = SIDE * SIDE * SIDE, BETWEEN_LOOKS = 10, MOST_ITERATIONS = 1000 };

typedef struct problem {
    double b[POINTS], x[POINTS], r[POINTS], p[POINTS], q[POINTS];
    double values[7 * POINTS];
    int32_t columns[7 * POINTS];
    int32_t row_starts[POINTS + 1];
    double pq;
    double rr[2]; /* an iteration needs the old and the new, so the two take turns */
} problem;

/* A parabola along one axis, which is 0 on the walls and 1 midway. Its values are exact. */
static double arch(int place)
{
    return 4.0 * (place + 1) * (SIDE - place) / ((SIDE + 1) * (SIDE + 1));
}

static double solution(int point)
{
    return arch(point % SIDE) * arch(point / SIDE % SIDE) * arch(point / (SIDE * SIDE));
}

/* Minus the solution's Laplacian, by calculus. The stencil is exact for parabolas. */
static double source(int point)
{
    const double u = arch(point % SIDE);
    const double v = arch(point / SIDE % SIDE);
    const double w = arch(point / (SIDE * SIDE));
    return 8 * (u * v + v * w + w * u) / ((SIDE + 1) * (SIDE + 1));
}

/* The seven-point stencil: 6 for a point, and -1 for each neighbour that is not in a wall. */
static void build(problem *s)
{
    const int steps[] = {-SIDE * SIDE, -SIDE, -1, 0, 1, SIDE, SIDE * SIDE};
    int32_t entries = 0;
    for (int point = 0; point < POINTS; point++) {
        for (int k = 0; k < 7; k++) {
            const int step = steps[k];
            if (step && point / abs(step) % SIDE == (step < 0 ? 0 : SIDE - 1))
                continue;
            s->columns[entries] = point + step;
            s->values[entries++] = step ? -1 : 6;
        }
        s->row_starts[point + 1] = entries;
        s->b[point] = source(point);
    }
}

/* `s` is in the policy's memory. On a GPU, these calls only enqueue their work. */
static bool iterate(fg_policy *policy, problem *s, int iteration)
{
    const double *rr = &s->rr[iteration % 2];
    double *new_rr = &s->rr[(iteration + 1) % 2];
    return cg_product(policy, POINTS, s->values, s->columns, s->p, s->row_starts, s->row_starts + 1,
                      s->q, &s->pq) == FG_OK &&
           cg_step(policy, POINTS, rr, &s->pq, s->p, s->q, s->x, s->r, new_rr) == FG_OK &&
           cg_turn(policy, POINTS, rr, new_rr, s->r, s->p) == FG_OK;
}

/* The only place where the host waits. */
static bool fetch(fg_policy *policy, double *to, const double *from, size_t count)
{
    return fg_copy(policy, to, from, count * sizeof *to) == FG_OK && fg_sync(policy) == FG_OK;
}

/* Iterates until the residual is small, and looks at it only now and then. */
static bool solve(fg_policy *policy, problem *s)
{
    if (cg_start(policy, POINTS, s->b, s->x, s->r, s->p, &s->rr[0]) != FG_OK)
        return false;
    double rr = INFINITY;
    int done = 0;
    while (rr > 1e-24 && done < MOST_ITERATIONS) {
        for (int k = 0; k < BETWEEN_LOOKS; k++)
            if (!iterate(policy, s, done++))
                return false;
        if (!fetch(policy, &rr, &s->rr[done % 2], 1))
            return false;
    }
    (void)printf("after %d iterations, r.r is %a\n", done, rr);
    return true;
}

static double largest_error(const double *x)
{
    double largest = 0;
    for (int point = 0; point < POINTS; point++) {
        const double error = fabs(x[point] - solution(point));
        if (error > largest || isnan(error))
            largest = error;
    }
    return largest;
}

int main(void)
{
    static problem host;
    build(&host);
    fg_policy *policy = NULL;
    void *copy = NULL;
    const bool done =
        fg_policy_create(&policy, &(fg_policy_options){.flags = FG_NOSYNC}) == FG_OK &&
        fg_malloc(policy, &copy, sizeof host) == FG_OK &&
        fg_copy(policy, copy, &host, sizeof host) == FG_OK && solve(policy, copy) &&
        fetch(policy, host.x, ((problem *)copy)->x, POINTS);
    if (done) {
        (void)printf("x is within %.1e of the true solution\n", largest_error(host.x));
        (void)fprintf(stderr, "solved on the %s\n",
                      fg_policy_system(policy) == FG_DEVICE ? "GPU" : "CPU");
    } else {
        (void)fprintf(stderr, "error: %s\n", fg_policy_message(policy));
    }
    (void)fg_free(policy, copy);
    fg_policy_destroy(policy);
    return done ? 0 : 1;
}
