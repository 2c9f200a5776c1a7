/* Reports what a GPU build does when there is no GPU. */
#include <stdio.h>

#include "small.h"

int main(void)
{
    fg_policy *policy = NULL;
    const fg_status status = fg_policy_create(&policy, &(fg_policy_options){.system = FG_DEVICE});
    if (status == FG_ERROR_NO_DEVICE && !policy)
        (void)printf("FG_ERROR_NO_DEVICE: %s\n", fg_policy_message(NULL));
    fg_policy_destroy(policy);

    const float x[] = {1, 2, 4};
    float total = 0;
    if (fg_policy_create(&policy, NULL) == FG_OK && fg_policy_system(policy) == FG_HOST &&
        small_total(policy, 3, x, &total) == FG_OK)
        (void)printf("FG_AUTO took the CPU: %g\n", (double)total);
    fg_policy_destroy(policy);
    return 0;
}
