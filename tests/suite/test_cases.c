/* Inputs that trip other libraries. Each expected value is written out, or worked out by hand. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "custom.h"
#include "harness.h"
#include "reference.h"
#include "refs.h"
#include "stock.h"

/* Some values on the tested system. The last eight stay there. */
#define GIVEN(type, ...) given((const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))

static void *given(const void *values, size_t bytes)
{
    static void *recent[8];
    static size_t next;
    release(recent[++next % 8]);
    return recent[next % 8] = placed(values, bytes);
}

TEST(the_tree_itself)
{
    const size_t sizes[] = {7, 1000, 100003};
    const float sums[] = {0x1.4be2cp+1F, 0x1.df11f6p+2F, 0x1.82e2cp+3F};
    float *terms = host_memory(100003 * sizeof *terms);
    for (size_t i = 0; i < 100003; i++)
        terms[i] = 1.0F / (float)(i + 1);
    float *x = placed(terms, 100003 * sizeof *terms);
    for (size_t k = 0; k < 3; k++) {
        float sum;
        OK(fg_sum_f32(par, sizes[k], x, &sum));
        CHECK(sum == sums[k]);
        OK(custom_harmonic(par, sizes[k], &sum));
        CHECK(sum == sums[k]);
    }
    release(x);
    free(terms);
}

TEST(order_is_kept)
{
    custom_affine *steps = host_memory(100000 * sizeof *steps);
    for (uint32_t i = 0; i < 100000; i++)
        steps[i] = (custom_affine){2 * i + 3, i * i + 7};
    custom_affine *x = placed(steps, 100000 * sizeof *steps);
    custom_affine all;
    OK(custom_compose(par, 3, x, &all));
    CHECK(all.a == 105 && all.b == 312);
    OK(custom_compose(par, 100000, x, &all));
    CHECK(all.a == 1062932609 && all.b == 3651857472U);
    release(x);
    free(steps);
}

TEST(partials_are_not_narrowed)
{
    int64_t sum;
    OK(fg_sum_i32(par, 4, GIVEN(int32_t, 1 << 30, 1 << 30, 1 << 30, 1 << 30), &sum));
    CHECK(sum == 4294967296);
}

TEST(init_is_used_once)
{
    int32_t numbers[1000];
    int64_t sum;
    for (int i = 0; i < 1000; i++)
        numbers[i] = i + 1;
    OK(custom_from_i32(par, 1000, 10, given(numbers, sizeof numbers), &sum));
    CHECK(sum == 500510);
    OK(custom_from_i32(par, 0, 7, NULL, &sum));
    CHECK(sum == 7);
}

TEST(counts_past_32_bits)
{
    const size_t most = ((size_t)1 << 32) + 5;
    const size_t sizes[] = {((size_t)1 << 31) - 1, (size_t)1 << 31, most};
    void *memory;
    if (small || fg_malloc(par, &memory, most) != FG_OK)
        skip("4 GiB are too much here");
    uint8_t *ones = memory;
    uint64_t sum;
    OK(fg_fill_u8(par, most, 1, ones));
    for (size_t k = 0; k < 3; k++) {
        OK(fg_sum_u8(par, sizes[k], ones, &sum));
        CHECK(sum == sizes[k]);
    }
    OK(custom_add_u8(par, most - 1, ones + 1, ones + 1, ones + 1));
    OK(fg_sum_u8(par, most - 1, ones + 1, &sum));
    CHECK(sum == 2 * (most - 1));

    const int64_t *offsets = GIVEN(int64_t, 0, 3, (int64_t)most - 2, (int64_t)most);
    uint64_t *counts = GIVEN(uint64_t, 0, 0, 0);
    uint64_t got[3];
    OK(refs_bits_segments(par, most, 3, offsets, offsets + 1, ones, counts));
    OK(fg_copy(par, got, counts, sizeof got));
    CHECK(got[0] == 1 && got[1] == (size_t)1 << 29 && got[2] == 0); /* bytes 1, 2, 2, 2, ... */
    OK(fg_free(par, ones));
}

