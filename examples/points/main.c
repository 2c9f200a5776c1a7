/* Measures a point cloud and recentres it, on the GPU if there is one and on the CPU. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cloud.h"
#include "points.h"

enum { BOUNDS, CENTROID, FARTHEST, RECENTRE, STEPS };
enum { REPEATS = 5 };

typedef struct survey {
    points_box bounds;
    points_point centroid;
    points_indexed_f64 farthest;
    points_point *moved; /* in host memory */
    double seconds[STEPS];
} survey;

static fg_status take_step(fg_policy *policy, int step, size_t n, const points_point *points,
                           points_point *moved, survey *found)
{
    switch (step) {
    case BOUNDS:
        return points_bounds(policy, n, points, &found->bounds);
    case CENTROID:
        return points_centroid(policy, n, points, &found->centroid);
    case FARTHEST:
        return points_farthest(policy, n, found->centroid, points, &found->farthest);
    default:
        return points_recentre(policy, n, found->centroid, points, moved);
    }
}

static double now(void)
{
    struct timespec time;
    (void)timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Takes each step a few times, and keeps its best time. */
static fg_status take_steps(fg_policy *policy, size_t n, const points_point *points,
                            points_point *moved, survey *found)
{
    for (int step = 0; step < STEPS; step++) {
        found->seconds[step] = INFINITY;
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            const double start = now();
            const fg_status status = take_step(policy, step, n, points, moved, found);
            if (status != FG_OK)
                return status;
            found->seconds[step] = fmin(found->seconds[step], fmax(now() - start, 1e-9));
        }
    }
    return FG_OK;
}

/* The same code serves every system: the policy says where memory is and where calls run. */
static bool run_survey(fg_policy *policy, const point_cloud *cloud, survey *found)
{
    const size_t bytes = cloud->count * sizeof *cloud->points;
    void *points = NULL;
    void *moved = NULL;
    found->moved = malloc(bytes);
    if (!found->moved) {
        (void)fputs("error: no memory for the recentred points\n", stderr);
        return false;
    }
    const bool done = fg_malloc(policy, &points, bytes) == FG_OK &&
                      fg_malloc(policy, &moved, bytes) == FG_OK &&
                      fg_copy(policy, points, cloud->points, bytes) == FG_OK &&
                      take_steps(policy, cloud->count, points, moved, found) == FG_OK &&
                      fg_copy(policy, found->moved, moved, bytes) == FG_OK;
    if (!done)
        (void)fprintf(stderr, "error: %s\n", fg_policy_message(policy));
    (void)fg_free(policy, points);
    (void)fg_free(policy, moved);
    return done;
}

static void print_point(const char *before, points_point point, const char *after)
{
    (void)printf("%s(%.10g, %.10g, %.10g)%s", before, point.x, point.y, point.z, after);
}

static void print_results(const point_cloud *cloud, const survey *found)
{
    const size_t index = (size_t)found->farthest.index;
    print_point("  bounding box    ", found->bounds.low, " to ");
    print_point("", found->bounds.high, "\n");
    print_point("  centroid        ", found->centroid, "\n");
    print_point("  farthest point  ", cloud->points[index], ", ");
    (void)printf("index %zu, at distance %.10g\n", index, sqrt(found->farthest.value));
    print_point("    recentred     ", found->moved[index], "\n\n");
}

static void print_speeds(const char *system, size_t count, const survey *found)
{
    static const char *const names[STEPS] = {"box", "centroid", "farthest", "recentre"};
    (void)printf("%s, GB/s:", system);
    for (int step = 0; step < STEPS; step++) {
        const size_t bytes = count * sizeof(points_point) * (step == RECENTRE ? 2 : 1);
        (void)printf("  %s %.1f", names[step], 1e-9 * (double)bytes / found->seconds[step]);
    }
    (void)putchar('\n');
}

static bool same_bytes(const void *a, const void *b, size_t bytes)
{
    return memcmp(a, b, bytes) == 0;
}

static bool same_bits(const survey *a, const survey *b, size_t count)
{
    return same_bytes(&a->bounds, &b->bounds, sizeof a->bounds) &&
           same_bytes(&a->centroid, &b->centroid, sizeof a->centroid) &&
           same_bytes(&a->farthest, &b->farthest, sizeof a->farthest) &&
           same_bytes(a->moved, b->moved, count * sizeof *a->moved);
}

static bool demonstrate(fg_policy *cpu, const point_cloud *cloud)
{
    survey on_cpu = {0};
    survey on_gpu = {0};
    fg_policy *gpu = NULL;
    (void)fg_policy_create(&gpu, &(fg_policy_options){.system = FG_DEVICE});
    bool sound = run_survey(cpu, cloud, &on_cpu) && (!gpu || run_survey(gpu, cloud, &on_gpu));
    if (sound) {
        print_results(cloud, gpu ? &on_gpu : &on_cpu);
        print_speeds("CPU", cloud->count, &on_cpu);
        if (gpu) {
            print_speeds("GPU", cloud->count, &on_gpu);
            sound = same_bits(&on_cpu, &on_gpu, cloud->count);
            (void)printf("The GPU and the CPU gave %s bits.\n", sound ? "the same" : "DIFFERENT");
        } else {
            (void)printf("GPU not used: %s\n", fg_policy_message(NULL));
        }
    }
    fg_policy_destroy(gpu);
    free(on_cpu.moved);
    free(on_gpu.moved);
    return sound;
}

int main(int argc, char **argv)
{
    if (argc > 2) {
        (void)fputs("usage: points [FILE], a text file with x y z on each line\n", stderr);
        return 2;
    }
    fg_policy *cpu = NULL;
    if (fg_policy_create(&cpu, &(fg_policy_options){.system = FG_HOST}) != FG_OK) {
        (void)fprintf(stderr, "error: %s\n", fg_policy_message(NULL));
        return 1;
    }
    point_cloud cloud = {0};
    bool sound = argc == 2 ? cloud_read(&cloud, argv[1]) : cloud_invent(&cloud);
    if (sound) {
        (void)printf("%zu point%s from %s\n", cloud.count, cloud.count == 1 ? "" : "s",
                     argc == 2 ? argv[1] : "a built-in spiral");
        sound = demonstrate(cpu, &cloud);
    }
    free(cloud.points);
    fg_policy_destroy(cpu);
    return sound ? 0 : 1;
}
