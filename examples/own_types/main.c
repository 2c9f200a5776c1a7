/* Moves some particles and finds their centre of mass, on a GPU if there is one. */
#include <stdio.h>
#include <stdlib.h>

#include "particles.h"

enum { COUNT = 3 };

static void must(const fg_policy *policy, fg_status status)
{
    if (status != FG_OK) {
        (void)fprintf(stderr, "%s: %s\n", fg_status_string(status), fg_policy_message(policy));
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    const struct particle start[COUNT] = {
        {.id = 10, .mass = 1, .position = {0, 0, 0}, .velocity = {2, 0, 0}},
        {.id = 11, .mass = 1, .position = {0, 4, 0}, .velocity = {2, 0, 0}},
        {.id = 12, .mass = 2, .position = {0, 2, 6}, .velocity = {2, 0, 0}},
    };
    fg_policy *policy = NULL;
    void *particles = NULL;
    must(NULL, fg_policy_create(&policy, NULL));
    must(policy, fg_malloc(policy, &particles, sizeof start));
    must(policy, fg_copy(policy, particles, start, sizeof start));

    particles_centre centre;
    particles_indexed_f64 heaviest;
    must(policy, particles_drift(policy, COUNT, 0.5, particles));
    must(policy, particles_centre_of_mass(policy, COUNT, particles, &centre));
    must(policy, particles_heaviest(policy, COUNT, particles, &heaviest));
    printf("mass %g at (%g, %g, %g)\n", centre.mass, centre.position[0], centre.position[1],
           centre.position[2]);
    printf("heaviest: particle %d\n", start[heaviest.index].id);

    must(policy, fg_free(policy, particles));
    fg_policy_destroy(policy);
    return EXIT_SUCCESS;
}
