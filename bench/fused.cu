// Times fused passes by graph replay, and prints each figure beside its target. The argument is a
// regular expression that chooses groups by their headings. A wrong result makes the status 1.
#include "fused_peer.cuh"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <regex>
#include <stdexcept>
#include <string>
#include <vector>

#include "cg.h"
#include "fused.h"
#include "poisson.h"

namespace
{

constexpr size_t gib = size_t{1} << 30;

cudaStream_t stream;
cudaDeviceProp device;
fg_policy *gpu, *cpu;
double pin_gbps;
const char *filter = "";
bool failed;

void check(cudaError_t error)
{
    if (error != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(error));
}

void check(fg_status status)
{
    if (status != FG_OK)
        throw std::runtime_error(std::string(fg_policy_message(gpu)) + fg_policy_message(cpu) +
                                 fg_policy_message(nullptr));
}

void copy(void *to, const void *from, size_t bytes)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
}

// Runs a group if it is wanted. One that fails does not stop the others.
void group(const std::string &heading, const std::function<void()> &run)
{
    if (!std::regex_search(heading, std::regex(filter)))
        return;
    printf("%s\n", heading.c_str());
    try {
        run();
    } catch (const std::runtime_error &error) {
        printf("  FAILED: %s\n", error.what());
        failed = true;
    }
    fflush(stdout);
}

const char *verdict(bool met)
{
    return met ? "ok" : "MISSED";
}

// ---- Timing ----

struct Graph {
    std::shared_ptr<CUgraphExec_st> replay;
    int calls;
};

Graph capture(int calls, const std::function<void(int)> &call)
{
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    try {
        for (int k = 0; k < calls; k++)
            call(k);
    } catch (...) {
        (void)cudaStreamEndCapture(stream, &graph);
        throw;
    }
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    check(cudaGraphDestroy(graph));
    return {{replay, cudaGraphExecDestroy}, calls};
}

