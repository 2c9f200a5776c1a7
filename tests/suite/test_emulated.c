/* What only the emulator can stage: two GPUs, old drivers, missing code and failing allocations. */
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

static void use_every_function(int device)
{
    struct emu_stream stream = {0};
    const unsigned flags[] = {FG_CHECK_POINTERS, FG_CHECK_POINTERS | FG_NOSYNC};
    for (size_t k = 0; k < 2; k++) {
        fg_policy *policy = policy_with((fg_policy_options){.device = device, .flags = flags[k]});
        void *x;
        float sum = 0;
        OK(fg_malloc(policy, &x, 8));
        OK(fg_fill_f32(policy, 2, 3, x));
        OK(fg_policy_on(policy, &stream));
        OK(fg_sum_f32(policy, 2, x, x));
        OK(fg_copy(policy, &sum, x, sizeof sum));
        OK(fg_sync(policy));
        CHECK(sum == 6);
        OK(fg_free(policy, x));
        fg_policy_destroy(policy);
    }
}

TEST(no_context_on_a_gpu_that_was_not_used)
{
    emu.contexts = 0;
    use_every_function(FG_GPU(1));
    CHECK(emu.contexts == 1U << 1 && emu.current == 0);
}

TEST(the_callers_context_stays_current)
{
    emu.contexts = 0;
    emu.own_context = true;
    use_every_function(0);
    CHECK(emu.own_context && emu.contexts == 0);
    use_every_function(FG_GPU(1));
    CHECK(emu.own_context && emu.current == 0 && emu.contexts == 1U << 1);
}

TEST(an_old_driver_is_not_a_missing_one)
{
    fg_policy *policy;
    emu.driver = 12040;
    CHECK(fg_policy_create(&policy, NULL) == FG_ERROR_UNSUPPORTED);
    CHECK(strstr(fg_policy_message(NULL), "12.4") && strstr(fg_policy_message(NULL), "13.0"));
    OK(fg_policy_create(&policy, &(fg_policy_options){.system = FG_HOST}));
    fg_policy_destroy(policy);
    emu.driver = 0;
    OK(fg_policy_create(&policy, NULL));
    CHECK(fg_policy_system(policy) == FG_HOST);
    fg_policy_destroy(policy);
}

/* While `captured` is, every call that waits or allocates on `stream` must give this status. */
static void during_a_capture(emuStream_t captured, emuStream_t stream, fg_status status)
{
    const fg_policy_options options = {.system = FG_DEVICE, .stream = stream};
    fg_policy *policy = policy_with(options);
    fg_policy *another;
    float *x = placed(NULL, 4);
    void *spare = placed(NULL, 4);
    void *memory;
    float sum;
    emu.captured = captured;
    CHECK(fg_policy_create(&another, &options) == status);
    CHECK(fg_malloc(policy, &memory, 4) == status);
    CHECK(fg_fill_f32(policy, 1, 2, x) == status);
    CHECK(fg_sum_f32(policy, 1, x, &sum) == status);
    CHECK(fg_copy(policy, &sum, x, sizeof sum) == status);
    CHECK(fg_sync(policy) == status);
    CHECK(fg_free(policy, spare) == status);
    CHECK(!emu.spoilt && emu.mode == emuStreamCaptureModeGlobal);
    emu.captured = NULL;
    release(status == FG_OK ? memory : spare);
    release(x);
    fg_policy_destroy(another);
    fg_policy_destroy(policy);
}

TEST(captures_stay_whole)
{
    struct emu_stream blocking = {.blocking = true};
    struct emu_stream apart = {0};
    during_a_capture(&apart, &apart, FG_ERROR_ARGUMENT);
    during_a_capture(&blocking, NULL, FG_ERROR_ARGUMENT);
    during_a_capture(&blocking, &apart, FG_OK);
    during_a_capture(&apart, NULL, FG_OK);
}

TEST(moving_a_policy_keeps_a_capture_whole)
{
    struct emu_stream blocking = {.blocking = true};
    struct emu_stream apart = {0};
    fg_policy *policy = policy_with((fg_policy_options){.flags = FG_NOSYNC});
    float *x = placed(NULL, 4);
    OK(fg_fill_f32(policy, 1, 2, x));
    emu.captured = &blocking;
    CHECK(fg_policy_on(policy, &blocking) == FG_ERROR_ARGUMENT);
    CHECK(fg_policy_on(policy, &apart) == FG_ERROR_ARGUMENT);
    emu.captured = NULL;
    OK(fg_sync(policy));
    emu.captured = &blocking;
    OK(fg_policy_on(policy, &blocking));
    OK(fg_fill_f32(policy, 1, 2, x));
    CHECK(fg_policy_on(policy, NULL) == FG_ERROR_ARGUMENT);
    OK(fg_policy_on(policy, &apart)); /* which joins the capture */
    CHECK(!emu.spoilt && apart.follows == &blocking);
    emu.captured = NULL;
    release(x);
    fg_policy_destroy(policy);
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

    emu.captured = &streams[0];
    CHECK(fg_policy_on(policy, &streams[0]) == FG_ERROR_ARGUMENT);
    OK(fg_sync(policy));
    OK(fg_policy_on(policy, &streams[0]));
    CHECK(fg_sync(policy) == FG_ERROR_ARGUMENT && !emu.spoilt);
    emu.captured = NULL;
    fg_policy_destroy(policy);
    release(x);
    release(offsets);
}
