/* What only the emulator can stage: two GPUs, a GPU with no code, and failing allocations. */
#include <string.h>

#include "emulator.h"
#include "harness.h"
#include "stock.h"

TEST(a_chosen_gpu)
{
    fg_policy *second =
        policy_with((fg_policy_options){.device = FG_GPU(1), .flags = FG_CHECK_POINTERS});
    CHECK(emu.current == 0);
    void *x;
    float *elsewhere = placed(NULL, 8);
    float sum = 0;
    OK(fg_malloc(second, &x, 8));
    OK(fg_fill_f32(second, 2, 3, x));
    OK(fg_sum_f32(second, 2, x, &sum));
    CHECK(sum == 6 && emu.last_launch_device == 1 && emu.current == 0);
    CHECK(fg_sum_f32(second, 2, elsewhere, &sum) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32(second, 2, x, elsewhere) == FG_ERROR_ARGUMENT);
    OK(fg_free(second, x));
    fg_policy_destroy(second);
    CHECK(emu.current == 0);

    emu.current = 1; /* a policy stays on the GPU that was current when it was made */
    OK(fg_fill_f32(par, 2, 3, elsewhere));
    CHECK(emu.last_launch_device == 0 && emu.current == 1);
    release(elsewhere);
}

TEST(no_code_for_the_gpu)
{
    fg_policy *policy;
    float sum;
    emu.lacks_code = true;
    CHECK(fg_policy_create(&policy, NULL) == FG_ERROR_UNSUPPORTED);
    CHECK(strstr(fg_policy_message(NULL), "emulated_archs"));
    CHECK(fg_sum_f32(par, 0, NULL, &sum) == FG_ERROR_UNSUPPORTED);
    CHECK(strstr(fg_policy_message(par), "emulated_archs"));
}

TEST(no_gpu)
{
    fg_policy *policy;
    emu.devices = 0;
    CHECK(fg_policy_create(&policy, &(fg_policy_options){.system = FG_DEVICE}) ==
          FG_ERROR_NO_DEVICE);
    OK(fg_policy_create(&policy, NULL));
    CHECK(fg_policy_system(policy) == FG_HOST);
    fg_policy_destroy(policy);
}

TEST(each_failed_allocation_leaks_nothing)
{
    const int live = emu.live;
    for (int allowed = 0; allowed < 3; allowed++) {
        fg_policy *policy;
        emu.allocations_left = allowed;
        CHECK(fg_policy_create(&policy, NULL) == FG_ERROR_MEMORY && emu.live == live);
    }
}

TEST(nosync_neither_waits_nor_allocates)
{
    struct emu_stream streams[2] = {0};
    fg_policy *policy = policy_with((fg_policy_options){.flags = FG_NOSYNC, .stream = &streams[0]});
    const int64_t range[] = {0, 40000};
    int64_t *offsets = placed(range, sizeof range);
    float *x = placed(NULL, 40002 * sizeof *x);
    const unsigned waits = emu.waits;
    emu.allocations_left = 0;
    OK(fg_fill_f32(policy, 40000, 1, x));
    OK(fg_sum_f32(policy, 40000, x, x + 40000));
    OK(fg_sum_f32_segments(policy, 40000, 1, offsets, offsets + 1, x, x + 40000));
    OK(fg_sum_f32_axis(policy, 1, 20000, 2, x, x + 40000));
    OK(fg_policy_on(policy, &streams[1]));
    CHECK(emu.waits == waits && streams[1].follows == &streams[0]);

    streams[0].capture = emuStreamCaptureStatusActive;
    CHECK(fg_policy_on(policy, &streams[0]) == FG_ERROR_ARGUMENT);
    OK(fg_sync(policy));
    OK(fg_policy_on(policy, &streams[0]));
    CHECK(fg_sync(policy) == FG_ERROR_ARGUMENT);
    fg_policy_destroy(policy);
    release(x);
    release(offsets);
}