// Each graph's median microseconds for a call, from turns that are interleaved.
std::vector<double> race(const std::vector<Graph> &graphs, int rounds,
                         const std::function<void()> &before = nullptr)
{
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    std::vector<std::vector<double>> times(graphs.size());
    for (int round = 0; round < rounds; round++) {
        for (size_t g = 0; g < graphs.size(); g++) {
            if (before)
                before();
            // The first replay is not timed, so that the GPU is busy when the clock starts.
            check(cudaGraphLaunch(graphs[g].replay.get(), stream));
            check(cudaEventRecord(start, stream));
            check(cudaGraphLaunch(graphs[g].replay.get(), stream));
            check(cudaEventRecord(stop, stream));
            check(cudaEventSynchronize(stop));
            float milliseconds = 0;
            check(cudaEventElapsedTime(&milliseconds, start, stop));
            times[g].push_back(1e3 * milliseconds / graphs[g].calls);
        }
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    std::vector<double> medians;
    for (std::vector<double> &taken : times) {
        std::sort(taken.begin(), taken.end());
        medians.push_back(taken[taken.size() / 2]);
    }
    return medians;
}

// ---- Data ----

template <class T> __host__ __device__ T item(double value)
{
    return T(value);
}

template <> __host__ __device__ fg_bf16 item(double value)
{
    const float single = float(value);
    uint32_t bits = 0;
    memcpy(&bits, &single, sizeof bits);
    return {uint16_t(bits >> 16)};
}

// Items are drawn evenly from 0 up to `limit`.
template <class T> __global__ void draw(T *items, size_t count, double limit)
{
    for (size_t i = blockIdx.x * 256 + threadIdx.x; i < count; i += size_t{gridDim.x} * 256) {
        uint64_t bits = i + 1;
        for (int round = 0; round < 3; round++)
            bits = (bits ^ (bits >> 29)) * 0x9e3779b97f4a7c15U + 1;
        items[i] = item<T>(limit * double(bits >> 11) / double(uint64_t{1} << 53));
    }
}

template <class T> void fill(T *items, size_t count, double limit = 1)
{
    draw<<<4096, 256, 0, stream>>>(items, count, limit);
    check(cudaGetLastError());
}

// ---- Conjugate gradients ----

struct Problem {
    Solver s = {};
    int iterations; // in a graph: an even number, and too few to reach a residual of zero
    std::vector<std::shared_ptr<void>> owned;

    explicit Problem(int side) : iterations(side < 64 ? 100 : side < 128 ? 20 : 4)
    {
        s.n = side * side * side;
        const size_t n = s.n;
        std::vector<int32_t> starts(n + 1);
        std::vector<int32_t> columns(7 * n);
        std::vector<double> values(7 * n);
        poisson_matrix(side, starts.data(), columns.data(), values.data());
        s.starts = allocate(n + 1, starts.data());
        s.columns = allocate(7 * n, columns.data());
        s.values = allocate(7 * n, values.data());
        for (double **vector : {&s.b, &s.x, &s.r, &s.p, &s.q, &s.partials})
            *vector = allocate<double>(n);
        s.pq = allocate<double>(1);
        s.rr = allocate<double>(2);
        s.ticket = allocate<unsigned>(1);
        check(cudaMemsetAsync(s.ticket, 0, sizeof *s.ticket, stream));
        fill(s.b, n);
    }

    template <class T> T *allocate(size_t count, const T *from = nullptr)
    {
        T *items = nullptr;
        check(cudaMalloc(&items, count * sizeof(T)));
        owned.emplace_back(items, cudaFree);
        if (from)
            copy(items, from, count * sizeof(T));
        return items;
    }

    void restart() const
    {
        check(cudaMemsetAsync(s.pq, 0, sizeof *s.pq, stream));
        check(cg_start(gpu, s.n, s.b, s.x, s.r, s.p, s.rr));
    }

    // The calls of one iteration from `first` to `last`.
    void iterate(int iteration, int first = 0, int last = 2) const
    {
        const double *rr = s.rr + iteration % 2;
        double *new_rr = s.rr + (iteration + 1) % 2;
        if (first <= 0)
            check(
                cg_product(gpu, s.n, s.values, s.columns, s.p, s.starts, s.starts + 1, s.q, s.pq));
        if (first <= 1 && last >= 1)
            check(cg_step(gpu, s.n, rr, s.pq, s.p, s.q, s.x, s.r, new_rr));
        if (last >= 2)
            check(cg_turn(gpu, s.n, rr, new_rr, s.r, s.p));
    }

    Graph by_hand(const Choices &choices, int count) const
    {
        return capture(count, [&](int k) { check(peer_iteration(s, choices, k, stream)); });
    }

    std::vector<double> time(const std::vector<Graph> &graphs, int rounds) const
    {
        return race(graphs, rounds, [&] { restart(); });
    }

    std::vector<double> solution(const Graph &graph) const
    {
        std::vector<double> x(s.n);
        restart();
        check(cudaGraphLaunch(graph.replay.get(), stream));
        copy(x.data(), s.x, x.size() * sizeof(double));
        return x;
    }
};

// Changes one choice at a time, and keeps each change that helps.
Choices tune(const Problem &problem, bool atomic)
{
    Choices best;
    best.atomic = atomic;
    double least = INFINITY;
    const auto attempt = [&](const Choices &choices) {
        const double taken = problem.time({problem.by_hand(choices, problem.iterations)}, 3)[0];
        if (taken < least) {
            least = taken;
            best = choices;
        }
    };
    const auto attempt_switches = [&] {
        for (int bits = 0; bits < 4; bits++) {
            Choices choices = best;
            choices.early = bits & 1;
            choices.batched = bits & 2;
            attempt(choices);
        }
    };
    attempt_switches();
    for (int kernel = 0; kernel < 3; kernel++) {
        for (const int threads : {128, 256, 512, 1024}) {
            const int filling = device.multiProcessorCount * 1024 / threads;
            for (const int blocks : {filling, 2 * filling, 8 * filling, INT_MAX}) {
                Choices choices = best;
                choices.grids[kernel] = {threads, blocks};
                attempt(choices);
            }
        }
    }
    attempt_switches();
    return best;
}

void conjugate_gradients(int side)
{
    const Problem problem(side);
    const auto iterate = [&](int k) { problem.iterate(k); };
    problem.restart();
    iterate(0); // loads the kernels
    check(peer_iteration(problem.s, {}, 1, stream));
    const Choices peers[] = {tune(problem, false), tune(problem, true)};

    const std::vector<double> ours = problem.solution(capture(10, iterate));
    std::vector<Graph> graphs = {capture(problem.iterations, iterate)};
    for (const Choices &peer : peers) {
        const std::vector<double> theirs = problem.solution(problem.by_hand(peer, 10));
        for (size_t i = 0; i < ours.size(); i++)
            if (!(std::fabs(ours[i] - theirs[i]) <= 1e-9 * (1 + std::fabs(theirs[i]))))
                throw std::runtime_error("foldgen and the hand-written solver disagree");
        graphs.push_back(problem.by_hand(peer, problem.iterations));
    }
    const std::vector<double> us = problem.time(graphs, 15);

    // Each call repeated on its own, with the scalars that one iteration leaves.
    graphs.clear();
    for (int call = 0; call < 3; call++)
        graphs.push_back(capture(problem.iterations, [&](int) { problem.iterate(0, call, call); }));
    const std::vector<double> alone = race(graphs, 5, [&] {
        problem.restart();
        iterate(0);
    });
    printf("  %-24s%8.2f us  alone: product %.2f, step %.2f, turn %.2f\n", "foldgen", us[0],
           alone[0], alone[1], alone[2]);
    for (size_t k = 0; k < 2; k++) {
        const Choices &peer = peers[k];
        const double ratio = us[0] / us[k + 1];
        printf("  %-24s%8.2f us  foldgen takes %.3f of it, target <= 1.05 %s ",
               peer.atomic ? "by hand, not repeatable" : "by hand", us[k + 1], ratio,
               verdict(ratio <= 1.05));
        for (const Grid &grid : peer.grids)
            printf(" %sx%d", grid.blocks == INT_MAX ? "all" : std::to_string(grid.blocks).c_str(),
                   grid.threads);
        printf("%s%s\n", peer.early ? " early" : "", peer.batched ? " batched" : "");
    }
}

// ---- Single passes ----

// Room for any result. It converts to any pointer type.
struct Result {
    uint8_t bytes[1024];
    template <class T> operator T *()
    {
        return reinterpret_cast<T *>(bytes);
    }
};

// A cell's operands. There is one of these on the GPU, and two on the host to check it.
template <class T> struct Operands {
    static constexpr size_t most = gib / sizeof(T);
    T scalars[512];
    Result result;
    uint8_t bitmap[(size_t{32} << 20) + 1024];
    T items[most];
};

void *on_gpu, *expected, *found;

template <class T> struct Cell {
    const char *name;
    double bytes; // moved
    std::function<fg_status(fg_policy *, Operands<T> &)> call;
};

// Checks that each cell writes what it does on the CPU, and then times them.
template <class T> std::vector<double> measure(const std::vector<Cell<T>> &cells)
{
    auto &operands = *static_cast<Operands<T> *>(on_gpu);
    std::vector<Graph> graphs;
    for (const Cell<T> &cell : cells) {
        fill(operands.scalars, std::size(operands.scalars));
        fill(operands.result.bytes, sizeof operands.result, 256);
        fill(operands.bitmap, sizeof operands.bitmap, 256);
        fill(operands.items, operands.most);
        copy(expected, on_gpu, sizeof operands);
        check(cell.call(gpu, operands));
        check(cell.call(cpu, *static_cast<Operands<T> *>(expected)));
        copy(found, on_gpu, sizeof operands);
        if (memcmp(found, expected, sizeof operands) != 0)
            throw std::runtime_error(std::string(cell.name) + ": the GPU and the CPU disagree");
        graphs.push_back(capture(8, [&](int) { check(cell.call(gpu, operands)); }));
    }
    return race(graphs, 9);
}

// Starts a cell's line, and gives its percentage of the pins.
template <class T> double show(const Cell<T> &cell, double us)
{
    const double share = cell.bytes / us / pin_gbps / 10;
    printf("  %-24s%8.2f us  %.1f%% of the pins", cell.name, us, share);
    return share;
}

template <class T> void against_pins(const std::string &heading, const Cell<T> &cell)
{
    group(heading + ", 1 GiB", [&] {
        const double share = show(cell, measure<T>({cell})[0]);
        printf(", target >= 88%% %s\n", verdict(share >= 88));
    });
}

template <class T>
void against_first(const std::string &heading, size_t n, double target,
                   const std::vector<Cell<T>> &cells)
{
    group(heading + ", " + std::to_string(n) + " items", [&] {
        const std::vector<double> us = measure(cells);
        for (size_t k = 0; k < cells.size(); k++) {
            show(cells[k], us[k]);
            if (k)
                printf(", speed %.3f, target >= %.3f %s", us[0] / us[k], target,
                       verdict(us[0] / us[k] >= target));
            printf("\n");
        }
    });
}

fg_status cg_step_f64(fg_policy *on, Operands<double> &o)
{
    const size_t n = o.most / 4;
    double *p = o.items;
    return cg_step(on, n, o.scalars, o.scalars + 1, p, p + n, p + 2 * n, p + 3 * n, o.result);
}

fg_status axpy_squares(fg_policy *on, Operands<float> &o)
{
    const size_t n = o.most / 2;
    return fused_axpy_squares_f32(on, n, 0.75F, o.items, o.items + n, o.result);
}

fg_status scale_squares(fg_policy *on, Operands<fg_bf16> &o)
{
    const size_t n = o.most / 2;
    return fused_scale_squares_bf16(on, n, item<fg_bf16>(0.75), o.items, o.items + n, o.result);
}

template <auto Unit, class T> fg_status survey(fg_policy *on, Operands<T> &o)
{
    return Unit(on, o.most, o.items, o.result);
}

fg_status compare(fg_policy *on, Operands<float> &o)
{
    const size_t n = o.most / 2;
    return fused_compare(on, n, o.items, o.items + n, o.result);
}

template <class T, auto Param, auto Pointer, auto Stride, auto Proxy, auto Strided>
void scales(const std::string &type, size_t n)
{
    constexpr size_t y = Operands<T>::most / 2;
    const T a = item<T>(0.75);
    const double bytes = 2.0 * sizeof(T) * double(n);
    const auto param = [=](fg_policy *on, Operands<T> &o) {
        return Param(on, n, a, o.items, o.items + y);
    };
    const auto pointer = [=](fg_policy *on, Operands<T> &o) {
        return Pointer(on, n, o.scalars, o.items, o.items + y);
    };
    const auto stride = [=](fg_policy *on, Operands<T> &o) {
        return Stride(on, n, o.scalars, 0, o.items, o.items + y);
    };
    const auto proxy = [=](fg_policy *on, Operands<T> &o) {
        return Proxy(on, n, 0.75F, o.items, o.items + y);
    };
    const auto strided = [=](fg_policy *on, Operands<T> &o) {
        return Strided(on, n, a, o.items, 1, o.items + y);
    };
    against_first<T>("scale " + type, n, 1 / 1.03,
                     {{"a as a param", bytes, param},
                      {"a behind a pointer", bytes, pointer},
                      {"a at stride 0", bytes, stride},
                      {"a from a proxy", bytes, proxy},
                      {"x at stride 1", bytes, strided}});
}

// Half of the bits are set, at random.
template <class T, auto Plain, auto Valid> void bitmaps(const std::string &type, size_t n)
{
    const double bytes = double(sizeof(T) * n);
    const double with_bits = bytes + double(n) / 8;
    const auto plain = [=](fg_policy *on, Operands<T> &o) {
        return Plain(on, n, o.items, o.result);
    };
    const auto from_bit = [=](size_t offset) {
        return [=](fg_policy *on, Operands<T> &o) {
            return Valid(on, n, o.items, o.bitmap, offset, o.result);
        };
    };
    against_first<T>("where " + type, n, 0.9,
                     {{"a plain sum", bytes, plain},
                      {"a bitmap", with_bits, from_bit(0)},
                      {"a bitmap from bit 3", with_bits, from_bit(3)}});
}

void prepare()
{
    int kilohertz = 0;
    check(cudaGetDeviceProperties(&device, 0));
    check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, 0));
    pin_gbps = 2e-6 * kilohertz * device.memoryBusWidth / 8;
    printf("%s, %.0f GB/s at the pins\n", device.name, pin_gbps);

    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    fg_policy_options options = {};
    options.system = FG_HOST;
    check(fg_policy_create(&cpu, &options));
    options.system = FG_DEVICE;
    options.stream = stream;
    options.flags = FG_NOSYNC;
    check(fg_policy_create(&gpu, &options));

    const size_t bytes = sizeof(Operands<double>); // the largest
    check(cudaMalloc(&on_gpu, bytes));
    check(cudaMallocHost(&expected, bytes));
    check(cudaMallocHost(&found, bytes));
}

} // namespace

