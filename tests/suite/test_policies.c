/* Policies, memory and refused calls. */
#include <stdlib.h>
#include <string.h>

#include "custom.h"
#include "harness.h"
#include "refs.h"
#include "stock.h"

static void refused(fg_policy_options options, fg_status status, const char *why)
{
    fg_policy *policy = par;
    trying("%s", why);
    options.system = options.system ? options.system : tested;
    CHECK(fg_policy_create(&policy, &options) == status);
    CHECK(policy == NULL && strstr(fg_policy_message(NULL), why));
}

static void check_still_right(fg_policy *policy)
{
    float sum = 0;
    OK(custom_harmonic(policy, 100003, &sum));
    CHECK(sum == 0x1.82e2cp+3F);
}

TEST(statuses_keep_their_values)
{
    CHECK(FG_OK == 0 && FG_ERROR_ARGUMENT == 1 && FG_ERROR_NO_DEVICE == 2);
    CHECK(FG_ERROR_UNSUPPORTED == 3 && FG_ERROR_MEMORY == 4 && FG_ERROR_DEVICE == 5);
    CHECK(sizeof(fg_policy_options) == 128);
    for (int k = 0; k < 6; k++)
        CHECK(strcmp(fg_status_string((fg_status)k), fg_status_string((fg_status)(k + 1))) != 0);
}

TEST(bad_options)
{
    refused((fg_policy_options){.system = (fg_system)3}, FG_ERROR_ARGUMENT, "system");
    refused((fg_policy_options){.flags = 64}, FG_ERROR_ARGUMENT, "flags");
    refused((fg_policy_options){.threads = -1}, FG_ERROR_ARGUMENT, "threads");
    refused((fg_policy_options){.system = FG_DEVICE, .block_size = 100}, FG_ERROR_ARGUMENT,
            "block_size");
    refused((fg_policy_options){.workspace_bytes = 1}, FG_ERROR_ARGUMENT, "workspace_bytes");
    refused((fg_policy_options){.workspace_bytes = (size_t)1 << 50}, FG_ERROR_MEMORY, "workspace");
    refused((fg_policy_options){.reserved = {0, 1}}, FG_ERROR_UNSUPPORTED, "newer");
    refused((fg_policy_options){.system = FG_DEVICE, .device = FG_GPU(99)}, FG_ERROR_NO_DEVICE,
            "GPU");
    CHECK(fg_policy_create(NULL, NULL) == FG_ERROR_ARGUMENT);
}

TEST(refused_calls_write_nothing)
{
    const float values[] = {1, 2, 3};
    float *x = placed(values, sizeof values);
    float sum = 5;
    CHECK(fg_sum_f32(NULL, 3, x, &sum) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32(par, 3, x, NULL) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32(par, 3, NULL, &sum) == FG_ERROR_ARGUMENT);
    CHECK(strcmp(fg_policy_message(par), "fg_sum_f32: x is null") == 0);
    CHECK(fg_sum_f32(par, 1, (float *)(void *)((char *)x + 1), &sum) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32(par, (size_t)-1, x, &sum) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32(par, (size_t)1 << 62, x, &sum) == FG_ERROR_ARGUMENT);
    CHECK(custom_harmonic(par, (size_t)-1, &sum) == FG_ERROR_ARGUMENT);
    CHECK(refs_restride(par, 2, (fg_f16 *)x, 1, (refs_meters *)x, 0, NULL, 1) == FG_ERROR_ARGUMENT);
    CHECK(strstr(fg_policy_message(par), "stride cannot be 0"));
    CHECK(sum == 5);
    check_still_right(par);
    release(x);
}

TEST(a_state_may_not_overlap_its_input)
{
    enum { STATE = sizeof(fg_sum_f64_state) / sizeof(double), N = 300, ALL = N + 2 * STATE };
    double ones[ALL];
    double got[ALL];
    for (size_t k = 0; k < ALL; k++)
        ones[k] = 1;
    double *all = placed(ones, sizeof ones);
    double *x = all + STATE;
    const ptrdiff_t starts[] = {1 - STATE, 0, 100, N - 1};
    for (size_t k = 0; k < sizeof starts / sizeof *starts; k++) {
        trying("a state at item %td", starts[k]);
        CHECK(fg_sum_f64_piece(par, 3, N, x, (void *)(x + starts[k])) == FG_ERROR_ARGUMENT);
        CHECK(strcmp(fg_policy_message(par), "fg_sum_f64_piece: state overlaps x") == 0);
    }
    OK(fg_copy(par, got, all, sizeof got));
    CHECK(memcmp(got, ones, sizeof got) == 0);

    OK(fg_sum_f64_piece(par, 3, N, x, (void *)all));
    OK(fg_sum_f64_piece(par, 3, N, x, (void *)(x + N)));
    OK(fg_sum_f64(par, N, x, x + 100)); /* one result is written last */
    OK(fg_copy(par, got, x + 100, sizeof *got));
    CHECK(got[0] == N);
    OK(fg_sum_f64_piece(par, 3, 0, x, (void *)x));
    release(all);
}

