// Each kind of reference, beside CUB over the matching Thrust iterator and beside plain pointers.
#include "harness.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace
{

using cuda::std::tuple;

constexpr int n = 1 << 26;

struct Read {
    __host__ __device__ float operator()(cells_meters x) const
    {
        return x.value;
    }
    __host__ __device__ float operator()(const cells_point &p) const
    {
        return p.y;
    }
    __host__ __device__ float operator()(tuple<float, float> p) const
    {
        return cuda::std::get<0>(p) * cuda::std::get<1>(p);
    }
};

struct Times {
    ptrdiff_t stride;
    __host__ __device__ ptrdiff_t operator()(int i) const
    {
        return i * stride;
    }
};

struct Bit {
    const uint32_t *words;
    __host__ __device__ int operator()(unsigned i) const
    {
        return int(words[i / 32] >> (i % 32)) & 1;
    }
};

struct Twice {
    __device__ float operator()(float x) const
    {
        return 2 * x;
    }
};

struct WrappedAxpy {
    __device__ cells_meters operator()(cells_meters x, cells_meters y) const
    {
        return {0.5F * x.value + y.value};
    }
};

struct Butterfly {
    __device__ tuple<float, float> operator()(float x, float y) const
    {
        return {x + y, x * y};
    }
};

template <class Iterator, class Total> void cub_sum(Iterator items, Total *total)
{
    WITH_SCRATCH(cub::DeviceReduce::Sum, items, total, n);
}

template <class Inputs, class Output, class Function>
void cub_transform(Inputs inputs, Output output, Function function)
{
    check(cub::DeviceTransform::Transform(inputs, output, n,
                                          cuda::proclaim_copyable_arguments(function), stream));
}

auto strided(const float *x, ptrdiff_t stride)
{
    return thrust::make_permutation_iterator(
        x, thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Times{stride}));
}

// A permutation that is random within windows of 4,096 items, as a mesh's numbering roughly is.
Buffer shuffled()
{
    Buffer index = {"index", Kind::i64, n, Use::index, 0, std::vector<int64_t>(n)};
    std::iota(index.values.begin(), index.values.end(), 0);
    std::mt19937 random(1);
    for (auto window = index.values.begin(); window != index.values.end(); window += 4096)
        std::shuffle(window, window + 4096, random);
    return index;
}

const Buffer x = {"x", Kind::f32, n};
const Buffer y = {"y", Kind::f32, n};
const Buffer total = {"r", Kind::f32, 1, Use::output};
const Buffer written = {"w", Kind::f32, n, Use::output};
const Buffer spread = {"x", Kind::f32, 2 * size_t{n}};