TEST(infinity_is_a_value)
{
    float values[10];
    float least;
    fg_indexed_f32 first;
    for (int i = 0; i < 10; i++)
        values[i] = INFINITY;
    OK(fg_min_f32(par, 10, given(values, sizeof values), &least));
    OK(fg_argmin_f32(par, 10, given(values, sizeof values), &first));
    CHECK(least == INFINITY && first.index == 0 && first.value == INFINITY);
    OK(fg_argmin_f32(par, 0, NULL, &first));
    CHECK(first.index == -1);
}

TEST(nan_wherever_it_is)
{
    for (int place = 0; place < 4; place++) {
        float values[4] = {3, 1, 7, 0};
        float most;
        values[3] = values[place];
        values[place] = NAN;
        OK(fg_max_f32(par, 4, given(values, sizeof values), &most));
        CHECK(isnan(most));
        OK(custom_greatest_f32(par, 4, given(values, sizeof values), &most));
        CHECK(most == 7);
    }
}

TEST(argmax_takes_the_first)
{
    fg_indexed_f32 found;
    OK(fg_argmax_f32(par, 4, GIVEN(float, 3, NAN, 1, 5), &found));
    CHECK(found.index == 1);
    OK(fg_argmax_f32(par, 4, GIVEN(float, 0, 1, 1, 1), &found));
    CHECK(found.index == 1);
}

TEST(zeros_have_signs)
{
    double value;
    OK(fg_min_f64(par, 3, GIVEN(double, 0.0, -0.0, 0.0), &value));
    CHECK(value == 0 && signbit(value));
    OK(fg_max_f64(par, 3, GIVEN(double, -0.0, 0.0, -0.0), &value));
    CHECK(value == 0 && !signbit(value));
    OK(fg_sum_f64(par, 3, GIVEN(double, -0.0, -0.0, -0.0), &value));
    CHECK(value == 0 && signbit(value)); /* so the identity, +0, was not combined */
}

TEST(halves_do_not_overflow)
{
    const fg_f16 up = {0x77d0}; /* 32000 */
    const fg_f16 down = {0xf7d0};
    float sum;
    OK(fg_sum_f16(par, 8, GIVEN(fg_f16, up, up, up, up, down, down, down, down), &sum));
    CHECK(sum == 0);
}

/* Every half, and the floats on both sides of each point where rounding changes. */
TEST(halves_round_to_nearest_even)
{
    enum { COUNT = 3 << 16 };
    float *values = host_memory(COUNT * sizeof *values);
    uint16_t *got = host_memory(COUNT * sizeof *got);
    for (int digits = 7; digits <= 10; digits += 3) {
        for (size_t bits = 0; bits < 1 << 16; bits++) {
            const double step = from_half((unsigned)bits | 1, digits) -
                                (double)from_half((unsigned)bits & ~1U, digits);
            const float tie = (float)(from_half((unsigned)bits, digits) + step / 2);
            values[3 * bits] = nextafterf(tie, -INFINITY);
            values[3 * bits + 1] = tie;
            values[3 * bits + 2] = nextafterf(tie, INFINITY);
        }
        float *x = placed(values, COUNT * sizeof *values);
        void *y = placed(NULL, COUNT * sizeof *got);
        OK(digits == 7 ? fg_f32_to_bf16(par, COUNT, x, y) : fg_f32_to_f16(par, COUNT, x, y));
        OK(fg_copy(par, got, y, COUNT * sizeof *got));
        for (size_t k = 0; k < COUNT; k++) {
            trying("%a to %d digits", values[k], digits);
            const float back = digits == 7 ? fg_bf16_to_float((fg_bf16){got[k]})
                                           : fg_f16_to_float((fg_f16){got[k]});
            CHECK(isnan(values[k])
                      ? isnan(back)
                      : got[k] == to_half(values[k], digits) && back == from_half(got[k], digits));
        }
        release(x);
        release(y);
    }
    free(values);
    free(got);
}

TEST(variance_survives_a_large_mean)
{
    fg_stats_f64 stats;
    OK(fg_mean_variance_f64(par, 5, GIVEN(double, 1e9 + 2, 1e9 + 4, 1e9 + 6, 1e9 + 8, 1e9 + 10),
                            &stats));
    CHECK(stats.mean == 1e9 + 6 && fabs(stats.variance - 8) < 1e-12);
    OK(fg_mean_variance_f64(par, 0, NULL, &stats));
    CHECK(isnan(stats.mean) && isnan(stats.variance));
}