int main(int argc, char **argv)
try {
    if (argc > 1)
        filter = argv[1];
    prepare();
    for (const int side : {32, 100, 256})
        group("cg " + std::to_string(side) + " cubed", [=] { conjugate_gradients(side); });

    against_pins<double>("write f64", {"a CG step", 1.5 * gib, cg_step_f64});
    against_pins<float>("write f32", {"axpy and y.y", 1.5 * gib, axpy_squares});
    against_pins<fg_bf16>("write bf16", {"y = a * x and y.y", gib, scale_squares});
    against_pins<float>("folds f32", {"four of one array", gib, survey<fused_survey_f32, float>});
    against_pins<double>("folds f64", {"four of one array", gib, survey<fused_survey_f64, double>});
    against_pins<float>("folds f32 pair", {"four of two arrays", gib, compare});

    scales<fg_bf16, fused_by_param_bf16, fused_by_pointer_bf16, fused_by_stride_bf16,
           fused_by_proxy_bf16, fused_of_strided_bf16>("bf16", 1 << 27);
    scales<float, fused_by_param_f32, fused_by_pointer_f32, fused_by_stride_f32, fused_by_proxy_f32,
           fused_of_strided_f32>("f32", 100000007);

    bitmaps<float, fused_sum_f32, fused_sum_valid_f32>("f32", 1 << 28);
    bitmaps<double, fused_sum_f64, fused_sum_valid_f64>("f64", 100000007);
    bitmaps<fg_bf16, fused_sum_bf16, fused_sum_valid_bf16>("bf16", 1 << 28);
    return failed;
} catch (const std::exception &error) {
    fprintf(stderr, "fused: %s\n", error.what());
    return 1;
}
