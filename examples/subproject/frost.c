/* Calls a function of weather.toml. */
#include <stdio.h>
#include <stdlib.h>

#include "weather.h"

enum { DAYS = 4 };

int main(void)
{
    const float measured[DAYS] = {-3, 1, -1, 7};
    fg_policy *policy = NULL;
    void *celsius = NULL;
    int64_t days = 0;
    const bool failed = fg_policy_create(&policy, NULL) ||
                        fg_malloc(policy, &celsius, sizeof measured) ||
                        fg_copy(policy, celsius, measured, sizeof measured) ||
                        weather_frosty_days(policy, DAYS, celsius, &days);
    if (failed)
        (void)fprintf(stderr, "%s\n", fg_policy_message(policy));
    else
        printf("%d frosty days\n", (int)days);
    fg_free(policy, celsius);
    fg_policy_destroy(policy);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
