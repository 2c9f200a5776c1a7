/* The scheduler. Each GPU thread is a fiber, which runs until it needs other threads.
 *
 * Fibers switch with the compiler's own setjmp, which makes no system call. This file is compiled
 * without sanitizers; the kernels that it runs are compiled with them. */
#define _XOPEN_SOURCE 700
#include "emulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { MOST_THREADS = 1024, RESIDENT = 2, STACK_BYTES = 512 << 10, MOST_SHARED = 8, POISON = 0xa5 };
enum state { READY, AT_COLLECTIVE, AT_BARRIER, AT_COUNT, AT_WORD, DONE };

typedef struct fiber {
    void *context[5];
    char *stack;
    enum state state;
    int operation; /* or the barrier's site */
    uint32_t word;
    unsigned source;
    uint64_t lanes, answer;
    const uint64_t *count; /* which it waits to see at zero or, if it is a word, set */
    bool announced;        /* to its cluster, that it is ready */
} fiber;

typedef struct block {
    bool active;
    unsigned index, at_barrier, done;
    struct {
        const void *variable;
        void *memory;
        size_t bytes;
    } shared[MOST_SHARED];
    void *launch_memory;
    fiber threads[MOST_THREADS];
} block;

/* In a launch with no clusters, each block is one. */
typedef struct cluster {
    unsigned active;  /* blocks */
    uint64_t unready; /* threads */
    block blocks[EMU_MOST_CLUSTER];
} cluster;

static cluster resident[RESIDENT];
static cluster *running_cluster;
static block *running_block;
static fiber *running;
static void *scheduler[5];
static emu_kernel *kernel;
static void **kernel_arguments;
static emu_grid grid;

static unsigned draw(unsigned below)
{
    static uint64_t state;
    if (state == 0) {
        const char *seed = getenv("EMU_SEED");
        state = 2 * (seed ? strtoull(seed, NULL, 10) : 0) + 1;
    }
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((state >> 32) * below >> 32);
}

static _Noreturn void fail(const char *why)
{
    (void)fprintf(stderr, "emulator: in block %u, %s\n", running_block->index, why);
    abort();
}

static void *poisoned(size_t bytes)
{
    void *memory = malloc(bytes ? bytes : 1);
    if (!memory)
        fail("there is no memory left");
    return memset(memory, POISON, bytes);
}

static __attribute__((noinline)) void jump(void **to)
{
    __builtin_longjmp(to, 1);
}

static __attribute__((noinline)) void switch_to(void **from, void **to)
{
    if (__builtin_setjmp(from) == 0)
        jump(to);
}

static void pause_as(enum state state)
{
    running->state = state;
    switch_to(running->context, scheduler);
}

static void fiber_main(void)
{
    for (;;) {
        kernel(kernel_arguments);
        emu_cluster_ready();
        running_block->done++;
        pause_as(DONE);
    }
}

static __attribute__((noinline)) void start_fiber(void)
{
    static ucontext_t start;
    running->stack = malloc(STACK_BYTES);
    if (!running->stack || getcontext(&start) != 0)
        fail("there is no room for a thread");
    start.uc_stack.ss_sp = running->stack;
    start.uc_stack.ss_size = STACK_BYTES;
    makecontext(&start, fiber_main, 0);
    setcontext(&start);
}

static __attribute__((noinline)) void resume(fiber *thread)
{
    running = thread;
    if (thread->stack)
        switch_to(scheduler, thread->context);
    else if (__builtin_setjmp(scheduler) == 0)
        start_fiber();
}

static uint64_t answer(const fiber *warp, const fiber *lane)
{
    uint64_t votes = 0;
    if (lane->operation == EMU_BALLOT) {
        for (unsigned k = 0; k < EMU_WARP; k++)
            votes |= (uint64_t)(warp[k].word != 0) << k;
        return votes;
    }
    if (lane->operation == EMU_UNIFORM && lane->word != warp[0].word)
        fail("a value that is declared uniform differs between lanes");
    if (lane->source >= EMU_WARP)
        fail("a shuffle names a lane that is past the warp");
    return lane->lanes >> lane->source & 1 ? warp[lane->source].word : POISON * 0x01010101U;
}

