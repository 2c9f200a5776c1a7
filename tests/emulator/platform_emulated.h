/* The platform header under which generated GPU source runs on the emulator, unchanged. It is C++,
 * as that source is to nvcc and to HIP. With EMU_HIP, the real HIP header supplies the primitives.
 */
#ifndef PLATFORM_EMULATED_H
#define PLATFORM_EMULATED_H

#include <stdio.h>

#include "emulator.h"
#include "foldgen/foldgen.h"

#ifdef EMU_HIP
#include "amd_builtins.h"
#include "foldgen/platform/hip.h"
#undef FG_SHARED
#undef FG_ENTRY
#else

#define FG_INLINE static inline
#define FG_OUTLINE FG_INLINE
#define FG_KERNEL(block) static void
#define FG_LIGHT_KERNEL FG_KERNEL
#define FG_UNROLL
#define FG_ROLLED

#define FG_WARP (EMU_WARP + 0U)
#if EMU_WARP == 64
typedef uint64_t fg_lanes;
#else
typedef uint32_t fg_lanes;
#endif

#define fg_thread emu_thread
#define fg_thread_rank emu_thread
#define fg_block emu_block
#define fg_barrier() emu_barrier(__LINE__)

#define EMU_WHOLE(operation, word) emu_collective(operation, word, 0, ~(fg_lanes)0)
#define fg_ballot(test) ((fg_lanes)EMU_WHOLE(EMU_BALLOT, test))
#define fg_disguise(lane) (lane)
#define fg_uniform(word) ((uint32_t)EMU_WHOLE(EMU_UNIFORM, word))
#define fg_sync_warp() ((void)EMU_WHOLE(EMU_SYNC, 0))
#define fg_acquire_warp fg_sync_warp
#define fg_fetch_word(word, lane, lanes) ((uint32_t)emu_collective(EMU_FETCH, word, lane, lanes))
#define fg_exchange_word(word, distance, lanes) \
    ((uint32_t)emu_collective((int)(distance), word, (emu_thread() % FG_WARP) ^ (distance), lanes))

/* A prefetch reads, so that ASan checks its address. */
#define fg_may_be_early(block) true
#define fg_prefetch_l2(memory) ((void)*(const volatile char *)(memory))

#define fg_await_inputs() ((void)0)
#define fg_read_published(word) (*(word))
#define fg_read_once(from) (*(from))
#define fg_count(counter, amount) __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED)

#define fg_take_number fg_take_ticket

static inline uint32_t fg_take_ticket(uint32_t *ticket, uint32_t expected)
{
    const uint32_t before = *ticket;
    *ticket = before == expected - 1 ? 0 : before + 1;
    emu_yield();
    return before;
}

#if EMU_WARP == 32
#define FG_CLUSTERS true
#define fg_expect emu_expect
#define fg_cluster_ready emu_cluster_ready
#define fg_await_cluster emu_await_cluster
#define fg_send emu_send
#define fg_await_signal emu_await_signal
#endif

/* As on a GPU, these need their alignment, which UBSan checks. */
struct __attribute__((aligned(16), may_alias)) fg_bytes16 {
    uint32_t words[4];
};
typedef uint64_t __attribute__((may_alias)) fg_bytes8;

#define fg_add_f32(a, b) ((a) + (b))
#define fg_add_f64(a, b) ((a) + (b))

#define FG_VENDOR(name) emu##name
#define FG_ARCHS_OPTION "emulated_archs"
#define FG_IS_AMD (EMU_WARP == 64)
#define FG_ATTRIBUTE int
#define FG_ATTRIBUTES EMU_MAJOR, EMU_MINOR, EMU_PROCESSORS, EMU_LANES
#define FG_TOOLKIT_VERSION EMU_TOOLKIT
#define fg_vendor_visit emuPushContext
#define fg_vendor_return(previous) emuPopContext()
#define fg_vendor_reaches_host(device) false
#define fg_vendor_architecture(device, name, room) ((void)snprintf(name, room, "emu_%d", device))
#define fg_vendor_pin emuPin
#define fg_vendor_unpin emuFree
#define fg_vendor_locate emuLocate
#define fg_vendor_lacks_code(error) ((error) == emuErrorNoCode)
#define fg_vendor_allow_shared emuAllowShared
#define fg_vendor_cluster_size(kernel, threads, shared_bytes) EMU_MOST_CLUSTER
#define fg_vendor_launch_clusters(kernel, blocks, size, threads, shared_bytes, arguments, stream, \
                                  early)                                                          \
    ((void)(early),                                                                               \
     emuLaunch(kernel, emu_grid{blocks, size, threads, shared_bytes}, arguments, stream))

static inline emuError_t fg_vendor_inspect(const void * /*kernel*/, int *early_registers)
{
    *early_registers = 0;
    return emu.lacks_code ? emuErrorNoCode : emuSuccess;
}

static inline emuError_t fg_vendor_launch(const void *kernel, unsigned blocks, unsigned threads,
                                          unsigned shared_bytes, void **arguments,
                                          emuStream_t stream, bool /*early*/)
{
    return emuLaunch(kernel, emu_grid{blocks, 1, threads, shared_bytes}, arguments, stream);
}

#endif

/* A thread that spun would never let another run. */
#define fg_post(word, value) ((void)(*(word) = (value)))
#define fg_poll(word) (*(word))
#define fg_pause emu_await_word

#define fg_launch_memory() static_cast<fg_bytes16 *>(emu_launch_memory())
#define FG_SHARED(type, name, count) \
    static char name##_key;          \
    auto *const name = static_cast<type *>(emu_shared(&name##_key, (count) * sizeof(type)))

template <class Args, class Job> void emu_unpack(void (*kernel)(Args, Job), void **arguments)
{
    kernel(*static_cast<Args *>(arguments[0]), *static_cast<Job *>(arguments[1]));
}

template <auto kernel> void emu_entry(void **arguments)
{
    emu_unpack(kernel, arguments);
}

#define FG_ENTRY(kernel) \
    reinterpret_cast<const void *>(static_cast<emu_kernel *>(emu_entry<kernel>))

#endif
