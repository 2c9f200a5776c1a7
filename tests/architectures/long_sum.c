/* Sums enough items for blocks to meet, wherever FG_AUTO chooses, and says where that was. */
#include <stdio.h>

#include "small.h"

enum { N = 5000003, ROUNDS = 200 };

int main(void)
{
    static float items[N];
    for (size_t k = 0; k < N; k++)
        items[k] = (float)(k % 3);
    fg_policy *policy;
    void *x;
    if (fg_policy_create(&policy, NULL) || fg_malloc(policy, &x, sizeof items) ||
        fg_copy(policy, x, items, sizeof items))
        return 1;
    /* Each round leaves other partial sums behind, which a stale read would add. */
    for (size_t round = 0, triples = N / 3; round < ROUNDS; round++, triples -= 1001) {
        float total = 0;
        if (small_total(policy, 3 * triples, (float *)x + round % 3, &total) ||
            total != (float)(3 * triples))
            return 2;
    }
    (void)puts(fg_policy_system(policy) == FG_DEVICE ? "GPU" : "CPU");
    (void)fg_free(policy, x);
    fg_policy_destroy(policy);
    return 0;
}
