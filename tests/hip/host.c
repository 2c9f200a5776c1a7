/* The host side of platform/hip.h, on the emulator's driver. */
#include <string.h>

#include "emulator.h"
#include "harness.h"
#include "tiny.h"

TEST(missing_code_names_the_architecture)
{
    fg_policy *policy;
    emu.lacks_code = true;
    CHECK(fg_policy_create(&policy, NULL) == FG_ERROR_UNSUPPORTED);
    CHECK(strstr(fg_policy_message(NULL), "architecture gfx90a: add it"));
    CHECK(strstr(fg_policy_message(NULL), "hip_archs"));
}

TEST(host_memory_serves_a_gpu_that_reaches_it)
{
    fg_policy *policy =
        policy_with((fg_policy_options){.device = FG_GPU(1), .flags = FG_CHECK_POINTERS});
    const tiny_affine x[] = {{3, 1}, {5, 2}};
    tiny_affine *elsewhere = placed(x, sizeof x);
    tiny_affine both = {0, 0};
    CHECK(tiny_chain(policy, 2, x, &both) == FG_ERROR_ARGUMENT);
    emu.reaches_host = true;
    OK(tiny_chain(policy, 2, x, &both));
    CHECK(both.a == 15 && both.b == 7 && emu.last_launch_device == 1 && emu.current == 0);
    CHECK(tiny_chain(policy, 2, elsewhere, &both) == FG_ERROR_ARGUMENT);
    release(elsewhere);
    fg_policy_destroy(policy);
}
