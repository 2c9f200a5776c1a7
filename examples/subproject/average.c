/* Calls the stock library. */
#include <stdio.h>
#include <stdlib.h>

#include "stock.h"

enum { DAYS = 4 };

int main(void)
{
    const float measured[DAYS] = {-3, 1, -1, 7};
    fg_policy *policy = NULL;
    void *celsius = NULL;
    fg_stats_f32 stats = {0};
    const bool failed = fg_policy_create(&policy, NULL) ||
                        fg_malloc(policy, &celsius, sizeof measured) ||
                        fg_copy(policy, celsius, measured, sizeof measured) ||
                        fg_mean_variance_f32(policy, DAYS, celsius, &stats);
    if (failed)
        (void)fprintf(stderr, "%s\n", fg_policy_message(policy));
    else
        printf("mean %g, variance %g\n", stats.mean, stats.variance);
    fg_free(policy, celsius);
    fg_policy_destroy(policy);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
