// Transforms.
#include "harness.cuh"

#include <cub/device/device_transform.cuh>
#include <cuda_fp16.h>

namespace
{

using cub::DeviceTransform;
using cuda::std::tuple;

// CUB takes its fastest path only for functions that are declared not to need their arguments'
// addresses.
template <class Function, class Inputs, class Output>
void by_cub(Inputs inputs, Output output, int n)
{
    check(DeviceTransform::Transform(inputs, output, n,
                                     cuda::proclaim_copyable_arguments(Function{}), stream));
}

struct Axpy {
    __device__ float operator()(float x, float y) const
    {
        return 0.5F * x + y;
    }
};

template <class To> struct Convert {
    template <class From> __device__ To operator()(From x) const
    {
        return To(x);
    }
};

struct Normalise {
    __device__ cells_point operator()(cells_point p) const
    {
        const float scale = 1.0F / sqrtf(p.x * p.x + p.y * p.y + p.z * p.z);
        return {p.x * scale, p.y * scale, p.z * scale};
    }
};

struct Butterfly {
    __device__ tuple<float, float> operator()(float x, float y) const
    {
        return {x + y, x * y};
    }
};

void axpy(const char *name, int n, size_t x_skew, size_t y_skew)
{
    score({"transform",
           name,
           size_t(n),
           {{"x", Kind::f32, size_t(n), Use::input, x_skew},
            {"y", Kind::f32, size_t(n), Use::inout, y_skew}},
           {{"foldgen", [=](Places p) { check(fg_axpy_f32(enqueuing, n, 0.5F, p[0], p[1])); }},
            {"CUB",
             [=](Places p) {
                 by_cub<Axpy>(tuple{p[0].as<float>(), p[1].as<float>()}, p[1].as<float>(), n);
             }},
            {"PyTorch", nullptr, "y.add_(x, alpha=0.5)"}}});
}

template <class From, class To, class Function>
void convert(const char *name, Kind from, Kind to, Function function, int n)
{
    score(
        {"transform",
         name,
         size_t(n),
         {{"x", from, size_t(n)}, {"y", to, size_t(n), Use::output}},
         {{"foldgen", [=](Places p) { check(function(enqueuing, n, p[0], p[1])); }},
          {"CUB", [=](Places p) { by_cub<Convert<To>>(tuple{p[0].as<From>()}, p[1].as<To>(), n); }},
          {"PyTorch", nullptr, "y.copy_(x)"}}});
}

} // namespace

void transform_cells()
{
    for (const size_t size : sizes) {
        const int n = int(size);
        axpy("axpy f32", n, 0, 0);
        axpy("axpy f32 misaligned", n, 1, 2);
        convert<uint8_t, float>("u8 to f32", Kind::u8, Kind::f32, fg_f32_from_u8, n);
        convert<float, __half>("f32 to f16", Kind::f32, Kind::f16, fg_f32_to_f16, n);
        score({"transform",
               "normalise",
               size,
               {{"x", Kind::f32, 3 * size}, {"y", Kind::f32, 3 * size, Use::output}},
               {{"foldgen", [=](Places p) { check(cells_normalise(enqueuing, n, p[0], p[1])); }},
                {"CUB", [=](Places p) {
                     by_cub<Normalise>(tuple{p[0].as<cells_point>()}, p[1].as<cells_point>(), n);
                 }}}});
        score({"transform",
               "two outputs",
               size,
               {{"x", Kind::f32, size},
                {"y", Kind::f32, size},
                {"s", Kind::f32, size, Use::output},
                {"p", Kind::f32, size, Use::output}},
               {{"foldgen",
                 [=](Places p) { check(cells_butterfly(enqueuing, n, p[0], p[1], p[2], p[3])); }},
                {"CUB", [=](Places p) {
                     by_cub<Butterfly>(tuple{p[0].as<float>(), p[1].as<float>()},
                                       tuple{p[2].as<float>(), p[3].as<float>()}, n);
                 }}}});
    }
}
