// Segments, axes and pieces.
#include "harness.cuh"

#include <cub/device/device_segmented_reduce.cuh>

#include <cmath>
#include <cstring>
#include <random>

namespace
{

constexpr size_t n = 1 << 26;

// The offsets are one array, as in CSR, so each counts once among the bytes moved.
void segments(const std::string &name, const std::function<size_t(size_t)> &length_of)
{
    if (!wanted("segments", name, n))
        return;
    std::vector<int64_t> offsets = {0};
    while (size_t(offsets.back()) < n)
        offsets.push_back(
            int64_t(std::min(n, size_t(offsets.back()) + length_of(offsets.size() - 1))));
    const size_t count = offsets.size() - 1;
    score({"segments",
           name,
           n,
           {{"x", Kind::f32, n},
            {"offsets", Kind::i64, count + 1, Use::index, 0, offsets},
            {"r", Kind::f32, count, Use::output}},
           {{"foldgen",
             [=](Places p) {
                 check(fg_sum_f32_segments(enqueuing, n, count, p[1], p[1].as<int64_t>() + 1, p[0],
                                           p[2]));
             }},
            {"CUB",
             [=](Places p) {
                 WITH_SCRATCH(cub::DeviceSegmentedReduce::Sum, p[0].as<float>(), p[2].as<float>(),
                              count, p[1].as<int64_t>(), p[1].as<int64_t>() + 1);
             }}},
           0,
           1e-3});
}

void rows(size_t length)
{
    const size_t count = n / length;
    score({"rows",
           "rows of " + std::to_string(length),
           n,
           {{"x", Kind::f32, count * length}, {"r", Kind::f32, count, Use::output}},
           {{"foldgen",
             [=](Places p) { check(fg_sum_f32_axis(enqueuing, count, length, 1, p[0], p[1])); }},
            {"CUB",
             [=](Places p) {
                 WITH_SCRATCH(cub::DeviceSegmentedReduce::Sum, p[0].as<float>(), p[1].as<float>(),
                              count, int(length));
             }},
            {"PyTorch", nullptr, "torch.sum(x.view(len(r), -1), 1, out=r)"}}});
}

// CUB has no call for columns.
void columns(size_t count)
{
    const size_t length = n / count;
    score({"columns",
           std::to_string(count) + " columns",
           n,
           {{"x", Kind::f32, count * length}, {"r", Kind::f32, count, Use::output}},
           {{"foldgen",
             [=](Places p) { check(fg_sum_f32_axis(enqueuing, 1, length, count, p[0], p[1])); }},
            {"PyTorch", nullptr, "torch.sum(x.view(-1, len(r)), 0, out=r)"}}});
}

constexpr size_t items = 1 << 28;
constexpr size_t odd_start = 1000000007;

bool same_state_on_cpu(Places p)
{
    std::vector<float> x(items);
    fg_sum_f32_state states[2];
    check(fg_copy(waiting, x.data(), p[0].start, items * sizeof(float)));
    check(fg_copy(waiting, &states[0], p[1].start, sizeof *states));
    fg_policy_options options = {};
    options.system = FG_HOST;
    fg_policy *host = nullptr;
    check(fg_policy_create(&host, &options));
    check(fg_sum_f32_piece(host, odd_start, items, x.data(), &states[1]));
    fg_policy_destroy(host);
    return memcmp(&states[0], &states[1], sizeof *states) == 0;
}

void piece()
{
    score({"piece",
           "sum f32, odd start",
           items,
           {{"x", Kind::f32, items}, {"r", Kind::u8, sizeof(fg_sum_f32_state)}},
           {{"foldgen",
             [](Places p) { check(fg_sum_f32_piece(enqueuing, odd_start, items, p[0], p[1])); }},
            {"plain call", [](Places p) { check(fg_sum_f32(enqueuing, items, p[0], p[1])); }}},
           0,
           0,
           same_state_on_cpu});
}

// What the shapes' targets are measured against.
void copy()
{
    score({"copy",
           "copy f32",
           n,
           {{"x", Kind::f32, n}, {"y", Kind::f32, n, Use::output}},
           {{"foldgen", [](Places p) { check(fg_copy(enqueuing, p[1].start, p[0].start, 4 * n)); }},
            {"PyTorch", nullptr, "y.copy_(x)"}}});
}

} // namespace

void shape_cells()
{
    copy();
    for (const size_t length : {4, 32, 256, 4096, 1 << 22})
        segments("segments of " + std::to_string(length), [=](size_t) { return length; });
    // Pareto lengths with shape 1.5, whose mean is about 8.
    std::mt19937_64 random(1);
    segments("power law", [&](size_t) {
        return size_t(2.85 / std::pow(double((random() >> 11) + 1) * 0x1p-53, 1 / 1.5));
    });
    segments("a million of 3, one long", [](size_t k) { return k < 1000000 ? 3 : n; });
    for (const size_t length : {3, 4, 32, 100, 256, 4096, 1 << 22})
        rows(length);
    for (const size_t count : {3, 4, 256, 4096})
        columns(count);
    piece();
}
