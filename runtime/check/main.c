/* Tests the units that the command line names. */
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fg_check.h"

enum { LAW_ITEMS = 24000 };

static fenv_t linked_environment;

void fg_check_as_linked(bool linked)
{
    (void)fesetenv(linked ? &linked_environment : FE_DFL_ENV);
}

static bool check_operators(const fg_check_unit *unit)
{
    if (!unit->operators->name)
        return true;
    fg_check_arguments drawn = fg_check_draw(unit, NULL, fg_check_items(unit, LAW_ITEMS));
    fg_check_run_passes(&drawn);
    const size_t n = drawn.job.n;
    bool lawful = true;
    for (const fg_check_operator *op = unit->operators; op->name; op++) {
        printf(FG_CHECK_EVENT "doing %zu in the test of operator '%s'\n", n, op->name);
        lawful = fg_check_laws(op, drawn.given, n) && lawful;
    }
    fg_check_release(&drawn);
    return lawful;
}

static void check_unit(const fg_check_unit *unit, fg_policy *cpu, fg_policy *gpu)
{
    if (!check_operators(unit) || (unit->fits && !fg_check_casts(unit)))
        return;
    for (const fg_check_function *function = unit->functions; function->name; function++)
        fg_check_results_of(unit, function, function->threads ? NULL : cpu, gpu);
    if (unit->outputs)
        fg_check_outputs(unit);
}

static const fg_check_unit *find_unit(size_t number)
{
    for (const fg_check_unit *const *probe = fg_check_probes; *probe; probe++)
        if (number-- == 0)
            return *probe;
    return fg_check_units[number];
}

static fg_policy *create(fg_system system)
{
    fg_policy *policy = NULL;
    fg_check_must(NULL, fg_policy_create(&policy, &(fg_policy_options){.system = system}));
    return policy;
}

int main(int count, char **words)
{
    if (count < 2)
        return EXIT_FAILURE;
    /* If a snippet crashes, the command must know where. */
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    (void)fegetenv(&linked_environment);
    fg_policy *cpu = strstr(words[1], "cpu") ? create(FG_HOST) : NULL;
    fg_policy *gpu = strstr(words[1], "gpu") ? create(FG_DEVICE) : NULL;
    fg_check_as_linked(false);
    for (int k = 2; k < count; k++) {
        check_unit(find_unit(strtoul(words[k], NULL, 10)), cpu, gpu);
        printf(FG_CHECK_EVENT "end\n");
    }
    fg_policy_destroy(gpu);
    fg_policy_destroy(cpu);
    return EXIT_SUCCESS;
}