/* Completes the operation that lane `first` waits at, if all its lanes have arrived. */
static bool complete(fiber *warp, unsigned lanes, unsigned first)
{
    const fiber *lead = &warp[first];
    for (unsigned k = 0; k < 64; k++)
        if ((lead->lanes >> k & 1) &&
            (k >= lanes || warp[k].state != AT_COLLECTIVE || warp[k].operation != lead->operation ||
             warp[k].lanes != lead->lanes))
            return false;
    for (unsigned k = 0; k < lanes; k++) {
        if (lead->lanes >> k & 1) {
            warp[k].answer = answer(warp, &warp[k]);
            warp[k].state = READY;
        }
    }
    return true;
}

static bool can_run(const fiber *thread)
{
    return thread->state == READY || (thread->state == AT_COUNT && *thread->count == 0) ||
           (thread->state == AT_WORD && *thread->count != 0);
}

/* Runs each of a warp's lanes as far as it can go. False if none could. */
static bool step(unsigned index)
{
    fiber *warp = &running_block->threads[(size_t)index * EMU_WARP];
    const unsigned left = grid.threads - index * EMU_WARP;
    const unsigned lanes = left < EMU_WARP ? left : EMU_WARP;
    const unsigned scramble = draw(EMU_WARP);
    bool moved = false;
    for (unsigned k = 0; k < EMU_WARP; k++) {
        if ((k ^ scramble) < lanes && can_run(&warp[k ^ scramble])) {
            resume(&warp[k ^ scramble]);
            moved = true;
        }
    }
    bool waiting = false, delayed = false;
    for (unsigned k = 0; k < lanes; k++) {
        delayed |= warp[k].state == AT_COUNT || warp[k].state == AT_WORD;
        if (warp[k].state == AT_COLLECTIVE) {
            waiting = true;
            moved |= complete(warp, lanes, k);
        }
    }
    if (waiting && !moved && !delayed)
        fail("a shuffle or vote is not reached by all of its lanes");
    return moved;
}

static void start_block(block *slot, unsigned index)
{
    slot->active = true;
    slot->index = index;
    slot->at_barrier = slot->done = 0;
    slot->launch_memory = poisoned(grid.shared_bytes);
    for (unsigned k = 0; k < grid.threads; k++) {
        slot->threads[k].state = READY;
        slot->threads[k].announced = false;
    }
}

static void start_cluster(cluster *slot, unsigned index)
{
    slot->active = grid.cluster;
    slot->unready = (uint64_t)grid.cluster * grid.threads;
    for (unsigned k = 0; k < grid.cluster; k++)
        start_block(&slot->blocks[k], index * grid.cluster + k);
}

static void settle_block(block *slot)
{
    if (slot->done == grid.threads) {
        for (unsigned k = 0; k < MOST_SHARED; k++)
            free(slot->shared[k].memory);
        memset(slot->shared, 0, sizeof slot->shared);
        free(slot->launch_memory);
        slot->active = false;
        running_cluster->active--;
    } else if (slot->at_barrier + slot->done == grid.threads) {
        for (unsigned k = 0; k < grid.threads; k++) {
            if (slot->done || slot->threads[k].operation != slot->threads[0].operation)
                fail("a barrier is not reached by all of its threads");
            slot->threads[k].state = READY;
        }
        slot->at_barrier = 0;
    }
}

/* Runs one of the cluster's warps, in bursts of very different lengths so that it may get far
 * ahead of another. False if none can run. */
static bool advance(void)
{
    const unsigned warps = (grid.threads + EMU_WARP - 1) / EMU_WARP, all = grid.cluster * warps;
    for (unsigned left = all, warp = draw(all); left > 0; left--, warp = (warp + 1) % all) {
        running_block = &running_cluster->blocks[warp / warps];
        if (running_block->active && step(warp % warps)) {
            for (unsigned burst = 1U << draw(8); burst > 1 && step(warp % warps);)
                burst--;
            settle_block(running_block);
            return true;
        }
    }
    return false;
}