TEST(products_are_not_fused)
{
    /* (1 + 2^-12)^2 loses its last term when it is rounded, as it must be before the sum. */
    const float a = 1 + 0x1p-12F;
    float *y = GIVEN(float, -1 - 0x1p-11F);
    float got;
    OK(fg_axpy_f32(par, 1, a, GIVEN(float, a), y));
    OK(fg_copy(par, &got, y, sizeof got));
    CHECK(got == 0);
    OK(fg_dot_f32(par, 2, GIVEN(float, a, a), GIVEN(float, a, -a), &got));
    CHECK(got == 0);
}

TEST(misaligned_operands)
{
    enum { N = 4099 };
    uint8_t bytes[N + 8];
    uint8_t got[N + 8];
    random_bytes(bytes, sizeof bytes);
    uint8_t *z = given(bytes, sizeof bytes);
    OK(custom_add_u8(par, N, (uint8_t *)given(bytes, sizeof bytes) + 1,
                     (uint8_t *)given(bytes, sizeof bytes) + 2, z + 3));
    OK(fg_copy(par, got, z, sizeof got));
    for (size_t k = 0; k < sizeof got; k++)
        CHECK(got[k] == (k < 3 || k >= N + 3 ? bytes[k] : (uint8_t)(bytes[k - 2] + bytes[k - 1])));
}

TEST(overlap)
{
    float *x = GIVEN(float, 1, 2, 3, 4);
    float got[4];
    OK(custom_twice(par, 3, x, x));
    CHECK(custom_twice(par, 3, x, x + 1) == FG_ERROR_ARGUMENT);
    CHECK(strstr(fg_policy_message(par), "y overlaps x"));
    CHECK(custom_twice(par, 3, x + 1, x) == FG_ERROR_ARGUMENT);
    CHECK(fg_f32_to_f16(par, 2, x, (fg_f16 *)x) == FG_ERROR_ARGUMENT);
    CHECK(refs_unzip(par, 1, (refs_meters *)x, x, (refs_boxed *)(x + 1)) == FG_ERROR_ARGUMENT);
    OK(fg_copy(par, got, x, sizeof got));
    CHECK(got[0] == 2 && got[1] == 4 && got[2] == 6 && got[3] == 4);
    OK(fg_dot_f32(par, 3, x, x + 1, got)); /* inputs may overlap */
    CHECK(got[0] == 56);
}

TEST(two_members_of_one_array)
{
    struct particle got = {{1, 2, 3}, 4, 5, 6};
    struct particle *p = given(&got, sizeof got);
    OK(refs_members(par, 1, p, GIVEN(refs_nested, {{0}, 0, {{0}}}), GIVEN(int64_t, 0), p));
    OK(fg_copy(par, &got, p, sizeof got));
    CHECK(got.mass == 3 && got.position[2] == 3 && got.id == 4 && got.unlisted == 6);
}

TEST(nested_wrappers)
{
    refs_meters length = {10};
    float plain = 20;
    refs_boxed box = {{32}};
    void *at[] = {given(&length, 4), given(&plain, 4), given(&box, 4)};
    OK(refs_unzip(par, 1, at[0], at[1], at[2]));
    OK(fg_copy(par, &length, at[0], 4));
    OK(fg_copy(par, &plain, at[1], 4));
    OK(fg_copy(par, &box, at[2], 4));
    CHECK(length.value == 11 && plain == 22 && box.inside.value == 36);
}

TEST(raw_cast)
{
    const refs_height height = {{7}};
    const refs_parcel parcel = {{{1}, 2, {{3}}}};
    int evaluations = 0;
    CHECK(_Generic(refs_raw(height), int32_t : refs_raw(height) == 7, default : false));
    CHECK(refs_raw((tally){9}) == 9 && refs_raw(parcel).plain == 2);
    CHECK(_Generic(refs_raw(2.5F), float : true, default : false) && refs_raw("text")[1] == 'e');
    const int32_t once = refs_raw((evaluations++, height));
    CHECK(once == 7 && evaluations == 1 && fg_raw(3) == 3);
}

TEST(several_results)
{
    custom_summary_i16_values found;
    OK(custom_summary_i16(par, 4, GIVEN(int16_t, 30000, -2, 30000, -2), &found));
    CHECK(found.min == -2 && found.max == 30000 && found.sum == 59996 && found.argmin.index == 1);
}