void reductions()
{
    score({"reference",
           "sum, wrapper",
           n,
           {x, total},
           {{"foldgen", [](Places p) { check(cells_wrapped(enqueuing, n, p[0], p[1])); }},
            {"CUB",
             [](Places p) {
                 cub_sum(thrust::make_transform_iterator(p[0].as<cells_meters>(), Read{}),
                         p[1].as<float>());
             }},
            {"plain pointers", [](Places p) { check(fg_sum_f32(enqueuing, n, p[0], p[1])); }}}});
    score({"reference",
           "dot, struct of arrays",
           n,
           {x, y, total},
           {{"foldgen", [](Places p) { check(cells_zipped(enqueuing, n, p[0], p[1], p[2])); }},
            {"CUB",
             [](Places p) {
                 const auto pairs = thrust::make_zip_iterator(p[0].as<float>(), p[1].as<float>());
                 cub_sum(thrust::make_transform_iterator(pairs, Read{}), p[2].as<float>());
             }},
            {"plain pointers",
             [](Places p) { check(fg_dot_f32(enqueuing, n, p[0], p[1], p[2])); }}}});
    score({"reference",
           "sum, stride 2",
           n,
           {spread, total},
           {{"foldgen", [](Places p) { check(cells_strided(enqueuing, n, p[0], 2, p[1])); }},
            {"CUB", [](Places p) { cub_sum(strided(p[0], 2), p[1].as<float>()); }}}});
    score({"reference",
           "sum, reversed",
           n,
           {x, total},
           {{"foldgen",
             [](Places p) {
                 check(cells_strided(enqueuing, n, p[0].as<float>() + n - 1, -1, p[1]));
             }},
            {"CUB", [](Places p) {
                 cub_sum(thrust::make_reverse_iterator(p[0].as<float>() + n), p[1].as<float>());
             }}}});
    score({"reference",
           "sum, member",
           n,
           {{"x", Kind::f32, 3 * size_t{n}}, total},
           {{"foldgen", [](Places p) { check(cells_member(enqueuing, n, p[0], p[1])); }},
            {"CUB", [](Places p) {
                 cub_sum(thrust::make_transform_iterator(p[0].as<cells_point>(), Read{}),
                         p[1].as<float>());
             }}}});
    score({"reference",
           "sum, proxy for bits",
           n,
           {{"x", Kind::i32, n / 32}, {"r", Kind::i32, 1, Use::output}},
           {{"foldgen", [](Places p) { check(cells_bits(enqueuing, n, p[0], p[1])); }},
            {"CUB", [](Places p) {
                 cub_sum(thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0),
                                                         Bit{p[0]}),
                         p[1].as<int>());
             }}}});
    if (wanted("reference", "sum, gather", n))
        score(
            {"reference",
             "sum, gather",
             n,
             {x, shuffled(), total},
             {{"foldgen", [](Places p) { check(cells_gathered(enqueuing, n, p[0], p[1], p[2])); }},
              {"CUB", [](Places p) {
                   cub_sum(thrust::make_permutation_iterator(p[0].as<float>(), p[1].as<int64_t>()),
                           p[2].as<float>());
               }}}});
}

void transforms()
{
    score(
        {"reference",
         "axpy, wrapper",
         n,
         {x, {"y", Kind::f32, n, Use::inout}},
         {{"foldgen", [](Places p) { check(cells_wrapped_axpy(enqueuing, n, 0.5F, p[0], p[1])); }},
          {"CUB",
           [](Places p) {
               cub_transform(tuple{p[0].as<cells_meters>(), p[1].as<cells_meters>()},
                             p[1].as<cells_meters>(), WrappedAxpy{});
           }},
          {"plain pointers",
           [](Places p) { check(fg_axpy_f32(enqueuing, n, 0.5F, p[0], p[1])); }}}});
    score({"reference",
           "two outputs, struct of arrays",
           n,
           {x, y, written, written},
           {{"foldgen",
             [](Places p) { check(cells_zipped_butterfly(enqueuing, n, p[0], p[1], p[2], p[3])); }},
            {"CUB",
             [](Places p) {
                 cub_transform(tuple{p[0].as<float>(), p[1].as<float>()},
                               tuple{p[2].as<float>(), p[3].as<float>()}, Butterfly{});
             }},
            {"plain pointers",
             [](Places p) { check(cells_butterfly(enqueuing, n, p[0], p[1], p[2], p[3])); }}}});
    score({"reference",
           "scale, stride 2",
           n,
           {spread, written},
           {{"foldgen", [](Places p) { check(cells_unstride(enqueuing, n, p[0], 2, p[1])); }},
            {"CUB", [](Places p) {
                 cub_transform(tuple{strided(p[0], 2)}, p[1].as<float>(), Twice{});
             }}}});
    if (wanted("reference", "scale, scatter", n))
        score({"reference",
               "scale, scatter",
               n,
               {x, written, shuffled()},
               {{"foldgen", [](Places p) { check(cells_scatter(enqueuing, n, p[0], p[1], p[2])); }},
                {"CUB", [](Places p) {
                     cub_transform(
                         tuple{p[0].as<float>()},
                         thrust::make_permutation_iterator(p[1].as<float>(), p[2].as<int64_t>()),
                         Twice{});
                 }}}});
}

} // namespace

void reference_cells()
{
    reductions();
    transforms();
}