void emu_run(emu_kernel *entry, emu_grid launched, void **arguments)
{
    grid = launched;
    running_block = resident->blocks;
    if (grid.blocks == 0 || grid.threads == 0 || grid.threads > MOST_THREADS || grid.cluster == 0 ||
        grid.cluster > EMU_MOST_CLUSTER || grid.blocks % grid.cluster != 0)
        fail("the grid is not valid");
    const unsigned clusters = grid.blocks / grid.cluster;
    unsigned *order = malloc(clusters * sizeof *order);
    if (!order)
        fail("there is no memory left");
    for (unsigned k = 0; k < clusters; k++) {
        const unsigned place = draw(k + 1);
        order[k] = place == k ? k : order[place];
        order[place] = k;
    }
    kernel = entry;
    kernel_arguments = arguments;

    /* Now and then the GPU has room for just one. */
    const bool alone = draw(4) == 0;
    for (unsigned started = 0; started < clusters || resident[0].active || resident[1].active;) {
        running_cluster = &resident[alone ? 0 : draw(RESIDENT)];
        if (!running_cluster->active && started < clusters)
            start_cluster(running_cluster, order[started++]);
        if (!running_cluster->active || advance())
            continue;
        running_cluster = &resident[running_cluster == resident];
        if (running_cluster->active ? !advance() : alone || started == clusters)
            fail("a wait for another block, for the cluster or for a signal can never end");
    }
    free(order);
}

unsigned emu_thread(void)
{
    return (unsigned)(running - running_block->threads);
}

unsigned emu_block(void)
{
    return running_block->index;
}

void emu_barrier(int site)
{
    running->operation = site;
    running_block->at_barrier++;
    pause_as(AT_BARRIER);
}

uint64_t emu_collective(int operation, uint32_t word, unsigned source, uint64_t lanes)
{
    if (!(lanes >> emu_thread() % EMU_WARP & 1))
        fail("a lane takes part in a shuffle that leaves it out");
    running->operation = operation;
    running->word = word;
    running->source = source;
    running->lanes = lanes;
    pause_as(AT_COLLECTIVE);
    return running->answer;
}

void emu_yield(void)
{
    pause_as(READY);
}

void *emu_shared(const void *variable, size_t bytes)
{
    for (unsigned k = 0; k < MOST_SHARED; k++) {
        if (!running_block->shared[k].variable) {
            if (bytes > 48 << 10)
                break;
            running_block->shared[k].variable = variable;
            running_block->shared[k].memory = poisoned(bytes);
            running_block->shared[k].bytes = bytes;
        }
        if (running_block->shared[k].variable == variable)
            return running_block->shared[k].memory;
    }
    fail("there is too much shared memory");
}

void *emu_launch_memory(void)
{
    return running_block->launch_memory;
}

/* ---- Clusters. A signal holds the bytes still to come, or poison until it expects any. ---- */

void emu_await_word(const uint64_t *word)
{
    running->count = word;
    pause_as(AT_WORD);
}

static void await_zero(const uint64_t *count)
{
    running->count = count;
    pause_as(AT_COUNT);
}

/* The same place in another block's copy of a shared variable, or null if it has none yet. */
static void *place_in(const block *other, const void *own, size_t bytes)
{
    for (unsigned k = 0; k < MOST_SHARED; k++) {
        const size_t offset = (uintptr_t)own - (uintptr_t)running_block->shared[k].memory;
        if (offset >= running_block->shared[k].bytes ||
            bytes > running_block->shared[k].bytes - offset)
            continue;
        for (unsigned j = 0; j < MOST_SHARED; j++)
            if (other->shared[j].variable == running_block->shared[k].variable)
                return (char *)other->shared[j].memory + offset;
        return NULL;
    }
    fail("a send names a place that is not in a shared variable");
}

void emu_expect(uint64_t *signal, unsigned bytes)
{
    *signal = bytes;
}

/* A thread that exits is ready too. */
void emu_cluster_ready(void)
{
    running_cluster->unready -= !running->announced;
    running->announced = true;
}

void emu_await_cluster(void)
{
    await_zero(&running_cluster->unready);
}

void emu_send(uint32_t *cell, uint32_t word, uint64_t *signal, unsigned to)
{
    if (to >= grid.cluster)
        fail("a send names a block that is past the cluster");
    const block *other = &running_cluster->blocks[to];
    if (other->done == grid.threads)
        fail("a word is sent to a block that has exited");
    uint32_t *their_cell = place_in(other, cell, sizeof *cell);
    uint64_t *expected = place_in(other, signal, sizeof *signal);
    if (!their_cell || !expected || *expected > UINT32_MAX)
        fail("a word is sent to a block that has not initialised its signal");
    if (*expected < sizeof word)
        fail("a block is sent more than it expects");
    *their_cell = word;
    *expected -= sizeof word;
}

void emu_await_signal(const uint64_t *signal)
{
    if (*signal > UINT32_MAX)
        fail("a thread waits for a signal that is not initialised");
    await_zero(signal);
}