TEST(empty_segments)
{
    const int64_t *offsets = GIVEN(int64_t, 0, 0, 2, 2);
    float *sums = GIVEN(float, 1, 1, 1);
    float got[3];
    OK(fg_sum_f32_segments(par, 2, 3, offsets, offsets + 1, GIVEN(float, 4, 5), sums));
    OK(fg_copy(par, got, sums, sizeof got));
    CHECK(got[0] == 0 && got[1] == 9 && got[2] == 0);
}

TEST(bad_offsets)
{
    const int64_t bad[][2] = {{-1, 1}, {2, 1}, {0, 3}, {INT64_MIN, INT64_MAX}, {-2, -1}, {3, 3}};
    fg_policy *later = policy_with((fg_policy_options){.flags = FG_NOSYNC});
    for (size_t k = 0; k < sizeof bad / sizeof *bad; k++) {
        const int64_t *begins = GIVEN(int64_t, 0, bad[k][0]);
        const int64_t *ends = GIVEN(int64_t, 2, bad[k][1]);
        const float *x = GIVEN(float, 4, 5);
        float *sums = GIVEN(float, 0, 0);
        CHECK(fg_sum_f32_segments(par, 2, 2, begins, ends, x, sums) == FG_ERROR_ARGUMENT);
        CHECK(strstr(fg_policy_message(par), "segment 1"));
        OK(fg_sum_f32_segments(par, 2, 1, begins, ends, x, sums));

        const fg_status at_once = fg_sum_f32_segments(later, 2, 2, begins, ends, x, sums);
        CHECK((tested == FG_HOST ? at_once : fg_sync(later)) == FG_ERROR_ARGUMENT);
        OK(fg_sync(later));
    }
    fg_policy_destroy(later);
}

TEST(bad_shapes)
{
    float *x = GIVEN(float, 1, 2, 3, 4);
    float *sums = GIVEN(float, 0, 0);
    const size_t big = (size_t)1 << 32;
    CHECK(fg_sum_f32_axis(par, big, big, 1, x, sums) == FG_ERROR_ARGUMENT);
    CHECK(strstr(fg_policy_message(par), "overflow"));
    CHECK(fg_sum_f32_axis(par, big, 0, big, x, sums) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32_axis(par, big, big / 4, 1, x, sums) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32_axis(par, 2, 2, 1, x, x + 2) == FG_ERROR_ARGUMENT);
    CHECK(fg_sum_f32_segments(par, 4, 1, NULL, NULL, x, sums) == FG_ERROR_ARGUMENT);
}

/* Part on the CPU and part on the tested system, across enough tiles for tickets to nest. */
TEST(pieces_from_two_systems)
{
    const size_t n = 5000011;
    const size_t cut = 300007;
    float *values = host_memory(n * sizeof *values);
    for (size_t i = 0; i < n; i++)
        values[i] = (float)(random_bits() >> 40) / 1000;
    float *x = placed(values, n * sizeof *x);
    fg_policy *host;
    OK(fg_policy_create(&host, &(fg_policy_options){.system = FG_HOST}));
    fg_sum_f32_state states[3];
    float sums[3];
    OK(fg_sum_f32_piece(host, 0, cut, values, &states[0]));
    OK(fg_sum_f32_piece(par, cut, n - cut, x + cut, &states[1]));
    OK(fg_sum_f32_piece(host, cut, n - cut, values + cut, &states[2]));
    CHECK(memcmp(&states[1], &states[2], sizeof *states) == 0);
    OK(fg_sum_f32_merge(&states[0], &states[1]));
    OK(fg_sum_f32_result(&states[0], &sums[0]));
    OK(fg_sum_f32(host, n, values, &sums[1]));
    OK(fg_sum_f32(par, n, x, &sums[2]));
    CHECK(sums[0] == sums[1] && sums[0] == sums[2]);

    const size_t far = FG_STATE_LIMIT - 70001;
    OK(fg_sum_f32_piece(par, far, 70001, x, &states[1]));
    OK(fg_sum_f32_piece(host, far, 70001, values, &states[2]));
    CHECK(memcmp(&states[1], &states[2], sizeof *states) == 0);
    fg_policy_destroy(host);
    release(x);
    free(values);
}