TEST(a_block_size_must_be_generated)
{
    fg_policy *policy = policy_with((fg_policy_options){.block_size = 512});
    float sum = 5;
    const fg_status status = custom_harmonic(policy, 1, &sum);
    if (tested == FG_HOST)
        CHECK(status == FG_OK && sum == 1);
    else
        CHECK(status == FG_ERROR_ARGUMENT && sum == 5 && strstr(fg_policy_message(policy), "512"));
    fg_policy_destroy(policy);
}

TEST(memory_helpers)
{
    void *memory = &memory;
    char text[8] = "";
    CHECK(fg_malloc(par, &memory, (size_t)1 << 50) == FG_ERROR_MEMORY && memory == NULL);
    CHECK(fg_malloc(par, &memory, (size_t)-1) == FG_ERROR_MEMORY);
    check_still_right(par);
    OK(fg_malloc(par, &memory, 0));
    OK(fg_free(par, NULL));
    OK(fg_copy(par, NULL, NULL, 0));
    OK(fg_malloc(par, &memory, 16));
    OK(fg_copy(par, memory, "foldgen", 8));
    OK(fg_copy(par, (char *)memory + 8, memory, 8));
    CHECK(fg_copy(par, (char *)memory + 1, memory, 8) == FG_ERROR_ARGUMENT);
    OK(fg_copy(par, text, (char *)memory + 8, 8));
    CHECK(strcmp(text, "foldgen") == 0);
    OK(fg_free(par, memory));
}

typedef struct ledger {
    int calls, live;
    size_t bytes;
    bool refuses;
} ledger;

static void *counted_allocate(void *context, size_t bytes)
{
    ledger *book = context;
    book->calls++;
    book->live += !book->refuses;
    book->bytes += bytes;
    return book->refuses ? NULL : placed(NULL, bytes);
}

static void counted_deallocate(void *context, void *memory)
{
    ((ledger *)context)->live--;
    release(memory);
}

TEST(one_small_workspace_and_no_more)
{
    ledger book = {0};
    const fg_policy_options options = {.allocator = {counted_allocate, counted_deallocate, &book}};
    fg_policy *policy = policy_with(options);
    CHECK(book.calls == 1 && book.bytes <= 8 << 20);
    float sum;
    check_still_right(policy);
    OK(custom_harmonic(policy, (size_t)1 << (small ? 21 : tested == FG_HOST ? 28 : 38), &sum));
    CHECK(book.calls == 1 && sum > 15 && sum < 27);

    void *memory;
    OK(fg_malloc(policy, &memory, 100));
    CHECK(book.live == 2);
    OK(fg_free(policy, memory));
    book.refuses = true;
    CHECK(fg_malloc(policy, &memory, 100) == FG_ERROR_MEMORY);
    refused(options, FG_ERROR_MEMORY, "allocator");
    refused((fg_policy_options){.allocator = {.allocate = counted_allocate}}, FG_ERROR_ARGUMENT,
            "deallocate");
    fg_policy_destroy(policy);
    CHECK(book.live == 0);
}

TEST(checked_pointers)
{
    if (tested == FG_HOST)
        skip("a CPU has one kind of memory");
    fg_policy *policy = policy_with((fg_policy_options){.flags = FG_CHECK_POINTERS});
    fg_policy *later = policy_with((fg_policy_options){.flags = FG_CHECK_POINTERS | FG_NOSYNC});
    fg_policy *host;
    OK(fg_policy_create(&host,
                        &(fg_policy_options){.system = FG_HOST, .flags = FG_CHECK_POINTERS}));
    const float values[] = {1, 2, 3};
    float *x = placed(values, sizeof values);
    float sum = 0;
    CHECK(fg_sum_f32(policy, 3, values, &sum) == FG_ERROR_ARGUMENT);
    CHECK(strstr(fg_policy_message(policy), "fg_sum_f32: x is not"));
    CHECK(fg_sum_f32(policy, (size_t)1 << 42, x, &sum) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32(later, 3, x, &sum) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32(host, 3, x, &sum) == FG_ERROR_ARGUMENT);
    CHECK(sum == 0);
    OK(fg_sum_f32(policy, 3, x, &sum));
    CHECK(sum == 6);
    release(x);
    fg_policy_destroy(policy);
    fg_policy_destroy(later);
    fg_policy_destroy(host);
}
